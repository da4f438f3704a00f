"""The rows of each file, before they are reshaped: parts stacked, and repeats found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from apportion.tables.columns import find_column
from apportion.tables.parse.coercion import week_codes
from apportion.tables.periods.labels import read_periods
from apportion.tables.preparation.recipe import (
    FileSteps,
    with_guesses,
)
from apportion.tables.preparation.step_log import StepLog
from apportion.tables.screening import REPEATS, Repeats, are_repeats, repeats_named
from apportion.wording import count


@dataclass(frozen=True, eq=False)
class FileRows:
    table: pd.DataFrame
    steps: FileSteps
    log: StepLog
    repeated: "np.ndarray[Any, np.dtype[np.bool_]]"
    """The rows that do not count, because another row says the same."""


def sources_of(tables: Sequence[pd.DataFrame], files: Sequence[FileSteps]) -> list[FileRows]:
    """Files with the same columns and dates of their own are parts of one, such as its months."""
    sources: list[FileRows] = []
    for place, (frame, given) in enumerate(zip(tables, files, strict=True)):
        table, label = frame.rename(columns=str), given.label or f"file {place + 1}"
        for above, source in enumerate(sources):
            if stacked := _stacked(source, table, label):
                sources[above] = stacked
                break
        else:
            steps = with_guesses(given, table).respelled(partial(find_column, table))
            steps = steps.model_copy(update={"label": label})
            rows = table.reset_index(drop=True)
            sources.append(FileRows(rows, steps, StepLog(label, place), np.zeros(len(rows), bool)))
    return [_with_repeats(source) for source in sources]


def _stacked(above: FileRows, table: pd.DataFrame, label: str) -> FileRows | None:
    """Exports may overlap, if they agree on the dates that they share."""
    date = above.steps.date
    if date is None or set(above.table.columns) != set(table.columns):
        return None
    both = pd.concat([above.table, table], ignore_index=True)
    repeated = np.append(above.repeated, np.zeros(len(table), bool))
    times, is_new = _times(both[date]), both.index >= len(above.table)
    earlier = times.between(times[is_new].min(), times[is_new].max()) & ~is_new & ~repeated
    again = times.between(times[earlier].min(), times[earlier].max()) & is_new
    did = f"Added the {count(len(table), 'row')} of {label}."
    if earlier.any():
        old, new = (
            sorted(pd.util.hash_pandas_object(both[r], index=False)) for r in (earlier, again)
        )
        if above.steps.first_release or above.steps.repeats == "keep" or old != new:
            return None
        did += f" Both files hold {count(len(new), 'row')}, which count once."
    above.log.did("Stack", did)
    return replace(above, table=both, repeated=repeated | again.to_numpy())


def _times(column: "pd.Series[Any]") -> "pd.Series[Any]":
    coded = week_codes(column)
    return coded.codes if coded else read_periods(column).values


def _with_repeats(source: FileRows) -> FileRows:
    steps, rows = source.steps, source.table[~source.repeated]
    if steps.date is None or not (copies := rows.duplicated() & rows[steps.date].notna()).any():
        return source
    guess: Repeats = "once" if are_repeats(rows, steps.date, copies) else "keep"
    repeats = steps.repeats or guess
    dates = rows.loc[copies, steps.date].drop_duplicates().sort_values().astype(str)
    treated_as = {"once": " Each counts once.", "keep": " Each is counted, as an event of its own."}
    sentence = repeats_named(dates, int(copies.sum())) + treated_as[repeats]
    if steps.repeats is None:
        source.log.guessed("repeats", repeats, REPEATS, sentence)
    else:
        source.log.did("Repeats", sentence)
    if repeats == "keep":
        return source
    return replace(source, repeated=source.repeated | source.table.index.isin(copies.index[copies]))
