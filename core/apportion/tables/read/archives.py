"""The table in a zip or gzip file."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import BinaryIO

import pyarrow as pa

from apportion.errors import InputError, TooLargeError
from apportion.tables import limits
from apportion.tables.columns import quoted
from apportion.tables.options import ReadOptions
from apportion.tables.read.cells import Grid
from apportion.tables.read.parts import read_part

Reader = Callable[[bytes, ReadOptions], Grid]

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_DAMAGED = "The compressed file is damaged, or needs a password. Unpack it, and give what it holds."


def is_archive(file: BinaryIO) -> bool:
    """Whether it is a zip of files. A workbook is a zip too."""
    try:
        with zipfile.ZipFile(file) as archive:
            return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except zipfile.BadZipFile as error:
        raise InputError("This is not a workbook or zip file that can be opened.") from error


def read_gzip(file: BinaryIO, options: ReadOptions, read: Reader) -> Grid:
    most = limits.MOST_PACKED_BYTES
    try:
        with gzip.GzipFile(fileobj=file) as packed:
            # The size that gzip states wraps at 4 GB, so it is measured by passing through.
            if packed.seek(most + 1) > most:
                raise TooLargeError(
                    f"Unpacked, the file is past the limit of {most / 1e6:,.0f} MB."
                )
            packed.seek(0)
            content = packed.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(_DAMAGED) from error
    return read(content, options)


def read_zip(file: BinaryIO, options: ReadOptions, read: Reader) -> Grid:
    with zipfile.ZipFile(file) as archive:
        limits.check_archive(archive, limits.MOST_PACKED_BYTES)
        names = _tables_in(archive)

        def read_one(name: str, within: ReadOptions) -> Grid:
            try:
                content = archive.read(name)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise InputError(_DAMAGED) from error
            return read(content, within)

        def largest() -> str:
            return max(names, key=lambda name: archive.getinfo(name).file_size)

        if len(names) == 1:
            return read_one(names[0], options)
        # A long export comes in numbered files: orders_1.csv, orders_2.csv.
        series, *others = {re.sub(r"\d+", "*", name) for name in names}
        if not others and options.sheet in (None, series):
            grids = [read_one(name, options.model_copy(update={"sheet": None})) for name in names]
            if all(grid.names == grids[0].names for grid in grids):
                return _end_to_end(dict(zip(names, grids, strict=True)), series)
        grid = read_part("file", names, largest, read_one, options)
        if not others and options.sheet:
            grid.sheets = (series, *grid.sheets)
        return grid


def _tables_in(archive: zipfile.ZipFile) -> list[str]:
    """Its files of data in the order of their numbers, without those that macOS adds."""
    names = [
        name
        for name in dict.fromkeys(archive.namelist())
        if name.lower().endswith(_TABLES)
        and not any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
    ]
    if not names:
        raise InputError("The zip file holds no CSV, TSV, xlsx or Parquet file.")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))


def _end_to_end(grids: dict[str, Grid], series: str) -> Grid:
    first = next(iter(grids.values()))
    limits.check_shape(sum(map(len, grids.values())), len(first.names))
    columns = []
    for pieces in zip(*(grid.columns for grid in grids.values()), strict=True):
        kind = pieces[0].type if len({piece.type for piece in pieces}) == 1 else pa.string()
        columns.append(pa.chunked_array([c for p in pieces for c in p.cast(kind).chunks], kind))
    notes = [f"{name}: {note}" for name, grid in grids.items() for note in grid.notes]
    notes.insert(0, f"Read {quoted(grids)} as one table, since they have the same columns.")
    return Grid(
        first.names,
        columns,
        first.origin,
        notes,
        (series, *grids),
        series,
        currencies=first.currencies,
    )
