"""Connections to the engines, and files opened on them without being loaded."""

import glob
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import ibis
import pyarrow as pa

from apportion.errors import InputError
from apportion.tables import detect_layout
from apportion.tables.read.file_types import file_type

DUCKDB_MEMORY = "1500MB"
"""Past this, DuckDB spills to a temporary folder."""


@contextmanager
def duckdb() -> Iterator[Any]:
    with tempfile.TemporaryDirectory(prefix="apportion-") as spill:
        connection = ibis.duckdb.connect(
            memory_limit=DUCKDB_MEMORY,
            temp_directory=spill,
            threads=min(os.cpu_count() or 1, 8),
            preserve_insertion_order=False,
            autoinstall_known_extensions=False,
        )
        connection.raw_sql("SET enable_progress_bar = false")
        try:
            yield connection
        finally:
            connection.disconnect()


@contextmanager
def spark(address: str | None = None) -> Iterator[Any]:
    """`address` is a master, or starts with sc:// for Spark Connect. By default, this machine."""
    try:
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise InputError("Spark is an extra: pip install 'apportion[spark]'.") from error

    is_ours = SparkSession.getActiveSession() is None
    builder = SparkSession.builder.appName("Apportion").config("spark.sql.session.timeZone", "UTC")
    if address and address.startswith("sc://"):
        builder = builder.remote(address)
    elif address and not address.startswith("local"):
        builder = builder.master(address)
    elif is_ours:  # A session that is running keeps its owner's settings.
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.master(address or "local[*]").config(
            map={
                "spark.driver.host": "127.0.0.1",
                "spark.driver.bindAddress": "127.0.0.1",
                "spark.driver.memory": "3g",
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
                "spark.sql.shuffle.partitions": 2 * (os.cpu_count() or 1),
            }
        )
    try:
        session = builder.getOrCreate()
    except Exception as error:  # Java's own failures arrive as several unrelated types.
        raise InputError(
            f"Spark did not start: {first_line(error)} It needs Java 17 or later, or the address "
            "of a running cluster."
        ) from error
    try:
        yield ibis.pyspark.connect(session)
    except PySparkException as error:
        raise InputError(f"Spark stopped: {first_line(error)}") from error
    finally:
        if is_ours:
            session.stop()


def fetch(query: Any) -> pa.Table:
    connection = query.get_backend()
    if connection.name == "pyspark":  # Ibis would carry every list through Python, cell by cell.
        return connection.raw_sql(connection.compile(query)).toArrow()
    return connection.to_pyarrow(query)


def upload(connection: Any, table: pa.Table) -> Any:
    """A table of ours, on the engine until the connection ends."""
    name = _fresh_name()
    if connection.name == "pyspark":  # Through pandas, whole numbers with blanks would be rounded.
        _session(connection).createDataFrame(table).createOrReplaceTempView(name)
    else:
        connection.con.register(name, table)
    return connection.table(name)


def microseconds(moment: Any) -> Any:
    """Since 1970. Ibis has no word for this that both engines understand."""
    is_spark = moment.get_backend().name == "pyspark"
    moment = moment.cast("timestamp('UTC')") if is_spark else moment
    name = "unix_micros" if is_spark else "epoch_us"

    @ibis.udf.scalar.builtin(name=name, signature=((moment.type(),), "int64"))  # type: ignore[untyped-decorator]
    def since_1970(moment: Any) -> Any: ...

    return since_1970(moment)


def digest(text: Any) -> Any:
    """A 28-bit hash. Ibis's own `hash` differs from engine to engine."""
    digits = text.hexdigest("md5").substr(0, 7)
    if text.get_backend().name != "pyspark":
        return ("0x" + digits).cast("int64")

    @ibis.udf.scalar.builtin  # type: ignore[untyped-decorator]
    def conv(digits: str, base: int, new_base: int) -> str: ...  # type: ignore[empty-body]

    return conv(digits, 16, 10).cast("int64")


def _fresh_name() -> str:
    return f"apportion_{uuid4().hex}"


@contextmanager
def kept(connection: Any, query: Any) -> Iterator[Any]:
    """A query's rows, worked out once for several others to read."""
    name = _fresh_name()
    # Ibis 12 cannot drop a table under SQLGlot 30, and so cannot release its own `cache`.
    if connection.name == "pyspark":
        connection.raw_sql(f"CACHE TABLE {name} AS {connection.compile(query)}")
        table, kind = connection.table(name), "VIEW"
    else:
        table, kind = connection.create_table(name, query, temp=True), "TABLE"
    try:
        yield table
    finally:
        connection.raw_sql(f"DROP {kind} {name}")


def is_parquet(location: str) -> bool:
    """A folder, or an address such as s3a://bucket/touches, is taken to hold Parquet files."""
    if "://" in location or Path(location).is_dir():
        return True
    with Path(location).open("rb") as file:
        return file_type(file) == "parquet"


def open_file(connection: Any, location: str) -> Any | None:
    """The file as a table of the engine's, or None if it is too untidy to be read there."""
    is_spark, path = connection.name == "pyspark", Path(location)
    if "://" in location:
        if not is_spark:
            raise InputError("Files at an address are read by Spark.", setting="engine")
        return connection.read_parquet(location)
    if is_parquet(location):
        return open_parquet(connection, [path], path.parent)
    layout = detect_layout(path)
    names = layout.names
    is_plain = layout.encoding == "utf-8" and layout.data_line == 1 and not layout.spaced
    if not is_plain or len({name.casefold() for name in names if name}) < len(names):
        return None
    shared = {"header": True, "sep": layout.delimiter, "quote": '"', "escape": '"'}
    if is_spark:
        schema = ", ".join("`{}` string".format(name.replace("`", "``")) for name in names)
        return connection.read_csv(
            _literal(path, is_spark), schema=schema, mode="FAILFAST", inferSchema=False, **shared
        )
    columns = dict.fromkeys(names, "string")
    return connection.read_csv(
        _literal(path, is_spark), columns=columns, auto_detect=False, strict_mode=True, **shared
    )


def open_parquet(connection: Any, files: Sequence[Path], folder: Path) -> Any:
    """Files with the same columns. Folders below `folder` that are named like day=1 add theirs."""
    has_partitions = any("=" in str(file.parent.relative_to(folder)) for file in files)
    names = [_literal(file, connection.name == "pyspark") for file in files]
    if connection.name != "pyspark":
        return connection.read_parquet(names, hive_partitioning=has_partitions)
    reader, name = _session(connection).read, _fresh_name()  # Ibis would take only one file.
    reader = reader.option("basePath", str(folder.absolute())) if has_partitions else reader
    reader.parquet(*names).createOrReplaceTempView(name)
    return connection.table(name)


def _literal(path: Path, is_spark: bool) -> str:
    """Both engines take a name for a pattern."""
    name = str(path.absolute())
    return re.sub(r"([*?\[\]{}])", r"\\\1", name) if is_spark else glob.escape(name)


def _session(spark: Any) -> Any:
    return spark.raw_sql("SELECT 1").sparkSession


def first_line(error: Exception) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def read_errors(connection: Any) -> tuple[type[Exception], ...]:
    """What the engine raises on a malformed file."""
    if connection.name == "pyspark":
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        return PySparkException, Py4JJavaError
    from duckdb import ConversionException, InvalidInputException, IOException

    return ConversionException, InvalidInputException, IOException
