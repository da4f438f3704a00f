"""Treated units against their own forecast."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import CohortResult, CohortSettings


def _implementation() -> "Implementation[CohortSettings, CohortResult]":
    from apportion.impact import CohortResult, CohortSettings, analyse_cohort
    from apportion.report.cohort import section

    return Implementation(CohortSettings, analyse_cohort, CohortResult, section)


ANALYSIS = Analysis(
    key="cohort",
    title="Cohort",
    topic=DID_IT_WORK,
    pages=(Page("cohort", "Cohort", "timeline"),),
    import_implementation=_implementation,
)
