import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats import multitest, power, proportion

from apportion import cli
from apportion.errors import InputError
from apportion.impact import (
    AssignmentSettings,
    ExperimentSettings,
    SampleSizeSettings,
    analyse_experiment,
    assign_arms,
    sample_size,
)
from apportion.samples.experiment import offers

ROLES = ("--arm", "arm", "--control", "A", "--metric", "y")


def analyse(table, **choices):
    usual = {"arm": "arm", "control": "A", "metrics": ["y"]}
    return analyse_experiment(table, ExperimentSettings.parse(usual | choices))


def arms(**values):
    parts = [pd.DataFrame({"arm": name, "y": each}) for name, each in values.items()]
    return pd.concat(parts, ignore_index=True)


def verdicts(result):
    return {check.name: check.verdict for check in result.checks}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_students_sleep_data_gives_the_published_p_values(shared, command):
    call = ("experiment", shared / "data/sleep.csv", "--arm", "group", "--control", 1)
    welch = command(*call, "--metric", "extra")
    paired = command(*call, "--metric", "extra", "--unit", "ID")
    assert welch.table.loc[("p_value", "2"), "estimate"] == pytest.approx(0.07939, abs=5e-6)
    assert paired.table.loc[("p_value", "2"), "estimate"] == pytest.approx(0.002833, abs=5e-7)
    assert "paired test" in welch.err


@pytest.mark.parametrize(("test", "equal_var"), [("auto", False), ("student", True)])
def test_t_tests_agree_with_scipy(rng, test, equal_var):
    a, b = rng.normal(0, 1, 30), rng.normal(0.5, 3, 12)
    result = analyse(arms(A=a, B=b), test=test, level=0.9)
    expected = stats.ttest_ind(b, a, equal_var=equal_var)
    assert result.row("B", "p_value").estimate == pytest.approx(expected.pvalue)
    assert result.row("B", "lift")[3:] == pytest.approx(expected.confidence_interval(0.9))
    chance = 1 - stats.ttest_ind(b, a, equal_var=False, alternative="greater").pvalue
    assert result.row("B", "chance_to_win").estimate == pytest.approx(chance, abs=0.01)


def test_mann_whitney_agrees_with_scipy(rng):
    a, b = rng.exponential(1, 40), rng.exponential(2, 40)
    found = analyse(arms(A=a, B=b), test="mann_whitney").row("B", "p_value").estimate
    assert found == pytest.approx(stats.mannwhitneyu(b, a).pvalue)


def test_yes_or_no_gets_a_test_of_proportions_that_agrees_with_statsmodels():
    result = analyse(arms(A=["yes"] * 40 + ["no"] * 460, B=["yes"] * 66 + ["no"] * 414))
    p_value = proportion.proportions_ztest([66, 40], [480, 500])[1]
    bounds = proportion.confint_proportions_2indep(66, 480, 40, 500, method="newcomb")
    assert result.row("B", "p_value").estimate == pytest.approx(p_value)
    assert result.row("B", "lift")[3:] == pytest.approx(bounds)
    assert "percentage points" in result.summary


@pytest.mark.parametrize(
    ("treated", "usual", "bounds"),
    [((56, 14), (48, 32), (0.0524, 0.3339)), ((9, 1), (3, 7), (0.1705, 0.8090))],
)
def test_the_interval_of_two_rates_is_the_one_that_newcombe_published_in_1998(
    treated, usual, bounds
):
    table = arms(A=np.repeat([1, 0], usual), B=np.repeat([1, 0], treated))
    assert analyse(table).row("B", "lift")[3:] == pytest.approx(bounds, abs=1e-4)


@pytest.mark.parametrize(("usual", "treated"), [(0, 0), (0, 3), (30, 1), (30, 20)])
def test_the_interval_has_a_width_even_where_nobody_or_everybody_said_yes(usual, treated):
    table = arms(A=[1] * usual + [0] * (30 - usual), B=[1] * treated + [0] * (20 - treated))
    lift = analyse(table).row("B", "lift")
    assert -1 <= lift.lower < lift.estimate < lift.upper <= 1


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "fdr_bh"])
def test_corrections_cover_every_arm_and_metric(rng, correction):
    table = arms(A=rng.normal(0, 1, 50), B=rng.normal(0.5, 1, 50), C=rng.normal(0.3, 1, 50))
    result = analyse(
        table.assign(z=rng.normal(size=150)), metrics=["y", "z"], correction=correction
    )
    plain = result.measure("p_value")["estimate"]
    assert len(plain) == 4
    expected = multitest.multipletests(plain, method=correction)[1]
    assert result.measure("p_corrected")["estimate"].tolist() == pytest.approx(expected)


def test_copying_a_users_rows_adds_no_certainty(rng, command):
    users = arms(A=rng.normal(0, 1, 40), B=rng.normal(0.3, 1, 40)).assign(user_id=range(80))
    once = command("experiment", users, *ROLES).table.loc["lift"]
    tenfold = command("experiment", pd.concat([users] * 10), *ROLES).table.loc["lift"]
    pd.testing.assert_frame_equal(once, tenfold)


@pytest.fixture
def visits(rng):
    user = np.repeat(np.arange(60), 4)
    y = rng.normal(size=60)[user] + rng.normal(size=240)
    return pd.DataFrame({"arm": np.array(["A", "B"])[user % 2], "y": y, "Kunde": user})


def test_the_randomised_column_is_found_by_its_values_among_lookalikes(rng, visits):
    lookalikes = {
        "session": np.arange(240) // 2,
        "income": visits["Kunde"].clip(3) * 100,
        "page": visits["arm"] + np.resize(["/a", "/b"], 240),
        "user_id": rng.integers(100, size=240),
        "notes": [[] for _ in range(240)],
    }
    found = analyse(visits.assign(**lookalikes))
    pd.testing.assert_frame_equal(found.table, analyse(visits, unit="Kunde").table)


@pytest.mark.parametrize("name", ["id", "device", "user_id"])
def test_an_unused_column_changes_nothing_by_its_name(rng, visits, name):
    plain = visits[["arm", "y"]]
    for values in (rng.integers(900, size=240), visits["Kunde"] % 4):
        found = analyse(plain.assign(**{name: values}))
        pd.testing.assert_frame_equal(found.table, analyse(plain).table)
        assert verdicts(found)["Repeated rows"] == "review"


def test_a_unit_that_was_not_chosen_takes_no_row_out(visits):
    visits.loc[0, "arm"] = "B"
    result = analyse(visits)
    assert result.row("B", "lift").estimate == pytest.approx(
        visits.groupby("arm")["y"].mean().diff()["B"]
    )
    assert verdicts(result)["One arm each"] == "review"


def test_arms_that_are_stored_in_many_pieces_keep_their_rows(rng):
    pieces = [arms(**{name: rng.normal(size=50)}) for name in "BACABCCABBCA"]
    table = pd.concat([*pieces, arms(A=[9.0]).assign(arm=pd.Series([None], dtype="str"))])
    means = table.groupby("arm")["y"].mean()
    assert analyse(table).row("C", "lift").estimate == pytest.approx(means["C"] - means["A"])


def test_rounding_in_a_constant_is_no_finding():
    result = analyse(arms(A=[0.1] * 7, B=[0.1] * 30).assign(fee=0.1), confounders=["fee"])
    assert result.row("B", "p_value").estimate == 1
    assert verdicts(result)["Balance"] == "pass"


def test_a_whole_number_names_an_arm_that_was_saved_with_decimals(command):
    table = pd.DataFrame({"arm": [0.0, 0.0, 1.0, 1.0], "y": [1, 3, 4, 8]})
    found = command("experiment", table, "--arm", "arm", "--control", 0, "--metric", "y").table
    assert found.loc[("lift", "1.0"), "estimate"] == 4


def test_users_in_two_arms_are_left_out_and_named(rng):
    table = arms(A=rng.normal(size=50), B=rng.normal(size=50)).assign(who=[*range(99), 0])
    result = analyse(table, unit="who")
    assert result.arms["units"].tolist() == [49, 49]
    assert verdicts(result)["One arm each"] == "review"


def test_a_column_from_before_narrows_the_interval_as_theory_says(rng):
    past = rng.normal(size=4000)
    table = pd.DataFrame({"arm": ["A", "B"] * 2000, "past": past})
    table["y"] = 0.8 * past + 0.6 * rng.normal(size=4000) + 0.1 * (table["arm"] == "B")
    plain, adjusted = (analyse(table, before=each).row("B", "lift") for each in ([], ["past"]))
    assert (adjusted.upper - adjusted.lower) / (plain.upper - plain.lower) == pytest.approx(
        0.6, 0.05
    )
    assert adjusted.lower < 0.1 < adjusted.upper


def test_the_sample_recovers_its_lifts_area_and_return():
    made = offers()
    # Five intervals at 99% hold together 95% of the time.
    result = analyse_experiment(made.table, ExperimentSettings(**made.choices, level=0.99))
    for key, truth in made.truth.items():
        assert result.row(*key).lower < truth < result.row(*key).upper
    item, users = "Free delivery: spend", made.table.query("offer == 'Free delivery'")["customer"]
    gained = result.row(item, "area").estimate * users.nunique()
    assert result.row(item, "roi").estimate == pytest.approx(gained / 5000)
    assert result.claim == "causal"


def test_unfair_arms_fail_the_checks_and_lose_the_causal_claim(rng):
    table = arms(A=rng.normal(size=1000), B=rng.normal(size=800))
    table["age"] = rng.normal(40, 10, 1800) + 5 * (table["arm"] == "B")
    result = analyse(table, confounders=["age"], split={"A": 1, "B": 1})
    assert verdicts(result) == {"Split": "fail", "Balance": "fail"}
    assert result.claim != "causal"
    assert verdicts(analyse(table, split={"A": 5, "B": 4})) == {"Split": "pass"}


@pytest.mark.parametrize("others", [[], [3.0]])
def test_an_arm_of_one_or_none_is_too_little_and_the_split_is_still_checked(rng, others):
    result = analyse(arms(A=rng.normal(size=50), B=others), split={"A": 1, "B": 1})
    assert verdicts(result) == {"Split": "fail", "Too little data": "fail"}
    assert np.isnan(result.row("B", "lift").estimate)
    assert result.summary.startswith("Too little data")


def test_totals_by_period_are_paired_by_period(rng):
    demand = rng.normal(100, 30, 20)
    a, b = demand + rng.normal(size=20), demand + 2 + rng.normal(size=20)
    result = analyse(arms(A=a, B=b).assign(week=[*range(20)] * 2), period="week")
    assert result.row("B", "p_value").estimate == pytest.approx(stats.ttest_rel(b, a).pvalue)
    assert result.row("B", "area").estimate == pytest.approx((b - a).sum())


def test_a_doubtful_column_that_is_not_used_does_not_stop_the_command(rng, command):
    table = arms(A=rng.normal(size=5), B=rng.normal(size=5)).assign(seen="03/04/2026")
    found = command("experiment", table.assign(fee="12,50 €"), *ROLES)
    assert found.status == 0
    assert "fee" not in found.err


def test_an_unknown_control_names_the_arms():
    with pytest.raises(InputError, match="“X” and “Y”"):
        analyse(arms(X=[1, 2], Y=[3, 4]))


def test_sample_sizes_give_the_power_asked_for():
    expected = power.TTestIndPower().solve_power(0.25, power=0.9, alpha=0.025)
    found = sample_size(SampleSizeSettings(lift=1, spread=4, power=0.9, arms=3))
    assert found == pytest.approx(expected, abs=1)
    size = sample_size(SampleSizeSettings(lift=0.02, rate=0.1))
    assert proportion.power_proportions_2indep(0.02, 0.1, size).power == pytest.approx(
        0.8, abs=0.002
    )


def test_an_assignment_keeps_users_together_and_balances_their_traits():
    table = offers(600).table
    settings = AssignmentSettings(split={"A": 2, "B": 1}, unit="customer", balance=("age",))
    assigned = assign_arms(table, settings)
    users = assigned.drop_duplicates(["customer", "arm"])
    assert users["arm"].value_counts().to_dict() == {"A": 400, "B": 200}
    assert np.ptp(users.groupby("arm")["age"].mean()) < 0.01 * users["age"].std()
    assert "arm" not in table


def test_more_orders_of_the_same_size_count_in_the_total_and_the_return(rng):
    user = np.repeat(np.arange(4000), 1 + rng.poisson(np.resize([2, 3], 4000)))
    orders = pd.DataFrame({"user": user, "arm": np.array(["A", "B"])[user % 2]})
    result = analyse(orders.assign(y=rng.gamma(4, 5, len(user))), unit="user", cost=10_000)
    assert result.row("B", "lift").lower < 0 < result.row("B", "lift").upper
    assert 3 < result.row("B", "roi").lower < 2000 * 20 / 10_000 < result.row("B", "roi").upper
    assert verdicts(result)["Rows a unit"] == "review"


def test_a_user_with_no_order_after_the_start_has_a_total_of_zero():
    before = arms(A=[5.0] * 4, B=[5.0] * 4).assign(user=range(8), week=1)
    table = pd.concat([before, before[2:].assign(week=2)])
    result = analyse(table, unit="user", period="week", start=2, per="unit_total")
    assert result.row("B", "lift").estimate == 2.5


def test_a_gradual_rollout_is_not_credited_with_a_rising_market(rng):
    day = rng.integers(14, size=6000)
    treated = rng.random(6000) < np.where(day < 7, 0.1, 0.5)
    times = pd.Timestamp("2026-03-02") + pd.to_timedelta(day + rng.random(6000), "D")
    table = pd.DataFrame({"arm": np.where(treated, "B", "A"), "at": times})
    table["y"] = 0.2 * day + 0.3 * treated + rng.normal(size=6000)
    lift = analyse(table, period="at").row("B", "lift")
    assert 0.2 < lift.lower < 0.3 < lift.upper < 0.4
    assert verdicts(analyse(table, period="at", test="student"))["Rollout"] == "fail"


@pytest.mark.parametrize("more", [(), ("--unit", "id"), ("--balance", "paid", "--balance", "plus")])
def test_an_assignment_hands_the_values_back_as_they_were(tmp_path, capsys, more):
    rows = ['7,Yes,"$1,200.50",03/04/2026,12,north', "8,No,$3.00,05/04/2026,,North"]
    (tmp_path / "users.csv").write_text("\n".join(["id,plus,paid,since,age,region", *rows]))
    assert cli.main(["assign", str(tmp_path / "users.csv"), *more]) == 0
    assert [line.partition(",")[2] for line in capsys.readouterr().out.splitlines()[1:]] == rows
