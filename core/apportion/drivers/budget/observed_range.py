"""How far a driver's pattern can be scaled before it leaves what the records have seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult

STRAYS = 0.2
"""The data speak for a plan while at most this share of the active records leave their range."""


@dataclass(frozen=True, eq=False)
class ObservedRange:
    """The records in which the driver was on, each with the factors that keep it in range."""

    values: Floats
    floors: Floats
    ceilings: Floats

    @classmethod
    def of(cls, drivers: DriverResult, name: str) -> "ObservedRange":
        # A large region's records say nothing of such spend in a small one.
        records = drivers.whole.records
        column = records.table[name].to_numpy(float)
        today = (column > 0) & records.table.index.isin(drivers.records.table.index)
        values, least, most = (part[today] for part in (column, *records.group_ranges(name)))
        return cls(values, least.clip(min=0) / values, most / values)

    @cached_property
    def supported(self) -> tuple[float, float]:
        floor, ceiling = np.quantile(self.floors, 1 - STRAYS), np.quantile(self.ceilings, STRAYS)
        return float(floor), float(ceiling)

    @cached_property
    def top(self) -> float:
        """The highest value or, in a panel, the mean of each group's highest."""
        return float((self.values * self.ceilings).mean())

    def share_beyond(self, factor: float) -> float:
        """The share of a rise that takes records above their range."""
        if factor <= 1:
            return 0.0
        beyond = (factor - self.ceilings).clip(0)
        return float(np.average(beyond, weights=self.values) / (factor - 1))
