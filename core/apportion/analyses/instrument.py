"""An effect from an instrument."""

from apportion.analyses import Analysis
from apportion.impact import InstrumentSettings, analyse_instrument
from apportion.report.instrument import section

ANALYSIS = Analysis(
    key="instrument",
    title="Instrument",
    start_page="pages/instrument.py",
    settings=InstrumentSettings,
    run=analyse_instrument,
    section=section,
)
