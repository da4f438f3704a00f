"""A gain split between overlapping programmes."""

from apportion.analyses import Analysis
from apportion.impact import ProgrammesSettings, analyse_programmes
from apportion.report.programmes import section

ANALYSIS = Analysis(
    key="programmes",
    title="Overlapping programmes",
    start_page="pages/programmes.py",
    settings=ProgrammesSettings,
    run=analyse_programmes,
    section=section,
)
