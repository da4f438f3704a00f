"""The one reader behind every page and command."""

import io
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import find_name, matching, quoted
from apportion.tables.options import AmbiguousColumnError, Question, ReadOptions
from apportion.tables.parse.coercion import text_cells
from apportion.tables.parse.conversion import (
    Converted,
    Habits,
    convert,
    habits_shown,
    stored_series,
    text_series,
    to_names,
)
from apportion.tables.parse.numbers import plain_numbers
from apportion.tables.read import archives, rows
from apportion.tables.read.cells import Cells, Grid, in_parallel, is_text, sample, trimmed
from apportion.tables.read.delimited import read_delimited
from apportion.tables.read.file_types import file_type
from apportion.tables.read.layout import open_bytes
from apportion.tables.read.report_units import convert_micros, date_nth_periods


@dataclass(frozen=True, eq=False)
class Reading:
    """A file's table, with what the reader has to say about it."""

    table: pd.DataFrame
    notes: tuple[str, ...]
    """Whatever was skipped or converted."""
    questions: tuple[Question, ...] = ()
    """Columns that are left as text until an option settles them."""
    sheets: tuple[str, ...] = ()
    """A workbook's sheets, the tables stacked in a file, or the files in a zip."""
    sheet: str | None = None
    currencies: Mapping[str, str] = field(default_factory=dict)
    """By column, the currency that its cells or their format show."""


def read_table(
    source: str | Path | bytes, options: ReadOptions | None = None, *, others: bool = False
) -> Reading:
    """A CSV, TSV, workbook or Parquet file, zipped or not, as numbers, dates, yes or no, and text.

    With `others`, the columns that the options do not name come too, with no notes or questions.

    >>> read_table(b"Channel;Spend\\nTV;1.200,50\\nRadio;300,00").table
      Channel   Spend
    0      TV  1200.5
    1   Radio   300.0
    """
    reading = read_with_questions(source, options, others=others)
    if reading.questions:
        raise AmbiguousColumnError(reading.questions[0])
    return reading


def read_with_questions(
    source: str | Path | bytes, options: ReadOptions | None = None, *, others: bool = False
) -> Reading:
    """As `read_table`, but an ambiguous column is left as text, with a question."""
    options = options or ReadOptions()
    grid = _grid(source, options)
    if not len(grid):
        raise InputError("The file has a header, but no rows below it.")
    _name_columns(grid, options)
    if not options.as_written:
        convert_micros(grid)
    converted = _converted(grid, options, others=others)
    table = pd.DataFrame({name: column.values for name, column in converted.items()}, copy=False)
    questions = tuple(column.question for column in converted.values() if column.question)
    notes, currencies = (*grid.notes, *_notes(converted)), grid.currencies | _currencies(converted)
    return Reading(table, notes, questions, grid.sheets, grid.sheet, currencies)


def answered(reading: Reading, options: ReadOptions) -> Reading:
    """A reading with those of its questions settled that the options answer."""
    habits = Habits(options.decimal, options.date_order)
    settled = {
        question.column: convert(
            question.column, text_cells(reading.table[question.column]), habits
        )
        for question in reading.questions
        if getattr(options, question.option) in question.answers
    }
    if not settled:
        return reading
    table = reading.table.assign(**{name: column.values for name, column in settled.items()})
    left = tuple(question for question in reading.questions if question.column not in settled)
    notes, currencies = (
        (*reading.notes, *_notes(settled)),
        {**reading.currencies, **_currencies(settled)},
    )
    return replace(reading, table=table, notes=notes, questions=left, currencies=currencies)


def _grid(source: str | Path | bytes, options: ReadOptions) -> Grid:
    with open_bytes(source) as file:
        if not file.seekable():
            return _grid(file.read(limits.MOST_FILE_BYTES + 1), options)
        limits.check_bytes(file.seek(0, io.SEEK_END), limits.MOST_FILE_BYTES, "The file")
        kind = file_type(file)
        if kind == "gzip":
            return archives.read_gzip(file, options, _records)
        if kind == "zip" and archives.is_archive(file):
            return archives.read_zip(file, options, _records)
    return _records(source, options)


def _cells(source: str | Path | bytes, options: ReadOptions) -> Grid:
    with open_bytes(source) as file:
        kind = file_type(file)
        if kind == "parquet":
            from apportion.tables.read.parquet import read_parquet

            return read_parquet(file, options)
        if kind in ("zip", "old workbook"):
            from apportion.tables.read.workbooks import read_workbook

            return read_workbook(file, options)
    return read_delimited(source, options)


def _records(source: str | Path | bytes, options: ReadOptions) -> Grid:
    grid = _cells(source, options)
    if options.as_written:
        grid.written = grid.columns
    grid.columns = in_parallel(lambda c: trimmed(c) if is_text(c) else c, grid.columns)
    rows.keep_records(grid, keep_totals=options.keep_totals)
    if options.as_written:
        grid.columns = [pc.if_else(pc.equal(c, ""), None, c) for c in grid.written]
    elif len(grid):
        date_nth_periods(grid)
    return grid


def _name_columns(grid: Grid, options: ReadOptions) -> None:
    """Drop unnamed columns that are empty or number the rows, and give the rest unique names."""
    repeated = [name for name, uses in Counter(grid.names).items() if name and uses > 1]
    for name in (*options.columns, *options.text_columns):
        if matching(repeated, name):
            find_name(grid.names, name)
    named: dict[str, Cells] = {}
    for place, (name, column) in enumerate(zip(grid.names, grid.columns, strict=True), 1):
        if not name and column.null_count == len(column):
            continue
        is_leading = not named and not options.as_written
        if name in ("", "Unnamed: 0") and is_leading and _numbers_the_rows(column):
            grid.notes.append("Skipped an unnamed column of row numbers.")
            continue
        unique, copy = name or f"Column {place}", 1
        while unique in named or (unique != name and unique in grid.names):
            unique = f"{name or 'Column'} ({(copy := copy + 1)})"
        if unique != name:
            grid.notes.append(f"Named column {place} “{unique}”, as it has no name of its own.")
        named[unique] = column
    if not named:
        raise InputError("The file has no named columns.")
    grid.names, grid.columns = list(named), list(named.values())


def _numbers_the_rows(column: Cells) -> bool:
    values = plain_numbers(column) if is_text(column) else column.to_numpy()
    if values is None or values.dtype.kind != "i" or 1700 < values.min() <= values.max() < 2200:
        return False
    return len(np.unique(values)) == len(values) and values.max() < 10**7


def _converted(grid: Grid, options: ReadOptions, *, others: bool) -> dict[str, Converted]:
    texts = {found for name in options.text_columns for found in matching(grid.names, name)}
    required = (*options.columns, *options.text_columns) if options.columns else ()
    wanted = {find_name(grid.names, name) for name in required}
    columns = dict(zip(grid.names, grid.columns, strict=True))
    heads = {name: _head(cells) for name, cells in columns.items() if name not in texts}
    names = [name for name in columns if not wanted or name in wanted]
    habits = Habits(options.decimal, options.date_order)
    grid.columns.clear()  # Each column's text is let go as soon as it is converted.

    def converted(name: str) -> Converted:
        cells = columns.pop(name)
        if options.as_written:
            return Converted(text_series(cells))
        if name in texts:
            cells = cells if is_text(cells) else cells.cast(pa.string())
            return to_names(name, cells, keep_case=options.keep_case)
        if not is_text(cells):
            return Converted(stored_series(cells))
        found = convert(name, cells, habits, keep_case=options.keep_case)
        if found.question:
            columns[name] = cells
        return found

    every = list(columns) if others else names
    found = dict(zip(every, in_parallel(converted, every), strict=True))
    found |= {name: Converted(found[name].values) for name in every if name not in names}
    if ambiguous := [name for name in names if found[name].question]:
        habits = _habits(grid, habits, [heads[n] for n in names if n in heads], [*heads.values()])
        found |= {name: converted(name) for name in ambiguous}
    return found


def _head(cells: Cells) -> Cells:
    """A copy of the first values as text, which does not keep the whole column in memory."""
    return pa.chunked_array(
        [pa.concat_arrays([pa.array([], cells.type), *sample(cells).chunks])]
    ).cast(pa.string())


def _habits(grid: Grid, given: Habits, used: list[Cells], every: list[Cells]) -> Habits:
    """What other columns show of the file's habits. Columns in use have the first word."""
    marks, orders = habits_shown(used)
    plain_points = grid.origin == "commas" and "comma" not in marks
    if len(used) < len(every):
        more_marks, more_orders = habits_shown(every)
        marks, orders = marks or more_marks, orders or more_orders
    if grid.origin == "typed" or (grid.origin == "commas" and marks == {"comma"}):
        marks = set()  # Stored numbers say nothing of typed ones, and "1,2" may be a list.
    return replace(
        given,
        decimal=given.decimal or (marks.pop() if len(marks) == 1 else None),
        date_order=given.date_order or (orders.pop() if len(orders) == 1 else None),
        plain_points=plain_points,
    )


def _currencies(converted: dict[str, Converted]) -> dict[str, str]:
    return {name: column.currency for name, column in converted.items() if column.currency}


def _notes(converted: dict[str, Converted]) -> list[str]:
    ways = defaultdict(list)
    for name, column in converted.items():
        for way in column.ways:
            ways[way].append(name)
    read = [f"Read {quoted(names)} {way}." for way, names in ways.items()]
    return [*read, *(column.note for column in converted.values() if column.note)]
