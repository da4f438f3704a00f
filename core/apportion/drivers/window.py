"""The groups and dates that the answers are about. The fit uses every record all the same."""

import datetime as dt
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Ints
from apportion.drivers.records import Records
from apportion.drivers.settings import Moment
from apportion.errors import InputError
from apportion.tables.periods.calendar import DAYS_A_YEAR
from apportion.wording import listing

_LEAST_PERIODS = 8  # In fewer, much of a contribution is carried over from earlier spend.


def window_positions(
    records: Records, start: Moment | None, end: Moment | None, only: Sequence[str] = ()
) -> Ints:
    """The records that are dated from `start` to `end`, both included, in `only` these groups."""
    dated = _dated(records, start, end)
    if not only:
        return dated
    names = groups_named(records, only, "only")
    inside = np.intersect1d(dated, np.concatenate([records.groups[name] for name in names]))
    if not len(inside):
        raise InputError(f"No record of {listing(names)} lies in the window.", setting="only")
    return inside


def groups_named(records: Records, names: Sequence[str], setting: str) -> list[str]:
    """As the records spell them, each once. Case and outer spaces count only where they must."""
    if not records.groups:
        raise InputError(
            f"There is no group column in which to find {listing(names)}.", setting="group"
        )
    loose = {name.strip().casefold(): name for name in records.groups}
    found = [n if n in records.groups else loose.get(n.strip().casefold()) for n in names]
    if unknown := [f"“{name}”" for name, match in zip(names, found, strict=True) if not match]:
        raise InputError(
            f"“{records.settings.group}” has no {listing(unknown)}. "
            f"It has {listing(records.groups, most=20)}.",
            setting=setting,
        )
    return list(dict.fromkeys(filter(None, found)))


def selection_of(part: Records, whole: Records) -> str:
    """Such as "in North and East from 2025-01-06 to 2025-06-30", or nothing for all records."""
    has_all_dates = len(part) == sum(len(whole.groups[name]) for name in part.groups)
    places = f"in {listing(part.groups, most=5)}" if len(part.groups) < len(whole.groups) else ""
    dates = "" if has_all_dates or len(part) == len(whole) else span_of(part)
    return f"{places} {dates}".strip()


def _dated(records: Records, start: Moment | None, end: Moment | None) -> Ints:
    if start is None and end is None:
        return np.arange(len(records))
    setting = "window_from" if start is not None else "window_to"
    if records.calendar is None:
        raise InputError("A window needs a date column.", setting=setting)
    inside = dated_between(records, records.table[str(records.settings.date)], start, end, setting)
    if not inside.any():
        first, last = ends_of(records)
        low, high = first if start is None else start, last if end is None else end
        raise InputError(
            f"No record lies in the window from {low} to {high}. They run from {first} to {last}.",
            setting=setting,
        )
    return np.flatnonzero(inside)


def dated_between(
    records: Records,
    dates: "pd.Series[pd.Timestamp]",
    start: Moment | None,
    end: Moment | None,
    setting: str,
) -> Flags:
    """Whether each of these dates lies from `start` to `end`. An end that is None is open."""
    first, _ = ends_of(records)
    if any(type(given) is not type(first) for given in (start, end) if given is not None):
        like = "period's number" if records.numbering else "date"
        raise InputError(f"Give each end as a {like}, such as {first}.", setting=setting)
    times = records.as_written(dates) if records.numbering else dates.dt.normalize()
    since, until = (pd.Timestamp(at) if isinstance(at, dt.date) else at for at in (start, end))
    low, high = times.min() if since is None else since, times.max() if until is None else until
    return times.between(low, high).to_numpy(bool)


def stretches(records: Records, *, quarters: bool = False) -> Iterator[tuple[str, Ints]]:
    """Calendar years, or quarters in a short history. Numbered periods fall into four parts."""
    if records.calendar is None or records.periods is None:
        return
    times, periods = records.times, records.periods
    if records.numbering:
        parts = times.groupby(4 * (periods - periods.min()) // (np.ptp(periods) + 1))
        labels = parts.transform("min").astype(str) + " to " + parts.transform("max").astype(str)
    elif not quarters and np.ptp(periods) * records.calendar.step_days > 1.5 * DAYS_A_YEAR:
        labels = times.dt.year.astype(str)
    else:
        labels = times.dt.year.astype(str) + " Q" + times.dt.quarter.astype(str)
    found = [(str(label), np.flatnonzero(labels == label)) for label in labels.unique()]
    for label, positions in sorted(found, key=lambda part: periods[part[1]].min()):
        if len(np.unique(periods[positions])) >= _LEAST_PERIODS:
            yield label, positions


def ends_of(
    records: Records, dates: "pd.Series[pd.Timestamp] | None" = None
) -> tuple[Moment, Moment]:
    """The first and the last date, or period's number: of the records, or of other `dates`."""
    times = records.times if dates is None else records.as_written(dates)
    first, last = times.min(), times.max()
    return (int(first), int(last)) if records.numbering else (first.date(), last.date())


def span_of(records: Records) -> str:
    """Such as "from 2025-01-06 to 2025-06-30"."""
    first, last = ends_of(records)
    period = "period " if records.numbering else ""
    return f"from {period}{first} to {last}" if first != last else f"in {period}{first}"
