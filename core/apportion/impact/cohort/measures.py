"""What a cohort analysis reports: the title and unit of each measure."""

from apportion.results import Measure

IMPACT = Measure("impact", "Impact a unit and period, against the forecast", "outcome")
IMPACT_VS_UNTREATED = Measure(
    "impact_vs_untreated",
    "Impact a unit and period, against the never treated",
    "outcome",
    "By difference in differences.",
)
TOTAL_IMPACT = Measure("total_impact", "Total impact: the area", "outcome")
RELATIVE_IMPACT = Measure("relative_impact", "Impact as a share of the baseline", "share")
ROI = Measure("roi", "ROI: the value of the area ÷ the cost", "ratio")
PLACEBO_IMPACT = Measure(
    "placebo_impact", "Impact at a placebo date, which should be zero", "outcome"
)

MEASURES = (IMPACT, IMPACT_VS_UNTREATED, TOTAL_IMPACT, RELATIVE_IMPACT, ROI, PLACEBO_IMPACT)
