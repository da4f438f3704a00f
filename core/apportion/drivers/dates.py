"""Whether a date column makes a series that the driver models can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables import as_dates
from apportion.tables.calendar import DAYS_A_MONTH, Calendar
from apportion.wording import count

MOST_PERIODS = 2_000_000
_HIGHEST_NUMBER = 20_000
"""Of a numbered period. Higher numbers are codes for dates, such as 202452."""
_FIRST_NUMBERED = pd.Timestamp("2001-01-01")
_MOST_NUMBERED_WEEKS = 520
_CLEAR_CYCLE = 4.0
"""The F statistic from which a cycle in the target gives away the length of a period."""


@dataclass(frozen=True)
class Numbering:
    """Periods that the user numbered, laid on a calendar that the user never sees."""

    first: int
    step: int
    calendar: Calendar

    def numbers(self, dates: "pd.Series[pd.Timestamp]") -> "pd.Series[int]":
        return pd.Series(self.first + self.step * self.calendar.periods(dates), dates.index)

    def check(self, column: str) -> Check:
        seen = f"“{column}” holds numbers, which are taken as {self.calendar.unit}s."
        return Check("Numbered periods", "review", seen, "Real dates make the seasons surer.")


def dated(
    column: "pd.Series[Any]", others: pd.DataFrame, settings: DriverSettings
) -> tuple["pd.Series[pd.Timestamp]", Numbering | None]:
    """The date column as dates. Periods numbered 1, 2, 3 are laid on a calendar."""
    try:
        return as_dates(column), None
    except InputError:
        known = column.dropna()
        if column.dtype.kind not in "iuf" or (known % 1).any() or known.max() > _HIGHEST_NUMBER:
            raise
    groups = others[settings.group] if settings.group else 0
    if len(twice := known[known.to_frame("number").assign(group=groups).duplicated()]):
        raise _repeated(f"period {twice.min():.0f}", settings)
    numbers = (known - known.min()).astype(np.int64)
    step = int(np.gcd.reduce(numbers)) or 1
    periods = numbers // step
    days = _days_in_a_period(others[settings.target].groupby(periods).mean())
    numbering = Numbering(int(known.min()), step, Calendar(_FIRST_NUMBERED, days))
    frequency = "MS" if numbering.calendar.step_months else f"{days:.0f}D"
    dates = pd.date_range(_FIRST_NUMBERED, periods=periods.max() + 1, freq=frequency, unit="us")
    return pd.Series(dates[periods], known.index).reindex(column.index), numbering


def _days_in_a_period(target: "pd.Series[float]") -> float:
    """Days repeat after 7 and months after 12. Without such a cycle, weeks are the usual case."""

    def repeats_after(length: int) -> bool:
        wiggles = (target - target.rolling(length, center=True).mean()).dropna()
        usual = wiggles.groupby(wiggles.index % length).transform("mean")
        between, within = usual.var() / (length - 1), (wiggles - usual).var()
        return len(wiggles) >= 2 * length and between * (len(wiggles) - length) > (
            _CLEAR_CYCLE * within
        )

    if target.index.max() > _MOST_NUMBERED_WEEKS or repeats_after(7):
        return 1.0
    return DAYS_A_MONTH if repeats_after(12) else 7.0


def check_dates(kept: pd.DataFrame, settings: DriverSettings, calendar: Calendar) -> list[Check]:
    dates = kept[str(settings.date)]
    groups = kept[settings.group].cat.codes.to_numpy() if settings.group else 0
    slots = pd.DataFrame({"group": groups, "period": calendar.periods(dates)})
    if (repeated := slots.duplicated().to_numpy()).any():
        first = f"{dates[repeated].min():%Y-%m-%d}"
        if slots.assign(period=dates.dt.normalize().to_numpy()).duplicated().any():
            raise _repeated(f"the {calendar.unit} of {first}", settings)
        raise InputError(
            f"The dates in “{settings.date}” are unevenly spaced: {first} comes much sooner than "
            f"the usual {calendar.step_days:.0f} days. Correct it, roll the rows up to even "
            "periods, or leave the date out."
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
    if calendar.unit == "day":
        missing -= _closed_days(dates, slots["group"].to_numpy())
    if not missing:
        return []
    seen = f"{count(missing, calendar.unit)} between the first and last date without a record."
    return [Check("Missing dates", "review", seen, "They count as unknown, not as zeros.")]


def _closed_days(dates: "pd.Series[pd.Timestamp]", groups: Ints) -> int:
    """The days that fall on a weekday without any record, as weekends may."""
    closed = ~np.isin(np.arange(7), dates.dt.day_of_week)
    first, last = (dates.groupby(groups).agg(end).to_numpy("M8[D]") for end in ("min", "max"))
    return int(np.busday_count(first, last, closed).sum()) if closed.any() else 0


def _repeated(period: str, settings: DriverSettings) -> InputError:
    within = f" within one “{settings.group}”" if settings.group else ""
    return InputError(
        f"“{settings.date}” has more than one row for {period}{within}. Name a group column, such "
        "as the region (--group), roll the rows up to one a date, or leave the date out."
    )
