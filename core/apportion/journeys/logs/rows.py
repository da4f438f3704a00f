"""A log as typed rows on an engine: user, time, label, converted, value and trait_0 onward."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.errors import InputError
from apportion.journeys.data.prepared import Remarks
from apportion.journeys.logs import cells, engines
from apportion.journeys.logs.local_time import on_readers_clock
from apportion.journeys.settings import JourneySettings
from apportion.tables import as_numbers, find_column
from apportion.tables.kinds.journey_roles import NOBODY

_HEAD = 5000
_MOST_EVENTS = 2000
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)?"
_OFFSET = r" ?[+-]\d\d(?::?\d\d)?"
_ZONE = f"(?: ?Z| ?UTC|{_OFFSET})?"


class LogRows(NamedTuple):
    table: Any
    """Its `misread` is true where the engine could not read a cell."""
    remarks: Remarks


class UntidyLogError(InputError):
    """The engine cannot be trusted to read this log as the reader would."""


def from_frame(connection: Any, frame: pd.DataFrame, settings: JourneySettings) -> LogRows:
    def column(name: str | None) -> "pd.Series[Any]":
        return frame[find_column(frame, str(name))].reset_index(drop=True)

    user = column(settings.user)
    times = cells.read_times(column(settings.time), settings)
    conversions = cells.read_conversions(column(settings.converted), settings)
    typed = {
        "user": user.astype("Int64") if user.dtype.kind == "i" else cells.as_text(user),
        "time": times.values,
        "label": cells.as_text(column(settings.channel)),
        "converted": conversions.values,
    }
    if settings.value:
        typed["value"] = as_numbers(column(settings.value))
    for place, name in enumerate(sorted(settings.traits)):
        trait = column(name)
        typed[f"trait_{place}"] = (
            as_numbers(trait) if trait.dtype.kind in "biuf" else cells.as_text(trait)
        )
    table = engines.upload(
        connection, pa.table({name: pa.array(values) for name, values in typed.items()})
    )
    return LogRows(
        table.mutate(user=_users(table.user), misread=False),
        times.remarks.joined(conversions.remarks),
    )


@contextmanager
def from_engine(raw: Any, settings: JourneySettings, *, keep: bool = False) -> Iterator[LogRows]:
    """The reader interprets the first rows, and the engine must agree with it on them.

    With `keep`, the engine holds on to the rows, so that text is parsed only once.
    """
    header = pd.DataFrame(columns=list(raw.columns))

    def column(name: str | None) -> Any:
        return raw[find_column(header, str(name))]

    times, of_times = _times(column(settings.time), settings)
    typed = {
        "user": _users(column(settings.user)),
        **times,
        "label": _text(column(settings.channel)),
        "converted": column(settings.converted),
        "has_time": _is_filled(column(settings.time)),
    }
    if settings.value:
        typed["value"] = _values(column(settings.value))
        typed["has_value"] = _is_filled(column(settings.value))
    for place, name in enumerate(sorted(settings.traits)):
        trait = column(name)
        typed[f"trait_{place}"] = _number(trait) if trait.type().is_numeric() else _text(trait)
    query = raw.select(**typed)
    with engines.kept(raw.get_backend(), query) if keep else nullcontext(query) as table:
        table = on_readers_clock(table).drop("local") if "local" in times else table
        converted, of_conversions = _conversions(table.converted, settings)
        misread = table.has_time & table.time.isnull()
        if settings.value:
            misread |= table.has_value & (table.value.isnull() | table.value.isinf())
        yield LogRows(
            table.mutate(converted=converted, misread=misread), of_times.joined(of_conversions)
        )


def converting_once(rows: LogRows) -> LogRows:
    """Each user with a conversion gets one, in a row of its own at the time of their last."""
    table = rows.table
    marked = table.filter(table.converted, table.user.notnull(), table.time.notnull())
    blanks = {name: ibis.null(table[name].type()) for name in table.columns}
    kept = {name: marked[name].max() for name in ("time", "value") if name in table.columns}
    own = marked.group_by("user").aggregate(**kept)
    own = own.select(**blanks | {name: own[name] for name in own.columns} | {"converted": True})
    touches = {"converted": False} | {name: blanks[name] for name in kept if name == "value"}
    return rows._replace(table=table.mutate(**touches).union(own))


def by_date(rows: LogRows) -> LogRows:
    """Without the time of day."""
    time = rows.table.time
    midnight = time - (time % cells.DAY + cells.DAY) % cells.DAY
    return rows._replace(table=rows.table.mutate(time=midnight))


def shards(rows: Any, count: int) -> list[Any]:
    """Parts that each hold all the rows of their users."""
    if count <= 1:
        return [rows]
    return [rows.filter((rows.user.hash() % count).abs() == shard) for shard in range(count)]


def coded(rows: Any, codes: Any, settings: JourneySettings) -> Any:
    """The rows that are touches, conversions or both. Only a touch has a `code`."""
    rows = rows.filter(rows.user.notnull(), rows.time.notnull())
    rows = rows.mutate(label=rows.label.fill_null(""), converted=rows.converted.fill_null(False))
    keys = ["label", "converted"]
    rows = rows.left_join(codes, keys).select(*rows.columns, *codes.drop(*keys).columns)
    rows = rows.filter(rows.code.notnull() | rows.converted)
    if not settings.merges_repeats:
        return rows
    # A conversion is put last in its instant, which could part it from the rest of its run.
    converts = rows.converted.cast("int32").max().over(group_by=["user", "time", "code"])
    rows = rows.mutate(is_in_run=~rows.converted & (converts == 1))
    return rows.filter(~rows.is_in_run)


def _users(column: Any) -> Any:
    """Null where nobody is named."""
    if column.type().is_signed_integer():
        return column.cast("int64").nullif(-1)
    text = _text(column)
    trimmed = text.strip()  # Slow, so only where it is needed.
    # A spreadsheet or pandas may have saved user 12 as 12.0.
    whole = trimmed.re_search("^[0-9]+[.]0$").ifelse(trimmed.left(trimmed.length() - 2), trimmed)
    is_odd = text.startswith(" ") | text.endswith(" ") | text.endswith(".0") | text.isin(NOBODY)
    return is_odd.ifelse(trimmed.isin(NOBODY).ifelse(None, whole), text)


def _times(column: Any, settings: JourneySettings) -> tuple[dict[str, Any], Remarks]:
    """The `time`, and also the `local` time where offsets from UTC are written."""
    if column.type().is_temporal():
        return {"time": engines.microseconds(column)}, Remarks()
    head = _head(column)
    try:
        expected, remarks = cells.read_times(head, settings)
    except InputError as error:
        raise UntidyLogError(str(error)) from error
    if remarks.guesses:
        raise UntidyLogError(
            f"Give the unit of the numbers in “{column.get_name()}”.", setting="time_unit"
        )
    for form, kind in ((_ISO, "timestamp"), (_ISO + _ZONE, "timestamp('UTC')")):
        if len(head) and head.astype(str).str.fullmatch(form).all():
            # DuckDB passes over a zone, or a PM, that it was not told to expect.
            checked = column.re_search(f"^{form}$").ifelse(column, None)
            usual = (column.length() == len(head[0])).ifelse(column, checked)
            times = {"time": engines.microseconds(usual.try_cast(kind))}
            if head.str.fullmatch(_ISO + _OFFSET).any():
                local = column.re_extract(f"^({_ISO})", 1).try_cast("timestamp")
                times["local"] = engines.microseconds(local)
            return times, remarks
    given = pd.to_numeric(head, errors="coerce").to_numpy(float)
    for scale in (*cells.UNITS.values(), 1000, 1, 0.001) if len(head) else ():
        if (abs(given * scale - expected.to_numpy(float, na_value=np.nan)) <= 1).all():
            return {"time": (_number(column) * scale).round().cast("int64")}, remarks
    raise UntidyLogError(f"Write “{column.get_name()}” as ISO dates or as epoch times.")


def _values(column: Any) -> Any:
    if column.type().is_string():
        head = _head(column)
        pointed = head[head.str.contains(".", regex=False)]
        may_be_thousands = len(pointed) and pointed.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all()
        if may_be_thousands or pd.to_numeric(head, errors="coerce").isna().any():
            raise UntidyLogError(f"Write “{column.get_name()}” as plain numbers, such as 1200.5.")
    return _number(column)


def _head(column: Any) -> "pd.Series[Any]":
    table = column.name("cell").as_table()
    head = engines.fetch(table.filter(_is_filled(table.cell)).head(_HEAD))["cell"]
    return pd.Series(head.to_pandas(), name=column.get_name())


def _conversions(column: Any, settings: JourneySettings) -> tuple[Any, Remarks]:
    if column.type().is_boolean():
        return column, Remarks()
    cell = _number(column) if column.type().is_numeric() else column.cast("string")
    seen = engines.fetch(cell.name("cell").as_table().distinct().head(_MOST_EVENTS))["cell"]
    distinct = seen.drop_null().to_pandas().rename(settings.converted)
    flags, remarks = cells.read_conversions(distinct, settings)
    if len(seen) < _MOST_EVENTS:
        known = cell.isin(distinct[flags.notna()].tolist())
        return known.ifelse(cell.isin(distinct[flags.fillna(False)].tolist()), None), remarks
    if not column.type().is_numeric():
        raise UntidyLogError(f"Write “{settings.converted}” as 1 or 0.")
    return cell > 0, remarks


def _number(column: Any) -> Any:
    number = column.try_cast("float64")
    return number.isnan().ifelse(None, number)


def _text(column: Any) -> Any:
    text = column.cast("string")
    return text.re_replace(r"\.0$", "") if column.type().is_floating() else text


def _is_filled(column: Any) -> Any:
    if column.type().is_string():
        return column.fill_null("") != ""
    return (_number(column) if column.type().is_floating() else column).notnull()
