"""Periods that may be dates, years or plain numbers, counted from the first."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact.columns import label_text, plain_label
from apportion.tables.kinds.period_names import Edge, edge_named
from apportion.tables.parse.coercion import week_codes, week_starts
from apportion.tables.periods.calendar import Calendar, calendar_of
from apportion.tables.periods.labels import read_periods
from apportion.tables.periods.weeks import Weeks

MOST_PERIODS = 3000
"""Eight years of days. The baseline's matrices are periods × periods."""
_SEASONS = {"day": (7.0, 365.25), "week": (365.25 / 7,), "month": (12.0,), "quarter": (4.0,)}
_USUAL_SEASONS = (4.0, 7.0, 12.0, 52.0)


@dataclass(frozen=True, eq=False)
class Timeline:
    labels: "pd.Index[Any]"
    """Every period from the first to the last, as a date or a number."""
    calendar: Calendar | None = None
    step: float = 1.0
    weeks: Weeks | None = None
    """The calendar of periods that are written as a year and a week."""
    dated_by: Edge = "start"
    """Whether a week's date is its first day or its last."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def unit(self) -> str:
        if self.calendar:
            return self.calendar.unit
        return "year" if self.step == 1 and 1800 < self.labels[0] < 2200 else "period"

    @property
    def seasons(self) -> tuple[float, ...]:
        """The lengths, in periods, of the cycles that may be present."""
        return _SEASONS.get(self.unit, ()) if self.calendar else _USUAL_SEASONS

    def name(self, period: int) -> str:
        label = self.labels[period]
        return f"{label:%Y-%m-%d}" if self.calendar else label_text(label)

    def place(self, values: "pd.Series[Any]") -> Floats:
        """The period that each value falls in, NaN for a blank. It may lie outside the timeline."""
        codes, found = pd.factorize(values)
        if found.empty:
            return np.full(len(values), np.nan)
        distinct = pd.Series(found, name=values.name)
        moments = _week_starts(distinct, self.weeks) if self.weeks else None
        if moments is None:
            moments = _distinct_moments(distinct, values, weeks=self.unit == "week")
        return np.append(self._place(moments), np.nan)[codes]

    def period_of(self, moment: str) -> int:
        """The period of a date or a number that the user typed."""
        place = self.place(pd.Series([moment], name="start"))[0]
        if not 0 <= place < len(self):
            span = f"{self.name(0)} to {self.name(-1)}"
            raise InputError(f"“{moment}” is outside the periods, which run from {span}.")
        return int(place)

    def days_of(self, first: int, last: int) -> tuple[date, date] | None:
        """The first and last day that these periods cover, if they are dated."""
        if not self.calendar:
            return None
        origin = self._first_day(self.calendar)
        starts = [origin, *self.calendar.following(origin, last + 1)]
        return starts[first].date(), (starts[-1] - pd.Timedelta(seconds=1)).date()

    def _first_day(self, calendar: Calendar) -> pd.Timestamp:
        return calendar.by_first_days(dated_by_end=self.dated_by == "end").first

    def _place(self, moments: "pd.Series[Any]") -> Floats:
        if (moments.dtype.kind == "M") != bool(self.calendar):
            if self.calendar and self.unit == "year":
                return np.asarray(moments - self.calendar.first.year, dtype=float)
            wanted = "dates" if self.calendar else "numbers"
            raise InputError(f"“{moments.name}” must hold {wanted}, as the periods do.")
        if not self.calendar:
            # Periods such as 2024.08 and 2024.17 were rounded.
            steps = (moments - self.labels[0]) / self.step + 0.1 * (self.step < 1)
        elif size := self.calendar.step_months:
            first = self._first_day(self.calendar)
            steps = ((moments.dt.year - first.year) * 12 + moments.dt.month - first.month) / size
        else:
            days = (moments - self._first_day(self.calendar)) / pd.Timedelta(days=1)
            steps = days / self.calendar.step_days
        return np.asarray(np.floor(steps + 1e-6), dtype=np.float64)


def timeline_of(values: "pd.Series[Any]", dated_by: Edge | None = None) -> Timeline:
    distinct = pd.Series(values.dropna().unique(), name=values.name)
    moments = _distinct_moments(distinct, values, weeks=None).dropna()
    if moments.dtype.kind == "M" and (moments != moments.dt.floor("5min")).any():
        moments = moments.dt.normalize()  # The times of events, which are counted by day.
    moments = moments.drop_duplicates().sort_values()
    if moments.empty:
        raise InputError(f"“{values.name}” holds no periods.")
    first, last = moments.iloc[0], moments.iloc[-1]
    if moments.dtype.kind == "M":
        calendar = calendar_of(moments)
        later = _within_limit(int(calendar.periods(moments)[-1]), values.name)
        labels = pd.DatetimeIndex([first, *calendar.following(first, later)])
        coded = week_codes(distinct)
        weeks = Weeks.of(coded.codes, coded.numbering or "iso") if coded else None
        edge = None if coded else dated_by or edge_named(str(values.name))
        return Timeline(labels, calendar, weeks=weeks, dated_by=edge or "start")
    gaps = np.diff(moments) if len(moments) > 1 else np.ones(1)
    if (gaps % 1 == 0).all():
        step = float(np.gcd.reduce(gaps.astype(np.int64)))
    else:
        step = float(gaps.sum() / np.rint(gaps / gaps.min()).sum())
    later = _within_limit(round((last - first) / step), values.name)
    return Timeline(pd.Index(first + step * np.arange(later + 1)), step=step)


def without_never(values: "pd.Series[Any]", *, zero_is_never: bool) -> "pd.Series[Any]":
    """Blanks in place of whatever stands for "never"."""
    if values.dtype.kind == "M":
        return values
    words = {"", "never", "inf", "0" if zero_is_never else ""}
    never = [value for value in values.dropna().unique() if plain_label(str(value)) in words]
    return values.mask(values.isin(never))


def _within_limit(later: int, name: object) -> int:
    if later >= MOST_PERIODS:
        raise InputError(
            f"“{name}” spans {later + 1:,} periods and the limit is {MOST_PERIODS:,}. "
            "Look for a stray date, or add the rows up by day, week or month."
        )
    return later


def _distinct_moments(
    distinct: "pd.Series[Any]", values: "pd.Series[Any]", *, weeks: bool | None
) -> "pd.Series[Any]":
    try:
        return read_periods(distinct, weeks=weeks, fractions=True).values
    except InputError:
        read_periods(values, weeks=weeks, fractions=True)  # The same refusal, with the right row.
        raise


def _week_starts(values: "pd.Series[Any]", weeks: Weeks) -> "pd.Series[pd.Timestamp] | None":
    """Weeks on the periods' own calendar, which a few starts could not show by themselves."""
    if coded := week_codes(values, weeks=True):
        return week_starts(values, coded.codes, weeks)
    if weeks.numbering == "consecutive" and values.dtype.kind == "M":
        # The reader dates “2024-W10” by ISO's calendar, unless its column has a week 53.
        iso = values.dt.isocalendar()
        return week_starts(values, (100 * iso["year"] + iso["week"]).astype(float), weeks)
    return None
