"""The regular periods behind a column of dates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Check
from apportion.wording import count

DAYS_A_MONTH = 365.25 / 12
MOST_PERIODS = 2_000_000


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

    def periods(self, dates: "pd.Series[pd.Timestamp]") -> Ints:
        """Each date's period, counted from the first."""
        days = ((dates - self.first) / pd.Timedelta(days=1)).to_numpy(float)
        periods: Ints = np.rint(days / self.step_days).astype(np.int64)
        return periods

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


def check_dates(kept: pd.DataFrame, settings: DriverSettings, calendar: Calendar) -> list[Check]:
    dates = kept[str(settings.date)]
    groups = kept[settings.group].cat.codes.to_numpy() if settings.group else 0
    slots = pd.DataFrame({"group": groups, "period": calendar.periods(dates)})
    if (repeated := slots.duplicated().to_numpy()).any():
        within = f" within one “{settings.group}”" if settings.group else ""
        raise InputError(
            f"“{settings.date}” has more than one row for the {calendar.unit} of "
            f"{dates[repeated].min():%Y-%m-%d}{within}. Name a group column, such as the region "
            "(--group), roll the rows up to one a date, or leave the date out."
        )
    span = slots.groupby("group")["period"].agg(["min", "max"])
    missing = int((span["max"] - span["min"] + 1).sum()) - len(slots)
    if slots["period"].nunique() < 5:
        raise InputError(
            f"“{settings.date}” has under 5 dates. Make it a confounder or leave it out."
        )
    if missing > max(20 * len(slots), 1000) or span["max"].max() > MOST_PERIODS:
        raise InputError(
            f"“{settings.date}” runs from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}, mostly "
            "without records. Correct a stray date, roll the rows up, or leave the date out."
        )
    if not missing:
        return []
    seen = f"{count(missing, calendar.unit)} between the first and last date without a record."
    return [Check("Missing dates", "review", seen, "They count as unknown, not as zeros.")]
