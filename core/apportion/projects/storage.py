"""Projects on disk: as one zip file, or as a folder with the same members."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from apportion.analyses import KEYS
from apportion.errors import InputError
from apportion.projects.contents import Contents
from apportion.projects.fitted import FOLDER, Fitted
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
        for key, fitted in _current_fits(project).items():
            archive.writestr(zipfile.ZipInfo(f"{FOLDER}/{key}"), fitted.content())
    return file.getvalue()


def read_contents(source: str | Path | bytes) -> Contents:
    """What a project holds, from its file, that file's bytes, or its folder."""
    try:
        if not isinstance(source, bytes) and Path(source).is_dir():
            folder = Path(source)
            project = _restored(lambda name: (folder / name).read_bytes())
            project.fitted = {
                path.name: Fitted.in_file(path) for path in folder.glob(f"{FOLDER}/*")
            }
            return project
        with open_bytes(source) as file, zipfile.ZipFile(file) as archive:
            limits.check_archive(archive, limits.MOST_UNPACKED_BYTES)
            size = archive.getinfo(MANIFEST).file_size
            limits.check_bytes(size, MOST_MANIFEST_BYTES, f"The project's {MANIFEST}")

            def member(name: str) -> bytes:
                return archive.open(name).read(archive.getinfo(name).file_size + 1)

            project = _restored(member)
            for key in project.records:
                if (name := f"{FOLDER}/{key}") in archive.namelist():
                    project.fitted[key] = Fitted(partial(bytes, member(name)))
            return project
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
    if saved_manifest(folder) != manifest:
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        for name, table in tables.items():
            if not (folder / name).exists():
                write_atomically(folder / name, _parquet(table))
        write_atomically(folder / MANIFEST, manifest)
        _keep_only(folder / "tables", {Path(name).name for name in tables})
    fits = _current_fits(project)
    for key, fitted in fits.items():
        fitted.save(folder / FOLDER / key)
    _keep_only(folder / FOLDER, fits)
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


def _current_fits(project: Contents) -> dict[str, Fitted]:
    """A fit holds its records, so it must go when they do."""
    datasets, records = dict(project.datasets), dict(project.records)
    return {
        key: fitted
        for key, fitted in dict(project.fitted).items()
        if key in KEYS and key in datasets and key in records
        if records[key].digest == datasets[key].digest
    }


def _keep_only(folder: Path, names: Collection[str]) -> None:
    for path in folder.glob("*"):
        if path.name not in names:
            path.unlink(missing_ok=True)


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
