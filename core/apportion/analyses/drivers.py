"""Each driver's contribution, response curve and synergies."""

from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from apportion.analyses import Analysis, Implementation
from apportion.analyses.navigation import WHAT_DROVE_IT, Page
from apportion.results import Progress, no_progress

if TYPE_CHECKING:
    from pandas import DataFrame

    from apportion.drivers import DriverResult, DriverSettings

# A fit lasts as long as a project keeps a result of it. It holds its table, so the id is unique.
_fits: "WeakValueDictionary[tuple[int, str], DriverResult]" = WeakValueDictionary()


def _analyse(
    table: "DataFrame", settings: "DriverSettings", progress: Progress = no_progress
) -> "DriverResult":
    """Another selection, or other channel groups, are answered from the fit that is there."""
    from apportion.drivers.analysis import analyse_drivers, selected

    if fitted := _fits.get(_key(table, settings)):
        result = selected(fitted.regrouped(settings.channel_groups), settings)
    else:
        result = analyse_drivers(table, settings, progress)
    _remember(result)
    return result


def _remember(result: "DriverResult") -> None:
    _fits[_key(result.source, result.asked)] = result.whole


def _key(table: "DataFrame", settings: "DriverSettings") -> tuple[int, str]:
    from apportion.drivers.settings import SELECTION

    return id(table), settings.model_dump_json(exclude={*SELECTION, "channel_groups"})


def _implementation() -> "Implementation[DriverSettings, DriverResult]":
    from apportion.drivers import DriverResult, DriverSettings
    from apportion.drivers.forecast import ForecastResult
    from apportion.report import forecast
    from apportion.report.drivers import section

    return Implementation(
        DriverSettings,
        _analyse,
        DriverResult,
        section,
        other_sections={ForecastResult: forecast.section},
        reopened=_remember,
        later_fits=lambda result: len(result.whole.refits) + len(result.refits),
    )


CHANGE_PAGE = Page("change", "Why it changed", "compare_arrows", leads_to="curves")

ANALYSIS = Analysis(
    key="drivers",
    title="What drove the result",
    topic=WHAT_DROVE_IT,
    pages=(
        Page("data", "Data", "table", leads_to=None),
        Page("overview", "Overview", "dashboard", leads_to=None),
        Page(
            "contributions",
            "Contributions",
            "waterfall_chart",
            "change",
            ("window_from", "window_to", "only"),
        ),
        CHANGE_PAGE,
        Page("curves", "Response curves", "show_chart", leads_to="returns"),
        Page("model", "Model", "hub", "contributions", settings=("model", "level", "network")),
        Page("states", "States", "bar_chart", "contributions", settings=("neutral", "states")),
    ),
    import_implementation=_implementation,
    borrows=(("budget", "costs"),),  # So that contributions and ROI rest on one fit.
)
