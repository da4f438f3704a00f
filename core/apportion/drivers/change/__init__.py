"""The answers over time: why the target changed, each period's totals, and what a refresh moved."""

from apportion.drivers.change.analysis import ChangeResult, analyse_change
from apportion.drivers.change.by_period import PeriodsResult, by_period
from apportion.drivers.change.refresh import RefreshResult, compare_refresh
from apportion.drivers.change.settings import ChangeSettings

__all__ = [
    "ChangeResult",
    "ChangeSettings",
    "PeriodsResult",
    "RefreshResult",
    "analyse_change",
    "by_period",
    "compare_refresh",
]
