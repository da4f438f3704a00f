"""Which columns could date a table's rows."""

from typing import Any

import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.period_names import edge_named, names_only_time, names_time
from apportion.tables.kinds.quantities import quantity_named
from apportion.tables.periods.labels import read_periods

_ROWS_READ = 5000


def date_columns(table: pd.DataFrame) -> list[str]:
    """The columns of dates or of numbered periods, the likeliest to date the rows first."""
    head = table.head(_ROWS_READ)
    found = {name: are_dates for name in head if (are_dates := _are_dates(head[name])) is not None}

    def rank(name: Any) -> tuple[Any, ...]:
        # Of a period's two edges take the start, whichever of them has more values.
        is_end = edge_named(str(name)) == "end"
        has_start = any(edge_named(str(other)) == "start" for other in found)
        detail = head[name].nunique()
        return not found[name], is_end and has_start, -detail, not names_only_time(str(name)), name

    return [str(name) for name in sorted(found, key=rank)]


def end_column(table: pd.DataFrame, start: str) -> str | None:
    """The column of last days that goes with a column of first days."""
    if edge_named(start) != "start":
        return None
    return next((name for name in date_columns(table) if edge_named(name) == "end"), None)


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
