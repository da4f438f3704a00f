"""Survey scores against engagement."""

from apportion.analyses import Analysis
from apportion.impact import SurveySettings, analyse_survey
from apportion.report.survey import section

ANALYSIS = Analysis(
    key="survey",
    title="Survey",
    start_page="pages/survey.py",
    settings=SurveySettings,
    run=analyse_survey,
    section=section,
)
