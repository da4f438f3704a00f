"""The fast way through a text file whose rows are all of one length."""

import mmap
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from apportion.tables.cells import Cells, empty, in_parallel
from apportion.tables.layout import Layout, open_bytes
from apportion.tables.numbers import has_leading_zeros

Types = dict[int, pa.DataType]
"""By the place of a column. The rest are text."""

BLOCK_BYTES = 1 << 21


class _SpansLinesError(Exception):
    """A line is not always a row: a quoted value holds a line break, or line ends are mixed."""


class Block(NamedTuple):
    """Some whole lines of a file."""

    data: memoryview
    lines: int
    quotes: int
    is_ascii: bool


def blocks_of(source: str | Path | bytes) -> list[Block]:
    data: bytes | mmap.mmap = source if isinstance(source, bytes) else b""
    if not isinstance(source, bytes) and Path(source).stat().st_size:
        with open_bytes(source) as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    cuts = [0]
    while cuts[-1] < len(data):
        cuts.append(data.find(b"\n", cuts[-1] + BLOCK_BYTES) + 1 or len(data))

    def surveyed(ends: tuple[int, int]) -> Block:
        letters = np.frombuffer(view := memoryview(data)[slice(*ends)], np.uint8)
        lines = np.count_nonzero(letters == ord("\n")) or np.count_nonzero(letters == ord("\r"))
        quotes = data.find(b'"', *ends) >= 0 and np.count_nonzero(letters == ord('"'))
        return Block(view, int(lines) + (view[-1] not in b"\r\n"), int(quotes), letters.max() < 128)

    return in_parallel(surveyed, pairwise(cuts))


def even_rows(
    source: str | Path | bytes, layout: Layout, blocks: list[Block], types: Types
) -> list[Cells] | None:
    """The columns, or None at a row of another length or a value of another type."""
    try:
        if layout.encoding.startswith(("utf-8", "windows")):
            with suppress(_SpansLinesError):
                return _by_block(layout, blocks, types)
        return _whole(source, layout, types)
    except (pa.ArrowInvalid, UnicodeError):
        return None


def _whole(source: str | Path | bytes, layout: Layout, types: Types) -> list[Cells]:
    with pa.BufferReader(source) if isinstance(source, bytes) else pa.OSFile(str(source)) as file:
        return _parsed(file, layout, types, skip=layout.data_line, whole=True)


def _by_block(layout: Layout, blocks: list[Block], types: Types) -> list[Cells]:
    """Where a line is a row, each block's numbers go straight to their places in the table."""
    ends = [0, *(end - layout.data_line for end in accumulate(block.lines for block in blocks))]
    if ends[1] < 1 or any(block.quotes % 2 for block in blocks):
        raise _SpansLinesError
    values = {place: empty(ends[-1], kind.to_pandas_dtype()) for place, kind in types.items()}
    gaps = {place: np.zeros(ends[-1], bool) for place in types}

    def texts_of(number: int) -> list[list[pa.Array]]:
        rows, skip = slice(ends[number], ends[number + 1]), 0 if number else layout.data_line
        columns = _parsed(
            pa.BufferReader(blocks[number].data),
            layout,
            types,
            skip=skip,
            is_ascii=blocks[number].is_ascii,
        )
        if len(columns[0]) != rows.stop - rows.start:
            raise _SpansLinesError
        for place in types:
            if (column := columns[place]).null_count:
                gaps[place][rows] = column.is_null().to_numpy()
                column = column.fill_null(pa.scalar(0).cast(column.type))
            values[place][rows] = column.to_numpy()
        return [[] if place in types else column.chunks for place, column in enumerate(columns)]

    texts = in_parallel(texts_of, range(len(blocks)))
    return [
        pa.chunked_array([pa.array(values[place], mask=gaps[place] if gaps[place].any() else None)])
        if place in types
        else pa.chunked_array([chunk for block in texts for chunk in block[place]], pa.string())
        for place in range(len(layout.names))
    ]


def _parsed(
    file: pa.NativeFile,
    layout: Layout,
    types: Types,
    *,
    skip: int,
    whole: bool = False,
    is_ascii: bool = False,
) -> list[Cells]:
    # Whole numbers are cast afterwards, since their text shows whether they are identifiers.
    direct = {place: kind for place, kind in types.items() if kind != pa.int64()}
    schema = {str(place): direct.get(place, pa.string()) for place in range(len(layout.names))}
    reading = arrow_csv.ReadOptions(
        use_threads=whole,
        block_size=max(4 * BLOCK_BYTES, 8000 * len(schema)),
        skip_rows=skip,
        column_names=list(schema),
        encoding=layout.encoding,
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=layout.delimiter, newlines_in_values=whole, ignore_empty_lines=False
    )
    converting = arrow_csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=not is_ascii
    )
    columns = list(arrow_csv.read_csv(file, reading, parsing, converting).columns)
    for place, kind in types.items():
        text, columns[place] = columns[place], columns[place].cast(kind)
        if kind == pa.float64():
            is_plain = np.isfinite(pc.sum(text, min_count=0).as_py())
        else:
            is_plain = kind != pa.int64() or not has_leading_zeros(text)
        if not is_plain:
            raise pa.ArrowInvalid("The values are not plain numbers.")
    return columns
