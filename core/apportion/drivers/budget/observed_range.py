"""How far a driver's pattern can be scaled before it leaves what the records have seen."""

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult

STRAYS = 0.2
"""The data speak for a plan while at most this share of the active records leave their range."""


def supported_factors(values: Floats, least: Floats, most: Floats) -> tuple[float, float]:
    """The factors between which the data speak, given the range that each value has seen."""
    if not (is_on := values > 0).any():
        return 0.0, np.inf
    floors, ceilings = least[is_on].clip(min=0) / values[is_on], most[is_on] / values[is_on]
    floor = np.quantile(floors, 1 - STRAYS, method="higher")
    return float(floor), float(np.quantile(ceilings, STRAYS, method="lower"))


def supported_in_the_window(drivers: DriverResult, name: str) -> tuple[float, float]:
    # A large region's records say nothing of such spend in a small one.
    records = drivers.whole.records
    chosen = records.table.index.isin(drivers.records.table.index)
    column = records.table[name].to_numpy(float)
    return supported_factors(*(part[chosen] for part in (column, *records.group_ranges(name))))
