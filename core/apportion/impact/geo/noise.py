"""The forms that a region's own noise may take, as covariances between periods."""

from collections.abc import Iterator

import numpy as np

from apportion.arrays import Floats, Ints

_QUICK_MEMORIES = (0.0, 0.35, 0.7)
"""What is left of a passing shock after one period."""
_SLOW_MEMORY = 0.9
_SLOW_PARTS = (
    (0.0, 0.0, 0.0),
    *((fading, 0.0, 0.0) for fading in (0.08, 0.3, 1.2)),
    *((0.0, walk, 0.0) for walk in (0.002, 0.015, 0.12, 2.0)),
    (0.1, 0.0, 20.0),
    (0.0, 0.1, 100.0),
)
"""Variances, as multiples of a passing shock's: of shocks that fade slowly, of one step of a random
walk, and of a trend's rise over the history. They span what a history can tell apart."""
_UNKNOWN = 1e6
"""The variance of a level that only the data can tell."""


def covariances(periods: Ints, history: int, season: int) -> Iterator[Floats]:
    """Each form, white noise first, on top of an unknown level for each period of a `season`."""
    time = periods - periods.min()
    apart = np.abs(time[:, None] - time)
    levels = _UNKNOWN * (apart % season == 0)
    lags = np.arange(time.max() + 1)
    slow = (_SLOW_MEMORY**lags)[apart], np.minimum.outer(time, time), np.outer(time, time)
    for memory in _QUICK_MEMORIES:
        quick = levels + (memory**lags)[apart]
        for fading, walk, trend in _SLOW_PARTS:
            yield quick + fading * slow[0] + walk * slow[1] + trend / history**2 * slow[2]
