"""A quarter's answers, on weekly sales whose every part is known."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import analyse_returns
from apportion.drivers.carried_in import CARRIED_IN, carried_in
from apportion.drivers.change import ChangeSettings, analyse_change
from apportion.drivers.change.by_period import by_period
from apportion.drivers.checks.overall import THE_MODEL
from apportion.report import change, drivers, slide_titles
from apportion.report.overview import Report
from apportion.report.periods import period_blocks
from apportion.report.slopes import Slopes
from apportion.wording import Sentence

QUARTER = dt.date(2025, 9, 29)
DECAY = 0.7


def carried(spend):
    return lfilter([1 - DECAY], [1, -DECAY], spend)


@pytest.fixture(scope="module")
def table():
    """TV all but stops for the last 13 weeks, in which Search and Social lose as much as it."""
    rng, weeks = np.random.default_rng(0), 156
    table = pd.DataFrame({"Week": pd.date_range("2023-01-02", periods=weeks, freq="7D")})
    table["TV"] = np.repeat(rng.random(52) < 0.5, 3) * rng.lognormal(7, 0.3, weeks)
    table.loc[140:, "TV"] = [3000] * 3 + [10] * 13
    table["Search"] = table["Social"] = 0.0
    for name, roi in (("Search", 3), ("Social", 2)):
        table[name] = rng.lognormal(7, 0.4, weeks)
        table.loc[91:103, name] = table.loc[143:, name].to_numpy() + 6000 / roi
    media = 2 * carried(table["TV"]) + 3 * table["Search"] + 2 * table["Social"]
    return table.assign(Sales=30_000 + media + rng.normal(0, 200, weeks))


@pytest.fixture(scope="module")
def quarter(table):
    names = ["TV", "Search", "Social"]
    roles = {"target": "Sales", "drivers": names, "date": "Week", "window_from": QUARTER}
    return analyse_drivers(table, DriverSettings(**roles, costs={name: name for name in names}))


def test_a_quarter_is_as_sure_of_no_synergy_as_all_the_records(quarter):
    part, whole = (each.row("Search × Social", "synergy_data") for each in (quarter, quarter.whole))
    assert part.lower <= 0 <= part.upper
    assert part.upper - part.lower < 1.5 * (whole.upper - whole.lower)


def test_the_total_effect_does_not_rest_on_a_few_weeks(quarter):
    part, whole = (each.measure("total_effect") for each in (quarter, quarter.whole))
    pd.testing.assert_frame_equal(part, whole)


def test_an_roi_that_earlier_spend_bought_is_flagged_and_never_leads(quarter, table):
    earlier = carried(table["TV"].where(table.index < 143, 0))[143:].sum()
    truth = earlier / carried(table["TV"])[143:].sum()
    assert carried_in(quarter.model, quarter.records) == {"TV": pytest.approx(truth, abs=0.05)}
    returns = analyse_returns(quarter)
    assert returns.measure("roi")["estimate"].idxmax() == "TV"
    assert "Search returns the most" in returns.summary
    assert "TV" not in returns.summary + Slopes(quarter).sentence()
    assert CARRIED_IN in [check.name for check in returns.checks]
    assert CARRIED_IN not in [check.name for check in analyse_returns(quarter.whole).checks]
    assert quarter.window in slide_titles.of_roi(returns)


def test_a_change_names_both_of_two_equal_causes_and_what_it_is_compared_with(quarter):
    result = analyse_change(quarter)
    title = change.headline(result)
    assert "on a year earlier. The largest drags are" in title
    assert all(name in text for name in ("Search", "Social") for text in (title, result.summary))
    before = analyse_change(quarter, ChangeSettings(versus="period-before"))
    assert "on the period before" in change.headline(before)


def test_the_best_month_is_not_merely_the_longest(quarter):
    months = by_period(quarter.whole, "month")
    means = {month.label: month.increments.together[0] for month in months.periods}
    best = max(means, key=means.get)
    largest = max(months.periods, key=lambda month: len(month.positions) * means[month.label])
    assert best != largest.label
    assert f"most in {best}" in Sentence(period_blocks(months)[0].finding)


def test_the_best_month_is_not_one_week_at_the_edge_of_the_window(quarter):
    months = by_period(quarter, "month")
    edge = max(months.periods, key=lambda month: month.increments.together[0])
    assert len(edge.positions) == 1
    assert edge.label not in Sentence(period_blocks(months)[0].finding)


def test_a_report_counts_the_checks_of_its_fit_once(quarter):
    built_on_it = change.section(analyse_change(quarter))
    for sections, is_listed in (([], True), ([drivers.section(quarter)], False)):
        checks = Report("Review", [*sections, built_on_it]).checks
        assert (THE_MODEL in [check.name for check in checks]) == is_listed
