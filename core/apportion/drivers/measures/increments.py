"""The contribution that pages lead with: what would be lost without a driver, or without several.

For one driver that is Type 1 on the data basis, which ROI rests on. Where drivers multiply or feed
each other, their contributions do not add up to what they bring together. The rest is the overlap.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.interval_widening import with_unknown_splits
from apportion.drivers.model import DriverModel, Scenario
from apportion.drivers.records import Records

OVERLAP = "(overlap)"
"""The item that stands for the overlap in results."""
ROUNDING = 1e-9
"""Of the amounts that were subtracted. Drivers that simply add leave less than this."""


@dataclass(frozen=True, eq=False)
class Increments:
    """Means per record, with rows as in `Estimates`. Or, `by_record`, with a row a record."""

    model: DriverModel
    records: Records
    by_record: bool = False
    _overlaps: dict[frozenset[str], Floats] = field(default_factory=dict, repr=False)

    @property
    def factual(self) -> Floats:
        return self._worth[:, 0]

    @property
    def base(self) -> Floats:
        return self._worth[:, 1]

    @property
    def together(self) -> Floats:
        return self.factual - self.base

    @cached_property
    def each(self) -> Floats:
        """A column a driver."""
        return self._lost if self.by_record else with_unknown_splits(self._lost, self.records)

    @property
    def overlap(self) -> Floats:
        return self.overlap_within(self.records.settings.drivers)

    def of(self, rows: Sequence[OutlineRow]) -> Floats:
        """A column a row: what would be lost without all of its drivers."""
        lost = np.zeros((len(self.each), len(rows)))
        for j, row in enumerate(rows):
            apart = self.each[:, self._places(row.drivers)].sum(axis=1)
            lost[:, j] = apart + self.overlap_within(row.drivers)
        return lost

    def overlap_within(self, names: Collection[str]) -> Floats:
        """What is lost without them all, less the sum of what is lost without each."""
        if len(names) < 2:
            return np.zeros(len(self._worth))
        if (key := frozenset(names)) not in self._overlaps:
            is_all = len(key) == len(self.records.settings.drivers)
            without = self.base if is_all else self._ask([self._without(names)])[:, 0]
            rest = self.factual - without - self._lost[:, self._places(names)].sum(axis=1)
            is_real = np.abs(rest) > ROUNDING * np.abs(self._worth).max()
            self._overlaps[key] = np.where(is_real, rest, 0.0)
        return self._overlaps[key]

    def each_in(self, changes: Scenario) -> Floats:
        """As `each`, had a driver alone been changed as given."""
        lost = self._lost.copy()
        if changes:
            changed = self._ask([{name: change} for name, change in changes.items()])
            lost[:, self._places(changes)] += changed - self.factual[:, None]
        return with_unknown_splits(lost, self.records)

    @cached_property
    def _worth(self) -> Floats:
        drivers = self.records.settings.drivers
        return self._ask([{}, self._without(drivers), *(self._without([n]) for n in drivers)])

    @cached_property
    def _lost(self) -> Floats:
        return self._worth[:, :1] - self._worth[:, 2:]

    def _without(self, names: Collection[str]) -> Scenario:
        return {name: level for name, level in self.model.neutral.items() if name in names}

    def _places(self, names: Collection[str]) -> list[int]:
        return [self.records.settings.drivers.index(name) for name in names]

    def _ask(self, scenarios: Sequence[Scenario]) -> Floats:
        if self.by_record:
            return self.model.predict(scenarios).T
        return self.model.expect(scenarios).rows
