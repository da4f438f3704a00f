"""A unit that only adds up the others, as “UK” may among its regions."""

import numpy as np

from apportion.arrays import Floats, Ints

_ROUNDING = 1e-3
_FEWEST_PERIODS = 6
"""With figures of their own. In fewer, small counts could add up by chance."""


def total_among(unit: Ints, period: Floats, values: Floats) -> int | None:
    """The unit whose every row is half of its period's sum. The arguments have a value a row."""
    place = period.astype(np.int64)
    half = np.bincount(place, values)[place] / 2
    differs = np.abs(values - half) > _ROUNDING * np.abs(half)
    # Beside one other unit, it would be a copy as much as a total.
    tells = (values != 0) & (np.bincount(place, values != 0)[place] > 2)
    found = (np.bincount(unit, differs) == 0) & (np.bincount(unit, tells) >= _FEWEST_PERIODS)
    return int(found.argmax()) if found.any() else None
