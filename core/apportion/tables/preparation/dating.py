"""The period that each row of a file stands for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.date_columns import date_columns, end_column
from apportion.tables.kinds.period_names import Edge, edge_named, names_only_time, period_named
from apportion.tables.parse.coercion import WeekCodes, as_dates, week_codes, week_starts
from apportion.tables.parse.dates import is_date
from apportion.tables.periods.labels import Periods, read_periods
from apportion.tables.periods.weeks import NUMBERINGS, Weeks
from apportion.tables.preparation.recipe import EDGES, FileSteps
from apportion.tables.preparation.roll_up import DAY, NUMBER_ZERO, WEEKDAYS, Step, step_of
from apportion.tables.preparation.step_log import StepLog

Span: TypeAlias = tuple[pd.Timestamp, pd.Timestamp]

_FEWEST_TO_CUT_SHORT = 4
"""Three dates a week apart show a series of weeks, which a fourth may begin or end in mid-week."""


@dataclass(frozen=True, eq=False)
class Dating:
    starts: "pd.Series[pd.Timestamp]"
    """The first day of each row's period."""
    step: Step
    covers: Span
    """The first and last days with data. An export may begin or end within a period."""
    is_misnamed: bool = False
    """Whether the heading is that of the periods' last days."""
    own_calendar: object = None
    """What the dates rest on, where the file does not give real ones."""


def dating_of(
    table: pd.DataFrame, steps: FileSteps, log: StepLog, beside: Sequence[Span] = ()
) -> Dating:
    """`beside` are the spans of the daily files that this one is joined to."""
    column = table[str(steps.date)]
    column = column if steps.first_release else _within_years(table, column)
    if coded := week_codes(column):
        return _of_week_codes(column, coded, steps, log)
    periods = read_periods(column)
    if periods.values.isna().all():
        raise InputError(f"Column “{steps.date}” of {steps.label} holds no dates.", setting="date")
    if not periods.are_dates:
        return _of_numbers(periods, steps)
    dates = periods.values.dt.normalize()
    if not steps.first_release and (spanned := _between_edges(table, dates, steps, log)):
        return spanned
    if "date" in steps.guessed:
        _name_other_dates(table, dates, log)
    return _of_dates(dates, steps, log, beside)


def daily_span(table: pd.DataFrame, steps: FileSteps) -> Span | None:
    """The first and last days of a file whose rows are dated by the day."""
    if steps.date is None or week_codes(column := table[steps.date].drop_duplicates()):
        return None
    if not (periods := read_periods(column)).are_dates:
        return None
    days = periods.values.dropna().dt.normalize().drop_duplicates().sort_values()
    return (days.min(), days.max()) if (days.diff() == DAY).mean() > 0.5 else None


def _within_years(table: pd.DataFrame, years: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of years beside one of months or weeks, as one column of codes such as 202603."""
    named = {period_named(name): name for name in map(str, table) if names_only_time(name)}
    finer = named.get("month") or named.get("week")
    if named.get("year") != years.name or finer is None or years.dtype.kind not in "iu":
        return years
    parts = table[finer]
    if parts.dtype.kind in "iu" and parts.between(1, 53).all():
        return (100 * years + parts).rename(finer)
    written = (parts.astype("string") + " " + years.astype("string")).rename(finer)
    return written if all(map(is_date, written.dropna().unique())) else years


def _ends_with_days(days: "pd.Series[pd.Timestamp]", beside: Sequence[Span]) -> bool:
    """Files are exported for the same range, so the right reading of a week meets their edges."""

    def edges_met(first: pd.Timestamp, last: pd.Timestamp) -> int:
        return sum((first == start) + (last == end) for start, end in beside)

    first, last = days.min(), days.max()
    return edges_met(first - 6 * DAY, last) > edges_met(first, last + 6 * DAY)


def _whole(dates: "pd.Series[pd.Timestamp]", step: Step) -> Dating:
    starts = pd.Series(step.starts(dates), dates.index)
    return Dating(starts, step, (starts.min(), step.ends([starts.max()])[0]))


def _of_dates(
    dates: "pd.Series[pd.Timestamp]", steps: FileSteps, log: StepLog, beside: Sequence[Span]
) -> Dating:
    name = str(dates.name)
    days = dates.dropna().drop_duplicates().sort_values()
    shown = edge_named(name)
    if not (shown or steps.dated_by) and step_of(days).period == "week":
        shown = "end" if _ends_with_days(days, beside) else None
    edge = steps.dated_by or shown or "start"
    step = _step_at(days, edge)
    is_cut = False
    if step.period == "day" and len(days) >= _FEWEST_TO_CUT_SHORT and not steps.first_release:
        longer = _step_at(days.iloc[1:] if edge == "start" else days.iloc[:-1], edge)
        if is_cut := longer.starts(days).equals(longer.every(days.min(), days.max())):
            step = longer
    dating = _whole(dates, step)
    if is_cut:
        first, last = dating.covers
        covers = (days.min(), last) if edge == "start" else (first, days.max())
        dating = replace(dating, covers=covers)
    if step.period == "week" and edge == "end":
        log.did("Dates", "Dated each week by its first day, six days earlier.")
    if step.period == "week" and steps.dated_by is None and edge_named(name) != "start":
        sentence = f"“{name}” is taken as each week's {EDGES[edge].lower()}."
        log.guessed("dated_by", edge, EDGES, sentence)
    if step.period != "day" and shown == "end" and not steps.first_release:
        return replace(dating, is_misnamed=True)
    return dating


def _step_at(days: "pd.Series[pd.Timestamp]", edge: Edge) -> Step:
    step = step_of(days)
    return step_of(days + DAY) if step.period == "week" and edge == "end" else step


def _between_edges(
    table: pd.DataFrame, firsts: "pd.Series[pd.Timestamp]", steps: FileSteps, log: StepLog
) -> Dating | None:
    """Periods whose first and last days both have a column."""
    if (end := end_column(table, str(firsts.name))) is None:
        return None
    lasts = as_dates(table[end]).dt.normalize()
    known = firsts.notna() & lasts.notna()
    if not known.any():
        return None
    longest = firsts[known].iloc[int((lasts - firsts)[known].argmax())]
    week = Step("week", WEEKDAYS[longest.day_of_week])
    for step in (Step("day"), week, Step("month"), Step("quarter"), Step("year")):
        starts, ends = step.starts(firsts[known]), step.ends(firsts[known])
        begins_in_time = (starts == firsts[known]) | (starts == starts.min())
        ends_in_time = (ends == lasts[known]) | (ends == ends.max()) & (ends > lasts[known])
        if (begins_in_time & ends_in_time).all() and starts.nunique() == firsts[known].nunique():
            return replace(_whole(firsts, step), covers=(firsts.min(), lasts.max()))
    if steps.campaign and steps.dated_by is None:  # The days between would pass for no spend.
        raise InputError(
            f"The rows of {steps.label} run from “{firsts.name}” to “{end}”, and are not days, "
            "weeks or months. Export one of those, or say that each row counts on its first day.",
            setting="dated_by",
        )
    log.did("Dates", f"Counted each row wholly on its first day, though it runs to “{end}”.")
    return None


def _name_other_dates(table: pd.DataFrame, dates: "pd.Series[pd.Timestamp]", log: StepLog) -> None:
    others = [name for name in date_columns(table) if table[name].dtype.kind == "M"]
    if any(not as_dates(table[name]).dt.normalize().equals(dates) for name in others):
        options = {name: name for name in (str(dates.name), *others)}
        log.guessed("date", dates.name, options, f"The rows are dated by “{dates.name}”.")


def _of_week_codes(
    column: "pd.Series[Any]", coded: WeekCodes, steps: FileSteps, log: StepLog
) -> Dating:
    numbering = steps.week_numbering or coded.numbering
    if numbering is None:
        raise InputError(
            f"{steps.label} does not show how the weeks in “{column.name}” are numbered. ISO weeks "
            "start on Monday, Google Analytics weeks on Sunday, and retail or fiscal weeks are "
            "consecutive. Say which they are.",
            setting="week_numbering",
        )
    weeks = Weeks.of(coded.codes, numbering, steps.first_day)
    starts = week_starts(column, coded.codes, weeks)
    first = starts.min()
    dating = _whole(starts, Step("week", WEEKDAYS[first.day_of_week]))
    if steps.week_numbering is None:
        sentence = f"“{column.name}” is read as: {NUMBERINGS[numbering]}."
        log.guessed("week_numbering", numbering, NUMBERINGS, sentence)
    if numbering == "sunday":
        first_year, last_year = (int(code // 100) for code in coded.codes.agg(["min", "max"]))
        new_year, years_end = pd.Timestamp(first_year, 1, 1), pd.Timestamp(last_year, 12, 31)
        return replace(dating, covers=(max(first, new_year), min(dating.covers[1], years_end)))
    if numbering == "consecutive" and steps.first_day is None:
        sentence = f"The first week is taken to start on {first:%Y-%m-%d}, as ISO's does."
        log.guessed("first_day", first.date(), {first.date(): f"{first:%Y-%m-%d}"}, sentence)
        return replace(dating, own_calendar=weeks)
    return dating


def _of_numbers(periods: Periods, steps: FileSteps) -> Dating:
    numbers, length = periods.values, steps.period_length or periods.length
    if steps.first_day is None:
        step = Step("day", numbered=length or "period", word=periods.word)
        dating = _whole(NUMBER_ZERO + pd.to_timedelta(numbers, "D"), step)
        return replace(dating, own_calendar=step.numbered)
    if length is None:
        raise InputError(
            f"Say how long the periods in “{numbers.name}” of {steps.label} are.",
            setting="period_length",
        )
    first = pd.Timestamp(steps.first_day)
    step = Step(length, WEEKDAYS[first.day_of_week]) if length == "week" else Step(length)
    return _whole(step.counted(first, numbers - numbers.min()), step)
