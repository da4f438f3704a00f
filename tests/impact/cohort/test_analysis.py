import numpy as np
import pandas as pd
import pytest

from apportion.errors import InputError
from apportion.impact import CohortSettings, analyse_cohort
from apportion.impact.baselines.contest import _smape, _trial, task_for
from apportion.impact.baselines.forecast import FORECASTERS, Forecast
from apportion.impact.baselines.history import units_are_alike
from apportion.impact.panel.data import LongTable
from apportion.samples.cohort import Market, adoption, launch

ROLES = {"unit": "unit", "period": "period", "metric": "y", "treated_at": "start"}
OPTIONS = ("--unit", "unit", "--period", "period", "--metric", "y", "--treated-at", "start")


def analyse(table, choices=ROLES, **more):
    return analyse_cohort(table, CohortSettings.parse({**choices, **more}))


def panel(values, start):
    """Periods count from 1; a start of 0 is never."""
    unit, period = np.nonzero(~np.isnan(values))
    columns = {"unit": unit, "period": period + 1, "y": values[unit, period]}
    return pd.DataFrame(columns | {"start": np.asarray(start)[unit]})


def exact_lines(effect=3.0, units=40):
    rng = np.random.default_rng(0)
    start = np.where(np.arange(units) % 2, rng.integers(10, 16, units), 0)
    time = np.arange(1, 21)
    values = rng.normal(50, 9, (units, 1)) + np.outer(1 + (start > 0) + rng.random(units), time)
    return values + effect * ((time >= start[:, None]) & (start[:, None] > 0)), start


def holds(row, truth):
    return row.lower <= truth <= row.upper


def impact(result, measure="impact"):
    return result.row("(treatment)", measure)


def test_county_employment_gives_the_published_differences(shared, command):
    file = shared / "data/mpdta.csv"
    roles = {"unit": "countyreal", "period": "year", "metric": "lemp", "treated_at": "first.treat"}
    by_age = analyse(pd.read_csv(file), roles).event_study["estimate"].loc[0:]
    assert by_age.tolist() == pytest.approx([-0.0199, -0.0510, -0.1373, -0.1008], abs=5e-5)
    options = [
        part for role, name in roles.items() for part in ("--" + role.replace("_", "-"), name)
    ]
    found = command("cohort", file, *options).table
    assert found.loc["impact_vs_untreated", "estimate"].item() == pytest.approx(-0.03995, abs=5e-6)
    assert "impact" not in found.index


def test_causal_impacts_simulated_series_lands_in_its_interval(shared, command):
    wide = pd.read_csv(shared / "data/causalimpact_arma_data.csv").rename_axis("period")
    wide.loc[70:, "y"] += 5
    row = impact(
        analyse(wide.reset_index(), {"period": "period", "metric": "y"}, start=70, controls=["X"])
    )
    assert 4.26 < row.estimate < 5.47
    assert holds(row, 5)
    long = wide.rename_axis(columns="unit").stack().rename("y").reset_index()
    found = command("cohort", long.assign(start=70 * (long["unit"] == "y")), *OPTIONS).table
    assert found.loc["impact"].to_numpy()[0] == pytest.approx(row[2:])


def test_causal_impacts_comparison_shows_no_effect(shared, command):
    controls = [part for number in "123" for part in ("--control", f"NOT_CHANGED_{number}")]
    call = ("cohort", shared / "data/causalimpact_comparison_data.csv", "--period", "DATE")
    found = command(*call, "--metric", "CHANGED", "--start", "2019-07-15", *controls).table
    estimate, lower, upper = found.loc["impact"].to_numpy()[0]
    assert -2076 < estimate < 832
    assert lower < 0 < upper


@pytest.mark.parametrize("untreated", [True, False])
def test_without_noise_the_effect_is_exact_and_growth_earns_nothing(untreated):
    values, start = exact_lines()
    kept = (start > 0) | untreated
    result = analyse(panel(values[kept], start[kept]))
    assert impact(result)[2:] == pytest.approx([3, 3, 3], abs=1e-6)
    assert all(check.verdict != "fail" for check in result.checks)


def test_growers_who_choose_the_treatment_mislead_only_the_comparison():
    made = adoption(effect=0, seed=1)
    result = analyse(made.table, made.choices)
    assert holds(impact(result), 0)
    assert impact(result, "impact_vs_untreated").lower > 1
    assert {check.name: check.verdict for check in result.checks}["Parallel trends"] == "review"


@pytest.mark.parametrize(
    ("world", "winner"),
    [
        ({}, "Straight line"),
        ({"market": Market(compounding=True, growth=1.5)}, "Steady growth rate"),
        ({"after_dip": 2}, "Straight line"),
    ],
)
def test_the_contest_finds_the_form_of_the_world(world, winner):
    made = adoption(3000, **world)
    result = analyse(made.table, made.choices)
    assert result.contest.query("verdict == 'Chosen'").index.item() == winner
    assert holds(impact(result), made.truth["(treatment)", "impact"])
    assert ("Run-up" in [check.name for check in result.checks]) == ("after_dip" in world)


def test_units_that_leave_do_not_bend_the_curves():
    values = np.repeat(np.arange(100.0, 130)[:, None], 20, axis=1)
    values[:15, 14:] = np.nan
    curves = analyse(panel(values, [11] * 30)).curves
    assert curves["units"].tolist() == [30] * 14 + [15] * 6
    levels = curves[["mean", "median", "lower_quartile", "upper_quartile", "baseline"]]
    assert np.ptp(levels.to_numpy(), axis=0) == pytest.approx(0, abs=1e-6)


def test_the_drawn_area_is_the_total_and_a_ramp_up_is_left_out():
    made = adoption(400)
    result = analyse(made.table, made.choices, ramp_up=2)
    after = result.curves.loc[2:]
    area = (after["mean"] - after["baseline"]) @ after["units"]
    assert impact(result, "total_impact").estimate == pytest.approx(area)
    assert impact(result, "roi").estimate == pytest.approx(area / 25_000)
    assert holds(impact(result), 8)
    first_gaps = result.candidates.query("ramp_up == 0").set_index("date")["first_gap"]
    assert first_gaps["adopted"] > 1.5 > abs(first_gaps["signed"])


def test_a_placebo_catches_a_treatment_that_began_earlier():
    values, start = exact_lines(10)
    noisy = values + np.random.default_rng(0).normal(size=values.shape)
    result = analyse(panel(noisy, np.where(start, start + 3, 0)), placebo=3)
    assert holds(impact(result, "placebo_impact"), 10)
    assert {check.name: check.verdict for check in result.checks}["Placebo date"] != "pass"


def test_one_series_is_read_against_its_controls():
    made = launch()
    row = impact(analyse(made.table, made.choices))
    assert holds(row, 40)
    assert row.lower > 0


def test_periods_may_be_dates_in_any_order_with_zero_for_never(command):
    values, start = exact_lines()
    rng = np.random.default_rng(0)
    values[rng.random(values.shape) < 0.05] = np.nan
    table = panel(values + rng.normal(size=values.shape), start)
    months = pd.date_range("2023-12-01", periods=21, freq="MS")
    mid_month = (months + pd.Timedelta(days=14)).strftime("%Y-%m-%d")
    dated = table.assign(period=months[table["period"]], start=mid_month[table["start"]])
    dated.loc[table["start"] == 0, "start"] = "0"
    measures = ["impact", "impact_vs_untreated"]
    expected = command("cohort", table, *OPTIONS).table.loc[measures]
    found = command("cohort", dated.sample(frac=1, random_state=0), *OPTIONS).table.loc[measures]
    pd.testing.assert_frame_equal(found, expected, rtol=1e-3)


def test_a_gap_in_one_untreated_unit_barely_moves_the_interval():
    made = adoption(300, leaving=0)
    gap = made.table.index[made.table["adopted"].isna()][0]
    whole, holed = (
        analyse(t, made.choices).event_study for t in (made.table, made.table.drop(gap))
    )
    pd.testing.assert_frame_equal(whole.loc[0:], holed.loc[0:])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: pd.concat([table, table[:1].assign(y=1)]), "2 rows for “0” in 1"),
        (lambda table: table.assign(start=0), "no unit was treated"),
        (lambda table: table.assign(start=3), "5 periods of history"),
        (lambda table: table.assign(start=table["period"]), "more than one start"),
        (lambda table: table.assign(start="2024-01-15"), "must hold numbers"),
        (
            lambda table: table.assign(start=table["unit"] % 2),
            "whether each unit was treated, not when",
        ),
        (lambda table: table.assign(start=table["period"].isin([10, 12])), "then to yes again"),
    ],
)
def test_bad_panels_are_refused_with_the_cause(spoil, message):
    with pytest.raises(InputError, match=message):
        analyse(spoil(panel(*exact_lines())))


def test_large_units_swing_more_with_the_season_and_earn_nothing_for_it():
    rng, time = np.random.default_rng(0), np.arange(24)
    start = np.where(np.arange(600) < 300, rng.integers(15, 20, 600), 0)
    size = rng.gamma(2, 2, (600, 1)) * (1 + (start[:, None] > 0))
    result = analyse(panel(1.0 * rng.poisson(size * (1 + 0.3 * np.sin(time * np.pi / 6))), start))
    assert "in proportion" in result.contest.query("verdict == 'Chosen'").index.item()
    assert holds(impact(result), 0)


def test_a_smooth_season_is_found_where_periods_are_numbers_and_all_are_treated():
    rng, time = np.random.default_rng(0), np.arange(1, 49)
    start = rng.choice([30, 33, 36], 200)
    values = 50 + time / 2 + 5 * np.sin(time * np.pi / 6) + rng.normal(size=(200, 48))
    row = impact(analyse(panel(values + 5 * (time >= start[:, None]), start)))
    assert 4 < row.lower < 5 < row.upper < 6


def test_the_shortcut_for_long_series_agrees_with_the_exact_way(monkeypatch):
    rng, time = np.random.default_rng(0), np.arange(300)
    sales = 200 + rng.normal(size=300).cumsum() + 5 * (time % 7 == 0) + rng.normal(size=300)
    table, roles = pd.DataFrame({"day": time, "y": sales}), {"period": "day", "metric": "y"}
    quick = impact(analyse(table, roles, start=270, season=7))
    monkeypatch.setattr("apportion.impact.baselines.gaussian_process._LONG_SERIES", 1000)
    exact = impact(analyse(table, roles, start=270, season=7))
    assert quick[2:] == pytest.approx(exact[2:], abs=0.03 * (exact.upper - exact.lower))


@pytest.mark.parametrize("never", ["0", "never"])
def test_the_date_order_also_settles_starts_that_hold_a_word_for_never(command, never):
    table = panel(*exact_lines())
    months = pd.date_range("2023-12-01", periods=21, freq="MS").strftime("%d/%m/%Y")
    starts = np.where(table["start"], months[table["start"]], never)
    dated = table.assign(period=months[table["period"]], start=starts)
    found = command("cohort", dated, *OPTIONS, "--date-order", "day-first").table
    assert found.loc["impact", "estimate"].item() == pytest.approx(3)


def test_infinity_stands_for_never():
    table = panel(*exact_lines())
    assert impact(analyse(table.replace({"start": {0: np.inf}}))).estimate == pytest.approx(3)


@pytest.mark.parametrize("alike", [True, False])
def test_a_few_treated_units_borrow_the_path_of_many_only_if_those_are_alike(alike):
    rng = np.random.default_rng(0)
    size = np.ones((100, 1)) if alike else rng.lognormal(0, 0.7, (100, 1))
    start = np.where(np.arange(100) < 3, 17, 0)
    values = size * (100 + rng.normal(0, 5, 24).cumsum() + rng.normal(size=(100, 24)))
    rows = LongTable(panel(values, start), "unit", "period", "y")
    assert units_are_alike(rows.panel(rows.starts("start"))) == alike
    values[:3, 16:] += 4
    result = analyse(panel(values, start))
    assert holds(impact(result), 4)
    assert {check.name: check.verdict for check in result.checks}["Outside events"] == "pass"


def test_a_yes_or_no_on_each_row_gives_the_start_too():
    table = panel(*exact_lines())
    live = (table["start"] > 0) & (table["period"] >= table["start"])
    for flags in (live, 1 * live, np.where(live, "Yes", "No")):
        pd.testing.assert_frame_equal(
            analyse(table.assign(start=flags)).table, analyse(table).table
        )


def test_the_winner_has_the_lowest_smape_wherever_the_scores_are_clearly_apart():
    rng, time = np.random.default_rng(0), np.arange(1, 31)
    start = np.resize([0, 25], 200)
    values = 100 + np.outer(1 + (start > 0), time**2) / 10 + rng.normal(size=(200, 30))
    result = analyse(panel(values, start))
    winner = result.contest.query("verdict == 'Chosen'").index.item()
    assert winner == result.contest["smape"].idxmin() == "Curved trend"
    assert holds(impact(result), 0)


def test_smape_is_that_of_a_line_fitted_to_the_first_seven_tenths():
    values, start = exact_lines()
    start = np.where(start, 11, 0)
    values[start > 0, 7:10] += [5, -4, 6]
    actual = values[start > 0].mean(axis=0)[:10]
    line = np.polyval(np.polyfit(np.arange(7), actual[:7], 1), np.arange(7, 10))
    smape = np.mean(2 * np.abs(actual[7:] - line) / (actual[7:] + line))
    task = task_for(
        LongTable(panel(values, start), "unit", "period", "y").panel(
            np.where(start, start - 1, 20)
        ),
        (),
        0.95,
    )
    assert _smape(Forecast(FORECASTERS["line"], _trial(task))) == pytest.approx(smape)


def verdict(result, name):
    return {check.name: check.verdict for check in result.checks}.get(name)


def test_new_customers_who_level_off_lose_nothing_by_the_treatment():
    rng, time = np.random.default_rng(0), np.arange(24)
    joined = rng.integers(0, 10, 1000)
    age = time - joined[:, None]
    values = np.where(age >= 0, 100 - 60 * 0.75 ** age.clip(0) + rng.normal(size=age.shape), np.nan)
    start = np.where(np.arange(1000) % 2, joined + 9, 0)
    result = analyse(panel(values + 3 * ((age >= 8) & (start[:, None] > 0)), start))
    assert 2 < impact(result).lower < 3 < impact(result).upper < 4
    assert (verdict(result, "Life cycle"), verdict(result, "Placebo date")) == ("pass", "pass")
    for kept in (start > 0, (start > 0) | (joined == 0)):
        assert verdict(analyse(panel(values[kept], start[kept])), "Life cycle") == "review"


def test_lapses_are_not_blamed_on_a_treatment_that_only_the_active_can_get():
    rng, time = np.random.default_rng(0), np.arange(1, 25)
    life, start = rng.geometric(0.04, 6000), rng.integers(12, 20, 6000) * np.resize([0, 1], 6000)
    values = rng.normal(60, 5, (6000, 24)) * (time <= life[:, None])
    row = impact(analyse(panel(values, start * (start <= life))))
    assert -4 < row.lower < 0 < row.upper < 4


@pytest.mark.parametrize("only_the_active", [True, False])
def test_lapses_that_occasional_purchases_hide_fail_a_check(only_the_active):
    rng, time = np.random.default_rng(0), np.arange(1, 25)
    life, start = rng.geometric(0.03, 1000), rng.integers(12, 20, 1000) * np.resize([0, 1], 1000)
    bought = (rng.random((1000, 24)) < 0.5) & (time <= life[:, None])
    start *= (start <= life) | (not only_the_active)
    result = analyse(panel(rng.normal(60, 5, bought.shape) * bought, start))
    assert (verdict(result, "Life cycle") == "fail") == only_the_active
    assert ("fails on “Life cycle”" in result.summary) == only_the_active
    assert (impact(result).upper < 0) == only_the_active


def test_a_units_size_is_judged_against_the_others_in_the_same_periods():
    rng, start = np.random.default_rng(0), np.resize([0, 14], 200)
    values = rng.gamma(9, 9, (200, 1)) * (1 + (start[:, None] > 0)) * 0.9 ** np.arange(24)
    row = impact(analyse(panel(values, start), forecaster="proportional"))
    assert row.estimate == pytest.approx(0, abs=0.01)


def test_with_only_a_before_and_an_after_a_start_of_one_is_the_after():
    values = np.random.default_rng(0).normal(size=(40, 1)) + np.outer(np.arange(40) % 2, [0, 3])
    table = panel(values, np.arange(40) % 2)
    result = analyse(table.assign(period=table["period"] - 1))
    assert result.row("(treatment)", "impact_vs_untreated").estimate == pytest.approx(3)
