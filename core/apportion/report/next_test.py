"""Which channel to test next, for the Lift tests page and the plan's section of the report."""

import pandas as pd

from apportion.drivers.budget import BudgetResult
from apportion.drivers.budget.measures import ROI, SPEND_NOW
from apportion.drivers.budget.next_test import TEST_VALUE, NextTestResult, next_test, records_a_year
from apportion.errors import DoesNotApplyError
from apportion.report.blocks import Section, Table
from apportion.report.columns import written_intervals

TITLE = "Which channel to test next"


def ranking(found: NextTestResult) -> Table:
    rois, returns = found.measure(ROI.key), found.returns
    frame = pd.DataFrame(
        {
            "Driver": list(rois.index),
            TEST_VALUE.title: found.measure(TEST_VALUE.key)["estimate"].to_numpy(),
            SPEND_NOW.title: found.measure(SPEND_NOW.key)["estimate"].to_numpy(),
            ROI.title: rois["estimate"].to_numpy(),
            "ROI interval": written_intervals(rois),
        }
    )
    if per_year := records_a_year(returns.drivers.records):
        frame.insert(2, "Over a year", per_year * frame[TEST_VALUE.title])
    caption = (
        f"How much more {returns.drivers.settings.target} {returns.each}"
        f"{returns.drivers.in_window} the plan would bring, on average, if a channel's ROI were "
        "known exactly. It is large where much money can move and the ROI could fall either side "
        f"of the others'. Spend is the records' mean {returns.each}."
    )
    finding = f"{found.channel} is the channel most worth testing" if found.channel else ""
    return Table(
        TITLE,
        frame,
        caption,
        {TEST_VALUE.title: "outcome", "Over a year": "outcome", SPEND_NOW.title: "money"},
        {TEST_VALUE.title: TEST_VALUE.meaning},
        finding=finding or "No test is likely to change the plan",
    )


def section(found: NextTestResult) -> Section:
    return Section(TITLE, found, (ranking(found),))


def for_a_plan(plan: BudgetResult) -> tuple[tuple[Table, ...], tuple[str, ...]]:
    """The blocks and the findings that a plan's section gains."""
    try:
        found = next_test(plan)
    except DoesNotApplyError:
        return (), ()
    return (ranking(found),), (found.summary,)
