"""Several exports to one table with a row a period."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from apportion.errors import InputError
from apportion.tables.coercion import as_dates
from apportion.tables.columns import find_column, plain, quoted
from apportion.tables.periods import PERIODS, Step
from apportion.tables.recipe import FileSteps, Recipe, guess_steps
from apportion.tables.series import FileSeries, file_series
from apportion.wording import count


class Done(NamedTuple):
    """What one step did."""

    step: str
    file: str
    did: str

    def __str__(self) -> str:
        return f"{self.step}{f' ({self.file})' if self.file else ''}: {self.did}"


@dataclass(frozen=True, eq=False)
class Prepared:
    table: pd.DataFrame
    steps: tuple[Done, ...]


def prepare(tables: Sequence[pd.DataFrame], recipe: Recipe | None = None) -> Prepared:
    """Each table as one row a date; their gaps settled; rolled up, joined and cut to a range.

    Where the recipe has no steps for the files, they are guessed.
    """
    recipe = recipe or Recipe()
    files = recipe.files or tuple(map(guess_steps, tables))
    if len(files) != len(tables) or not tables:
        raise InputError(f"The steps are for {count(len(files), 'file')}, not {len(tables)}.")
    files = tuple(
        steps.model_copy(update={"label": steps.label or f"file {number}"})
        for number, steps in enumerate(files, 1)
    )
    tables, files, done = _stacked(tables, files)
    if len(tables) == 1 and not _reshapes(files[0], recipe):
        return _in_range(tables[0], files[0], recipe, None, done)
    series = [file_series(table, steps) for table, steps in zip(tables, files, strict=True)]
    step = _common_step(series, recipe)
    widest = min(one.span[0] for one in series), max(one.span[1] for one in series)
    for one, steps in zip(series, files, strict=True):
        one.settle_gaps(steps, widest)
        one.roll_up(step, keep_partial=recipe.keep_partial)
    done += [Done(title, one.label, did) for one in series for title, did in one.done]
    table = series[0].table.reset_index() if len(series) == 1 else _joined(series, step, done)
    return _in_range(table, files[0], recipe, step, done)


def _stacked(
    tables: Sequence[pd.DataFrame], files: tuple[FileSteps, ...]
) -> tuple[list[pd.DataFrame], tuple[FileSteps, ...], list[Done]]:
    """Files with the same columns and dates of their own are parts of one, such as its months."""
    kept: list[tuple[pd.DataFrame, FileSteps]] = []
    done = []
    for table, steps in zip(tables, files, strict=True):
        for place, (above, first) in enumerate(kept):
            if first.date is None or set(above.columns) != set(table.columns):
                continue
            date = find_column(table, first.date)
            own = as_dates(table[date])
            if not as_dates(above[date]).between(own.min(), own.max()).any():
                kept[place] = pd.concat([above, table], ignore_index=True), first
                did = f"Added its {count(len(table), 'row')} to {first.label}, whose steps apply."
                done.append(Done("Stack", steps.label, did))
                break
        else:
            kept.append((table, steps))
    return [table for table, _ in kept], tuple(steps for _, steps in kept), done


def _reshapes(steps: FileSteps, recipe: Recipe) -> bool:
    return bool(recipe.period or steps.campaign or steps.columns or steps.gaps != "unknown")


def _common_step(series: list[FileSeries], recipe: Recipe) -> Step:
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
            "their last day, say so. Otherwise roll up to months."
        )
    return Step("week", days.pop() if days else "Monday")


def _joined(series: list[FileSeries], step: Step, done: list[Done]) -> pd.DataFrame:
    grouped = [one for one in series if one.table.index.nlevels > 1]
    keys = [str(one.table.index.names[n]) for n, one in enumerate([series[0], *grouped[:1]])]
    uses = Counter(map(plain, (*keys, *(name for one in series for name in one.table))))
    spellings: dict[str, str] = {}
    table, did = None, []
    for one in (*grouped, *(one for one in series if one not in grouped)):
        shared = {name: f"{one.label} {name}" for name in one.table if uses[plain(name)] > 1}
        own_keys = keys[: one.table.index.nlevels]
        part = one.table.rename(columns=shared).rename_axis(own_keys).reset_index()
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
        spans = "; ".join(f"{o.label} {o.span[0]:%Y-%m-%d} to {o.span[1]:%Y-%m-%d}" for o in series)
        raise InputError(f"The files have no {step.period} in common: {spans}.")
    for one in series:
        if absent := len(dates.difference(one.dates)):
            did.append(f"{one.label} lacks {count(absent, step.period)}, which stay blank.")
    shape = f"{count(len(dates), step.period)} and {count(table.shape[1], 'column')}"
    done.append(Done("Join", "", " ".join([f"{len(series)} files became {shape}.", *did])))
    columns = [*keys, *table.columns.drop(keys)]
    return table[columns].sort_values(keys, ignore_index=True)


def _in_range(
    table: pd.DataFrame, steps: FileSteps, recipe: Recipe, step: Step | None, done: list[Done]
) -> Prepared:
    if not (recipe.start or recipe.end):
        return Prepared(table, tuple(done))
    if steps.date is None:
        raise InputError("Choose the date column, to keep a range of dates.")
    firsts = pd.DatetimeIndex(as_dates(table[find_column(table, steps.date)])).normalize()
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
    return Prepared(table[inside].reset_index(drop=True), (*done, Done("Date range", "", did)))
