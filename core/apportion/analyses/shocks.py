"""The causal click-through rate of recommendations."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation, instrument
from apportion.analyses.navigation import DID_IT_WORK

if TYPE_CHECKING:
    from apportion.impact import ShocksResult, ShocksSettings


def _implementation() -> "Implementation[ShocksSettings, ShocksResult]":
    from apportion.impact import ShocksResult, ShocksSettings, analyse_shocks
    from apportion.report.shocks import section

    return Implementation(ShocksSettings, analyse_shocks, ShocksResult, section)


ANALYSIS = Analysis(
    key="shocks",
    title="Recommendations",
    topic=DID_IT_WORK,
    pages=instrument.ANALYSIS.pages,
    import_implementation=_implementation,
)
