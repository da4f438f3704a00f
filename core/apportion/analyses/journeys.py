from apportion.analyses import Analysis
from apportion.journeys import JourneySettings, analyse_journeys
from apportion.report.journeys import section

ANALYSIS = Analysis(
    "journeys",
    "Which touch earned the sale",
    "pages/journey_data.py",
    JourneySettings,
    analyse_journeys,
    section,
    pages=dict.fromkeys(
        ("methods", "order", "half_life", "middle_share", "direct"), "pages/journey_credit.py"
    ),
)
