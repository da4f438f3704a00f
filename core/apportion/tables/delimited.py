"""CSV and TSV to columns of text."""

import csv
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.cells import Cells, Grid, cell_bytes, columns_of, is_text, trimmed
from apportion.tables.columns import matching, quoted
from apportion.tables.layout import Layout, detect_layout, open_bytes, open_text
from apportion.tables.numbers import are_identifiers, plain_numbers
from apportion.tables.options import ReadOptions


def read_delimited(source: str | Path | bytes, options: ReadOptions) -> Grid:
    layout = detect_layout(source, options.header_row)
    lines, has_quotes = _survey(source)
    limits.check_shape(lines, len(layout.names))
    columns = None
    if not layout.spaced:
        types = _plain_types(source, layout, options)
        columns = _even_rows(source, layout, types, has_quotes)
        columns = columns or (_even_rows(source, layout, {}, has_quotes) if types else None)
    columns = columns or _any_rows(source, layout)
    for place in [place for place, column in enumerate(columns) if is_text(column)]:
        columns[place] = trimmed(columns[place])
    if has_quotes and is_text(columns[-1]):
        _refuse_open_quote(columns[-1], layout)
    notes = list(layout.notes)
    return Grid(list(layout.names), columns, "commas" if layout.delimiter == "," else "text", notes)


def _survey(source: str | Path | bytes) -> tuple[int, bool]:
    """Roughly the number of lines, and whether there is any quote."""
    lines, has_quotes = 0, False
    with open_bytes(source) as file:
        while block := file.read(1 << 17):
            letters = np.frombuffer(block, np.uint8)
            lines += int(np.count_nonzero(letters == 10) or np.count_nonzero(letters == 13))
            has_quotes = has_quotes or b'"' in block
    return lines, has_quotes


def _plain_types(
    source: str | Path | bytes, layout: Layout, options: ReadOptions
) -> dict[int, pa.DataType]:
    """The columns that start with plain decimals or ISO dates, which Arrow parses as it reads."""
    texts = {found for name in options.text_columns for found in matching(layout.names, name)}
    types = {}
    for place, head in enumerate(map(trimmed, _any_rows(source, layout, most_rows=100))):
        if layout.names[place] in texts or head.null_count == len(head):
            continue
        if (values := plain_numbers(head)) is None:
            with suppress(pa.ArrowInvalid):
                types[place] = head.cast(pa.timestamp("us")).type
        elif pc.any(pc.match_substring(head, ".")).as_py() and not are_identifiers(head, values):
            types[place] = pa.float64()
    return types


def _even_rows(
    source: str | Path | bytes, layout: Layout, types: dict[int, pa.DataType], has_quotes: bool
) -> list[Cells] | None:
    """The fast way, which gives up at a row of another length or a value of another type."""
    schema = {str(place): types.get(place, pa.string()) for place in range(len(layout.names))}
    reading = arrow_csv.ReadOptions(
        column_names=list(schema),
        skip_rows=layout.data_line,
        encoding=layout.encoding,
        block_size=max(2 << 20, 8000 * len(schema)),
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
    )
    converting = arrow_csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True
    )
    try:
        with (
            pa.BufferReader(source) if isinstance(source, bytes) else pa.OSFile(str(source)) as file
        ):
            columns = list(arrow_csv.read_csv(file, reading, parsing, converting).columns)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    floats = (column for column in columns if pa.types.is_floating(column.type))
    return columns if all(np.isfinite(pc.sum(c, min_count=0).as_py()) for c in floats) else None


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
        _refuse_open_quote(column, layout)
        damaged = column.filter(pc.match_substring(column, "\ufffd"))
        if len(damaged):
            raise InputError(
                f"The file mixes encodings: {quoted(damaged[:1].to_pylist())} is not "
                f"{layout.encoding.upper()} like the text above it. Save it again as UTF-8."
            )
    return columns


def _refuse_open_quote(column: Cells, layout: Layout) -> None:
    """A quote that is never closed takes the rows after it into one cell."""
    separators = len(layout.names) - 1
    if not any(b"\n" in cell_bytes(chunk)[1] for chunk in column.chunks):
        return
    for text in column.filter(pc.match_substring(column, "\n"))[-1000:].to_pylist():
        first, *rest = text.strip().splitlines() or [""]
        counts = [line.count(layout.delimiter) for line in rest if line.strip()]
        if separators and counts.count(separators) > max(len(counts) / 2, separators < 3):
            raise InputError(
                f"The quote before {quoted([first])} is not closed, so the rows after it would "
                "be lost. Close or remove it."
            )
