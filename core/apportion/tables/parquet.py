"""Parquet to columns."""

import json
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.cells import Cells, Grid, trimmed
from apportion.tables.columns import tidy_name


def read_parquet(file: BinaryIO) -> Grid:
    table = load_parquet(file)
    if not table.num_columns:
        raise InputError("The file is empty.")
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return Grid(list(map(tidy_name, names)), list(map(_simple, table.columns)), "commas")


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
    try:
        return trimmed(cells.cast(pa.string()))
    except pa.ArrowException:
        values = cells.to_pylist()
        texts = [v if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values]
        return pa.chunked_array([texts], pa.string())
