"""Calendar periods, and rolling a regular series up to longer ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.kinds.period_names import Period
from apportion.tables.preparation.recipe import Summary, Weekday

PERIODS: tuple[Period, ...] = get_args(Period)
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
DAY = pd.Timedelta(days=1)
NUMBER_ZERO = pd.Timestamp("2000-01-01").as_unit("us")
"""Periods that are only numbered are laid on the days from this one, which the user never sees."""
MOST_PREPARED_CELLS = 50_000_000
_MONTHS: dict[Period, int] = {"year": 12, "quarter": 3, "month": 1}


@dataclass(frozen=True)
class Step:
    """The length of a period, and for weeks the day they start on."""

    period: Period
    week_start: Weekday = "Monday"
    numbered: str = ""
    """What a period is called, if the days only stand for numbers."""
    word: str = field(default="", compare=False)
    """What the file writes before such a number."""

    @property
    def noun(self) -> str:
        return self.numbered or self.period

    def name(self, start: pd.Timestamp) -> str:
        if self.numbered:
            return f"{self.word} {(start - NUMBER_ZERO).days}".strip()
        return f"{start:%Y-%m-%d}"

    def written(self, starts: "pd.Series[pd.Timestamp]") -> "pd.Series[Any]":
        """Periods as the prepared table holds them."""
        if not self.numbered:
            return starts
        return starts.map(self.name) if self.word else (starts - NUMBER_ZERO).dt.days

    def counted(self, first: pd.Timestamp, later: "pd.Series[float]") -> "pd.Series[pd.Timestamp]":
        """The periods that lie so many after the first."""
        periods = pd.period_range(first, periods=int(later.max()) + 1, freq=self._code)
        return later.map(pd.Series(periods.start_time))

    @property
    def _code(self) -> str:
        last_day = WEEKDAYS[WEEKDAYS.index(self.week_start) - 1]
        return f"W-{last_day[:3].upper()}" if self.period == "week" else self.period[0].upper()

    def starts(self, dates: Any) -> pd.DatetimeIndex:
        """The first day of each date's period."""
        return pd.DatetimeIndex(dates).to_period(self._code).start_time.as_unit("us")

    def ends(self, dates: Any) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(dates).to_period(self._code).end_time.normalize().as_unit("us")

    def every(self, first: pd.Timestamp, last: pd.Timestamp) -> pd.DatetimeIndex:
        return pd.period_range(first, last, freq=self._code).start_time.as_unit("us")


def step_of(dates: "pd.Series[pd.Timestamp]") -> Step:
    """The period that each of these dates stands for. Irregular dates are days."""
    days = pd.DatetimeIndex(dates.unique()).sort_values()
    if len(days) < 2:
        return Step("day")
    if days.is_month_start.all() or days.is_month_end.all() or len(set(days.day)) == 1:
        apart = np.gcd.reduce(np.diff(days.year * 12 + days.month))
        return Step(next(period for period, months in _MONTHS.items() if apart % months == 0))
    if len(set(days.day_of_week)) == 1:
        return Step("week", WEEKDAYS[days[0].day_of_week])
    return Step("day")


def combine(table: pd.DataFrame, keys: list[str], summaries: Mapping[str, Summary]) -> pd.DataFrame:
    """One row for each value of the keys. A column without a summary keeps its commonest value."""
    if not table.duplicated(keys).any():
        return table.set_index(keys).sort_index()
    groups = table.groupby(keys)
    names = table.columns.drop(keys)
    sums, means = ([n for n in names if summaries.get(n) == how] for how in ("sum", "mean"))
    parts = [groups[sums].sum(min_count=1), groups[means].mean()]
    for name in (name for name in names if name not in summaries):
        counts = table.groupby([*keys, name]).size().sort_values(ascending=False, kind="stable")
        commonest = counts.index.to_frame(index=False).groupby(keys)[[name]].first()
        parts.append(commonest.reindex(parts[0].index))
    return pd.concat(parts, axis=1)[names]


def with_columns(table: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Some columns replaced at once. Assigning hundreds one by one would fragment the table."""
    return pd.concat([table.drop(columns=new.columns), new], axis=1)[table.columns]


def on_every_date(table: pd.DataFrame, dates: pd.DatetimeIndex) -> pd.DataFrame:
    """A table indexed by date, or by date and group, with a row for each of these dates."""
    levels = [dates, *(table.index.unique(name) for name in table.index.names[1:])]
    limits.check_shape(int(np.prod(list(map(len, levels)))), table.shape[1], MOST_PREPARED_CELLS)
    index = pd.MultiIndex.from_product(levels, names=table.index.names)
    return table.reindex(index if len(levels) > 1 else index.get_level_values(0))


def rolled_up(
    table: pd.DataFrame, own: Step, step: Step, summaries: Mapping[str, Summary]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A complete series in longer periods, and which of its sums have an unknown part.

    A week that spans two months is shared out by its days.
    """
    keys = [str(name) for name in table.index.names]
    date, sums = keys[0], [name for name, summary in summaries.items() if summary == "sum"]
    if PERIODS.index(step.period) < PERIODS.index(own.period):
        raise InputError(f"Rows that each hold a {own.period} cannot be split into {step.period}s.")
    rows = table.reset_index()
    if own.period == "week":
        rows = with_columns(rows, rows[sums] / 7)
        rows = pd.concat([rows.assign(**{date: rows[date] + n * DAY}) for n in range(7)])
        rows = rows.reset_index(drop=True)
    rows[date] = step.starts(rows[date])
    rolled = combine(rows, keys, summaries)
    unknown = rows[sums].isna().groupby([rows[key] for key in keys]).any()
    return rolled, unknown.reindex(columns=rolled.columns, fill_value=False)
