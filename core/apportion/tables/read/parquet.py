"""Parquet to columns."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import tidy_name
from apportion.tables.options import ReadOptions
from apportion.tables.read.cells import Cells, Grid, flags

_MOST_KEYS = 200
"""Past this, the keys of a list of pairs are data, and no longer names of fields."""


def read_parquet(file: BinaryIO, options: ReadOptions) -> Grid:
    table = load_parquet(file)
    stored = zip(table.column_names, table.columns, strict=True)
    fields = [field for name, cells in stored for field in _fields(name, cells)]
    if not fields:
        raise InputError("The file is empty.")
    limits.check_shape(len(table), len(fields))
    names = ["" if name.startswith("__index_level_") else tidy_name(name) for name, _ in fields]
    return Grid(names, [(_text if options.as_written else _simple)(c) for _, c in fields], "commas")


def load_parquet(file: BinaryIO) -> pa.Table:
    """The stored table, once it is known to fit within the limits."""
    try:
        stored = pq.ParquetFile(file)
        about = stored.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
        limits.check_bytes(size, limits.MOST_UNPACKED_BYTES, "Unpacked, the file")
        # A long text that is stored once can stand in every row, so it is measured while packed.
        flat = [f.name for f in stored.schema_arrow if not pa.types.is_nested(f.type)]
        packed = pq.ParquetFile(file, read_dictionary=flat, page_checksum_verification=True).read()
        size = sum(_unpacked_bytes(chunk) for column in packed.columns for chunk in column.chunks)
        limits.check_bytes(size, limits.MOST_UNPACKED_BYTES, "Unpacked, the file")
        return packed.cast(stored.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged: {error}") from error


def _unpacked_bytes(chunk: pa.Array) -> int:
    if pa.types.is_dictionary(chunk.type) and not pa.types.is_primitive(chunk.type.value_type):
        lengths = pc.binary_length(chunk.dictionary)
        return int(pc.sum(lengths.take(chunk.indices)).as_py() or 0)
    return int(chunk.nbytes)


def _fields(name: str, cells: Cells) -> Iterator[tuple[str, Cells]]:
    """A column, or each field nested in it, such as traffic_source.source."""
    kind = cells.type
    if pa.types.is_struct(kind):
        inner = list(zip((field.name for field in kind), cells.flatten(), strict=True))
    elif not (inner := _by_key(cells)):
        yield name, cells
    for key, values in inner:
        yield from _fields(f"{name}.{key}", values)


def _by_key(cells: Cells) -> list[tuple[str, Cells]]:
    """A column for each key in lists of keys and values, such as BigQuery's event_params."""
    kind = cells.type
    if pa.types.is_map(kind):
        kind = pa.list_(pa.struct([("key", kind.key_type), ("value", kind.item_type)]))
        cells = cells.cast(kind)
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    if not (is_list and pa.types.is_struct(kind.value_type)):
        return []
    if kind.value_type.names != ["key", "value"]:
        return []
    keys, values = pc.list_flatten(cells).flatten()
    keys, rows = _text(keys), pc.list_parent_indices(cells).to_numpy()
    if len(names := pc.unique(keys).drop_null().to_pylist()) > _MOST_KEYS:
        return []
    limits.check_shape(len(cells), len(names))
    columns = []
    for key in names:
        pairs, places = np.flatnonzero(flags(pc.equal(keys, key))), np.full(len(cells), -1)
        places[rows[pairs]] = pairs
        if np.count_nonzero(places >= 0) < len(pairs):
            return []  # A key twice in a row: one of its values would be lost.
        columns.append((key, _sole_value(values.take(pa.array(places, mask=places < 0)))))
    return columns


def _sole_value(cells: Cells) -> Cells:
    """BigQuery has a field for each type of value, and fills one of them."""
    if not pa.types.is_struct(cells.type):
        return cells
    used = [field for field in cells.flatten() if field.null_count < len(field)]
    if not used or sum(len(f) - f.null_count for f in used) > len(cells) - cells.null_count:
        return cells
    return used[0] if len(used) == 1 else pc.coalesce(*map(_text, used))


def _simple(cells: Cells) -> Cells:
    """Whole numbers, floats, yes or no, times, or text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _simple(cells.cast(kind.value_type))
    if pa.types.is_integer(kind) and (pc.max(cells).as_py() or 0) < 2**63:
        return cells.cast(pa.int64())
    if pa.types.is_floating(kind):
        return cells.cast(pa.float64())
    if pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"))
    if pa.types.is_boolean(kind) or pa.types.is_timestamp(kind):
        return cells
    return _text(cells)


def _text(cells: Cells) -> Cells:
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        values = cells.to_pylist()
        texts = [v if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values]
        return pa.chunked_array([texts], pa.string())
