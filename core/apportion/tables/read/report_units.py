"""Columns that a tool writes in units of its own: money in millionths, and days from a start."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.tables.columns import matching
from apportion.tables.kinds.period_names import counts_from_a_start, period_named
from apportion.tables.kinds.quantities import are_micros, without_micros
from apportion.tables.parse.conversion import number_values
from apportion.tables.parse.numbers import has_leading_zeros
from apportion.tables.read.cells import Grid, is_text

_FREQUENCIES = {"day": "D", "week": "W-SAT", "month": "M"}  # Analytics weeks end on Saturday.


def convert_micros(grid: Grid) -> None:
    """The name changes too, so that a table that is saved and read again is not divided twice."""
    for place, name in enumerate(grid.names):
        if (short := without_micros(name)) == name or matching(grid.names, short):
            continue
        values = number_values(grid.columns[place], "point")
        if values is not None and are_micros(name, values, grid.names):
            grid.names[place] = short
            grid.columns[place] = pa.chunked_array([pa.array(values / 1e6, from_pandas=True)])
            grid.notes.append(f"Divided “{name}” by a million, and named it “{short}”.")


def date_nth_periods(grid: Grid) -> None:
    """Google Analytics counts “Nth day” from 0000, and gives the range of dates above the table."""
    codes = re.findall(r"(?<!\d)20\d{6}(?!\d)", " ".join(grid.titles))
    if len(codes) < 2:
        return
    start, end = pd.to_datetime(codes[-2:], format="%Y%m%d", errors="coerce")
    for place, (name, cells) in enumerate(zip(grid.names, grid.columns, strict=True)):
        unit = _FREQUENCIES.get(period_named(name) or "")
        if not (unit and is_text(cells) and start <= end):
            continue
        is_padded = has_leading_zeros(cells) and len(cells[0].as_py() or "") == 4
        counts = number_values(cells, "point") if is_padded or counts_from_a_start(name) else None
        if counts is None:
            continue
        periods = pd.period_range(start, end, freq=unit).start_time.as_unit("us")
        if np.isin(counts, range(len(periods))).all():
            grid.columns[place] = pa.chunked_array([pa.array(periods[counts.astype(int)])])
            first = periods[0]
            grid.notes.append(f"Read “{name}” as dates, where 0 is {first.day} {first:%B %Y}.")
