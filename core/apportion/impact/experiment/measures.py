"""What an experiment reports: the title and unit of each measure."""

from apportion.results import Measure

LIFT = Measure("lift", "Lift", "outcome", "The arm's mean less the control's.")
RELATIVE_LIFT = Measure(
    "relative_lift", "Relative lift", "share", "The lift as a share of the control's mean."
)
P_VALUE = Measure(
    "p_value", "p", "probability", "How often chance alone would give a difference this large."
)
P_CORRECTED = Measure(
    "p_corrected",
    "Corrected p",
    "probability",
    "The p-value, allowing for how many comparisons were made.",
)
CHANCE_TO_WIN = Measure("chance_to_win", "Chance to beat the control", "share")
CHANCE_BEST = Measure("chance_best", "Chance to be the best", "share")
EXPECTED_LOSS = Measure(
    "expected_loss",
    "Expected loss",
    "outcome",
    "What choosing this arm gives up, on average, against the best.",
)
AREA = Measure(
    "area",
    "Area a unit",
    "outcome",
    "The gap between this curve and the control's, added up over the test.",
)
INCREMENTAL = Measure(
    "incremental",
    "Incremental total",
    "outcome",
    "What the arm added in all, over everybody in it.",
)
ROI = Measure(
    "roi",
    "ROI",
    "ratio",
    "The value of the incremental total ÷ the cost. Above 1, it paid for itself.",
)

MEASURES = (
    LIFT,
    RELATIVE_LIFT,
    P_VALUE,
    P_CORRECTED,
    CHANCE_TO_WIN,
    CHANCE_BEST,
    EXPECTED_LOSS,
    AREA,
    INCREMENTAL,
    ROI,
)
