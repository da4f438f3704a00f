"""Which two periods to compare."""

from typing import Literal

from apportion.drivers.settings import Moment
from apportion.settings import Settings


class ChangeSettings(Settings):
    """Both ends of a period are included. Intervals have the driver analysis's level by default.

    >>> ChangeSettings(period_from="2025-04-01", period_to="2025-06-30").period_to
    datetime.date(2025, 6, 30)
    """

    period_from: Moment | None = None
    period_to: Moment | None = None
    """By default the driver analysis's window or, if it has none, the last year."""
    versus: Literal["year-earlier", "period-before"] | None = None
    """By default a year earlier, or the period before in the halves of a short history."""
    versus_from: Moment | None = None
    versus_to: Moment | None = None
    """Dates in place of `versus`. With one end alone, it is as long as the period."""
    per_record: bool | None = None
    """Whether to compare means and not totals. By default, if the target is a rate or a price."""
