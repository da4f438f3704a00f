"""The causal click-through rate of recommendations."""

from apportion.analyses import Analysis
from apportion.impact import ShocksSettings, analyse_shocks
from apportion.report.shocks import section

ANALYSIS = Analysis(
    key="shocks",
    title="Recommendations",
    start_page="pages/instrument.py",
    settings=ShocksSettings,
    run=analyse_shocks,
    section=section,
)
