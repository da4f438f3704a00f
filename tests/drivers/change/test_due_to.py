"""The parts of a change add up to it, and each is near the part that the simulation had."""

import numpy as np
import pandas as pd
import pytest

from apportion import ChangeSettings, DriverSettings, InputError, analyse_change, analyse_drivers
from apportion.drivers.budget import analyse_returns
from apportion.report import budget, groups
from apportion.report.breakdown import Breakdown
from apportion.report.change import change_waterfall, section
from apportion.report.contribution_charts import base_rows, stacked
from apportion.samples.mix_worlds import Mix, mix


def due_to(fit, *ends):
    names = ("period_from", "period_to", "versus_from", "versus_to")
    result = analyse_change(fit, ChangeSettings(**dict(zip(names, ends, strict=False))))
    parts = result.measure("due_to")["estimate"]
    assert parts.drop("(total)").sum() == pytest.approx(parts["(total)"], rel=1e-9)
    return result, parts


def totals(frame, now, then):
    return frame[now].sum() - frame[then].sum()


def test_a_years_change_is_split_as_it_was_made(shop, fit):
    result, parts = due_to(fit)
    now, then = shop.between("2025-01-06", "2025-12-29"), shop.between("2024-01-08", "2024-12-30")
    truth = totals(shop.parts, now, then)
    assert parts["(total)"] == pytest.approx(totals(shop.table["Sales"], now, then))
    assert (parts[truth.index] - truth).abs().max() < 0.04 * truth.abs().sum()
    assert "(records)" not in parts
    found = result.measure("due_to").loc[["TV", "Search", "Social", "Price"]]
    assert truth[found.index].between(found["lower"], found["upper"]).sum() >= 3
    assert result.summary.startswith("In 2025-01-06 to 2025-12-29, Sales came to")


def test_season_and_holidays_part_a_quarter_from_the_one_before(shop, fit):
    ends = ("2025-10-01", "2025-12-31", "2025-07-01", "2025-09-30")
    truth = totals(shop.parts, shop.between(*ends[:2]), shop.between(*ends[2:]))
    parts = due_to(fit, *ends)[1]
    for name in ("(holidays)", "(trend)"):
        assert parts[name] == pytest.approx(truth[name], rel=0.3)
    assert parts["(season)"] == pytest.approx(truth["(season)"], abs=2500)
    swapped = due_to(fit, *ends[2:], *ends[:2])[1]
    assert swapped.to_dict() == pytest.approx((-parts).to_dict())


def test_more_spend_is_told_from_dearer_media(shop, fit):
    result, parts = due_to(fit)
    spend, working = (result.measure(f"due_to_{k}")["estimate"] for k in ("spend", "effectiveness"))
    assert (spend + working).to_dict() == pytest.approx(parts[spend.index].to_dict())
    now, then = shop.table[-52:], shop.table[-104:-52]
    cut = now["TV"] * then["TV"].sum() / now["TV"].sum()
    assert spend["TV"] == pytest.approx((shop.tv(now["TV"]) - shop.tv(cut)).sum(), rel=0.1)
    # Last year's money would have bought a third fewer clicks.
    assert working["Search"] == pytest.approx(-3 * then["Search"].sum() / 3, rel=0.1)


def test_a_drivers_part_is_the_difference_of_two_windows(fit):
    ends = ("2025-01-01", "2025-06-30", "2023-03-01", "2023-12-31")
    now, then = fit.within(*ends[:2]), fit.within(*ends[2:])
    shown = [
        len(each.records) * each.measure("type1_data")["estimate"].to_numpy()
        for each in (now, then)
    ]
    assert due_to(fit, *ends)[1][:3].tolist() == pytest.approx(shown[0] - shown[1])


def test_a_53rd_week_is_a_step_of_its_own_and_no_trend(shop, fit):
    result, parts = due_to(fit, "2024-01-01", "2024-12-31")
    assert result.due_to.versus.span.label == "2023-01-02 to 2023-12-25"
    base = shop.table["Sales"] - shop.parts[["TV", "Search", "Social"]].sum(axis=1)
    assert parts["(records)"] == pytest.approx(base[:105].mean(), rel=0.05)
    assert parts["(trend)"] == pytest.approx(25 * 52.5 * 52.5, rel=0.1)
    assert abs(parts["(unexplained)"]) < 0.15 * parts["(records)"]
    assert "1 week more" in change_waterfall(result).figure.layout.yaxis.ticktext


def test_the_waterfall_runs_from_one_actual_total_to_the_other(fit):
    result = analyse_change(fit)
    for breakdown in (Breakdown(), Breakdown(opened="Digital"), Breakdown(every_driver=True)):
        bars = change_waterfall(result, breakdown).figure.data[0]
        assert sum(bars.x[:-1]) == pytest.approx(bars.x[-1])
        assert bars.base[-2] + bars.x[-2] == pytest.approx(result.row("(total)", "actual").estimate)
    assert all(block.finding for block in section(result).blocks)


def test_the_opened_base_is_the_base(shop, fit):
    rows = shop.between("2025-10-01", "2025-12-31")
    window = fit.within("2025-10-01", "2025-12-31")
    parts = dict(base_rows(window, opened=True))
    assert sum(parts.values()) == pytest.approx(window.contributions.bases["data"].base[:, 0])
    for name, true in (("Season", "(season)"), ("Holidays", "(holidays)")):
        assert parts[name][0] == pytest.approx(shop.parts[true][rows].mean(), rel=0.2)
    *layers, _ = stacked(fit, breakdown=Breakdown(base_opened=True)).figure.data
    assert sum(layer.y for layer in layers) == pytest.approx(fit.layers.prediction)
    season = sum(layer.y for layer in layers if layer.name == "Season")
    assert np.corrcoef(season, shop.parts["(season)"])[0, 1] > 0.98


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        (("2023-03-01", "2023-12-31"), "do not reach back a year"),
        (("2030-01-01", "2030-12-31"), "No record lies"),
        (("2025-01-01", "2025-03-31", "2025-01-02", "2025-04-01"), "the same records"),
        (("2025-01-01", "2025-03-31", 3, 9), "as a date"),
    ],
)
def test_periods_that_cannot_be_compared_are_refused(fit, ends, message):
    with pytest.raises(InputError, match=message):
        due_to(fit, *ends)


@pytest.fixture(scope="module")
def panel():
    """Drivers multiply the base. The largest region opens late, and another has a blank."""
    world = mix(3, Mix(periods=104, regions=3, channels=2, multiply=True, noise=0.01))
    table = world.table
    largest = table.groupby("region")["sales"].sum().idxmax()
    table = table[(table["region"] != largest) | (table["date"] >= table["date"][20])].copy()
    table.loc[table.index[table["region"] != largest][80], "channel_1"] = np.nan
    return analyse_drivers(
        table, DriverSettings(**world.roles, costs={d: d for d in world.drivers})
    ), largest


def test_missing_records_of_a_panel_are_put_down_to_no_cause(panel):
    fit, largest = panel
    table, (_, parts) = fit.source, due_to(fit)
    now = table["date"] >= table["date"].unique().max() - pd.Timedelta(weeks=51)
    assert parts["(total)"] == pytest.approx(totals(table["sales"], now, ~now))
    assert parts["(records)"] > 0.5 * 20 * table["sales"][table["region"] == largest].mean()
    assert abs(parts["(unexplained)"]) < 0.1 * parts["(records)"]


def test_the_regions_changes_add_up_to_the_panels(panel):
    fit, _ = panel
    whole = due_to(fit)[0]
    ends = (*whole.due_to.period.span.ends, *whole.due_to.versus.span.ends)
    each = [due_to(fit.within(only=[name]), *ends)[1] for name in fit.records.groups]
    for item, error in (("(total)", 1e-9), ("channel_1", 0.02), ("channel_2", 0.02)):
        together = sum(parts[item] for parts in each)
        assert together == pytest.approx(whole.row(item, "due_to").estimate, rel=error)
    by_group = analyse_change(fit.within(by_group=True)).measure("due_to")["estimate"]
    found = [by_group[f"channel_1 @ {name}"] for name in fit.records.groups]
    assert found == pytest.approx([parts["channel_1"] for parts in each])


def test_each_region_has_the_subtotals_of_a_window_on_it(panel):
    fit, region = panel[0].regrouped({"Both": ["channel_1", "channel_2"]}), panel[1]
    alone = analyse_returns(fit.within(only=[region]))
    tables = groups.contribution_blocks(fit)[1], budget.by_group(analyse_returns(fit))[1]
    shares, rois = (
        t.frame.set_index(["Group", "Driver"]).loc[region, "Both (subtotal)"] for t in tables
    )
    assert shares["Share"] == pytest.approx(alone.drivers.row("Both", "subtotal_share").estimate)
    assert rois["ROI"] == pytest.approx(alone.row("Both", "subtotal_roi").estimate)
    marginal = alone.row("Both", "subtotal_marginal_roi").estimate
    assert rois["Marginal ROI"] == pytest.approx(marginal, rel=0.02)


def test_the_network_answers_too(shop):
    fit = analyse_drivers(shop.table, shop.settings(model="network", country=None))
    result, parts = due_to(fit)
    assert parts["TV"] > 0
    assert section(result).blocks
