import numpy as np
import pandas as pd
import pytest

from apportion import (
    CohortSettings,
    GeoTestSettings,
    InputError,
    LiftTest,
    analyse_cohort,
    analyse_geo_test,
)
from apportion.impact.geo.synthetic_control import (
    RegionSets,
    SyntheticControls,
    own_noise,
    steadiness,
)
from apportion.samples.geo import GeoWorld, long_table, region_name, regional_test

ROLES = {"region": "region", "period": "date", "metric": "sales"}
TREATED = [region_name(0), region_name(1)]
TEST = {"treated": TREATED, "start": "2026-02-16", "end": "2026-03-01"}


def with_test(lift=0.1, seed=0, regions=14, **world):
    """Six weeks, two of a test and one after it. Also the true lift."""
    usual = GeoWorld(regions, **world).sales(63, np.random.default_rng(seed))
    on = np.zeros(usual.shape, dtype=int)
    on[:2, 42:56] = 1
    table = long_table(usual * (1 + lift * on)).assign(on=on.ravel())
    return table, lift * (usual * on).sum()


TABLE, TRUTH = with_test()


def read(table=TABLE, **choices):
    return analyse_geo_test(table, GeoTestSettings.parse(ROLES | choices))


def holds(result, truth, measure="lift", item="(test)"):
    row = result.row(item, measure)
    return row.lower <= truth <= row.upper


def said(result, name):
    return next(check for check in result.checks if check.name == name)


@pytest.fixture(scope="module")
def plain():
    return read(**TEST)


def test_weights_are_those_of_a_ridge_regression_solved_directly(monkeypatch):
    monkeypatch.setattr("apportion.impact.geo.synthetic_control._PENALTIES", np.array([2.0]))
    monkeypatch.setattr("apportion.impact.geo.synthetic_control._SLOW_STRESS", 0.0)
    values = 1 + 0.1 * np.random.default_rng(0).normal(size=(9, 33))
    fit = SyntheticControls(values, np.arange(30), np.arange(30, 33), 1)
    found = fit.weights(RegionSets(np.array([[0, 1]]), np.array([[0.7, 0.3]])))[0]
    past = values[:, :30] - values[:, :30].mean(axis=1, keepdims=True)
    noise, ones = own_noise(values[:, :30]), np.ones((7, 1))
    gram = past[2:] @ past[2:].T + np.diag(2 * np.median(noise) / steadiness(noise)[2:])
    system = np.block([[gram, ones], [ones.T, np.zeros((1, 1))]])
    expected = np.linalg.solve(system, [*past[2:] @ ([0.7, 0.3] @ past[:2]), 1])[:7]
    assert found == pytest.approx([0, 0, *expected], abs=1e-6)


def test_errors_are_as_large_as_the_intervals_say():
    scores = []
    for seed in range(24):
        table, truth = with_test(seed=seed, drift=0.005 * (seed % 2), typical=30 ** (1 + seed % 3))
        row = read(table, **TEST).row("(test)", "lift")
        scores.append(2.1 * (row.estimate - truth) / (row.upper - row.estimate))
    assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_the_figures_agree_with_each_other(plain):
    lift, baseline = (plain.row("(test)", key).estimate for key in ("lift", "baseline"))
    assert holds(plain, TRUTH)
    assert lift + baseline == pytest.approx(TABLE.query("on == 1")["sales"].sum())
    assert plain.row("(test)", "relative_lift").estimate == pytest.approx(lift / baseline)
    assert plain.running_total.loc[TEST["end"], "estimate"] == pytest.approx(lift)
    during = plain.curves.loc[TEST["start"] : TEST["end"]]
    assert (during["actual"] - during["baseline"]).sum() == pytest.approx(lift)
    assert plain.measure("weight")["estimate"].sum() == pytest.approx(1)


def test_flags_names_order_and_scale_change_nothing(plain, command):
    expected = plain.row("(test)", "relative_lift")[2:]
    renamed = TABLE.assign(
        region=100 - TABLE["region"].str[-2:].astype(int), sales=TABLE["sales"] * 1e3
    )
    labelled = TABLE.assign(on=np.where(TABLE["region"].isin(TREATED), 2, 1))
    for result in (
        guessed := read(renamed.sample(frac=1, random_state=0)),
        read(TABLE.assign(on=TABLE["on"].map({1: "x"})), treated_at="on"),
        read(labelled, **TEST | {"treated": []}, treated_at="on", treated_groups=[2]),
    ):
        assert result.row("(test)", "relative_lift")[2:] == pytest.approx(expected, rel=1e-5)
    assert guessed.guesses[0].taken == "on"
    options = [f"--{key}={value}" for key, value in (ROLES | TEST).items() if key != "treated"]
    found = command("geo-test", TABLE, *options, "--treated=region 01", "--treated=Region 02").table
    assert tuple(found.loc["relative_lift", "(test)"]) == pytest.approx(expected)


@pytest.mark.parametrize("lift", [0.12, -0.12], ids=["heavy-up", "cut"])
def test_roi_counts_the_cooldown_and_becomes_a_lift_test(lift):
    made = regional_test(regions=14, lift=lift, roi=4.0)
    result = read(made.table, **made.choices)
    assert all(holds(result, truth, key) for (_, key), truth in made.truth.items())
    test = LiftTest(**result.lift_test("Search"))
    assert test.groups == tuple(made.choices["treated"])
    assert (str(test.start), str(test.end)) == (made.choices["start"], made.choices["end"])
    assert test.lift / test.spend_change == pytest.approx(result.row("(test)", "roi").estimate)


def test_spend_that_is_new_held_back_or_unchanged():
    during = TABLE["date"].between(TEST["start"], TEST["end"])
    sizes = TABLE[TABLE["date"] < TEST["start"]].groupby("region")["sales"].mean()
    size = TABLE["region"].map(sizes)

    def change(spend):
        return read(TABLE.assign(cost=spend), **TEST, spend="cost")

    assert change(50 * TABLE["on"]).row("(test)", "spend_change").estimate == 50 * 28
    held_back = change(size * (during & (TABLE["on"] == 0))).row("(test)", "spend_change")
    assert held_back.estimate == pytest.approx(-14 * sizes[TREATED].sum())
    assert (
        "roi" not in change(size * np.random.default_rng(0).lognormal(0, 0.1, len(size))).measures
    )


def test_national_spend_is_shared_out_by_size():
    sizes = TABLE[TABLE["date"] < TEST["start"]].groupby("region")["sales"].mean()
    gone_dark = TABLE.assign(cost=(1000 + 10 * TABLE["date"].dt.day) * (1 - TABLE["on"]))
    in_all = sum(1000 + 10 * day.day for day in pd.date_range(TEST["start"], TEST["end"]))
    result = read(gone_dark, **TEST, spend="cost", left_out=[region_name(5)])
    cut = in_all * sizes[TREATED].sum() / sizes.sum()
    assert result.row("(test)", "spend_change").estimate == pytest.approx(-cut)
    assert [guess.setting for guess in result.guesses] == [("national_spend",)]
    own = read(gone_dark, **TEST, spend="cost", national_spend=False)
    assert own.row("(test)", "spend_change").estimate == pytest.approx(-2 * in_all)
    # A national total does not say where it was spent.
    launched = TABLE.assign(cost=1000 * (TABLE["date"] >= TEST["start"]))
    assert "roi" not in read(launched, **TEST, spend="cost").measures


def test_a_lift_that_outlasts_the_end_is_pointed_out():
    early = read(with_test(0.2)[0], **TEST | {"end": "2026-02-24"})
    assert said(early, "Cool-down").verdict == "review"


def test_a_control_with_an_outage_is_left_out(plain):
    heaviest = plain.measure("weight").index[0]
    out = (TABLE["region"] == heaviest) & TABLE["date"].between("2026-02-20", "2026-02-27")
    result = read(TABLE.assign(sales=TABLE["sales"].mask(out, 0)), **TEST)
    assert heaviest in said(result, "Disturbed controls").seen
    assert holds(result, TRUTH)


def test_missing_days_are_told_and_do_not_shrink_the_lift():
    gone = TABLE["date"].isin(pd.to_datetime(["2026-01-20", "2026-02-18", "2026-02-19"]))
    result = read(TABLE[~gone & (TABLE.index % 41 != 7)], **TEST, gaps="unknown")
    assert "the first being 2026-02-18" in said(result, "Missing periods").seen
    assert holds(result, TRUTH)


def test_a_start_that_is_given_too_late_fails_the_placebo():
    late = read(with_test(0.5)[0], treated=TREATED, start="2026-02-23", end="2026-03-01")
    assert said(late, "Placebo dates").verdict != "pass"


@pytest.mark.parametrize("regions", [2, 3, 8])
def test_regions_that_move_exactly_alike_give_the_exact_lift(regions):
    sales = np.outer(np.arange(1, regions + 1), np.random.default_rng(0).uniform(50, 90, 50))
    sales[0, 42:] += 5
    result = read(long_table(sales), treated=[region_name(0)], start=TEST["start"])
    assert result.row("(test)", "lift")[2:] == pytest.approx([40, 40, 40], abs=1e-3)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"treated": ["Atlantis"]}, "no region “Atlantis”"),
        ({"treated": list(map(region_name, range(14)))}, "none is a control"),
        ({"start": "2026-01-08"}, "needs 6 days before the start"),
        ({"end": "2026-02-01"}, "cannot end before"),
        ({"left_out": TREATED[:1]}, "both treated and left out"),
        ({"spend_change": 0}, "gives no ROI"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(choices, message):
    with pytest.raises(InputError, match=message):
        read(**TEST | choices)


def test_starts_that_differ_are_refused():
    later = (TABLE["region"] == TREATED[0]) & (TABLE["date"] < "2026-02-20")
    with pytest.raises(InputError, match="start at different times"):
        read(TABLE.assign(on=TABLE["on"].mask(later, 0)), treated_at="on")


def test_cohort_shares_the_estimator_and_heeds_an_end(plain):
    settings = CohortSettings(unit="region", period="date", metric="sales", treated_at="on")
    result = analyse_cohort(TABLE, settings)
    expected = plain.row("(test)", "lift")[2:]
    assert result.row("(treatment)", "total_impact")[2:] == pytest.approx(expected, rel=0.02)
    assert "the 14 days that it lasted" in result.summary
    assert "Actual against the baseline" in result.charts()
    forecast = analyse_cohort(TABLE, settings.model_copy(update={"forecaster": "growth"}))
    assert holds(forecast, 0.1, "relative_impact", "(treatment)")


def test_numbered_periods_have_charts_but_cannot_reach_the_mix_model():
    years = TABLE.assign(date=1950 + (TABLE["date"] - TABLE["date"].min()).dt.days)
    result = read(years, treated_at="on", cooldown=2, spend_change=100)
    assert "over 14 years from 1992" in result.summary
    assert "The lift by year" in result.charts()
    with pytest.raises(InputError, match="needs dates"):
        result.lift_test("TV")


def test_a_national_total_among_the_regions_is_no_control():
    nation = TABLE.groupby("date", as_index=False)[["sales"]].sum().assign(region="Albion")
    result = read(pd.concat([nation, TABLE], ignore_index=True), treated_at="on")
    pd.testing.assert_frame_equal(result.table, read(treated_at="on").table)
    assert any("“Albion”, which is the sum" in check.seen for check in result.checks)
