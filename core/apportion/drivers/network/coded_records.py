"""Records as states of the network, as they are or under a change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import Averaging, Change, PerRecord, Scaled
from apportion.drivers.network.states import Categories, States
from apportion.drivers.network.timeline import Carrier, NetworkTimeline, Uncut
from apportion.errors import InputError


@dataclass(frozen=True, eq=False)
class CodedRecords:
    timeline: NetworkTimeline
    states: Mapping[str, States]
    uncut: Uncut
    positions: Ints
    """Among the fitted records."""

    @cached_property
    def _carrier(self) -> Callable[[str], Carrier]:
        return cache(self.timeline.carrier(None, lasting=True))

    def take(self, rows: Ints) -> "CodedRecords":
        return replace(self, uncut=self.uncut.take(rows), positions=self.positions[rows])

    def codes(self, name: str, change: Change | None = None) -> Ints:
        """One code stands for all the records, where a level puts them in the same state."""
        states, column, records = self.states[name], self.uncut.table[name], self.timeline.records
        if records.kinds.get(name) == "category":
            if isinstance(change, Scaled):
                raise InputError(f"“{name}” holds categories, which cannot be scaled.")
            assert not isinstance(change, Averaging | PerRecord)
            return states.codes(column if change is None else [change])
        if change is None or isinstance(change, Scaled):
            return self.of_numbers(name, column.to_numpy(float) * (change.factor if change else 1))
        if isinstance(change, PerRecord):
            return self.of_numbers(
                name, self._carrier(name)(change.values[None])[0, self.positions]
            )
        level = change.level if isinstance(change, Averaging) else float(change)
        values = np.array([level])
        if level and (isinstance(change, Averaging) or self.is_sized(name)):
            shares = records.usual_shares(name)[self.positions]
            values = level * shares / (shares.mean() or 1)
            values /= self.uncut.sizes if name in self.timeline.per_size else 1
        return self.of_numbers(name, values)

    def of_numbers(self, name: str, values: Floats) -> Ints:
        """Of values that are ready to cut. Between no and yes, the nearer one counts."""
        states = self.states[name]
        return (
            (values >= 0.5).astype(int) if isinstance(states, Categories) else states.codes(values)
        )

    def is_sized(self, name: str) -> bool:
        """Whether a level of it is a mean, of which each group has its usual share."""
        return name in self.timeline.per_size or name in self.timeline.records.sized

    def shares(self, name: str, change: Change | None = None) -> Floats:
        """Of each state, with a record counting by its group's size."""
        sizes, count = self.uncut.sizes, len(self.states[name].labels)
        codes = self.codes(name, change)
        weights = sizes / sizes.sum() if len(codes) > 1 else np.ones(1)
        shares: Floats = np.bincount(codes, weights, count).astype(float)
        return shares
