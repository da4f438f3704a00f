"""Each driver's contribution, response curve and synergies."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import WHAT_DROVE_IT, Page

if TYPE_CHECKING:
    from apportion.drivers import DriverResult, DriverSettings


def _implementation() -> "Implementation[DriverSettings, DriverResult]":
    from apportion.drivers import DriverResult, DriverSettings, analyse_drivers
    from apportion.report.drivers import section

    return Implementation(DriverSettings, analyse_drivers, DriverResult, section)


ANALYSIS = Analysis(
    key="drivers",
    title="What drove the result",
    topic=WHAT_DROVE_IT,
    pages=(
        Page("data", "Data", "table", leads_to=None),
        Page("contributions", "Contributions", "waterfall_chart", leads_to="curves"),
        Page("curves", "Response curves", "show_chart", leads_to="synergy"),
        Page("synergy", "Synergy", "grid_on", leads_to="returns"),
        Page("model", "Model", "hub", "contributions", settings=("model", "level", "network")),
        Page("states", "States", "bar_chart", "contributions", settings=("neutral", "states")),
    ),
    import_implementation=_implementation,
)
