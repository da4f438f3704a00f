"""What-ifs, projections and lift tests as charts and tables."""

from collections.abc import Mapping

import pandas as pd

from apportion.charts import budget as charts
from apportion.drivers import DriverResult
from apportion.drivers.budget import Projection, ReturnsResult, WhatIfResult
from apportion.drivers.budget.measures import (
    CONTRIBUTION,
    EXPECTED_WHAT_IF,
    GAIN,
    GAIN_WHAT_IF,
    MARGINAL_ROI,
    ROI,
    TARGET,
)
from apportion.drivers.records import Records
from apportion.report.blocks import Chart, Table
from apportion.report.budget import intervals, without_blanks
from apportion.wording import count, interval, listing, number


def comparison(
    returns: ReturnsResult, scenarios: Mapping[str, WhatIfResult]
) -> tuple[Chart, Table, Table]:
    found = list(scenarios.values())
    gains = pd.concat([each.measure(GAIN_WHAT_IF.key) for each in found], ignore_index=True)
    changed = [name for name in returns.channels if any(name in each.amounts for each in found)]
    frame = pd.DataFrame(
        {
            "Scenario": list(scenarios),
            "Total spend": [each.spend for each in found],
            "Expected": [each.row(TARGET, EXPECTED_WHAT_IF.key).estimate for each in found],
            GAIN.title: gains["estimate"],
            "Interval": intervals(gains),
            "Range": [
                "Observed" if each.checks[0].verdict == "pass" else "Outside" for each in found
            ],
        }
    )
    today = {name: returns.channels[name].amount for name in changed}
    amounts = pd.DataFrame({"Driver": changed, "Today": list(today.values())})
    for title, each in scenarios.items():
        amounts[f"“{title}”"] = list((today | dict(each.amounts)).values())
    axis = f"Change in {returns.drivers.settings.target} {returns.each}, against today"
    terms = {"Range": "Whether every driver stays where the data can speak."}
    return (
        Chart("Scenarios compared", charts.dots(list(scenarios), {"Gain": gains}, axis)),
        Table("Each scenario", without_blanks(frame), f"Amounts {returns.each}.", terms=terms),
        Table("What each scenario changes", amounts, "Spend or, for a free driver, its mean."),
    )


def projection(returns: ReturnsResult, found: Projection, *, changed: bool) -> tuple[Chart, Table]:
    drivers, table, gain = returns.drivers, found.table, found.gain
    calendar, caption = drivers.records.calendar, found.assumption
    if table["lower"].notna().all():
        caption += f" Shading is the {returns.level:.0%} interval of the expected value."
    if changed and calendar:
        bounds = f" ({text})" if (text := interval(gain.lower, gain.upper)) else ""
        extra = number((table["spend_changed"] - table["spend_now"]).sum(), signed=True)
        caption = (
            f"Over {count(len(table), calendar.unit)}, the scenario changes "
            f"{drivers.settings.target} by {number(gain.estimate, signed=True)}{bounds} and spend "
            f"by {extra}, as it scales the spends of these very {calendar.unit}s. {caption}"
        )
    frame = pd.DataFrame(
        {
            "Period" if drivers.records.numbering else "Date": table["date"].astype(str),
            "Spend, as things are": table["spend_now"],
            "Expected, as things are": table["expected_now"],
            "Spend, this scenario": table["spend_changed"] if changed else "",
            "Expected, this scenario": table["expected_changed"] if changed else "",
            "Interval": intervals(table),
        }
    )
    return (
        Chart("The coming periods", charts.projection(drivers, found, changed=changed), caption),
        Table("Each coming period", without_blanks(frame)),
    )


def calibration_sentence(before: DriverResult, after: DriverResult) -> str:
    moves = [
        f"{name} from {number(before.row(name, CONTRIBUTION.key).estimate)} to "
        f"{number(after.row(name, CONTRIBUTION.key).estimate)}"
        for name in tested(after.records)
    ]
    tests = "lift test moves" if len(after.settings.lift_tests) == 1 else "lift tests move"
    each = f"{after.settings.target} {after.records.each}"
    return f"The {tests} the contribution of {listing(moves)}, in {each}."


def tested(records: Records) -> list[str]:
    names = dict.fromkeys(test.driver for test in records.settings.lift_tests)
    return [name for name in names if records.kinds[name] != "category"]


def contributions_compared(before: DriverResult, after: DriverResult) -> Chart:
    names = list(after.settings.drivers)
    series = {
        "Records alone": before.measure(CONTRIBUTION.key).loc[names],
        "With lift tests": after.measure(CONTRIBUTION.key).loc[names],
    }
    level = after.settings.level
    axis = f"{CONTRIBUTION.title} contribution, in {after.settings.target} {after.records.each}"
    caption = f"{CONTRIBUTION.title}: {CONTRIBUTION.meaning} Lines are {level:.0%} intervals."
    return Chart("Contributions before and after", charts.dots(names, series, axis), caption)


def curve_compared(before: DriverResult, after: DriverResult, name: str) -> Chart:
    figure = charts.curves_compared({"Records alone": before, "With lift tests": after}, name)
    return Chart(f"The response curve of {name}, before and after", figure)


def returns_compared(before: ReturnsResult, after: ReturnsResult) -> Table:
    names = after.paid
    frame = pd.DataFrame({"Driver": names})
    for measure in (ROI, MARGINAL_ROI):
        for when, result in (("before", before), ("after", after)):
            found = result.measure(measure.key).loc[names]
            frame[f"{measure.title} {when}"] = found["estimate"].to_numpy()
            if measure is ROI:
                frame[f"Interval {when}"] = intervals(found)
    terms = {f"{each.title} before": each.meaning for each in (ROI, MARGINAL_ROI)}
    return Table("ROI before and after", without_blanks(frame), terms=terms)
