"""Where a log comes from: a frame, a table that is already on an engine, or a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from apportion.errors import InputError, TooLargeError
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.settings import JourneySettings
from apportion.results import Progress
from apportion.tables import ReadOptions, read_table
from apportion.tables.columns import matching
from apportion.tables.kinds.quantities import without_micros
from apportion.tables.read.file_types import file_type

STREAMED_BYTES = 20_000_000
"""Smaller CSV files always go through the reader, which takes untidy ones too."""


@dataclass(frozen=True)
class LogFile:
    """A file, or a folder of Parquet files, that is streamed where it is tidy enough.

    >>> touches = LogFile("s3a://bucket/touches", "spark", "sc://cluster:15002")
    """

    location: str | Path
    engine: Literal["duckdb", "spark"] = "duckdb"
    spark_address: str | None = None
    read: Callable[[], pd.DataFrame] | None = None
    """How to load it otherwise. By default, with the reader's default options."""
    may_stream: bool = True

    def load(self, settings: JourneySettings) -> pd.DataFrame:
        if self.read:
            return self.read()
        options = ReadOptions(columns=settings.columns, text_columns=settings.text_columns)
        return read_table(self.location, options).table


def prepare_source(source: Any, settings: JourneySettings, progress: Progress) -> PreparedJourneys:
    from apportion.journeys.logs import engines, rows
    from apportion.journeys.logs.prepare import prepare_log

    if isinstance(source, pd.DataFrame):
        with engines.duckdb() as connection:
            return prepare_log(rows.from_frame(connection, source, settings), settings, progress)
    if not isinstance(source, LogFile):
        with rows.from_engine(source, settings) as typed:
            return prepare_log(typed, settings, progress)
    is_spark = source.engine == "spark"
    with engines.spark(source.spark_address) if is_spark else engines.duckdb() as connection:
        reason = setting = ""
        untidy: tuple[type[Exception], ...] = (
            rows.UntidyLogError,
            *engines.read_errors(connection),
        )
        try:
            if prepared := _streamed(connection, source, settings, progress):
                return prepared
        except untidy as error:
            reason, setting = engines.first_line(error), getattr(error, "setting", "")
            if not Path(source.location).is_file():
                raise InputError(
                    f"Cannot read “{source.location}”: {reason}", setting=setting
                ) from error
        try:
            frame = source.load(settings)
        except TooLargeError as error:
            if reason:
                raise TooLargeError(
                    f"The file is too large to be tidied here. {reason}", setting=setting
                ) from error
            raise
        return prepare_log(rows.from_frame(connection, frame, settings), settings, progress)


def _streamed(
    connection: Any, file: LogFile, settings: JourneySettings, progress: Progress
) -> PreparedJourneys | None:
    from apportion.journeys.logs import engines, rows
    from apportion.journeys.logs.folders import open_folder
    from apportion.journeys.logs.prepare import prepare_log

    location, path = str(file.location), Path(file.location)
    if not file.may_stream or not ("://" in location or path.is_file() or path.is_dir()):
        return None
    is_parquet = engines.is_parquet(location)
    if not is_parquet and path.is_file() and not _is_long_text(path):
        return None
    raw, *checks = (
        open_folder(connection, path)
        if path.is_dir()
        else (engines.open_file(connection, location),)
    )
    if raw is None:
        return None
    raw = _with_nested_fields(raw)
    is_converted = any(without_micros(name) != name for name in settings.columns)
    is_missing = not all(matching(raw.columns, name) for name in settings.columns)
    if path.is_file() and (is_converted or is_missing):
        return None  # The reader makes columns that the file does not have as they stand.
    progress(0, "Reading the file")
    with rows.from_engine(raw, settings, keep=not is_parquet) as typed:
        prepared = prepare_log(typed, settings, progress)
    return replace(prepared, checks=(*checks, *prepared.checks))


def _is_long_text(path: Path) -> bool:
    with path.open("rb") as file:
        return file_type(file) == "text" and path.stat().st_size >= STREAMED_BYTES


def _with_nested_fields(raw: Any) -> Any:
    """A column for each field of a struct, named as the reader names it."""
    while structs := [name for name, kind in raw.schema().items() if kind.is_struct()]:
        fields = {f"{name}.{key}": raw[name][key] for name in structs for key in raw[name].names}
        raw = raw.mutate(**fields).drop(*structs)
    return raw
