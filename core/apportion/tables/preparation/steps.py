"""Several exports to one table with a row a period."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.results import Guess
from apportion.tables.columns import plain, quoted
from apportion.tables.kinds import exports
from apportion.tables.kinds.period_names import Period
from apportion.tables.kinds.quantities import quantity_named
from apportion.tables.parse.coercion import as_dates, week_codes
from apportion.tables.preparation.dating import daily_span, dating_of
from apportion.tables.preparation.recipe import FileSteps, Recipe, guess_steps
from apportion.tables.preparation.reconciliation import (
    COPIES_FOR_GROUPS,
    OUTSIDE_THE_RANGE,
    REPEATED_ROWS,
    Ledger,
    Total,
    by_amount,
)
from apportion.tables.preparation.reshaping import file_series, name_summaries
from apportion.tables.preparation.roll_up import PERIODS, Step
from apportion.tables.preparation.series import FileSeries
from apportion.tables.preparation.sources import FileRows, sources_of, with_periods_once
from apportion.tables.preparation.step_log import LoggedStep as LoggedStep
from apportion.tables.preparation.step_log import StepLog
from apportion.wording import count


@dataclass(frozen=True, eq=False)
class Prepared:
    """A prepared table, with what was done and guessed to make it."""

    table: pd.DataFrame
    steps: tuple[LoggedStep, ...]
    guesses: tuple[Guess, ...]
    """The setting of each is a file's place and a field of its steps: ("files", "0", "gaps")."""
    totals: tuple[Total, ...]

    @property
    def campaign_spend(self) -> list[str]:
        """The columns made of an export's cost. Their names are only those of campaigns."""
        parts = (total for total in self.totals if total.column not in ("", total.amount))
        return [total.column for total in parts if quantity_named(total.amount) == "own_spend"]

    @property
    def account(self) -> tuple[LoggedStep, ...]:
        """The steps, the guesses and each amount's totals, as a report lists them."""
        guesses = (LoggedStep("Guess", "", guess.sentence) for guess in self.guesses)
        totals = (
            LoggedStep("Total", total.file, str(total)) for total, _ in by_amount(self.totals)
        )
        return (*self.steps, *guesses, *totals)


def prepare(tables: Sequence[pd.DataFrame], recipe: Recipe | None = None) -> Prepared:
    """Each table as one row a date; their gaps settled; rolled up, joined and cut to a range.

    Where the recipe has no steps for the files, they are guessed.

    >>> days = pd.date_range("2026-01-05", periods=14)
    >>> prepare([pd.DataFrame({"day": days, "sales": 10})], Recipe(period="week")).table
             day  sales
    0 2026-01-05   70.0
    1 2026-01-12   70.0
    """
    recipe = recipe or Recipe()
    files = recipe.files or tuple(map(guess_steps, tables))
    if len(files) != len(tables) or not tables:
        raise InputError(f"The steps are for {count(len(files), 'file')}, not {len(tables)}.")
    sources = sources_of(tables, files)
    done: list[LoggedStep] = []
    date, step = sources[0].steps.date, None
    if len(sources) == 1 and not _reshapes(sources[0], recipe):
        table, ledgers = _as_it_is(sources[0])
    else:
        spans = [daily_span(one.table, one.steps) for one in sources] if sources[1:] else []
        sources = [with_periods_once(source) for source in sources]
        series = [file_series(source, [span for span in spans if span]) for source in sources]
        step = _common_step(series, recipe)
        widest = min(one.span[0] for one in series), max(one.span[1] for one in series)
        for source, one in zip(sources, series, strict=True):
            one.settle_gaps(widest, step)
            one.roll_up(step, keep_partial=recipe.keep_partial)
            name_summaries(source, one, rolled_up=step != one.dating.step)
        table = series[0].table.reset_index() if len(series) == 1 else _joined(series, step, done)
        date, ledgers = str(date), [one.ledger for one in series]
        if (
            series[0].dating.is_misnamed
            and (name := f"{step.period.title()} starting") not in table
        ):
            table, date = table.rename(columns={date: name}), name
        table[date] = step.written(table[date])
    if recipe.start or recipe.end:
        inside = _in_range(table, date, recipe, step, done)
        for ledger in ledgers:
            ledger.lose(OUTSIDE_THE_RANGE, table[~inside])
        table = table[inside].reset_index(drop=True)
    return Prepared(
        table,
        (*(step for source in sources for step in source.log.done), *done),
        tuple(guess for source in sources for guess in source.log.guesses),
        tuple(total for ledger in ledgers for total in ledger.totals(table)),
    )


def own_period(table: pd.DataFrame, steps: FileSteps) -> Period:
    """The period that each of a file's dates stands for."""
    return _length(dating_of(table, steps, StepLog(steps.label, 0)).step)


def _length(step: Step) -> Period:
    return next((period for period in PERIODS if period == step.noun), step.period)


def _reshapes(source: FileRows, recipe: Recipe) -> bool:
    steps = source.steps
    if recipe.period or steps.campaign or steps.columns or steps.gaps not in (None, "unknown"):
        return True
    if steps.first_release or steps.date is None:
        return False
    # Google Analytics gives the week of New Year two rows.
    coded = week_codes(source.table[steps.date])
    has_split_weeks = coded and coded.numbering == "sunday"
    is_redated = steps.week_numbering or steps.first_day or steps.dated_by == "end"
    return bool(has_split_weeks or is_redated)


def _as_it_is(source: FileRows) -> tuple[pd.DataFrame, list[Ledger]]:
    amounts = exports.amounts(source.table, source.steps.roles)
    in_file = source.table[amounts].astype(float).sum()
    ledger = Ledger(source.steps.label, {name: name for name in amounts}, in_file)
    ledger.lose(REPEATED_ROWS, source.table[source.repeated])
    return source.table[~source.repeated].reset_index(drop=True), [ledger]


def _common_step(series: list[FileSeries], recipe: Recipe) -> Step:
    if undated := [one for one in series if one.dating.own_calendar]:
        step = undated[0].step
        is_alike = all(one.dating.own_calendar == undated[0].dating.own_calendar for one in series)
        needs_days = recipe.period not in (None, _length(step)) or recipe.start or recipe.end
        if not is_alike or needs_days:
            raise InputError(
                f"{undated[0].label} numbers its {step.noun}s and does not date them. To join it, "
                f"roll it up or keep a range, say on which day its first {step.noun} starts.",
                setting="first_day",
            )
        return step
    period = recipe.period or max((one.step.period for one in series), key=PERIODS.index)
    if period != "week":
        return Step(period)
    starts = {one.label: one.step.week_start for one in series if one.step.period == "week"}
    days = {*starts.values(), *filter(None, [recipe.week_start])}
    if len(days) > 1:
        each = ", ".join(f"on {day} in {label}" for label, day in starts.items())
        asked = f", and on {recipe.week_start} as chosen" if recipe.week_start else ""
        raise InputError(
            f"The weeks do not line up: they start {each}{asked}. If a file dates its weeks by "
            "their last day, say so. Otherwise roll up to months.",
            setting="dated_by",
        )
    return Step("week", days.pop() if days else "Monday")


def _joined(series: list[FileSeries], step: Step, done: list[LoggedStep]) -> pd.DataFrame:
    grouped = [one for one in series if one.table.index.nlevels > 1]
    keys = [str(one.table.index.names[n]) for n, one in enumerate([series[0], *grouped[:1]])]
    uses = Counter(map(plain, (*keys, *(name for one in series for name in one.table))))
    spellings: dict[str, str] = {}
    table, did = None, []
    for one in (*grouped, *(one for one in series if one not in grouped)):
        shared = {name: f"{one.label} {name}" for name in one.table if uses[plain(name)] > 1}
        own_keys = keys[: one.table.index.nlevels]
        part = one.table.rename(columns=shared).rename_axis(own_keys).reset_index()
        one.ledger.names = {name: shared.get(name, name) for name in one.ledger.names}
        if one in grouped:
            part[keys[1]] = part[keys[1]].map(lambda name: spellings.setdefault(plain(name), name))
        elif grouped:
            did.append(f"{one.label} has no groups, so every group has its whole values.")
        if shared:
            did.append(f"Named {quoted(shared.values())} after the file.")
        table = part if table is None else table.merge(part, "outer", own_keys)
    assert table is not None
    dates = pd.DatetimeIndex(table[keys[0]].unique())
    if max(one.span[0] for one in series) > min(one.span[1] for one in series):
        spans = "; ".join(f"{o.label} {' to '.join(map(step.name, o.span))}" for o in series)
        raise InputError(f"The files have no {step.noun} in common: {spans}.")
    for one in series:
        if grouped and one not in grouped:
            copies = table.loc[table.duplicated(keys[0]), list(one.ledger.names.values())]
            one.ledger.enter(COPIES_FOR_GROUPS, copies.sum())
        if absent := len(dates.difference(one.dates)):
            did.append(f"{one.label} lacks {count(absent, step.noun)}, which stay blank.")
    shape = f"{count(len(dates), step.noun)} and {count(table.shape[1], 'column')}"
    done.append(LoggedStep("Join", "", " ".join([f"{len(series)} files became {shape}.", *did])))
    columns = [*keys, *table.columns.drop(keys)]
    return table[columns].sort_values(keys, ignore_index=True)


def _in_range(
    table: pd.DataFrame, date: str | None, recipe: Recipe, step: Step | None, done: list[LoggedStep]
) -> "np.ndarray[Any, np.dtype[np.bool_]]":
    if date is None:
        raise InputError("Choose the date column, to keep a range of dates.", setting="date")
    firsts = pd.DatetimeIndex(as_dates(table[date])).normalize()
    lasts = step.ends(firsts) if step else firsts
    start, end = pd.Timestamp(recipe.start or firsts.min()), pd.Timestamp(recipe.end or lasts.max())
    inside = (firsts >= start) & (lasts <= end)
    between = f"from {start:%Y-%m-%d} to {end:%Y-%m-%d}"
    if not inside.any():
        raise InputError(
            f"No row lies {between}. The data runs from {firsts.min():%Y-%m-%d} to "
            f"{lasts.max():%Y-%m-%d}."
        )
    did = f"Kept {inside.sum():,} of {count(len(table), 'row')}, {between}."
    if later := int((lasts > end).sum()):
        did += f" Left out {count(later, 'later row')}."
    done.append(LoggedStep("Date range", "", did))
    return inside
