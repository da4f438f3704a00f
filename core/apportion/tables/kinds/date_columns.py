"""Which columns could date a table's rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.period_names import edge_named, names_only_time, names_time
from apportion.tables.kinds.quantities import quantity_named
from apportion.tables.periods.labels import read_periods

_ROWS_READ = 5000
_SOON = pd.Timedelta(days=31)
"""An order is shipped or paid within a month. A customer's first visit may be years before it."""


def date_columns(table: pd.DataFrame) -> list[str]:
    """The columns of dates or of numbered periods, the likeliest to date the rows first."""
    head = table.head(_ROWS_READ)
    found = {name: are_dates for name in head if (are_dates := _are_dates(head[name])) is not None}
    dated = [name for name in found if found[name]]
    days = {name: read_periods(head[name]).values.dt.normalize() for name in dated}

    def rank(name: Any) -> tuple[Any, ...]:
        # Of a period's two edges take the start, whichever of them has more values.
        is_end = edge_named(str(name)) == "end"
        has_start = any(edge_named(str(other)) == "start" for other in found)
        detail = head[name].nunique()
        is_later = (is_end and has_start) or _follows_another(name, days)
        return not found[name], is_later, -detail, not names_only_time(str(name)), name

    return [str(name) for name in sorted(found, key=rank)]


def end_column(table: pd.DataFrame, start: str) -> str | None:
    """The column of last days that goes with a column of first days."""
    if edge_named(start) != "start":
        return None
    ends = (name for name in date_columns(table) if edge_named(name) == "end")
    return next((name for name in ends if not _outlasts_rows(table[name], table[start])), None)


def _outlasts_rows(ends: "pd.Series[Any]", starts: "pd.Series[Any]") -> bool:
    """A campaign's last day is stated again on each of its daily rows, and ends none of them."""
    days = pd.DataFrame({"end": ends, "start": read_periods(starts).values}).drop_duplicates()
    steps = days.sort_values("start").groupby("end")["start"].diff()
    return bool((steps == pd.Timedelta(days=1)).mean() > 0.5)


def _follows_another(name: Any, days: Mapping[Any, "pd.Series[pd.Timestamp]"]) -> bool:
    """Whether it comes soon after a date that is about as detailed, as shipping follows orders."""
    for other in days.values() if name in days else ():
        lags = (days[name] - other).dropna()
        is_soon_after = lags.min() >= pd.Timedelta(0) < lags.median() <= _SOON
        if is_soon_after and 2 * other.nunique() > days[name].nunique():
            return True
    return False


def _are_dates(column: "pd.Series[Any]") -> bool | None:
    """False for numbered periods, and None for what holds no periods."""
    name = str(column.name)
    if column.dtype.kind == "M":
        return True
    if column.dtype.kind == "b" or not names_time(name):
        return None
    if column.dtype.kind in "iuf" and (quantity_named(name) or (column.dropna() % 1).any()):
        return None
    try:
        periods = read_periods(column)
    except InputError:
        return None
    is_period = periods.are_dates or periods.word or names_only_time(name)
    return periods.are_dates if is_period and periods.values.notna().any() else None
