"""Experiments as they are really exported: totals, blanks, repeats and any names for the arms."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.errors import InputError
from apportion.impact import ExperimentSettings, analyse_experiment
from apportion.report.experiment import arms, comparisons, returns, section
from apportion.report.spreadsheets import csv_bytes, xlsx_bytes
from apportion.tables import ReadOptions, read_table
from apportion.tables.kinds.treatments import control_among

DAYS = pd.date_range("2026-03-01", periods=20)


def analyse(table, metric="y", **choices):
    return analyse_experiment(table, ExperimentSettings(arm="arm", metrics=[metric], **choices))


def guessed(result):
    return {guess.setting[0]: guess.taken for guess in result.guesses}


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.table, expected.table)


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture
def users(rng):
    table = pd.DataFrame({"user_id": np.arange(600), "arm": np.resize(["A", "B"], 600)})
    return table.assign(y=rng.gamma(4, 5, 600).round(2), bought=rng.random(600) < 0.1)


def daily(rng, sizes=(900, 150), rates=(0.05, 0.08)):
    visitors = rng.poisson(np.broadcast_to(sizes, (len(DAYS), 2)))
    conversions = rng.binomial(visitors, rates)
    days = {"date": DAYS.repeat(2), "arm": ["A", "B"] * len(DAYS)}
    return pd.DataFrame(days | {"visitors": visitors.ravel(), "y": conversions.ravel()})


def one_row_a_visitor(totals):
    rows = totals.loc[totals.index.repeat(totals["visitors"])]
    return pd.DataFrame({"arm": rows["arm"], "y": rows.groupby(level=0).cumcount() < rows["y"]})


@pytest.fixture
def coverage(monkeypatch):
    monkeypatch.setattr("apportion.impact.experiment.comparisons._DRAWS", 10)

    def share_holding(simulate, truth, runs=100):
        rng = np.random.default_rng(0)
        lifts = [simulate(rng).row("B", "lift") for _ in range(runs)]
        return np.mean([lift.lower < truth < lift.upper for lift in lifts])

    return share_holding


@pytest.mark.parametrize(
    "names",
    [
        ["control_group", "banner_10pct", "free_shipping"],
        ["Original", "Banner", "Parental controls"],
        ["None", "10% off", "Gift"],
        ["Kontrollgruppe", "Angebot"],
        ["B (holdout)", "A"],
        ["Variation #0", "Variation #1"],
        ["No email", "Email", "No minimum order"],
        ["Old control panel", "New control panel"],
        ["Variant A", "Variant B"],
        ["Existing page", "New checkout"],
        ["checkout_control", "checkout_one_click"],
        ["Discount 0", "Discount 10"],
        ["False", "True"],
        ["0.0", "0.5"],
    ],
)
def test_the_control_is_known_by_its_name(names):
    assert control_among(names) == control_among(names[::-1]) == names[0]


@pytest.mark.parametrize(
    "names",
    [
        ["Blue", "Green"],
        ["Control 1", "Control 2", "Test"],
        ["No fee", "Gift"],
        ["1", "2"],
        ["Existing page", "New control panel"],
        ["Old price", "No discount"],
        ["Free returns", "No returns label"],
        ["Monthly", "Default annual"],
        ["Banner", "Parental controls"],
        ["10 off", "10 credit"],
    ],
)
def test_names_that_do_not_say_are_a_question(users, command, names):
    found = command(
        "experiment", users.assign(arm=np.resize(names, 600)), "--arm=arm", "--metric=y"
    )
    assert found.status == 2
    assert "Which arm is the control?" in found.err
    assert "--control" in found.err


def test_a_control_called_none_is_found_even_where_it_was_read_as_blank(users, command):
    named = users.assign(arm=users["arm"].map({"A": "None", "B": "Gift"}))
    expected = analyse(users).row("B", "lift").estimate
    found = command("experiment", named, "--arm", "arm", "--metric", "y")
    assert found.table.loc[("lift", "Gift"), "estimate"] == pytest.approx(expected)
    assert "“None” is taken as the control" in found.err
    blank = named.replace("None", None)
    assert analyse(blank, control="None").row("Gift", "lift").estimate == expected


@pytest.mark.parametrize("size", ["visitors", "Sessions", "emails sent", "Besucher", "kävijät"])
@pytest.mark.parametrize("by_day", [True, False])
def test_totals_give_the_result_of_the_visitors_behind_them(rng, size, by_day):
    totals = daily(rng)
    expected = analyse(one_row_a_visitor(totals))
    totals = totals if by_day else totals.groupby("arm", as_index=False).sum(numeric_only=True)
    found = analyse(totals.rename(columns={"visitors": size}).sample(frac=1, random_state=0))
    assert_same(found, expected)
    assert found.checks == expected.checks
    assert found.arms["units"].tolist() == expected.arms["units"].tolist()
    assert guessed(found)["size"] == size


def test_totals_are_found_in_other_shapes(rng):
    totals = daily(rng)
    expected = analyse(totals).row("B", "lift")
    shapes = [
        totals.drop(columns="date"),
        totals.assign(date=np.arange(40) // 2).rename(columns={"date": "Day"}),
        totals.assign(campaign=totals["arm"] + " spring", impressions=totals["visitors"] * 9),
        totals.assign(date=DAYS[:10].repeat(4), device=np.resize(["pc", "pc", "tv", "tv"], 40)),
        pd.concat([totals, totals[:3]]),
        totals.assign(visitors=totals["visitors"].map("{:,}".format).str.replace(",", ".")),
        pd.concat(
            [
                totals.assign(visitors=totals["y"], y=True),
                totals.assign(visitors=totals["visitors"] - totals["y"], y=False),
            ]
        ),
    ]
    for shape in shapes:
        assert analyse(shape).row("B", "lift")[2:] == pytest.approx(expected[2:])
    rates = totals.assign(conversion_rate=totals["y"] / totals["visitors"])
    assert analyse(rates, "conversion_rate").row("B", "lift")[2:] == pytest.approx(expected[2:])
    for choice in ({"period": "date"}, {"unit": "date"}):
        found = analyse(totals, **choice)
        assert found.row("B", "lift")[2:] == pytest.approx(expected[2:])
        assert section(found).blocks


def test_totals_are_compared_only_on_the_days_that_arms_share(rng):
    totals = daily(rng)
    is_late = totals["date"] >= DAYS[16]
    found = analyse(totals[is_late | (totals["arm"] == "A")]).row("B", "lift")
    shared = analyse(totals[is_late]).row("B", "lift")
    assert found[2:] == pytest.approx(shared[2:], abs=0.004)
    with pytest.raises(InputError, match="never ran at the same time"):
        analyse(totals[is_late == (totals["arm"] == "B")])


def test_stores_conversions_are_rates_and_failures_are_no_denominator(rng):
    totals = daily(rng)
    stores = analyse(totals.drop(columns="date").assign(store_id=range(40)))
    for measure in ("lift", "incremental"):
        expected = analyse(totals).row("B", measure).estimate
        assert stores.row("B", measure).estimate == pytest.approx(expected)
    with pytest.raises(InputError, match="counts both"):
        analyse(totals.rename(columns={"visitors": "not converted"}))


@pytest.mark.parametrize("size", ["Kunden", "New users", "ruch"])
def test_money_of_arms_of_unlike_size_is_not_compared_without_a_denominator(rng, size):
    def takings(totals):
        return totals.assign(revenue=40 * totals.pop("y")).rename(columns={"visitors": size})

    table = takings(daily(rng))
    with pytest.raises(InputError, match=f"“{size}” is far larger") as refusal:
        analyse(table, "revenue")
    assert refusal.value.setting == "size"
    lift = analyse(table, "revenue", size=size).row("B", "lift")
    assert 0 < lift.lower < 40 * 0.03 < lift.upper
    assert analyse(table, "revenue", size="").row("B", "lift").upper < 0
    even = daily(rng, (900, 900), (0.05, 0.1))
    assert analyse(takings(even.assign(orders=even["y"])), "revenue").row("B", "lift").lower > 0


@pytest.mark.parametrize("names", [("visitors", "y"), ("Cumulative users", "Cumulative orders")])
@pytest.mark.parametrize("devices", [1, 2])
def test_running_totals_give_the_result_of_each_dates_own(rng, names, devices):
    own = pd.concat([daily(rng).assign(device=f"d{n}") for n in range(devices)], ignore_index=True)
    expected = analyse(own).row("B", "lift")[2:]
    sums = own.groupby(["arm", "device"])[["visitors", "y"]].cumsum().set_axis(names, axis=1)
    table = own.drop(columns=["visitors", "y"]).join(sums).sample(frac=1, random_state=0)
    rates = table.assign(conversion_rate=table[names[1]] / table[names[0]]).drop(columns=names[1])
    for found in (analyse(table, names[1]), analyse(rates, "conversion_rate")):
        assert found.row("B", "lift")[2:] == pytest.approx(expected)
        assert found.arms["units"].sum() == own["visitors"].sum()
        assert guessed(found)["running_totals"] is True
    kept = analyse(table, names[1], running_totals=False)
    assert kept.arms["units"].sum() == table[names[0]].sum()


@pytest.mark.parametrize("size", [2000, 2_000_000])
def test_growing_traffic_is_no_running_total(rng, size):
    totals = daily(rng, size * 1.05 ** np.arange(20)[:, None])
    assert analyse(totals).arms["units"].sum() == totals["visitors"].sum()


@pytest.mark.parametrize("name", ["Conversion rate (%)", "CVR"])
def test_a_rate_may_be_in_percent_without_the_sign(name):
    table = pd.DataFrame({"arm": ["A", "B"], "visitors": [10_000, 5000]})
    expected = analyse(table.assign(y=[500, 400])).row("B", "lift")[2:]
    assert analyse(table.assign(**{name: [5, 8]}), name).row("B", "lift")[2:] == pytest.approx(
        expected
    )


def test_blanks_among_amounts_far_from_zero_are_not_taken_for_zeros(users, rng):
    table = users.assign(spend=rng.normal(50, 5, 600).round(2))
    lost = table.assign(spend=table["spend"].mask(rng.random(600) < 0.15))
    assert_same(analyse(lost, "spend"), analyse(lost.dropna(), "spend"))
    uneven = rng.random(600) < np.resize([0.1, 0.35], 600)
    for name, values in (("spend", table["spend"]), ("income", users["y"])):
        with pytest.raises(InputError, match="Does a blank mean zero"):
            analyse(users.assign(**{name: values.mask(uneven)}), name)


def test_a_price_that_only_buyers_have_is_asked_about(users):
    with pytest.raises(InputError, match="Does a blank mean zero"):
        analyse(users.assign(price=users["y"].where(users["bought"])), "price")


def test_a_robot_with_one_row_is_known_by_its_page_views(users, rng):
    users["page_views"] = rng.geometric(0.1, 600)
    robot = users[:1].assign(user_id=9999, page_views=40_000)
    assert_same(analyse(pd.concat([users, robot]), "page_views"), analyse(users, "page_views"))


def test_a_users_own_sessions_do_not_make_the_rows_totals(users, rng):
    counts = users.assign(y=rng.poisson(1, 600))
    busy = counts.assign(sessions=counts["y"] + rng.poisson(3, 600), date=rng.choice(DAYS, 600))
    for table in (busy, busy.drop(columns="user_id"), busy.assign(sessions=busy["sessions"] + 40)):
        assert_same(analyse(table), analyse(counts))


def test_totals_of_a_rollout_are_not_credited_with_a_rising_market(coverage):
    day = np.arange(20)[:, None]
    sizes, rates = np.where(day < 10, [9000, 1000], 5000), 0.02 + 0.004 * day + [0, 0.01]
    assert 0.89 < coverage(lambda rng: analyse(daily(rng, sizes, rates)), 0.01) < 0.995


@pytest.mark.parametrize("unsteadiness", [0, 0.015])
def test_intervals_of_daily_rates_hold(coverage, unsteadiness):
    def simulate(rng):
        rates = rng.uniform(0.08, 0.12, (20, 1)) + rng.normal([0, 0.02], unsteadiness, (20, 2))
        return analyse(daily(rng, (3000, 1000), rates))

    assert 0.89 < coverage(simulate, 0.02) < 0.995


def test_revenue_per_order_has_intervals_that_hold_by_user_and_by_day(coverage):
    def orders(rng):
        table = pd.DataFrame({"arm": np.resize(["A", "B"], 800), "date": DAYS.repeat(40)})
        count = rng.poisson(np.resize([1, 1.5], 800))
        basket = rng.gamma(4, np.resize([10, 11], 800))
        return table.assign(visitors=1, orders=count, revenue=count * basket)

    def per_order(table):
        return analyse(table, "revenue", denominators={"revenue": "orders"})

    def by_day(table):
        return table.groupby(["date", "arm"], as_index=False).sum()

    assert 0.89 < coverage(lambda rng: per_order(orders(rng)), 4) < 0.995
    assert 0.89 < coverage(lambda rng: per_order(by_day(orders(rng))), 4) < 0.995
    table = orders(np.random.default_rng(0))
    sums = table.groupby("arm").sum(numeric_only=True)
    for found in (per_order(table), per_order(by_day(table))):
        ratio = sums["revenue"] / sums["orders"]
        assert found.row("B", "lift").estimate == pytest.approx(ratio["B"] - ratio["A"])
        assert found.row("B", "incremental").estimate == pytest.approx(sums["revenue"].diff()["B"])


def test_one_total_of_money_gets_no_interval():
    table = pd.DataFrame({"arm": ["A", "B"], "visitors": [5000, 5000], "revenue": [900, 990]})
    assert analyse(table, "revenue").summary.startswith("Too little data")


def test_the_blanks_of_those_who_bought_nothing_are_zeros(users, command):
    zeros = users.assign(revenue=users["y"] * users["bought"]).drop(columns="y")
    blanks = zeros.replace({"revenue": {0: np.nan}})
    found = analyse(blanks, "revenue")
    assert_same(found, analyse(zeros, "revenue"))
    assert guessed(found)["blanks"] == "zero"
    unnamed, roles = blanks.rename(columns={"revenue": "y"}), ("--arm", "arm", "--metric", "y")
    assert "--blanks zero|unknown" in command("experiment", unnamed, *roles).err
    lift = command("experiment", unnamed, *roles, "--blanks", "zero").table["estimate"]["lift"]
    assert lift.item() == pytest.approx(found.row("B", "lift").estimate)


@pytest.mark.parametrize(("name", "every"), [("rating", 2), ("revenue", 50)])
def test_a_missing_rating_or_a_few_lost_values_are_left_out(users, name, every):
    table = users.assign(**{name: users["y"].mask(users.index // 2 % every == 0)})
    found = analyse(table, name)
    assert_same(found, analyse(table.dropna(), name))
    assert guessed(found)["blanks"] == "unknown"


@pytest.mark.parametrize("metric", ["y", "bought"])
@pytest.mark.parametrize("name", ["user_id", "Kunde"])
def test_rows_that_were_saved_twice_count_once(users, metric, name):
    users = users.rename(columns={"user_id": name})
    for again in (users[:2], users[users["bought"] & (users["arm"] == "B")], users):
        found = analyse(pd.concat([users, again]), metric)
        assert_same(found, analyse(users, metric))
        assert guessed(found)["repeats"] == "once"


def test_visits_that_only_look_alike_are_kept(users, rng):
    visits = users.loc[users.index.repeat(3), ["user_id", "arm"]]
    visits = visits.assign(y=rng.random(1800) < 0.02, date=rng.choice(DAYS[:3], 1800))
    assert_same(analyse(visits), analyse(visits, repeats="keep"))
    timed = visits.assign(date=DAYS[0] + pd.to_timedelta(np.arange(1800), "s"))
    assert_same(analyse(pd.concat([timed, timed[:50]])), analyse(timed))


@pytest.mark.parametrize("names", [["B"], ["A", "B"]])
@pytest.mark.parametrize("choices", [{}, {"unit": "user_id"}])
def test_a_robot_is_named_and_set_aside(users, rng, names, choices):
    robot = pd.DataFrame({"user_id": 9999, "arm": np.resize(names, 400), "y": rng.random(400)})
    table = pd.concat([users, robot.assign(bought=False)])
    found = analyse(table, **choices)
    assert_same(found, analyse(users))
    assert "1 robot with 400 rows: “9999”" in found.guesses[1].sentence
    assert "robots" not in guessed(analyse(table, robots="keep"))


def test_an_arms_landing_pages_are_not_its_units_but_its_stores_are(users, rng):
    place = users["arm"] + rng.integers(5, size=600).astype(str)
    for pages in ({"landing_page": place}, {"entry": "/lp/" + place}):
        assert_same(analyse(users.assign(**pages)), analyse(users))
    stores = users.assign(store=place)
    assert_same(analyse(stores), analyse(stores, unit="store"))


def test_the_headline_names_the_arm_that_did_harm_and_other_arms_keep_the_cost(users):
    three = users.assign(arm=np.resize(["Control", "Gift", "Fee"], 600))
    three["y"] += np.resize([0, 8, -8], 600)
    found = analyse(three, cost=100, costs={"Gift": 0, "Fee": None})
    assert "Gift changed y by +" in found.summary
    assert "Fee lowered it: −" in found.summary
    assert "Gift raised it: +" in analyse(three, lower_is_better=True).summary
    returns = found.measure("roi")["estimate"].to_dict()
    assert returns == {"Fee": pytest.approx(found.row("Fee", "incremental").estimate / 100)}


@given(st.integers(0, 1000), st.booleans())
def test_the_downloads_agree_with_each_other_and_with_the_file(seed, as_totals):
    totals = daily(np.random.default_rng(seed), sizes=(60, 40))
    result = analyse(totals if as_totals else one_row_a_visitor(totals), test="proportions")
    sizes, lifts, added = (
        pd.read_csv(io.BytesIO(csv_bytes(block(result).frame)), index_col="Arm")
        for block in (arms, comparisons, returns)
    )
    assert sizes["Units"].sum() == totals["visitors"].sum()
    assert sizes["Units"] @ sizes["Mean"] == pytest.approx(totals["y"].sum())
    assert lifts["Lift"].item() == pytest.approx(sizes["Mean"].diff()["B"])
    assert added["Incremental total"].item() == pytest.approx(
        lifts["Lift"].item() * sizes["Units"]["B"]
    )


def test_a_ratio_refuses_a_test_of_ranks(rng):
    with pytest.raises(InputError, match="ratio of sums"):
        analyse(daily(rng), test="mann_whitney")


def test_downloads_keep_phone_numbers_and_run_no_formula():
    kept = ["+447700900123", "+44 20 7946 0000", "+1 (555) 010-0199", "-95.30", "-$4", "007"]
    risky = ["+1-555-0100", "-2+3", "+1 2+cmd|x", "@a", "=1", "{=1}", "+44\n=1"]
    frame = pd.DataFrame({"=text": kept + risky})
    back = pd.read_csv(io.BytesIO(csv_bytes(frame)), dtype=str).iloc[:, 0].tolist()
    assert back[: len(kept)] == kept
    assert not any(text.startswith(("+", "-", "@", "=")) for text in back[len(kept) :])
    sheet = read_table(xlsx_bytes(frame), ReadOptions(as_written=True)).table
    assert sheet.to_dict("list") == frame.to_dict("list")
