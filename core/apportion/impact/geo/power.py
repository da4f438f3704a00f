"""The lift that a group of regions could detect, measured by pretend tests on their history."""

import numpy as np
from scipy.special import stdtrit

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.impact.estimates import Estimate
from apportion.impact.geo import placebos
from apportion.impact.geo.market import RegionalMarket
from apportion.impact.geo.synthetic_control import RegionSets

_LENGTHS = (0.25, 0.5, 0.75, 1.5, 2.0)
"""Other lengths to show, as multiples of the one asked for."""
_RECENT = 28
"""Periods whose mean is taken for the level during the test, unless the test is longer."""


class PowerStudy:
    """Each pretend test is fitted once, and then serves any group and any length that fits."""

    def __init__(self, market: RegionalMarket, length: int) -> None:
        self.market, self.length, seen = market, length, len(market.history)
        others = {max(1, round(length * factor)) for factor in _LENGTHS}
        self.lengths = sorted({length, *(n for n in others if n < length or 2 * n <= seen)})
        longer = (placebos.first_periods(seen, n)[:1] for n in self.lengths if n > length)
        self._own = placebos.first_periods(seen, length)
        firsts = dict.fromkeys([*self._own, *(first for found in longer for first in found)])
        self._starts = [
            placebos.PretendStart(market, first, [n for n in self.lengths if first + n <= seen])
            for first in firsts
        ]

    @cached_property
    def recent(self) -> Floats:
        """Each region's metric in a recent period, on average."""
        market = self.market
        last = market.history[-max(self.length, min(_RECENT, len(market.history) // 4)) :]
        levels = np.abs(market.relative[:, last]) * market.level[last]
        return np.asarray(market.sizes * levels.mean(axis=1))

    def errors(self, members: Ints, lengths: list[int]) -> dict[int, list[Estimate]]:
        """By length, for each group: a relative lift of 0 with the error that a test would have."""
        dates = self._dates(RegionSets.of(members, self.market.sizes), lengths)
        drift = self.recent[members].sum(axis=1) / self.market.sizes[members].sum(axis=1)
        drift /= self.recent.sum() / self.market.sizes.sum()
        return {
            length: [_error(found, at).times(1 / drift[at]) for at in range(len(members))]
            for length, found in dates.items()
        }

    def pretend_lifts(self, members: Ints) -> list[tuple[Ints, Estimate]]:
        groups = RegionSets.of(members[None], self.market.sizes)
        dates = self._dates(groups, [self.length])[self.length]
        return placebos.pretend_lifts(dates, placebos.calibration(dates, 0))

    def _dates(
        self, groups: RegionSets, lengths: list[int]
    ) -> dict[int, list[placebos.PlaceboDate]]:
        """The starts that longer tests need would leave the others too short a history."""
        is_long = max(lengths) > self.length
        found = [
            start.dates(groups) for start in self._starts[: None if is_long else len(self._own)]
        ]
        return {
            n: [
                each[n]
                for each in found[: None if n > self.length else len(self._own)]
                if n in each
            ]
            for n in lengths
        }


def detectable(error: Estimate, level: float, power: float) -> float:
    """The lift whose interval leaves out zero that often."""
    return error.margin(level) + error.error * float(stdtrit(error.degrees, power))


def _error(dates: list[placebos.PlaceboDate], group: int) -> Estimate:
    calibration = placebos.calibration(dates, group)
    variance = np.mean([date.groups.variance[group] for date in dates])
    return Estimate(0.0, float(np.sqrt(variance * calibration.factor)), calibration.tests)
