"""CSV and TSV to columns.

Arrow parses every file. Where all rows fit the header and the first rows' types, it parses numbers
and dates as it reads, which the speed on large files needs. Any other file is read as text.
"""

import csv
import io
import mmap
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import matching
from apportion.tables.options import ReadOptions
from apportion.tables.parse.numbers import any_match, are_identifiers, plain_numbers
from apportion.tables.read.cells import Cells, Grid, cell_bytes, in_parallel, is_text, trimmed
from apportion.tables.read.header import HEAD_ROWS
from apportion.tables.read.layout import (
    TextLayout,
    delimiter_of,
    encoding_of,
    first_lines,
    layout_of,
    open_bytes,
    parse_lines,
    text_of,
)
from apportion.tables.read.ragged_rows import columns_of
from apportion.tables.read.stacks import read_stacked, stacked_tables

BLOCK_BYTES = 1 << 21

Types = dict[int, pa.DataType]
"""By the place of a column. The rest are text."""


class ByteScan(NamedTuple):
    lines: int
    last_quote: int
    is_ascii: bool


def read_delimited(source: str | Path | bytes, options: ReadOptions) -> Grid:
    scan = _scan(source)
    encoding = "utf-8" if scan.is_ascii else encoding_of(source)
    lines = first_lines(source, encoding)
    if (grid := _one_of_a_stack(source, encoding, lines, options)) is not None:
        return grid
    layout = layout_of(lines, encoding, options.header_row)
    limits.check_shape(scan.lines, len(layout.names))
    quotes = scan.last_quote >= sum(map(len, lines[: layout.data_line]))
    types = {} if options.as_written else _plain_types(layout, options)
    columns = _even_columns(source, layout, types, quotes=quotes, is_ascii=scan.is_ascii)
    columns = columns or _any_columns(text_of(source, encoding), layout)
    if quotes and any(map(_has_line_break, filter(is_text, columns))):
        _refuse_open_quote(text_of(source, encoding), layout)
    header, has_commas = layout.header, layout.delimiter == ","
    names, notes = list(header.names), list(header.notes)
    return Grid(names, columns, "commas" if has_commas else "text", notes, titles=header.titles)


def _scan(source: str | Path | bytes) -> ByteScan:
    data: bytes | mmap.mmap = source if isinstance(source, bytes) else b""
    if not isinstance(source, bytes) and Path(source).stat().st_size:
        with open_bytes(source) as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def scanned(start: int) -> ByteScan:
        letters = np.frombuffer(memoryview(data)[start : start + BLOCK_BYTES], np.uint8)
        lines = np.count_nonzero(letters == ord("\n")) or np.count_nonzero(letters == ord("\r"))
        return ByteScan(
            int(lines), data.rfind(b'"', start, start + BLOCK_BYTES), letters.max() < 128
        )

    blocks = in_parallel(scanned, range(0, len(data), BLOCK_BYTES))
    lines, quotes, plain = zip(ByteScan(0, -1, True), *blocks, strict=True)
    return ByteScan(sum(lines), max(quotes), all(plain))


def _one_of_a_stack(
    source: str | Path | bytes, encoding: str, lines: list[str], options: ReadOptions
) -> Grid | None:
    if all(line.strip('\t;,|" \r\n') for line in lines):
        return None
    rows, ends = parse_lines(lines, delimiter_of(lines[:HEAD_ROWS]))

    def read(start: int, stop: int | None, within: ReadOptions) -> Grid:
        every = io.StringIO(text_of(source, encoding), newline="")
        own = islice(every, ends[start], stop and ends[stop])
        return read_delimited("".join(own).encode(), within)

    tables = stacked_tables(rows)
    return read_stacked(tables, len(rows), read, options) if len(tables) > 1 else None


def _plain_types(layout: TextLayout, options: ReadOptions) -> Types:
    """The columns that start with plain decimals or ISO dates.

    Whole numbers stay text for now, since only their text shows whether they are identifiers.
    """
    texts = {found for name in options.text_columns for found in matching(layout.names, name)}
    rows = [row for row in layout.first_rows if len(row) == len(layout.names)]
    types = {}
    for place, head in enumerate(map(trimmed, columns_of(enumerate(rows), len(layout.names)))):
        if layout.names[place] in texts or head.null_count == len(head):
            continue
        if (values := plain_numbers(head)) is None:
            with suppress(pa.ArrowInvalid):
                types[place] = head.cast(pa.timestamp("us")).type
        elif any_match(head, r"\.") and not are_identifiers(head, values):
            types[place] = pa.float64()
    return types


def _even_columns(
    source: str | Path | bytes, layout: TextLayout, types: Types, *, quotes: bool, is_ascii: bool
) -> list[Cells] | None:
    """The columns, or None at a row of another length or a value of another type."""
    if layout.spaced:
        return None
    file = pa.BufferReader(source) if isinstance(source, bytes) else pa.OSFile(str(source))
    try:
        with file:
            columns = _parsed(file, layout, layout.encoding, types, quotes, checked=is_ascii)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    sums = (pc.sum(cells, min_count=0) for cells in columns if cells.type == pa.float64())
    return columns if all(np.isfinite(total.as_py()) for total in sums) else None


def _any_columns(text: str, layout: TextLayout) -> list[Cells]:
    """Text, with the rows of another length fitted to the header and put back in their places."""
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    if layout.spaced:
        text = re.sub(rf'(?<![^{layout.delimiter}\r\n]) *("[^"]*(?:""[^"]*)*")', r"\1", text)
    try:
        with pa.BufferReader((text if text[-1] in "\r\n" else text + "\n").encode()) as file:
            even = _parsed(file, layout, "utf-8", {}, True, checked=True, set_aside=set_aside)
        rows = (next(csv.reader([row], delimiter=layout.delimiter)) for row in uneven.values())
        fitted = columns_of(zip(uneven, rows, strict=True), len(even))
    except (pa.ArrowInvalid, csv.Error) as error:
        _refuse_open_quote(text, layout)
        raise InputError(f"The file cannot be read as a table ({error}).") from error
    if not uneven:
        return even
    is_uneven = np.zeros(len(even[0]) + len(uneven), bool)
    is_uneven[np.array(list(uneven)) - layout.data_line - 1] = True
    order = np.where(is_uneven, len(even[0]) + np.cumsum(is_uneven), np.cumsum(~is_uneven)) - 1
    pairs = zip(even, fitted, strict=True)
    return [pa.chunked_array([*a.chunks, *b.chunks], pa.string()).take(order) for a, b in pairs]


def _parsed(
    file: pa.NativeFile,
    layout: TextLayout,
    encoding: str,
    types: Types,
    quotes: bool,
    *,
    checked: bool,
    set_aside: Callable[[arrow_csv.InvalidRow], str] | None = None,
) -> list[Cells]:
    schema = {str(place): types.get(place, pa.string()) for place in range(len(layout.names))}
    reading = arrow_csv.ReadOptions(
        use_threads=not set_aside,  # Arrow numbers the rows only on one thread.
        block_size=BLOCK_BYTES * (8 if set_aside else 1) * (1 + len(schema) // 250),
        skip_rows=layout.data_line,
        column_names=list(schema),
        encoding=encoding,
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.delimiter,
        newlines_in_values=quotes,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = arrow_csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=not checked
    )
    pool = pa.system_memory_pool()  # Arrow's own asks for huge pages, which can be slow to come.
    return list(arrow_csv.read_csv(file, reading, parsing, converting, pool).columns)


def _has_line_break(cells: Cells) -> bool:
    return any(b"\n" in cell_bytes(chunk)[1] for chunk in cells.chunks)


def _refuse_open_quote(text: str, layout: TextLayout) -> None:
    """A quote that is never closed takes the rows after it into one cell."""
    every = islice(io.StringIO(text, newline=""), layout.data_line, None)
    lines = (line.rstrip() + "\n" for line in every)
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
