"""The rows of each file, before they are reshaped: parts stacked, and repeats found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.tables.columns import find_column
from apportion.tables.kinds.exports import is_label
from apportion.tables.kinds.restatements import are_repeats, restated_periods, total_among
from apportion.tables.parse.coercion import week_codes
from apportion.tables.periods.labels import read_periods
from apportion.tables.preparation.recipe import (
    FileSteps,
    with_guesses,
)
from apportion.tables.preparation.step_log import StepLog
from apportion.tables.screening import REPEATS, Repeats, repeats_named
from apportion.wording import count, listing


@dataclass(frozen=True, eq=False)
class FileRows:
    table: pd.DataFrame
    steps: FileSteps
    log: StepLog
    repeated: "np.ndarray[Any, np.dtype[np.bool_]]"
    """The rows that do not count, because other rows say the same."""

    def without(self, rows: "pd.Series[bool]") -> "FileRows":
        return replace(self, repeated=self.repeated | self.table.index.isin(rows.index[rows]))

    def tell_of_repeats(self, taken: Repeats, sentence: str) -> None:
        if self.steps.repeats is None:
            self.log.guessed("repeats", taken, REPEATS, sentence)
        else:
            self.log.did("Repeats", sentence)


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
    return [_without_totals(_with_repeats(source)) for source in sources]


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
    repeats = steps.repeats or ("once" if are_repeats(rows, steps.date, copies) else "keep")
    dates = rows.loc[copies, steps.date].drop_duplicates().sort_values().astype(str)
    treated_as = {"once": " Each counts once.", "keep": " Each is counted, as an event of its own."}
    source.tell_of_repeats(repeats, repeats_named(dates, int(copies.sum())) + treated_as[repeats])
    return source if repeats == "keep" else source.without(copies)


def _without_totals(source: FileRows) -> FileRows:
    """The reader knows a total by its name. With dates, the numbers show one under any name."""
    date = source.steps.date
    if date is None or source.steps.repeats == "keep":
        return source
    for label in (str(n) for n in source.table if n != date and is_label(source.table[n])):
        rows = source.table[~source.repeated] if source.repeated.any() else source.table
        if (total := total_among(rows, date, label)) is not None:
            sentence = f"On every date, “{total}” is the sum of the other rows of “{label}”."
            source.tell_of_repeats("once", f"{sentence} It is left out, so that they count once.")
            kept = ~source.table[label].isin([total]).to_numpy()
            table = source.table[kept].reset_index(drop=True)
            source = replace(source, table=table, repeated=source.repeated[kept])
    return source


def with_periods_once(source: FileRows) -> FileRows:
    """Before rows are added up: a series may state a period again, with corrected numbers."""
    steps = source.steps
    if steps.date is None or steps.repeats == "keep":
        return source
    rows = source.table[~source.repeated]
    if not (earlier := restated_periods(rows, steps.date)).any():
        return source
    named = listing(rows.loc[earlier, steps.date].drop_duplicates().astype(str))
    if steps.repeats is None:
        raise InputError(
            f"{steps.label} has one row a period, but several with different numbers for {named}. "
            "Count such a period once, by its last row, or keep each row and add them up.",
            setting="repeats",
        )
    source.log.did("Repeats", f"Kept only the last row for {named}.")
    return source.without(earlier)
