"""What an analysis of a recommender's log reports: the title and unit of each measure."""

from apportion.results import Measure

CAUSAL_RATE = Measure(
    "causal_rate", "Causal rate", "share", "The visits that a recommendation causes, for each view."
)
PLAIN_RATE = Measure(
    "plain_rate", "Plain rate", "share", "Referred visits ÷ visits to the product."
)
PLAIN_RATE_IN_VALID_SHOCKS = Measure(
    "plain_rate_in_valid_shocks", "Plain rate, around valid shocks", "share"
)
SHOCKS = Measure("shocks", "Shocks", "count")
VALID_SHOCKS = Measure("valid_shocks", "Valid shocks", "count")

MEASURES = (CAUSAL_RATE, PLAIN_RATE, PLAIN_RATE_IN_VALID_SHOCKS, SHOCKS, VALID_SHOCKS)
