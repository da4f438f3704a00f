"""Subtotals and totals by period agree with their parts, and take intervals from joint draws."""

import numpy as np
import pandas as pd
import pytest

from apportion import DriverSettings, InputError, analyse_drivers, analyse_returns, by_period
from apportion.drivers.budget import what_if
from apportion.drivers.channel_groups import ChannelGroups
from apportion.report import budget, drivers
from apportion.report.breakdown import USUAL, Breakdown, with_subtotals
from apportion.report.contribution_charts import waterfall
from apportion.report.periods import period_blocks
from apportion.samples.funnel import search_funnel


def test_a_subtotal_is_the_sum_and_its_interval_is_narrower_than_the_sum_of_intervals(shop, fit):
    returns = analyse_returns(fit)
    own, digital = returns.measure("type1_data").loc[["Search", "Social"]].sum(), "Digital"
    found = returns.row(digital, "subtotal_type1")
    assert found.estimate == pytest.approx(own["estimate"])
    assert own["lower"] < found.lower < found.upper < own["upper"]
    spend = shop.table[["TV", "Search cost", "Social"]].to_numpy().sum()
    truth = shop.parts[["TV", "Search", "Social"]].to_numpy().sum() / spend
    total = returns.row("(all paid)", "subtotal_roi")
    assert total.lower < truth < total.upper
    assert total[2:] == pytest.approx(fit.row("Media", "subtotal_roi")[2:])
    assert returns.measure("roi").to_numpy() == pytest.approx(
        fit.measure("roi").loc[returns.paid].to_numpy()
    )


def test_other_groups_need_no_fit_and_a_stray_member_is_named(fit):
    window = fit.within("2025-01-01")
    other = window.regrouped({"Brand": ["tv ", "Cinema"]})
    assert (other.whole.model, other.window) == (fit.model, window.window)
    assert other.measure("subtotal_share")["estimate"].to_dict() == {
        "Brand": window.row("TV", "contribution_share").estimate
    }
    assert any("“Cinema”" in check.seen for check in other.checks if check.verdict == "review")


@pytest.mark.parametrize(
    ("nesting", "message"),
    [
        ({"A": ["x"], "B": ["X"]}, "counted twice"),
        ({"A": ["B"], "B": ["A"]}, "within itself"),
        ({"Y": ["x"]}, "already names"),
        ({" ": ["x"]}, "needs a name"),
    ],
)
def test_groups_that_do_not_nest_are_refused(nesting, message):
    with pytest.raises(InputError, match=message):
        DriverSettings.parse({"target": "y", "drivers": ["x"], "channel_groups": nesting})


def test_every_view_of_25_drivers_holds_each_once():
    names, sizes = [f"x{j}" for j in range(25)], np.arange(25.0)
    nested = ChannelGroups({"A": ["B", *names[:5]], "B": names[5:12], "C": names[12:24]}, names)
    for groups, breakdown, rows in (
        (ChannelGroups({}, names), USUAL, 12),
        (nested, USUAL, 3),
        (nested, Breakdown(opened="A"), 8),
        (nested, Breakdown(opened="B"), 12),
        (nested, Breakdown(every_driver=True), 25),
    ):
        drawn = breakdown.drawn(groups, sizes)
        assert len(drawn) == rows
        assert sorted(name for row in drawn for name in row.drivers) == sorted(names)


def test_tables_nest_and_lead_with_totals(shop, fit):
    table = drivers.contribution_table(fit).frame
    totals = pd.Series(table["Total"].to_numpy(), table["Driver"].str.strip())
    assert list(table)[1] == "Total"
    assert totals["Digital (subtotal)"] == pytest.approx(totals["Search"] + totals["Social"])
    assert table["Driver"][0] == "Media (subtotal)"
    bars = waterfall(fit).figure
    assert set(bars.layout.yaxis.ticktext) == {"Base", "Digital", "TV", "Residual", "Actual"}
    assert bars.data[0].x[-1] == pytest.approx(shop.table["Sales"].sum())
    returns = budget.returns_table(analyse_returns(fit)).frame.iloc[-1]
    assert returns["Driver"] == "All paid drivers"
    assert returns["Spend"] == pytest.approx(
        shop.table[["TV", "Search cost", "Social"]].sum().sum()
    )
    plain = pd.DataFrame({"Driver": ["TV", "Social", "All"], "Spend": [1, 2, 3], "Note": "a"})
    nested = with_subtotals(plain, fit.channel_groups, ["Spend"])
    assert (list(nested["Spend"]), "".join(nested["Note"])) == ([3, 1, 2, 2, 3], "aaa")


def test_each_period_is_a_window_and_near_the_truth(shop, fit):
    quarters = by_period(fit, "quarter")
    found = quarters.measure("period_contribution")["estimate"]
    truth = shop.parts["Search"].groupby(shop.table["Week"].dt.to_period("Q")).sum()
    assert found.filter(like="Search in").tolist() == pytest.approx(truth.tolist(), rel=0.06)
    window = analyse_returns(fit.within("2025-04-01", "2025-06-30"))
    for item, key in (("Search", "roi"), ("Digital", "subtotal_roi")):
        in_period = quarters.row(f"{item} in 2025 Q2", "period_roi")
        assert in_period[2:] == pytest.approx(window.row(item, key)[2:])
    assert not any(period.is_part for period in quarters.periods)


def test_drivers_that_look_alike_in_a_short_window_are_still_told_apart(shop, fit):
    alike = shop.table["Search"].rolling(3).corr(shop.table["Social"]).abs().idxmax()
    weeks = shop.table["Week"].dt.date[alike - 2 : alike + 1]
    for name, truth in (("Search", 3.0), ("Social", 1.5)):
        found = fit.within(weeks.min(), weeks.max()).row(name, "type1_data")
        lost = truth * shop.table[name][weeks.index].mean()
        assert (found.lower, found.upper) == pytest.approx((lost, lost), rel=0.25)


def test_a_window_of_all_dates_is_what_a_scenario_starts_from(shop, fit):
    returns = analyse_returns(fit.within(shop.table["Week"].min().date()))
    assert what_if(returns).spending.amounts["TV"] == pytest.approx(shop.table["TV"].mean())


def test_periods_keep_to_the_window_and_say_which_are_cut_short(shop, fit):
    months = by_period(fit.within("2025-03-15", "2025-06-30"), "month")
    table = period_blocks(months)[1].frame.set_index("Driver")
    assert list(table) == ["2025-03 (part)", "2025-04", "2025-05", "2025-06"]
    june = table["2025-06"]
    assert june["Actual"] == pytest.approx(
        shop.table["Sales"][shop.between("2025-06-01", "2025-06-30")].sum()
    )
    assert june[["Media (subtotal)", "Base", "Residual"]].sum() == pytest.approx(june["Actual"])
    assert "from 4 to 5 weeks" in months.checks[-1].seen


def test_what_one_member_brings_through_another_counts_once():
    sample = search_funnel(weeks=60)
    nesting = {"channel_groups": {"Funnel": ["TV", "Search"]}}
    fit = analyse_drivers(sample.table, DriverSettings(**sample.choices | nesting))
    lost = -np.diff(fit.model.expect([{}, {"TV": 0.0, "Search": 0.0}]).value)[0]
    assert lost < 0.95 * fit.measure("type1_data")["estimate"][["TV", "Search"]].sum()
    spend = sample.table[["TV", "Search"]].sum(axis=1).mean()
    for result in (fit, analyse_returns(fit)):
        assert result.row("Funnel", "subtotal_type1").estimate == pytest.approx(lost)
        assert result.row("Funnel", "subtotal_roi").estimate == pytest.approx(lost / spend)
    year = fit.within("2023-01-01", "2023-12-31").row("Funnel", "subtotal_roi")
    assert by_period(fit, "year").row("Funnel in 2023", "period_roi")[2:] == pytest.approx(year[2:])
