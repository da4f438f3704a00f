"""A driver's worth is one figure in every block, on a mix whose drivers feed and multiply."""

import numpy as np
import pandas as pd
import pytest

from apportion import DriverSettings, analyse_change, analyse_drivers, analyse_returns, by_period
from apportion.report import budget, change, drivers, slide_titles
from apportion.report.breakdown import Breakdown
from apportion.report.contribution_charts import stacked, waterfall
from apportion.report.funnel import flow_blocks
from apportion.report.periods import period_blocks
from apportion.report.slopes import Slopes
from apportion.samples.drivers import true_returns
from apportion.samples.sample import Simulation
from apportion.samples.true_curves import TrueCurves
from apportion.wording import number, percent

NAMES = ["TV", "Search", "Social", "Email"]
VIEWS = [Breakdown(), Breakdown(opened="Digital"), Breakdown(every_driver=True)]


@pytest.fixture(scope="module")
def world():
    """TV raises Search's spend and works with it, as Search does with Social. Email wears thin."""
    rng, weeks = np.random.default_rng(0), 156
    table = pd.DataFrame({"Week": pd.date_range("2023-01-02", periods=weeks, freq="7D")})
    for name in ("TV", "Social"):
        table[name] = (rng.random(weeks) < 0.7) * rng.uniform(20, 100, weeks)
    table["Search"] = rng.uniform(30, 90, weeks) + 0.3 * table["TV"]
    table["Email"] = (rng.random(weeks) < 0.4) * rng.uniform(10, 100, weeks)

    def expected(x):
        search = x["Search"] + 0.3 * (x["TV"] - table["TV"]) * x["Search"] / table["Search"]
        email = 12 * x["Email"] * (1 - x["Email"] / 110)
        return (2000 + 2 * x["TV"] + search * (3 + x["Social"] / 25) + email).to_numpy()

    costs, groups = dict(zip(NAMES, NAMES, strict=True)), {"Digital": ["Search", "Social"]}
    choices = {"target": "Sales", "drivers": NAMES, "date": "Week", "costs": costs}
    choices |= {"feeds": [["TV", "Search"]], "channel_groups": groups}
    truth = true_returns(table, expected, dict(table[NAMES].mean()))
    sales = expected(table) + rng.normal(0, 15, weeks)
    return Simulation(table.assign(Sales=sales), choices, truth, expected)


@pytest.fixture(scope="module")
def fit(world):
    return analyse_drivers(world.table, DriverSettings(**world.choices))


def column(table, name):
    labels = table.frame.iloc[:, 0].str.strip().str.removesuffix(" (subtotal)")
    return pd.Series(table.frame[name].to_numpy(), labels)


def bars(chart):
    return pd.Series(chart.figure.data[0].x, chart.figure.layout.yaxis.ticktext)


def assert_within(part, whole):
    assert part.to_dict() == pytest.approx(whole[part.index].to_dict())


@pytest.mark.parametrize("start", [None, "2025-01-01"])
def test_every_block_has_the_same_contribution_and_roi_times_spend_is_it(fit, start):
    result = fit.within(start)
    totals, returns = column(drivers.contribution_table(result), "Total"), analyse_returns(result)
    actual, named = result.records.target.sum(), [*NAMES, "Digital"]
    assert totals["Overlap"] < 0
    assert totals["Overlap in Digital"] < -0.2 * totals["Social"]
    assert totals[["Search", "Social", "Overlap in Digital"]].sum() == pytest.approx(
        totals["Digital"]
    )
    together = totals[["TV", "Email", "Digital", "Overlap"]].sum()

    paid = budget.returns_table(returns)
    for worth in (column(paid, "Contribution"), column(paid, "ROI") * column(paid, "Spend")):
        assert_within(worth[named], totals)
        assert worth["All paid drivers"] == pytest.approx(together)
    assert_within(column(flow_blocks(result)[1], "Contribution"), totals)
    assert_within(column(drivers.full_report(result), "Type 1")[NAMES], totals)
    quarters = period_blocks(by_period(result, "quarter"))[1]
    summed = sum(column(quarters, name) for name in quarters.frame.columns[1:])
    assert_within(totals, summed)

    for view in VIEWS:
        steps, layers = bars(waterfall(result, view)), stacked(result, breakdown=view).figure.data
        assert steps.drop("Actual").sum() == pytest.approx(actual)
        assert_within(steps.drop(["Overlap", "Residual", "Actual"]), totals)
        drawn = pd.Series([each.y.sum() for each in layers], [each.name for each in layers])
        assert_within(drawn.groupby(level=0).sum(), steps)
    assert bars(waterfall(result))["Overlap"] == pytest.approx(totals["Overlap"])

    predicted = together + totals["Base"]
    assert percent(totals[NAMES].max() / predicted) in result.summary
    for sentence in (result.summary, slide_titles.of_contributions(result)):
        assert percent(together / predicted) in sentence
    assert result.measure("contribution_share")["estimate"].sum() == pytest.approx(1)


def test_a_change_is_the_difference_of_what_two_windows_show(fit):
    found = analyse_change(fit)
    sides = found.due_to.period, found.due_to.versus
    now, then = (
        column(drivers.contribution_table(fit.within(*side.span.ends)), "Total") for side in sides
    )
    causes = column(change.change_table(found), "Change")
    assert_within((now - then).drop("Base"), causes)
    split = change.split_blocks(found)[1]
    parts = column(split, "Spending more") + column(split, "Working better")
    assert_within(parts.drop("All paid drivers"), causes)
    for view in VIEWS:
        steps = bars(change.change_waterfall(found, view))
        assert steps.iloc[:-1].sum() == pytest.approx(steps.iloc[-1])
    due_to = found.measure("due_to")["estimate"]
    assert due_to.drop("(total)").sum() == pytest.approx(due_to["(total)"])


def test_all_paid_drivers_count_nothing_twice(world, fit):
    row = analyse_returns(fit).row("(all paid)", "subtotal_roi")
    truth, spend = world.truth["(all paid)", "subtotal_roi"], world.table[NAMES].mean().sum()
    summed = sum(world.truth[name, "type1_data"] for name in NAMES) / spend
    assert row.lower < truth < row.upper
    assert abs(row.estimate - truth) < abs(row.estimate - summed)


def test_a_paid_drivers_slope_is_its_marginal_roi_and_an_opposite_curve_is_explained(world, fit):
    slopes, marginal = Slopes(fit), analyse_returns(fit).measure("marginal_roi")["estimate"]
    leading = slopes.tables()[0]
    assert_within(column(leading, "Change in Sales"), marginal)
    assert number(marginal.max(), signed=True) in slopes.sentence()
    assert world.truth["Email", "marginal_roi"] < 0
    assert marginal["Email"] < 0 < fit.row("Email", "direct_effect").estimate
    assert "The curve of Email rises" in leading.caption


def test_a_spend_that_never_stopped_has_a_curve_from_zero_beside_the_truth(world, fit):
    curve, truth = fit.curve("Search"), TrueCurves(world, fit)
    assert (curve.levels[0], curve.change.value[0]) == (0, 0)
    assert list(curve.observed) == [level >= world.table["Search"].min() for level in curve.levels]
    assert fit.curve("Email").observed.all()
    _, _, dotted, solid, true = drivers.curve_panels(
        fit, ["Search"], change=True, truth=truth
    ).figure.data
    assert (dotted.line.dash, dotted.x[0], dotted.x[-1]) == ("dot", 0, solid.x[0])
    slope = 3 + world.table["Social"].mean() / 25
    assert true.y == pytest.approx(slope * np.array(curve.levels))
    assert truth.of_spend("TV", [1]) == pytest.approx([world.truth["TV", "type1_data"]])
