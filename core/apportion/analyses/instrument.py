"""An effect from an instrument."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import DID_IT_WORK, Page

if TYPE_CHECKING:
    from apportion.impact import InstrumentResult, InstrumentSettings


def _implementation() -> "Implementation[InstrumentSettings, InstrumentResult]":
    from apportion.impact import InstrumentResult, InstrumentSettings, analyse_instrument
    from apportion.report.instrument import section

    return Implementation(InstrumentSettings, analyse_instrument, InstrumentResult, section)


ANALYSIS = Analysis(
    key="instrument",
    title="Instrument",
    topic=DID_IT_WORK,
    pages=(Page("instrument", "Instrument", "bolt"),),
    import_implementation=_implementation,
)
