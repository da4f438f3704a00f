"""Columns of text as they come out of a file, before they have a type."""

import mmap
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.columns import quoted
from apportion.wording import count

T = TypeVar("T")
Cells: TypeAlias = Any
"""A pyarrow ChunkedArray. Text is trimmed, and null where the cell is empty."""

SAMPLE = 2_000
_UNIQUE: dict[int, pa.Array] = {}
_SPACES = [chr(code).encode() for code in range(0x3001) if chr(code).isspace()]
GAPS = frozenset(
    {"-", "--", "---", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none"}
    | {"\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
)
"""What stands for no value among numbers, dates and yes or no. Among names, only `--` does."""


@dataclass(eq=False)
class Grid:
    names: list[str]
    columns: list[Cells]
    origin: Literal["commas", "text", "typed"]
    """Comma-separated text, other text, or a format whose numbers are stored as numbers."""
    notes: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    titles: tuple[str, ...] = ()
    """The lines above the header."""
    written: list[Cells] = field(default_factory=list)
    """The columns before any tidying, where those are asked for."""
    currencies: dict[str, str] = field(default_factory=dict)
    """By column, where a workbook's number formats show one."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def row(self, index: int) -> list[str]:
        values = (column[index].as_py() for column in self.columns)
        return ["" if value is None else str(value) for value in values]

    def skip(self, rows: np.ndarray, kind: str) -> None:
        """Leave out some rows, with a note unless they are of no kind."""
        if not rows.any():
            return
        if kind:
            lines = (" ".join(filter(None, self.row(int(row)))) for row in np.flatnonzero(rows)[:2])
            shown = quoted(filter(None, lines))
            self.notes.append(
                f"Skipped {count(int(rows.sum()), kind)}{': ' if shown else ''}{shown}."
            )
        for columns in (self.columns, self.written):
            for place, column in enumerate(columns):
                columns[place] = column.filter(~rows)


def in_parallel(work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
    items = list(items)
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as threads:
        return list(threads.map(work, items))


def unique(cells: Cells) -> pa.Array:
    """The distinct filled values. Several steps ask, so a long column's are remembered."""
    if not _is_long_and_repeats(cells):
        return pc.unique(cells).drop_null()
    if id(cells) not in _UNIQUE:
        by_chunk = pa.chunked_array(in_parallel(pc.unique, cells.chunks))
        _UNIQUE[id(cells)] = pc.unique(by_chunk).drop_null()
        weakref.finalize(cells, _UNIQUE.pop, id(cells), None)
    return _UNIQUE[id(cells)]


def _is_long_and_repeats(cells: Cells) -> bool:
    return bool(cells.num_chunks > 8 and len(pc.unique(cells[:SAMPLE])) < SAMPLE / 20)


def holds(cells: Cells, text: str) -> bool:
    values = unique(cells) if _is_long_and_repeats(cells) else cells
    return bool(pc.any(pc.equal(values, text)).as_py())


def flags(found: Cells) -> np.ndarray:
    """Yes or no for each cell, and no for an empty one."""
    values: np.ndarray = found.fill_null(False).to_numpy(zero_copy_only=False).astype(bool)
    return values


def is_text(cells: Cells) -> bool:
    return bool(cells.type == pa.string())


def trimmed(cells: Cells) -> Cells:
    if _is_long_and_repeats(cells) and _is_trim(unique(cells)):
        return cells
    return pa.chunked_array(map(_trimmed, cells.chunks), pa.string())


def cell_bytes(chunk: pa.Array) -> tuple[np.ndarray, bytes]:
    """Where each cell starts, and all the cells' bytes."""
    chunk = chunk.fill_null("") if chunk.null_count else chunk
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
    return starts - starts[0], data[starts[0] : starts[-1]].to_pybytes() if data else b""


def _trimmed(chunk: pa.Array) -> pa.Array:
    if _is_trim(chunk):
        return chunk
    chunk = pc.utf8_trim_whitespace(chunk)
    empty = pc.equal(pc.binary_length(chunk), 0)
    return pc.if_else(empty, None, chunk) if empty.true_count else chunk


def _is_trim(chunk: pa.Array) -> bool:
    """Much quicker than trimming, and most files need none."""
    starts, data = cell_bytes(chunk)
    if not data or np.count_nonzero(np.diff(starts)) < len(chunk) - chunk.null_count:
        return False
    letters = np.frombuffer(data, np.uint8)
    if data.isascii() and letters.min() > ord(" "):
        return True
    firsts, lasts = (letters.take(ends, mode="clip").tobytes() for ends in (starts, starts - 1))
    return not any(space[:1] in firsts or space[-1:] in lasts for space in _SPACES)


def sample(cells: Cells, size: int = SAMPLE) -> Cells:
    """The first filled cells."""
    head = cells[: 2 * size].drop_null()
    return (head if len(head) >= size else cells.drop_null())[:size]


def empty(size: int, dtype: Any) -> np.ndarray:
    """As `np.empty`, without asking for huge pages, which a virtual machine is slow to supply."""
    length = size * np.dtype(dtype).itemsize
    if length < 1 << 22:
        return np.empty(size, dtype)
    return np.frombuffer(mmap.mmap(-1, length, access=mmap.ACCESS_COPY), dtype)


def to_array(cells: Cells, kind: pa.DataType | None = None) -> np.ndarray:
    """Numbers or times, cast a piece at a time, since fresh memory costs more than the work."""
    kind = kind or cells.type
    has_gaps = pa.types.is_integer(kind) and cells.null_count
    dtype = np.dtype(float if has_gaps else kind.to_pandas_dtype())
    if cells.num_chunks == 1 and cells.type == kind and not cells.null_count and kind != pa.bool_():
        memory = cells.chunk(0).buffers()[1]
        if memory and memory.is_mutable:
            return np.frombuffer(memory, dtype, len(cells), cells.chunk(0).offset * dtype.itemsize)
    values = empty(len(cells), dtype)
    start = 0
    for chunk in cells.chunks:
        values[start : (start := start + len(chunk))] = chunk.cast(kind).to_numpy(False)
    return values


def distinct(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The distinct values, and each cell's place among them: -1 where it is empty."""
    if not len(cells):
        return pa.array([], cells.type), np.zeros(0, int)
    if _is_long_and_repeats(cells):
        by_chunk = pa.chunked_array(in_parallel(pc.dictionary_encode, cells.chunks))
        chunks = by_chunk.unify_dictionaries().chunks
    else:
        chunks = cells.dictionary_encode().chunks
    places = np.concatenate([chunk.indices.fill_null(-1).to_numpy() for chunk in chunks])
    return chunks[-1].dictionary, places
