"""Whether a date column makes a series that the driver models can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables.kinds.period_names import Period
from apportion.tables.parse.clock_changes import in_repeated_hour
from apportion.tables.periods.calendar import DAYS_A_MONTH, Calendar
from apportion.tables.periods.labels import read_periods
from apportion.tables.screening import repeats_named
from apportion.wording import count, listing

MOST_PERIODS = 2_000_000  # A chosen limit on memory: over two centuries of hours.
_DAYS: dict[Period, float] = {
    "day": 1.0,
    "week": 7.0,
    "month": DAYS_A_MONTH,
    "quarter": 3 * DAYS_A_MONTH,
    "year": 12 * DAYS_A_MONTH,
}
_MOST_NUMBERED_DAYS = 250 * 365
"""pandas counts no further than the year 2262."""
_FIRST_NUMBERED = pd.Timestamp("2001-01-01")
_MOST_NUMBERED_WEEKS = 520  # Ten years; a longer series is likelier to be of days.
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


@dataclass(frozen=True, eq=False)
class DatedRows:
    table: pd.DataFrame
    """With the date column, and with each period once. The rows keep their index."""
    numbering: Numbering | None
    checks: tuple[Check, ...]
    guesses: tuple[Guess, ...]


def dated_rows(
    column: "pd.Series[Any]", others: pd.DataFrame, settings: DriverSettings, length: Period | None
) -> DatedRows:
    """The other columns with their dates. Periods numbered 1, 2, 3 are laid on a calendar.

    `length` is that of a numbered period, if the user has said it.
    """
    date, periods = str(settings.date), read_periods(column)
    table, checks = _each_period_once(others.assign(**{date: periods.values}), date, settings.group)
    if periods.are_dates or table[date].isna().all():
        return DatedRows(table.astype({date: "M8[us]"}), None, checks, ())
    known = table[date].dropna()
    slots = table.loc[known.index, _keys(date, settings.group)]
    if len(twice := known[slots.duplicated()]):
        raise _repeated(f"period {twice.min():.0f}", settings)
    numbers = (known - known.min()).astype(np.int64)
    step = int(np.gcd.reduce(numbers)) or 1
    places = numbers // step
    guesses: tuple[Guess, ...] = ()
    if length is None and periods.length is None:
        length, why = _length_shown(table[settings.target].groupby(places).mean())
        sentence = f"“{date}” holds numbers, which are taken as {length}s, {why}."
        options = {period: f"{period.title()}s" for period in _DAYS}
        guesses = (Guess(sentence, ("period_length",), length, options),)
    # Days that are numbered 0, 7, 14 are weeks.
    days = _DAYS[length] if length else step * _DAYS[periods.length or "week"]
    numbering = Numbering(int(known.min()), step, Calendar(_FIRST_NUMBERED, days))
    if places.max() * days > _MOST_NUMBERED_DAYS:
        raise InputError(
            f"“{date}” cannot count {places.max() + 1:,} {numbering.calendar.unit}s. Say how long "
            "its periods are, or correct a stray number.",
            setting="period_length",
        )
    later = numbering.calendar.following(_FIRST_NUMBERED, places.max())
    dates = pd.DatetimeIndex([_FIRST_NUMBERED, *later]).as_unit("us")
    table = table.assign(**{date: pd.Series(dates[places], known.index)})
    return DatedRows(table, numbering, checks, guesses)


def tells_rows_apart(table: pd.DataFrame, date: str, group: str | None = None) -> bool:
    """Whether each period has one row, or one a group, but for repeats that `dated_rows` mends."""
    rows = table[table[date].notna()]
    if rows.duplicated(_keys(date, group)).mean() > 0.5:
        return False
    return not _each_period_once(rows, date, group)[0].duplicated(_keys(date, group)).any()


def _keys(date: str, group: str | None) -> list[str]:
    return [date, group] if group else [date]


def _each_period_once(
    table: pd.DataFrame, date: str, group: str | None
) -> tuple[pd.DataFrame, tuple[Check, ...]]:
    checks = []
    are_dates = table[date].dtype.kind == "M"
    shared = table[table[date].notna() & table.duplicated(_keys(date, group), keep=False)]
    if len(copies := shared[shared.duplicated()]):
        times = copies[date].sort_values()
        names = times.astype(str) if are_dates else times.map(lambda time: f"period {time}")
        seen = repeats_named(names.str.removesuffix(".0"), len(copies)) + " Each counts once."
        checks.append(Check("Repeated rows", "review", seen, "Delete the copies from the file."))
        table = table.drop(index=copies.index)
    if are_dates:
        groups = table.groupby(group, observed=True).ngroup() if group else 0
        if (doubled := in_repeated_hour(table[date], groups)).any():
            hours = listing(table.loc[doubled, date].dt.strftime("%Y-%m-%d %H:00").unique())
            seen = (
                f"The clock went back, so the hour from {hours} comes twice. Its "
                f"{count(int(doubled.sum()), 'row')} are left out."
            )
            checks.append(Check("Repeated hour", "review", seen, "Times in UTC keep every row."))
            table = table[~doubled]
    return table, tuple(checks)


def _length_shown(target: "pd.Series[float]") -> tuple[Period, str]:
    """Days repeat after 7 and months after 12. Without such a cycle, weeks are the usual case."""

    def repeats_after(length: int) -> bool:
        wiggles = (target - target.rolling(length, center=True).mean()).dropna()
        usual = wiggles.groupby(wiggles.index % length).transform("mean")
        between, within = usual.var() / (length - 1), (wiggles - usual).var()
        return len(wiggles) >= 2 * length and between * (len(wiggles) - length) > (
            _CLEAR_CYCLE * within
        )

    if repeats_after(7):
        return "day", "because the target repeats after 7 of them"
    if target.index.max() > _MOST_NUMBERED_WEEKS:
        return "day", "because there are so many"
    if repeats_after(12):
        return "month", "because the target repeats after 12 of them"
    return "week", "though nothing in the file shows their length"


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
        f"“{settings.date}” has more than one row for {period}{within}, and they differ. If one "
        "corrects another, delete the other. If they are regions or stores, name the group "
        "column. If they are parts of a period, prepare the file by rolling its rows up.",
        setting="group",
    )
