"""What a survey analysis reports: the title and unit of each measure."""

from apportion.results import Measure

R2_SHARE = Measure(
    "r2_share",
    "Share of R²",
    "share",
    "The shares add up to R², the part of the variation that is explained.",
)
R2 = Measure("r2", "R²", "share", "The part of the score's variation that the drivers explain.")
HIGH_MINUS_LOW = Measure(
    "high_minus_low", "High scorers less low scorers", "number", "In the driver's own unit."
)
CORRELATION = Measure("correlation", "Correlation")
PERFORMANCE = Measure(
    "performance", "Performance", "share", "How near the driver's mean lies to its best value seen."
)

MEASURES = (R2_SHARE, R2, HIGH_MINUS_LOW, CORRELATION, PERFORMANCE)
