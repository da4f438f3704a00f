"""The two stretches of time that a change lies between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.caching import cached_property
from apportion.drivers.change.settings import ChangeSettings
from apportion.drivers.records import Records
from apportion.drivers.settings import Moment
from apportion.drivers.window import dated_between, ends_of, window_positions
from apportion.errors import DoesNotApplyError, InputError
from apportion.tables.periods.calendar import Calendar

# Judgements: how much of the year earlier may be lacking, and how little is worth comparing.
_MOST_BEFORE_THE_DATA = 0.1
_LEAST_OF_A_YEAR = 0.25


@dataclass(frozen=True, eq=False)
class DatedRecords:
    """The chosen groups' records by period, with the rows that have a target but were left out."""

    records: Records
    places: Ints
    """Of those records among all of the fit."""
    left_out: pd.DataFrame
    calendar: Calendar

    @classmethod
    def of(cls, whole: Records, only: Sequence[str] = ()) -> "DatedRecords":
        places = window_positions(whole, None, None, only)
        records = whole.subset(places)
        settings = records.settings
        if records.calendar is None or settings.date is None:
            raise DoesNotApplyError(
                "Periods need dates. Say which column holds them.", setting="date"
            )
        left_out = records.incomplete.dropna(subset=[settings.date, settings.target])
        if settings.group and only:
            left_out = left_out[left_out[settings.group].isin(records.table[settings.group])]
        return cls(records, places, left_out, records.calendar)

    @cached_property
    def dates(self) -> "pd.Series[pd.Timestamp]":
        """Of the records, and then of the rows that were left out."""
        date = str(self.records.settings.date)
        dates: pd.Series[pd.Timestamp] = pd.concat([self.records.table[date], self.left_out[date]])
        return dates

    @cached_property
    def periods(self) -> Ints:
        return self.calendar.periods(self.dates)

    @cached_property
    def whole(self) -> "Span":
        fitted = self.periods[: len(self.records)]
        return Span(self, int(fitted.min()), int(fitted.max()))

    def between(self, start: Moment | None, end: Moment | None, setting: str) -> "Span":
        """The periods of the rows that are dated from `start` to `end`."""
        try:
            window_positions(self.records, start, end)
        except InputError as error:
            raise InputError(str(error), setting=setting) from error
        inside = self.periods[dated_between(self.records, self.dates, start, end, setting)]
        return Span(self, int(inside.min()), int(inside.max()))

    def years_from(self, period: int, years: int) -> int:
        """Days go by the calendar. Weeks go by 52, so that two years have as many."""
        calendar = self.calendar
        if calendar.step_days > 1 or self.records.numbering:
            return period + years * calendar.periods_in("year")
        date = calendar.first + pd.Timedelta(days=period * calendar.step_days)
        return int(calendar.periods(pd.Series([date + pd.DateOffset(years=years)]))[0])


@dataclass(frozen=True, eq=False)
class Span:
    """Consecutive periods, both ends included."""

    dated: DatedRecords
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @cached_property
    def _rows(self) -> Ints:
        periods = self.dated.periods
        return np.flatnonzero((self.first <= periods) & (periods <= self.last))

    @cached_property
    def positions(self) -> Ints:
        """Of its records among all of the fit."""
        return self.dated.places[self._rows[self._rows < len(self.dated.records)]]

    @property
    def left_out(self) -> pd.DataFrame:
        rows = self._rows[len(self.positions) :] - len(self.dated.records)
        return self.dated.left_out.iloc[rows]

    @property
    def periods_seen(self) -> int:
        return len(np.unique(self.dated.periods[self._rows]))

    @property
    def ends(self) -> tuple[Moment, Moment]:
        """The first and the last date that it has a row for, or their periods' numbers."""
        return ends_of(self.dated.records, self.dated.dates.iloc[self._rows])

    @property
    def label(self) -> str:
        first, last = self.ends
        period = "period " if self.dated.records.numbering else ""
        return f"{period}{first}" + (f" to {last}" if last != first else "")


def compared_spans(dated: DatedRecords, settings: ChangeSettings) -> tuple[Span, Span]:
    """What is compared with, and the period itself."""
    asked = settings.period_from, settings.period_to
    period = chosen_period(dated, *asked)
    start, end = settings.versus_from, settings.versus_to
    if start is not None or end is not None:
        versus = dated.between(start, end, "versus_from" if start is not None else "versus_to")
        first = versus.first if start is not None else versus.last - period.length + 1
        last = versus.last if end is not None else versus.first + period.length - 1
        versus = Span(dated, first, last)
    elif (settings.versus or usual_versus(dated, *asked)) == "period-before":
        versus = Span(dated, period.first - period.length, period.first - 1)
    else:
        versus = _a_year_earlier(period)
    if not len(versus.positions):
        raise InputError(
            "The period to compare with has no complete record.", setting="versus_from"
        )
    if np.array_equal(versus.positions, period.positions):
        raise InputError("The two periods hold the same records.", setting="versus_from")
    return versus, period


def chosen_period(dated: DatedRecords, start: Moment | None, end: Moment | None) -> Span:
    """Without a start it is a year long, or as much of that as has a year before it."""
    setting = "period_from" if start is not None else "period_to"
    if start is not None:
        return dated.between(start, end, setting)
    whole = dated.whole
    last = whole.last if end is None else dated.between(None, end, setting).last
    if end is None and _is_short(dated):
        return Span(dated, last - whole.length // 2 + 1, last)
    a_year_back, a_year_in = dated.years_from(last + 1, -1), dated.years_from(whole.first, 1)
    return Span(dated, max(a_year_back, a_year_in if a_year_in <= last else whole.first), last)


def usual_versus(dated: DatedRecords, start: Moment | None, end: Moment | None) -> str:
    is_half = start is None and end is None and _is_short(dated)
    return "period-before" if is_half else "year-earlier"


def _is_short(dated: DatedRecords) -> bool:
    """Whether too little of the data has a year before it, so that its halves are compared."""
    whole = dated.whole
    year = dated.years_from(whole.first, 1) - whole.first
    return whole.length < (1 + _LEAST_OF_A_YEAR) * year


def _a_year_earlier(period: Span) -> Span:
    dated = period.dated
    first = dated.years_from(period.first, -1)
    # The later of the two, so that the end of February stays its end, leap year or not.
    last = max(dated.years_from(period.last, -1), dated.years_from(period.last + 1, -1) - 1)
    if last == period.first and dated.calendar.unit == "week":
        last -= 1  # A year of 53 weeks would share one with the year before it.
    earlier = Span(dated, first, last)
    if dated.whole.first - first > _MOST_BEFORE_THE_DATA * earlier.length:
        raise DoesNotApplyError(
            f"The data do not reach back a year before {period.label}: they start at "
            f"{dated.whole.ends[0]}. Choose a later period, or say what to compare it with.",
            setting="versus_from",
        )
    return earlier
