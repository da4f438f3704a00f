"""A log as typed rows on an engine: user, time, label, converted, value and trait_0 onward."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.errors import InputError
from apportion.journeys.logs import cells, engines
from apportion.journeys.settings import JourneySettings
from apportion.tables import as_numbers, find_column

_HEAD = 5000
_MOST_EVENTS = 2000


class Rows(NamedTuple):
    table: Any
    """Its `misread` is true where the engine could not read a cell."""
    notes: tuple[str, ...]


class UntidyLogError(InputError):
    """The engine cannot be trusted to read this log as the reader would."""


def from_frame(connection: Any, frame: pd.DataFrame, settings: JourneySettings) -> Rows:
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
    return Rows(
        table.mutate(user=_users(table.user), misread=False), (times.note, conversions.note)
    )


@contextmanager
def from_engine(raw: Any, settings: JourneySettings, *, keep: bool = False) -> Iterator[Rows]:
    """The reader interprets the first rows, and the engine must agree with it on them.

    With `keep`, the engine holds on to the rows, so that text is parsed only once.
    """
    header = pd.DataFrame(columns=list(raw.columns))

    def column(name: str | None) -> Any:
        return raw[find_column(header, str(name))]

    time, time_note = _times(column(settings.time), settings)
    typed = {
        "user": _users(column(settings.user)),
        "time": time,
        "label": _text(column(settings.channel)),
        "converted": column(settings.converted),
        "misread": _is_filled(column(settings.time)) & time.isnull(),
    }
    if settings.value:
        typed["value"] = value = _number(column(settings.value))
        typed["misread"] |= _is_filled(column(settings.value)) & (value.isnull() | value.isinf())
    for place, name in enumerate(sorted(settings.traits)):
        trait = column(name)
        typed[f"trait_{place}"] = _number(trait) if trait.type().is_numeric() else _text(trait)
    query = raw.select(**typed)
    with engines.kept(raw.get_backend(), query) if keep else nullcontext(query) as table:
        converted, converted_note = _conversions(table.converted, settings)
        yield Rows(table.mutate(converted=converted), (time_note, converted_note))


def _users(column: Any) -> Any:
    """Null where nobody is named."""
    if column.type().is_signed_integer():
        return column.cast("int64")
    text = _text(column)
    text = (text.startswith(" ") | text.endswith(" ")).ifelse(text.strip(), text)
    return text.isin(cells.NOBODY).ifelse(None, text)


def _times(column: Any, settings: JourneySettings) -> tuple[Any, str]:
    if column.type().is_temporal():
        return engines.microseconds(column), ""
    table = column.name("cell").as_table()
    head = engines.fetch(table.filter(_is_filled(table.cell)).head(_HEAD))["cell"].to_pandas()
    try:
        expected, note = cells.read_times(head.rename(column.get_name()), settings)
    except InputError as error:
        raise UntidyLogError(str(error)) from error
    if note and settings.time_unit is None:
        raise UntidyLogError(f"Give the unit of “{column.get_name()}” with --time-unit.")
    if head.astype(str).str.match(r"\d{4}-\d\d-\d\d").all() and len(head):
        zoned = head.str.contains(r":\d\d\S* ?(?:Z|UTC|[+-]\d)").any()
        return engines.microseconds(
            column.try_cast("timestamp('UTC')" if zoned else "timestamp")
        ), note
    given = pd.to_numeric(head, errors="coerce").to_numpy(float)
    for scale in (*cells.UNITS.values(), 1000, 1, 0.001) if len(head) else ():
        if (abs(given * scale - expected.to_numpy(float, na_value=np.nan)) <= 1).all():
            return (_number(column) * scale).round().cast("int64"), note
    raise UntidyLogError(f"Write “{column.get_name()}” as ISO dates or as epoch times.")


def _conversions(column: Any, settings: JourneySettings) -> tuple[Any, str]:
    if column.type().is_boolean():
        return column, ""
    cell = _number(column) if column.type().is_numeric() else column.cast("string")
    seen = engines.fetch(cell.name("cell").as_table().distinct().head(_MOST_EVENTS))["cell"]
    distinct = seen.drop_null().to_pandas().rename(settings.converted)
    flags, note = cells.read_conversions(distinct, settings)
    if len(seen) < _MOST_EVENTS:
        known = cell.isin(distinct[flags.notna()].tolist())
        return known.ifelse(cell.isin(distinct[flags.fillna(False)].tolist()), None), note
    if not column.type().is_numeric():
        raise UntidyLogError(f"Write “{settings.converted}” as 1 or 0.")
    return cell > 0, note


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
