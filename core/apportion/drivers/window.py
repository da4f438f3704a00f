"""The stretch of time that the answers are about. The fit uses every record all the same."""

import datetime as dt

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.records import Records
from apportion.drivers.settings import Moment
from apportion.errors import InputError


def window_positions(records: Records, start: Moment | None, end: Moment | None) -> Ints:
    """The records that are dated from `start` to `end`, both included."""
    if start is None and end is None:
        return np.arange(len(records))
    setting = "window_from" if start is not None else "window_to"
    if records.calendar is None:
        raise InputError("A window needs a date column.", setting=setting)
    first, last = ends_of(records)
    if any(type(given) is not type(first) for given in (start, end) if given is not None):
        like = "period's number" if records.numbering else "date"
        raise InputError(
            f"Give each end of the window as a {like}, such as {first}.", setting=setting
        )
    times = records.times if records.numbering else records.times.dt.normalize()
    low, high = first if start is None else start, last if end is None else end
    inside = times.between(*(pd.Timestamp(t) if isinstance(t, dt.date) else t for t in (low, high)))
    if not inside.any():
        raise InputError(
            f"No record lies in the window from {low} to {high}. They run from {first} to {last}.",
            setting=setting,
        )
    return np.flatnonzero(inside)


def ends_of(records: Records) -> tuple[Moment, Moment]:
    """The first and the last date, or period's number."""
    first, last = records.times.min(), records.times.max()
    return (int(first), int(last)) if records.numbering else (first.date(), last.date())


def span_of(records: Records) -> str:
    """Such as "from 2025-01-06 to 2025-06-30"."""
    first, last = ends_of(records)
    period = "period " if records.numbering else ""
    return f"from {period}{first} to {last}" if first != last else f"in {period}{first}"
