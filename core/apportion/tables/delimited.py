"""CSV and TSV to columns of text."""

import csv
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.blocks import Types, blocks_of, even_rows
from apportion.tables.cells import (
    Cells,
    Grid,
    cell_bytes,
    columns_of,
    in_parallel,
    is_text,
    trimmed,
)
from apportion.tables.columns import matching, quoted
from apportion.tables.layout import Layout, detect_layout, open_text
from apportion.tables.numbers import any_match, are_identifiers, plain_numbers
from apportion.tables.options import ReadOptions


def read_delimited(source: str | Path | bytes, options: ReadOptions) -> Grid:
    blocks = blocks_of(source)
    known = "utf-8" if all(block.is_ascii for block in blocks) else None
    layout = detect_layout(source, options.header_row, encoding=known)
    limits.check_shape(sum(block.lines for block in blocks), len(layout.names))
    columns = None
    if not layout.spaced:
        types = {} if options.as_written else _plain_types(source, layout, options)
        columns = even_rows(source, layout, blocks, types)
        columns = columns or (even_rows(source, layout, blocks, {}) if types else None)
    columns = columns or _any_rows(source, layout)
    columns = in_parallel(lambda cells: trimmed(cells) if is_text(cells) else cells, columns)
    if any(block.quotes for block in blocks):
        _refuse_open_quote(list(filter(is_text, columns)), source, layout)
    notes = list(layout.notes)
    return Grid(list(layout.names), columns, "commas" if layout.delimiter == "," else "text", notes)


def _plain_types(source: str | Path | bytes, layout: Layout, options: ReadOptions) -> Types:
    """The columns that start with plain numbers or ISO dates, to be parsed as they are read."""
    texts = {found for name in options.text_columns for found in matching(layout.names, name)}
    types = {}
    for place, head in enumerate(map(trimmed, _any_rows(source, layout, most_rows=100))):
        if layout.names[place] in texts or head.null_count == len(head):
            continue
        if (values := plain_numbers(head)) is None:
            with suppress(pa.ArrowInvalid):
                types[place] = head.cast(pa.timestamp("us")).type
        elif not are_identifiers(head, values):
            types[place] = pa.float64() if any_match(head, r"\.") else pa.int64()
    return types


def _any_rows(
    source: str | Path | bytes, layout: Layout, most_rows: int | None = None
) -> list[Cells]:
    with open_text(source, layout.encoding) as file:
        lines = islice(file, layout.data_line, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        rows = ((layout.data_line + reader.line_num, row) for row in islice(reader, most_rows))
        try:
            columns = columns_of(rows, len(layout.names))
        except csv.Error as error:
            line = layout.data_line + reader.line_num
            raise InputError(f"Line {line} cannot be read ({error}). Is a quote open?") from error
    for column in columns:
        damaged = column.filter(pc.match_substring(column, "\ufffd"))
        if len(damaged):
            raise InputError(
                f"The file mixes encodings: {quoted(damaged[:1].to_pylist())} is not "
                f"{layout.encoding.upper()} like the text above it. Save it again as UTF-8."
            )
    return columns


def _refuse_open_quote(columns: list[Cells], source: str | Path | bytes, layout: Layout) -> None:
    """A quote that is never closed takes the rows after it into one cell."""
    if not any(b"\n" in cell_bytes(chunk)[1] for column in columns for chunk in column.chunks):
        return
    with open_text(source, layout.encoding) as file:
        lines = (line.rstrip() + "\n" for line in islice(file, layout.data_line, None))
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        while True:
            start = reader.line_num + 1
            try:
                if next(reader, None) is None:
                    return
            except csv.Error as error:
                if reader.line_num > start:
                    raise InputError(
                        f"A quote in line {layout.data_line + start} is not closed, so the rows "
                        "after it would be lost. Close or remove it."
                    ) from error
