"""Projects on disk: as one zip file, or as a folder with the same members."""

import io
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from apportion.errors import InputError
from apportion.projects.contents import Contents
from apportion.projects.manifest import MANIFEST, damaged, describe, read_manifest, restore
from apportion.tables import limits
from apportion.tables.read.layout import open_bytes
from apportion.tables.read.parquet import load_parquet
from apportion.writing import write_atomically

SUFFIX = ".apportion"
# Far more than any real choices take. It keeps a damaged file from filling the memory.
MOST_MANIFEST_BYTES = 20 * limits.MB


def project_bytes(project: Contents) -> bytes:
    manifest, tables = describe(project)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest, zipfile.ZIP_DEFLATED)
        for name, table in tables.items():
            archive.writestr(zipfile.ZipInfo(name), _parquet(table))
    return file.getvalue()


def read_contents(source: str | Path | bytes) -> Contents:
    """What a project holds, from its file, that file's bytes, or its folder."""
    try:
        if not isinstance(source, bytes) and Path(source).is_dir():
            folder = Path(source)
            return _restored(lambda name: (folder / name).read_bytes())
        with open_bytes(source) as file, zipfile.ZipFile(file) as archive:
            limits.check_archive(archive, limits.MOST_UNPACKED_BYTES)
            size = archive.getinfo(MANIFEST).file_size
            limits.check_bytes(size, MOST_MANIFEST_BYTES, f"The project's {MANIFEST}")
            return _restored(
                lambda name: archive.open(name).read(archive.getinfo(name).file_size + 1)
            )
    except InputError:
        raise
    except (KeyError, FileNotFoundError) as error:
        raise damaged("a part of it is missing") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise damaged("it cannot be unpacked") from error


def saved_manifest(folder: Path) -> bytes | None:
    return (folder / MANIFEST).read_bytes() if (folder / MANIFEST).exists() else None


def save_folder(project: Contents, folder: Path) -> bytes:
    """Write what has changed. The manifest goes last, so a crash leaves the previous state."""
    manifest, tables = describe(project)
    if saved_manifest(folder) == manifest:
        return manifest
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        if not (folder / name).exists():
            write_atomically(folder / name, _parquet(table))
    write_atomically(folder / MANIFEST, manifest)
    for path in (folder / "tables").iterdir():
        if f"tables/{path.name}" not in tables:
            path.unlink(missing_ok=True)
    return manifest


def table_reader(read: Callable[[str], bytes]) -> Callable[[str], pd.DataFrame]:
    """Reads a project's tables by name, each once, within the limit on their total size."""
    room = limits.MOST_UNPACKED_BYTES

    @cache
    def table(name: str) -> pd.DataFrame:
        nonlocal room
        stored = load_parquet(io.BytesIO(read(name)))
        if (room := room - stored.nbytes) < 0:
            raise InputError("Unpacked, the project's tables are past the limit on size.")
        try:
            frame: pd.DataFrame = stored.to_pandas()
        except (pa.ArrowException, TypeError, AttributeError) as error:
            raise damaged("a table cannot be read") from error
        return frame

    return table


def _restored(read: Callable[[str], bytes]) -> Contents:
    return restore(read_manifest(read(MANIFEST)), table_reader(read))


def _parquet(table: pd.DataFrame) -> bytes:
    try:
        stored = pa.Table.from_pandas(table)
    except pa.ArrowException:  # A column from Python may mix numbers and text.
        mixed = table.columns[table.dtypes == np.object_]
        stored = pa.Table.from_pandas(table.astype(dict.fromkeys(mixed, "string")))
    pq.write_table(stored, file := io.BytesIO(), compression="zstd", write_page_checksum=True)
    return file.getvalue()
