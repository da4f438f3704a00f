"""A simulation's true curves, at the levels and over the records of an estimated one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats
from apportion.drivers import DriverResult
from apportion.drivers.measures.effects import is_averaged
from apportion.samples.sample import Simulation


@dataclass(frozen=True, eq=False)
class TrueCurves:
    """`result` is a fit to the simulation's own table, and the simulation has a rule."""

    simulation: Simulation
    result: DriverResult

    def knows(self, name: str) -> bool:
        """A rule follows only its own drivers."""
        return name in self.simulation.choices["drivers"] and name in self.result.settings.drivers

    def response(self, name: str, *, change: bool) -> Floats:
        whole, chosen = self.result.whole.records, self.result.in_all_periods[1]
        shares = np.ones(len(self.simulation.table))
        if is_averaged(self.result.model, chosen, name):
            shares[whole.table.index] = whole.usual_shares(name)
        levels = [whole.neutral[name], *self.result.curve(name).levels]
        expected = self._means(name, (float(level) * shares for level in levels))
        return expected[1:] - float(expected[0]) * change

    def of_spend(self, name: str, factors: Floats) -> Floats:
        """What the driver adds with its own pattern scaled by each factor."""
        column = self.simulation.table[name].to_numpy(float)
        expected = self._means(name, (factor * column for factor in (0, *factors)))
        return expected[1:] - float(expected[0])

    def _means(self, name: str, columns: Iterable[Floats]) -> Floats:
        table, expected = self.simulation.table, self.simulation.expected
        assert expected
        rows = self.result.records.table.index
        return np.array([expected(table.assign(**{name: each}))[rows].mean() for each in columns])
