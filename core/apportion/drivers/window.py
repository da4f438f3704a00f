"""The stretch of time that the answers are about. The fit uses every record all the same."""

import datetime as dt
from collections.abc import Iterator

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.drivers.records import Records
from apportion.drivers.settings import Moment
from apportion.errors import InputError

_LEAST_PERIODS = 8  # In fewer, much of a contribution is carried over from earlier spend.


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
    since, until = (pd.Timestamp(at) if isinstance(at, dt.date) else at for at in (low, high))
    inside = times.between(since, until)
    if not inside.any():
        raise InputError(
            f"No record lies in the window from {low} to {high}. They run from {first} to {last}.",
            setting=setting,
        )
    return np.flatnonzero(inside)


def stretches(records: Records) -> Iterator[tuple[str, Ints]]:
    """Calendar years, or quarters in a short history. Numbered periods fall into four parts."""
    if records.calendar is None or records.periods is None:
        return
    times, periods = records.times, records.periods
    if records.numbering:
        parts = times.groupby(4 * (periods - periods.min()) // (np.ptp(periods) + 1))
        labels = parts.transform("min").astype(str) + " to " + parts.transform("max").astype(str)
    elif np.ptp(periods) * records.calendar.step_days > 1.5 * 365:
        labels = times.dt.year.astype(str)
    else:
        labels = times.dt.year.astype(str) + " Q" + times.dt.quarter.astype(str)
    found = [(str(label), np.flatnonzero(labels == label)) for label in labels.unique()]
    for label, positions in sorted(found, key=lambda part: periods[part[1]].min()):
        if len(np.unique(periods[positions])) >= _LEAST_PERIODS:
            yield label, positions


def ends_of(records: Records) -> tuple[Moment, Moment]:
    """The first and the last date, or period's number."""
    first, last = records.times.min(), records.times.max()
    return (int(first), int(last)) if records.numbering else (first.date(), last.date())


def span_of(records: Records) -> str:
    """Such as "from 2025-01-06 to 2025-06-30"."""
    first, last = ends_of(records)
    period = "period " if records.numbering else ""
    return f"from {period}{first} to {last}" if first != last else f"in {period}{first}"
