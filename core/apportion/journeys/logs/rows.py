"""A log as typed rows on an engine: user, time, label, converted, value and trait_0 onward."""

from typing import Any, NamedTuple

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.errors import InputError
from apportion.journeys.logs import cells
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


def from_frame(frame: pd.DataFrame, settings: JourneySettings) -> Rows:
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
    table = ibis.memtable(pa.table({name: pa.array(values) for name, values in typed.items()}))
    return Rows(table.mutate(misread=False), (times.note, conversions.note))


def from_engine(raw: Any, settings: JourneySettings) -> Rows:
    """The reader interprets the first rows, and the engine must agree with it on them."""
    header = pd.DataFrame(columns=list(raw.columns))

    def column(name: str | None) -> Any:
        return raw[find_column(header, str(name))]

    time, time_note = _times(column(settings.time), settings)
    converted, converted_note = _conversions(column(settings.converted), settings)
    user = column(settings.user)
    typed = {
        "user": user.cast("int64") if user.type().is_signed_integer() else _text(user),
        "time": time,
        "label": _text(column(settings.channel)),
        "converted": converted,
        "misread": _is_filled(column(settings.time)) & time.isnull(),
    }
    if settings.value:
        typed["value"] = value = _number(column(settings.value))
        typed["misread"] |= _is_filled(column(settings.value)) & (value.isnull() | value.isinf())
    for place, name in enumerate(sorted(settings.traits)):
        trait = column(name)
        typed[f"trait_{place}"] = _number(trait) if trait.type().is_numeric() else _text(trait)
    return Rows(raw.select(**typed), (time_note, converted_note))


def _times(column: Any, settings: JourneySettings) -> tuple[Any, str]:
    if column.type().is_temporal():
        return _microseconds(column.cast("timestamp")), ""
    table = column.name("cell").as_table()
    head = table.filter(_is_filled(table.cell)).head(_HEAD).to_pyarrow()["cell"].to_pandas()
    try:
        expected, note = cells.read_times(head.rename(column.get_name()), settings)
    except InputError as error:
        raise UntidyLogError(str(error)) from error
    if note and settings.time_unit is None:
        raise UntidyLogError(f"Give the unit of “{column.get_name()}” with --time-unit.")
    if head.astype(str).str.match(r"\d{4}-\d\d-\d\d").all() and len(head):
        zoned = head.str.contains(r":\d\d\S* ?(?:Z|UTC|[+-]\d)").any()
        return _microseconds(column.try_cast("timestamp('UTC')" if zoned else "timestamp")), note
    given = pd.to_numeric(head, errors="coerce").to_numpy(float)
    for scale in (*cells.UNITS.values(), 1000, 1, 0.001) if len(head) else ():
        if (abs(given * scale - expected.to_numpy(float, na_value=np.nan)) <= 1).all():
            return (_number(column) * scale).round().cast("int64"), note
    raise UntidyLogError(f"Write “{column.get_name()}” as ISO dates or as epoch times.")


def _conversions(column: Any, settings: JourneySettings) -> tuple[Any, str]:
    if column.type().is_boolean():
        return column, ""
    cell = _number(column) if column.type().is_numeric() else column.cast("string")
    seen = cell.name("cell").as_table().distinct().head(_MOST_EVENTS).to_pyarrow()["cell"]
    distinct = seen.drop_null().to_pandas().rename(column.get_name())
    flags, note = cells.read_conversions(distinct, settings)
    if len(seen) < _MOST_EVENTS:
        known = cell.isin(distinct[flags.notna()].tolist())
        return known.ifelse(cell.isin(distinct[flags.fillna(False)].tolist()), None), note
    if not column.type().is_numeric():
        raise UntidyLogError(f"Write “{column.get_name()}” as 1 or 0.")
    return cell > 0, note


def _microseconds(moment: Any) -> Any:
    return moment.epoch_seconds().cast("int64") * 1_000_000 + moment.microsecond() % 1_000_000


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
