"""CSV and TSV to columns of text."""

import csv
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.cells import Cells, Grid, columns_of, trimmed
from apportion.tables.columns import quoted
from apportion.tables.layout import Layout, detect_layout, open_bytes, open_text
from apportion.tables.options import ReadOptions


def read_delimited(source: str | Path | bytes, options: ReadOptions) -> Grid:
    layout = detect_layout(source, options.header_row)
    try:
        columns = _any_rows(source, layout) if layout.spaced else _even_rows(source, layout)
    except (pa.ArrowInvalid, UnicodeError):
        columns = _any_rows(source, layout)
    for place in range(len(columns)):
        columns[place] = trimmed(columns[place])
    _refuse_open_quote(columns[-1], layout)
    origin = "commas" if layout.delimiter == "," else "text"
    return Grid(list(layout.names), columns, origin, list(layout.notes))  # type: ignore[arg-type]


def _even_rows(source: str | Path | bytes, layout: Layout) -> list[Cells]:
    """The fast way, which stops at a row of another length."""
    names = [str(place) for place in range(len(layout.names))]
    reading = arrow_csv.ReadOptions(
        column_names=names,
        skip_rows=layout.data_line,
        encoding=layout.encoding,
        block_size=max(2 << 20, 8000 * len(names)),
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.delimiter, newlines_in_values=True, ignore_empty_lines=False
    )
    as_text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    batches, height = [], 0
    with open_bytes(source) as file, arrow_csv.open_csv(file, reading, parsing, as_text) as reader:
        for batch in reader:
            batches.append(batch)
            limits.check_shape(height := height + len(batch), len(names))
        return list(pa.Table.from_batches(batches, reader.schema).columns)


def _any_rows(source: str | Path | bytes, layout: Layout) -> list[Cells]:
    with open_text(source, layout.encoding) as file:
        lines = islice(file, layout.data_line, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True)
        rows = ((layout.data_line + reader.line_num, row) for row in reader)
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
    for text in column.filter(pc.match_substring(column, "\n"))[-1000:].to_pylist():
        first, *rest = text.strip().splitlines() or [""]
        counts = [line.count(layout.delimiter) for line in rest if line.strip()]
        if separators and counts.count(separators) > max(len(counts) / 2, separators < 3):
            raise InputError(
                f"The quote before {quoted([first])} is not closed, so the rows after it would "
                "be lost. Close or remove it."
            )
