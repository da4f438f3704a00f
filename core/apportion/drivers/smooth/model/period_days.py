"""The days that each period covers, which place holidays and lift tests among the records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.records import Records
from apportion.tables.kinds.period_names import edge_named
from apportion.tables.periods.calendar import Calendar

_EPOCH, _DAY = pd.Timestamp(0), pd.Timedelta(days=1)


@dataclass(frozen=True)
class PeriodDays:
    calendar: Calendar
    """Its dates are the periods' first days, however the table dates them."""

    @classmethod
    def of(cls, records: Records) -> "PeriodDays | None":
        """None without dates, or where the periods are only numbered."""
        calendar = records.calendar
        if calendar is None or records.numbering:
            return None
        edge = edge_named(str(records.settings.date))
        return cls(calendar.by_first_days(dated_by_end=edge == "end"))

    def starts(self, periods: Floats | float) -> Floats:
        """The day on which each period starts, counted from 1970."""
        first, months = self.calendar.first, self.calendar.step_months
        if not months:
            return np.asarray((first - _EPOCH) / _DAY + periods * self.calendar.step_days)
        later = np.datetime64(first, "M") + np.asarray(periods).astype(int) * months
        return np.asarray(later.astype("datetime64[D]").astype(float) + first.day - 1)
