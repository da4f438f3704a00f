"""Every measure of ROI, of a plan and of a what-if: its key, title, unit and meaning.

To add one, declare it here, list it with its result, and yield its rows where that result is made.
"""

from apportion.arrays import Floats
from apportion.drivers.measures.catalogue import CONTRIBUTION as CONTRIBUTION
from apportion.drivers.measures.catalogue import ROI as ROI
from apportion.drivers.measures.catalogue import SUBTOTAL_ROI, SUBTOTAL_TYPE1
from apportion.drivers.model import Estimates
from apportion.results import Measure, Row

TARGET = "(target)"
"""The item that stands for the target in results."""

SPEND_NOW = Measure("spend_now", "Spend", "money")
MARGINAL_ROI = Measure(
    "marginal_roi", "Marginal ROI", "ratio", "What the next 1 of spend would bring."
)
COST_PER_OUTCOME = Measure(
    "cost_per_outcome",
    "Cost per outcome",
    "money",
    "The spend for each unit of the contribution.",
)
SPEND_SHARE = Measure("spend_share", "Share of spend", "share")
EFFECT_SHARE = Measure(
    "effect_share",
    "Share of effect",
    "share",
    "Of the contributions of the drivers that cost something.",
)
SUBTOTAL_SPEND = Measure("subtotal_spend", "Spend of several drivers", "money")
SUBTOTAL_MARGINAL_ROI = Measure(
    "subtotal_marginal_roi",
    "Marginal ROI of several drivers",
    "ratio",
    "What the next 1 would bring, if it were split among them as their spend is today.",
)
DIRECT_ROI = Measure("direct_roi", "Direct ROI", "ratio", "The ROI with all that it feeds held.")
INDIRECT_ROI = Measure(
    "indirect_roi", "Indirect ROI", "ratio", "The ROI that comes through what it feeds."
)
INDUCED_SPEND = Measure(
    "induced_spend",
    "Induced spend",
    "money",
    "The spend on other drivers that would go without it.",
)
ROI_WITH_INDUCED = Measure(
    "roi_with_induced",
    "ROI on all spend",
    "ratio",
    "Its total effect, for each 1 of its own spend and of the spend that it induces.",
)
OF_RETURNS = (
    SPEND_NOW,
    CONTRIBUTION,
    ROI,
    MARGINAL_ROI,
    COST_PER_OUTCOME,
    SPEND_SHARE,
    EFFECT_SHARE,
    DIRECT_ROI,
    INDIRECT_ROI,
    INDUCED_SPEND,
    ROI_WITH_INDUCED,
    SUBTOTAL_SPEND,
    SUBTOTAL_TYPE1,
    SUBTOTAL_ROI,
    SUBTOTAL_MARGINAL_ROI,
)

SPEND_PLANNED = Measure("spend_planned", "Planned", "money")
MARGINAL_ROI_PLANNED = Measure(
    "marginal_roi_planned",
    "Marginal ROI in the plan",
    "ratio",
    "What the next 1 would bring, once the plan is in place.",
)
EXPECTED_NOW = Measure("expected_now", "Expected with the reference", "outcome")
EXPECTED_PLANNED = Measure("expected_planned", "Expected with the plan", "outcome")
GAIN = Measure(
    "gain", "Gain", "outcome", "Against the reference, with what carries over afterwards."
)
GAIN_AFTERWARDS = Measure(
    "gain_afterwards", "Gain after the period", "outcome", "The part of the gain that comes later."
)
PROFIT_GAIN = Measure(
    "profit_gain", "Gain in profit", "money", "The value of the gain, less any extra spend."
)
OF_A_PLAN = (
    SPEND_PLANNED,
    MARGINAL_ROI_PLANNED,
    EXPECTED_NOW,
    EXPECTED_PLANNED,
    GAIN,
    GAIN_AFTERWARDS,
    PROFIT_GAIN,
)

SPEND_WHAT_IF = Measure("spend_what_if", "Scenario's spend", "money")
EXPECTED_WHAT_IF = Measure("expected_what_if", "Expected in the scenario", "outcome")
GAIN_WHAT_IF = Measure("gain_what_if", "Scenario's gain", "outcome")
PROFIT_GAIN_WHAT_IF = Measure(
    "profit_gain_what_if", "Scenario's gain in profit", "money", PROFIT_GAIN.meaning
)
OF_A_WHAT_IF = (SPEND_WHAT_IF, EXPECTED_WHAT_IF, GAIN_WHAT_IF, PROFIT_GAIN_WHAT_IF)

SPEND_SCHEDULED = Measure("spend_scheduled", "Planned then", "money")
SPEND_ACTUAL = Measure("spend_actual", "Spent", "money")
EXPECTED_THEN = Measure("expected_then", "Expected then", "outcome")
OBSERVED = Measure("observed", "Actual", "outcome")
DUE_TO_SPEND = Measure(
    "due_to_spend",
    "Due to departing from the plan",
    "outcome",
    "What the actual spend brought, less what the planned spend would have, by today's fit.",
)
OF_ACTUALS = (SPEND_SCHEDULED, SPEND_ACTUAL, EXPECTED_THEN, OBSERVED, DUE_TO_SPEND)


def measured(item: str, measure: Measure, rows: Floats, level: float) -> Row:
    """One quantity's estimate and draws, as a row of a result."""
    return Estimates(rows.reshape(-1, 1)).tabulate(measure, [item], level)[0]
