"""A gain split between overlapping programmes."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import ProgrammesResult, ProgrammesSettings


def _implementation() -> "Implementation[ProgrammesSettings, ProgrammesResult]":
    from apportion.impact import ProgrammesResult, ProgrammesSettings, analyse_programmes
    from apportion.report.programmes import section

    return Implementation(ProgrammesSettings, analyse_programmes, ProgrammesResult, section)


ANALYSIS = Analysis(
    key="programmes",
    title="Overlapping programmes",
    topic=DID_IT_WORK,
    pages=(Page("programmes", "Programmes", "join_inner"),),
    import_implementation=_implementation,
)
