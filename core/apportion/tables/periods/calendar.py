"""The regular periods behind a column of dates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Ints

DAYS_A_YEAR = 365.25
DAYS_A_MONTH = DAYS_A_YEAR / 12
SPAN_DAYS = {"week": 7.0, "month": DAYS_A_MONTH, "quarter": 91.0, "year": 365.0}
"""A quarter is 13 whole weeks, and a year whole days."""


@dataclass(frozen=True)
class Calendar:
    first: pd.Timestamp
    step_days: float
    """The length of a period: 1, 7, or a multiple of 30.44 for months, quarters and years."""

    @property
    def step_months(self) -> int:
        """The length of a period in calendar months, or 0 where it is not made of months."""
        months = self.step_days / DAYS_A_MONTH
        return round(months) if np.isclose(months, round(months)) else 0

    @property
    def unit(self) -> str:
        by_months = {1: "month", 3: "quarter", 12: "year"}.get(self.step_months)
        return by_months or {1.0: "day", 7.0: "week"}.get(self.step_days, "period")

    def by_first_days(self, *, dated_by_end: bool) -> "Calendar":
        """The same periods, each dated by its first day.

        The last day of a month always ends its period. For weeks, only the caller can tell.
        """
        first, day = self.first, pd.Timedelta(days=1)
        if self.step_months:
            if first.is_month_end:
                first = first + day - pd.DateOffset(months=self.step_months)
        elif dated_by_end and self.step_days > 1:
            first -= (round(self.step_days) - 1) * day
        return Calendar(first, self.step_days)

    def periods(self, dates: "pd.Series[pd.Timestamp]") -> Ints:
        """Each date's period, counted from the first."""
        days = ((dates - self.first) / pd.Timedelta(days=1)).to_numpy(float)
        periods: Ints = np.rint(days / self.step_days).astype(np.int64)
        return periods

    def periods_in(self, span: str) -> int:
        """How many make one of `SPAN_DAYS`, and at least one."""
        return max(round(SPAN_DAYS[span] / self.step_days), 1)

    def following(self, last: pd.Timestamp, periods: int) -> pd.DatetimeIndex:
        """The dates of the periods after `last`."""
        steps = range(1, periods + 1)
        if not self.step_months:
            return pd.DatetimeIndex([last + pd.Timedelta(days=self.step_days * k) for k in steps])
        dates = pd.DatetimeIndex([last + pd.DateOffset(months=self.step_months * k) for k in steps])
        return dates + pd.offsets.MonthEnd(0) if last.is_month_end else dates


def calendar_of(dates: "pd.Series[pd.Timestamp]") -> Calendar:
    """The calendar whose period is the usual gap between these dates."""
    distinct = dates.drop_duplicates().sort_values()
    gaps = (distinct.diff().dropna() / pd.Timedelta(days=1)).to_numpy(float)
    usual = float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else 1.0
    months = round(usual / DAYS_A_MONTH)
    off_month = np.abs(gaps - np.rint(gaps / DAYS_A_MONTH) * DAYS_A_MONTH)
    monthly = months >= 1 and off_month.max() <= 3 and (months > 1 or np.any(gaps % 7))
    return Calendar(distinct.iloc[0], months * DAYS_A_MONTH if monthly else usual)
