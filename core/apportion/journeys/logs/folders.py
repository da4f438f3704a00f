"""A folder of Parquet files as one table, the same on every engine."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ibis
import pyarrow as pa
import pyarrow.parquet as pq

from apportion.errors import InputError
from apportion.journeys.logs import engines
from apportion.results import Check
from apportion.wording import count, listing


def open_folder(connection: Any, folder: Path) -> tuple[Any, Check]:
    """The engines would each choose their own files, and read all by the first one's types."""
    alike: dict[str, list[Path]] = defaultdict(list)
    left_out = []
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = file.relative_to(folder)
        is_data = file.suffix == ".parquet" or engines.is_parquet(str(file))
        if is_data and not any(map(_is_hidden, name.parts)):
            alike[_schema(file)].append(file)
        elif is_data or not _is_hidden(file.name):
            left_out.append(name.as_posix())
    if not alike:
        raise InputError(f"The folder “{folder}” holds no finished Parquet file.")
    tables = [engines.open_parquet(connection, files, folder) for files in alike.values()]
    seen = f"Read {count(sum(map(len, alike.values())), 'Parquet file')}."
    if left_out:
        seen += f" Left out, as unfinished, hidden or not Parquet: {listing(left_out)}."
    return _stacked(tables), Check("Files", "review" if left_out else "pass", seen)


def _is_hidden(name: str) -> bool:
    """Hadoop's rule, which covers _temporary and _SUCCESS, but not a partition such as _day=1."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _schema(file: Path) -> str:
    try:
        return repr([(field.name, field.type) for field in pq.read_schema(file)])
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file “{file}” is damaged: {error}") from error


def _stacked(tables: Sequence[Any]) -> Any:
    """Columns are matched by name. One that a file lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    tables = [table.rename(str.lower) if _spellings_differ(tables) else table for table in tables]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    types = {n: _widest({t[n].type() for t in tables if n in t.columns}) for n in names}
    return ibis.union(
        *(
            table.select(
                (table[name] if name in table.columns else ibis.null()).cast(kind).name(name)
                for name, kind in types.items()
            )
            for table in tables
        )
    )


def _spellings_differ(tables: Sequence[Any]) -> bool:
    names = {name for table in tables for name in table.columns}
    return len({name.lower() for name in names}) < len(names)


def _widest(types: set[Any]) -> Any:
    """A type that loses nothing of any of these."""
    if len(types) == 1:
        return types.pop()
    if all(kind.is_integer() or kind.is_boolean() for kind in types):
        return "int64"
    if all(kind.is_numeric() for kind in types):
        return "float64"
    return "timestamp" if all(kind.is_temporal() for kind in types) else "string"
