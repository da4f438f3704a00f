"""Why the target changed between two periods."""

from typing import TYPE_CHECKING

from apportion.analyses import Analysis, Implementation, drivers
from apportion.analyses.navigation import WHAT_DROVE_IT

if TYPE_CHECKING:
    from apportion.drivers.change import ChangeResult, ChangeSettings


def _implementation() -> "Implementation[ChangeSettings, ChangeResult]":
    from apportion.drivers import change
    from apportion.report import periods, refresh
    from apportion.report.change import section

    return Implementation(
        change.ChangeSettings,
        change.analyse_change,
        change.ChangeResult,
        section,
        other_sections={
            change.PeriodsResult: periods.section,
            change.RefreshResult: refresh.section,
        },
    )


ANALYSIS = Analysis(
    key="change",
    title="Why it changed",
    topic=WHAT_DROVE_IT,
    pages=(drivers.CHANGE_PAGE,),
    import_implementation=_implementation,
    builds_on=drivers.ANALYSIS,
    needs="date",
)
