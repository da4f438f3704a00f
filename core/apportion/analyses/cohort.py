"""Treated units against their own forecast."""

from apportion.analyses import Analysis
from apportion.impact import CohortSettings, analyse_cohort
from apportion.report.cohort import section

ANALYSIS = Analysis(
    key="cohort",
    title="Cohort",
    start_page="pages/cohort.py",
    settings=CohortSettings,
    run=analyse_cohort,
    section=section,
)
