"""Credit for the touches of customer journeys."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import WHICH_TOUCH, Page

if TYPE_CHECKING:
    from apportion.journeys import JourneyResult, JourneySettings


def _implementation() -> "Implementation[JourneySettings, JourneyResult]":
    from apportion.journeys import JourneyResult, JourneySettings, analyse_journeys
    from apportion.report.journeys import section

    return Implementation(JourneySettings, analyse_journeys, JourneyResult, section)


ANALYSIS = Analysis(
    key="journeys",
    title="Which touch earned the sale",
    topic=WHICH_TOUCH,
    pages=(
        Page("journey_data", "Journey data", "route", leads_to=None),
        Page(
            "journey_credit",
            "Credit",
            "pie_chart",
            settings=("methods", "order", "half_life", "middle_share", "direct", "holdouts"),
        ),
    ),
    import_implementation=_implementation,
)
