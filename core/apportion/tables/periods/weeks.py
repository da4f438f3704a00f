"""Weeks that are known by a year and a number, such as 202553, on each calendar in use."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from apportion.tables.kinds.period_names import WeekNumbering, week_numbering_named

NUMBERINGS: dict[WeekNumbering, str] = {
    "iso": "ISO weeks, from Monday",
    "sunday": "Google Analytics weeks, from Sunday",
    "consecutive": "Consecutive weeks of a retail or fiscal year",
}
_WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class Weeks:
    """A calendar of numbered weeks.

    Google Analytics begins week 1 on 1 January, so a year's last week and the next year's first
    are two parts of one week, and get one date.
    """

    numbering: WeekNumbering
    first_year: int = 0
    first_day: date = date.min
    """Of week 1 of the first year. Only consecutive weeks need it, and the long years."""
    long_years: frozenset[int] = frozenset()

    @classmethod
    def of(
        cls, codes: "pd.Series[float]", numbering: WeekNumbering, first_day: date | None = None
    ) -> "Weeks":
        """Consecutive weeks run on from `first_day`, or else from the first one's ISO date."""
        if numbering != "consecutive":
            return cls(numbering)
        known = _distinct(codes) or [(2000, 1)]
        year, week = known[0]
        long_years = frozenset(year for year, week in known if week == 53)
        weeks = cls(numbering, year, date.fromisocalendar(year, 1, 1), long_years)
        return replace(weeks, first_day=first_day - (week - 1) * _WEEK) if first_day else weeks

    def starts(self, codes: "pd.Series[float]") -> "pd.Series[pd.Timestamp]":
        """Each week's first day, or NaT where the calendar has no such week."""
        days = {
            100 * year + week: self._week_one(year) + (week - 1) * _WEEK
            for year, week in _distinct(codes)
            if 1 <= week <= self.length(year)
        }
        return pd.to_datetime(codes.map(days).astype(object)).dt.as_unit("us")

    def length(self, year: int) -> int:
        if self.numbering == "sunday":
            return (date(year, 12, 31) - self._week_one(year)) // _WEEK + 1
        return (self._week_one(year + 1) - self._week_one(year)) // _WEEK

    def _week_one(self, year: int) -> date:
        if self.numbering == "iso":
            return date.fromisocalendar(year, 1, 1)
        if self.numbering == "sunday":
            return date(year, 1, 1) - timedelta(days=date(year, 1, 1).isoweekday() % 7)
        extra = sum(long < year for long in self.long_years)
        return self.first_day + (52 * (year - self.first_year) + extra) * _WEEK


def numbering_shown(codes: "pd.Series[float]", *, written: bool) -> WeekNumbering | None:
    """The numbering that the heading and the ends of the years show, if they show one.

    Weeks that are `written` with a W are in ISO's notation, which Google Analytics never uses.
    """
    known = _distinct(codes)
    last = dict(known)
    iso, sunday = Weeks("iso"), Weeks("sunday")
    ended = [year for year in last if (year + 1, 1) in known and last[year] >= 52]
    fits: dict[WeekNumbering, bool] = {
        "iso": all(week <= iso.length(year) for year, week in last.items()),
        "sunday": not written and all(last[year] == sunday.length(year) for year in ended),
        "consecutive": True,
    }
    named = week_numbering_named(str(codes.name))
    if named and fits[named]:
        return named
    return None if fits["sunday"] else "iso" if fits["iso"] else "consecutive"


def _distinct(codes: "pd.Series[float]") -> list[tuple[int, int]]:
    """Each year and week, in order."""
    whole = np.unique(codes[codes.between(170_000, 220_099) & (codes % 1 == 0)])
    return [divmod(int(code), 100) for code in whole]
