"""Times with offsets from UTC, put on the clock on which the reader puts them."""

from typing import Any

import ibis
import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.journeys.logs import engines
from apportion.journeys.logs.cells import DAY, UNITS
from apportion.tables.parse.clock_changes import on_one_clock

_HOUR = UNITS["hours"]
_UNSETTLED = 3 * _HOUR
"""After the clocks go back, the reader moves the times of the repeated hour and of the next."""


def on_readers_clock(rows: Any) -> Any:
    """From rows whose `time` is in UTC, and whose `local` time is as it was written.

    The reader's own rule decides, from the first and last instant of each hour at each offset.
    """
    offsets = rows.filter(rows.time.notnull()).select(
        "time", "local", offset=rows.local - rows.time
    )
    hours = offsets.group_by("offset", hour=offsets.time // _HOUR).aggregate(
        first=offsets.time.min(), last=offsets.time.max(), clock=(offsets.local % DAY).max()
    )
    found = engines.fetch(hours).to_pandas()
    if found["offset"].nunique() <= 1 or not found["clock"].any():
        return rows.mutate(time=rows.local)
    ends = found.melt("offset", ["first", "last"], value_name="time").sort_values("time")
    if (_readers_times(ends) == ends["time"]).all():
        return rows
    setbacks = ends["time"][ends["offset"].diff() < 0].tolist()
    if not setbacks:
        return rows.mutate(time=rows.local)
    is_near = ibis.or_(*(offsets.time.between(at, at + _UNSETTLED) for at in setbacks))
    near = engines.fetch(offsets.filter(is_near).select("time", "offset").distinct()).to_pandas()
    both = pd.concat([ends, near])
    moved = {"instant": near["time"], "moved": _readers_times(both)[len(ends) :]}
    moves = engines.upload(rows.get_backend(), pa.table(moved))
    joined = rows.left_join(moves, rows.time == moves.instant)
    return joined.mutate(time=joined.moved.fill_null(joined.local)).select(*rows.columns)


def _readers_times(instants: pd.DataFrame) -> np.ndarray:
    offsets = instants["offset"].to_numpy(np.int64).view("m8[us]")
    utc = instants["time"].to_numpy(np.int64).view("M8[us]")
    return on_one_clock(utc + offsets, offsets).view(np.int64)
