"""What a geo test and its design report: the title and unit of each measure."""

from apportion.results import Measure

TEST = "(test)"

LIFT = Measure("lift", "Lift during the test", "outcome", "Actual less the synthetic control.")
RELATIVE_LIFT = Measure("relative_lift", "Lift as a share of the baseline", "share")
P_VALUE = Measure(
    "p_value", "p-value", "probability", "How often chance gives a lift so far from 0."
)
BASELINE = Measure("baseline", "Baseline during the test", "outcome")
LIFT_WITH_COOLDOWN = Measure("lift_with_cooldown", "Lift with the cool-down", "outcome")
SPEND_CHANGE = Measure("spend_change", "Change in spend", "money")
ROI = Measure("roi", "Incremental ROI", "ratio", "The lift's value ÷ the change in spend.")
WEIGHT = Measure(
    "weight",
    "Weight in the synthetic control",
    "share",
    "Of the region's metric, once that is scaled to the size of the treated regions.",
)
READOUT = (LIFT, RELATIVE_LIFT, P_VALUE, BASELINE, LIFT_WITH_COOLDOWN, SPEND_CHANGE, ROI, WEIGHT)

SHARE = Measure("share", "Share of the metric", "share")
DETECTABLE_LIFT = Measure(
    "detectable_lift", "Detectable lift", "share", "The smallest that is found with the set power."
)
DETECTABLE_TOTAL = Measure("detectable_total", "Detectable lift in all", "outcome")
SPEND_NEEDED = Measure(
    "spend_needed", "Spend needed", "money", "To add or cut for that lift, at the expected ROI."
)
DESIGN = (SHARE, DETECTABLE_LIFT, DETECTABLE_TOTAL, SPEND_NEEDED)
