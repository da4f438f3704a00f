"""Times around the nights on which clocks go forward or back."""

import numpy as np
import pandas as pd

_HOUR = np.timedelta64(1, "h")
_SHORTEST_SEASON = np.timedelta64(28, "D")
"""Morocco's, for Ramadan. Offsets that change more often belong to several places."""
_MONTHS_OF_GOING_BACK = (3, 4, 9, 10, 11)
_HOURS_REPEATED = (23, 0, 1, 2, 3)


def on_one_clock(local: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Times without their offsets from UTC, still in the order in which they happened.

    One place's times stay local, so that each keeps its day. Several places' times become UTC.
    """
    utc: np.ndarray = local - offsets
    instants, firsts, places = np.unique(utc, return_index=True, return_inverse=True)
    in_order = offsets[firsts]
    changes = instants[1:][in_order[1:] != in_order[:-1]]
    if (
        np.ptp(offsets) > _HOUR
        or (np.diff(changes) < _SHORTEST_SEASON).any()
        or (in_order[places] != offsets).any()
    ):
        return utc
    return _in_order(local[firsts], places)


def local_times(zoned: pd.DatetimeIndex) -> np.ndarray:
    """Times of one named zone without it, still in the order in which they happened."""
    local: np.ndarray = zoned.tz_localize(None).as_unit("us").to_numpy(copy=True)
    known = ~np.isnat(local)
    utc = zoned.tz_convert(None).as_unit("us").to_numpy()[known]
    if known.any() and np.ptp(local[known] - utc):
        _, firsts, places = np.unique(utc, return_index=True, return_inverse=True)
        local[known] = _in_order(local[known][firsts], places)
    return local


def _in_order(times: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`times` are the local times of successive instants, and `places` each row's among them."""
    # The second pass through a repeated hour runs on into the next, whose times wait for it.
    times = np.where(times < np.maximum.accumulate(times), times + _HOUR, times)
    ticks = np.arange(len(times)).astype("m8[us]")
    ordered: np.ndarray = (np.maximum.accumulate(times - ticks) + ticks)[places]
    return ordered


def in_repeated_hour(
    times: "pd.Series[pd.Timestamp]", groups: "pd.Series[int] | int"
) -> "pd.Series[bool]":
    """The rows of a series of hours or minutes that share a time because the clock went back."""
    slots = pd.DataFrame({"time": times.dt.floor("s"), "group": groups})
    shared = slots.duplicated(keep=False) & times.notna()
    hours = times[shared].dt.floor("h").drop_duplicates()
    is_clock_change = (
        times.dt.hour.nunique() > 1
        and hours.dt.year.is_unique
        and hours.dt.month.isin(_MONTHS_OF_GOING_BACK).all()
        and hours.dt.hour.isin(_HOURS_REPEATED).all()
        and (slots[shared].value_counts() == 2).all()
    )
    return shared & bool(is_clock_change)
