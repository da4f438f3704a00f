"""What the cells of a touch log mean. The engines follow these readings."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.journeys.data.names import plain
from apportion.journeys.data.prepared import Remarks
from apportion.journeys.settings import JourneySettings
from apportion.results import Check, Guess
from apportion.tables import AmbiguousColumnError, as_dates, as_numbers, as_yes_no
from apportion.tables.kinds.journey_roles import CONVERSION_WORDS
from apportion.wording import listing

DAY = 86_400_000_000
"""Times are counted in microseconds."""
UNITS = {"days": DAY, "hours": DAY // 24, "minutes": 60_000_000, "seconds": 1_000_000}


class ColumnReading(NamedTuple):
    values: "pd.Series[Any]"
    remarks: Remarks = Remarks()


def read_times(column: "pd.Series[Any]", settings: JourneySettings) -> ColumnReading:
    """Microseconds, from dates or from plain numbers."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert("UTC")
    numbers = column.dt.total_seconds() if column.dtype.kind == "m" else _numbers_or_none(column)
    unit = "seconds" if column.dtype.kind == "m" else settings.time_unit
    if numbers is None or unit is None:
        try:
            return _dates(column, numbers)
        except InputError:
            if numbers is None or not numbers.median() < 1.9e7:
                raise
    is_given = unit is not None
    unit = unit or ("days" if numbers.abs().max() <= 36_500 else "seconds")
    if numbers.abs().max() * UNITS[unit] > 2**62:
        raise InputError(
            f"The numbers in “{column.name}” are too large to be {unit}.", setting="time_unit"
        )
    times = (numbers * UNITS[unit]).round().astype("Int64").reset_index(drop=True)
    return ColumnReading(times, Remarks() if is_given else _unit_guess(column, unit, unit))


def read_conversions(column: "pd.Series[Any]", settings: JourneySettings) -> ColumnReading:
    """True on conversions, from yes or no, from amounts or from the names of events."""
    if not settings.conversion_events:
        try:
            return ColumnReading(as_yes_no(column))
        except InputError:
            amounts = _numbers_or_none(column)
        if amounts is not None:
            return ColumnReading(
                amounts > 0, _note(f"A row with “{column.name}” above zero is one conversion.")
            )
    events = as_text(column)
    names = sorted(events.dropna().unique())
    wanted = set(map(plain, settings.conversion_events or CONVERSION_WORDS))
    found = [name for name in names if plain(name) in wanted]
    absent = wanted - set(map(plain, found))
    if not found or (settings.conversion_events and absent):
        problem = (
            f"has no event “{min(absent)}”" if settings.conversion_events else "is not yes or no"
        )
        raise InputError(
            f"“{column.name}” {problem}: it holds {listing(names, most=10)}. "
            "Name the events that are conversions.",
            setting="conversion_events",
        )
    sentence = f"The conversions are the {listing(found)} events."
    if settings.conversion_events or len(found) == 1:
        return ColumnReading(events.isin(found), _note(sentence))
    # An order and its purchase may be one conversion, written twice.
    options = {tuple(found): "All of these"} | {(name,): f"Only {name}" for name in found}
    guess = Guess(sentence, ("conversion_events",), tuple(found), options)
    return ColumnReading(events.isin(found), Remarks((), (guess,)))


def read_trait(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Floats where the values are answers, numbers or dates; else categories."""
    place, distinct = pd.factorize(column)
    values = pd.Series(distinct, name=column.name)
    numbers = _numbers_or_none(values)
    if numbers is None:
        try:
            numbers = (as_dates(values) - pd.Timestamp(0)).dt.total_seconds()
        except InputError:
            names = [plain(str(value)) for value in values]
            levels = pd.Categorical([None if name in ("", "--") else name for name in names])
            return pd.Series(levels.take(place, allow_fill=True))
    return pd.Series(np.append(numbers.to_numpy(float), np.nan)[place])


def as_text(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Names as they were written, though pandas may have read 21 as 21.0."""
    if column.dtype.kind == "f":
        known = column.dropna()
        if ((known % 1 == 0) & (known.abs() < 2**63)).all():
            column = column.astype("Int64")
    return column.astype("string[pyarrow]")


def _dates(column: "pd.Series[Any]", numbers: "pd.Series[float] | None") -> ColumnReading:
    dates, remarks = as_dates(column), Remarks()
    if numbers is not None and numbers.median() < 1e6:  # Years, or a spreadsheet's days.
        remarks = _unit_guess(column, None, f"dates from {dates.min():%F} to {dates.max():%F}")
    moments = dates.to_numpy("M8[us]")
    times = pd.arrays.IntegerArray(moments.view(np.int64), np.isnat(moments))
    return ColumnReading(pd.Series(times), remarks)


def _unit_guess(column: "pd.Series[Any]", unit: str | None, reading: str) -> Remarks:
    sentence = f"“{column.name}” holds plain numbers, which were read as {reading}."
    options = {each: (each or "dates").capitalize() for each in (unit, *UNITS)}
    return Remarks((), (Guess(sentence, ("time_unit",), unit, options),))


def _note(sentence: str) -> Remarks:
    return Remarks((Check("Reading", "pass", sentence),))


def _numbers_or_none(column: "pd.Series[Any]") -> "pd.Series[float] | None":
    if column.dtype.kind == "M":
        return None
    try:
        as_numbers(column.head(50))  # Finding the first fault in a long column of dates is slow.
        return as_numbers(column)
    except AmbiguousColumnError:
        raise
    except InputError:
        return None
