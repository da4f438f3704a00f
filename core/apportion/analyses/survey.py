"""Survey scores against engagement."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import SurveyResult, SurveySettings


def _implementation() -> "Implementation[SurveySettings, SurveyResult]":
    from apportion.impact import SurveyResult, SurveySettings, analyse_survey
    from apportion.report.survey import section

    return Implementation(SurveySettings, analyse_survey, SurveyResult, section)


ANALYSIS = Analysis(
    key="survey",
    title="Survey",
    topic=DID_IT_WORK,
    pages=(Page("survey", "Survey", "ballot"),),
    import_implementation=_implementation,
)
