"""Every measure of a change, of a period and of a refresh."""

from apportion.results import Measure

RECORDS, UNEXPLAINED, TOTAL = "(records)", "(unexplained)", "(total)"
"""Items of a change, beside the drivers, the confounders and the parts of time."""

DUE_TO = Measure(
    "due_to", "Change due to it", "outcome", "The parts add up to the actual change, the total."
)
SUBTOTAL_DUE_TO = Measure("subtotal_due_to", "Change due to the channel group", "outcome")
DUE_TO_OVERLAP = Measure(
    "due_to_overlap",
    "Of which overlap",
    "outcome",
    "The part of what no one cause explains that is a change in the drivers' overlap.",
)
DUE_TO_SPEND = Measure(
    "due_to_spend",
    "From spending more",
    "outcome",
    "What the change in its spend or amount brought, along its response curve.",
)
DUE_TO_EFFECTIVENESS = Measure(
    "due_to_effectiveness",
    "From working better",
    "outcome",
    "What it brought more at the same spend: by timing, carry-over, the price of media, a larger "
    "base, or an effect that changed.",
)
ACTUAL = Measure("actual", "Actual", "outcome", "The target in the period, as the table has it.")
ACTUAL_VERSUS = Measure("actual_versus", "Actual, compared with", "outcome")
OF_A_CHANGE = (
    DUE_TO,
    DUE_TO_OVERLAP,
    SUBTOTAL_DUE_TO,
    DUE_TO_SPEND,
    DUE_TO_EFFECTIVENESS,
    ACTUAL_VERSUS,
    ACTUAL,
)

PERIOD_CONTRIBUTION = Measure(
    "period_contribution", "Contribution", "outcome", "What would be lost without it, as a total."
)
PERIOD_SPEND = Measure("period_spend", "Spend", "money", "The total above the neutral level.")
PERIOD_ROI = Measure(
    "period_roi", "ROI", "ratio", "The period's contribution for each 1 of its spend."
)
OF_PERIODS = (PERIOD_CONTRIBUTION, PERIOD_SPEND, PERIOD_ROI)

ROI_BEFORE = Measure("roi_before", "Before", "ratio", "The ROI that the earlier data gave.")
ROI_RESTATED = Measure(
    "roi_restated", "Now, same dates", "ratio", "The new fit's ROI over the earlier dates."
)
ROI_AFTER = Measure("roi_after", "Now", "ratio", "The new fit's ROI, with the new dates too.")
BEYOND_INTERVAL = Measure(
    "beyond_interval",
    "Beyond its interval",
    "number",
    "1 if the ROI over the same dates has left its earlier interval, and otherwise 0.",
)
OF_A_REFRESH = (ROI_BEFORE, ROI_RESTATED, ROI_AFTER, BEYOND_INTERVAL)
