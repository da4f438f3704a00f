"""Regions of any size on one scale, without logarithms, so that zeros and totals stay exact."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.impact.geo.synthetic_control import SyntheticControls
from apportion.impact.timeline import Timeline

SHORTEST_HISTORY = 6
"""Periods: a level, a variance with a finite mean, and one placebo test."""
LONGEST_HISTORY = 400
"""Periods: over a year of days. Older ones cost more than they tell of how regions move now."""
_SMOOTHED = 7
"""Periods. To divide by one period's own noisy total would bias small counts."""
_LOWEST_LEVEL = 0.2
"""Of the usual level, so that a spell without sales does not blow up its noise."""
_FEWEST_SEASONS = 4
"""Whole seasons of history, for a region to have its own level in each part of one."""


@dataclass(frozen=True, eq=False)
class RegionalMarket:
    relative: Floats
    """Regions × periods: the metric over the region's size and the market's level."""
    sizes: Floats
    level: Floats
    """By period, around 1."""
    history: Ints
    cycle: int
    """The periods in a week of days or a year of months, or else 1."""

    @classmethod
    def of(
        cls, values: Floats, untreated: Flags, history: Ints, timeline: Timeline
    ) -> "RegionalMarket":
        """`values` is regions × periods, and blank only in whole periods."""
        sizes = np.abs(values[:, history]).mean(axis=1)
        total = pd.Series(np.abs(values[untreated]).sum(axis=0) / sizes[untreated].sum())
        smooth = total.rolling(_SMOOTHED, min_periods=1, center=True).mean().fillna(1.0)
        level = smooth.clip(lower=_LOWEST_LEVEL).to_numpy()
        cycles = [int(n) for n in timeline.seasons if timeline.calendar and n.is_integer()]
        relative = np.nan_to_num(values / sizes[:, None] / level)
        return cls(relative, sizes, level, history, next(iter(cycles), 1))

    def only(self, regions: Ints) -> "RegionalMarket":
        return replace(self, relative=self.relative[regions], sizes=self.sizes[regions])

    def season(self, periods: int) -> int:
        return self.cycle if periods >= _FEWEST_SEASONS * self.cycle else 1

    def fitted(self, later: Ints) -> SyntheticControls:
        """On the history before these periods."""
        history = self.history[self.history < later[0]]
        return SyntheticControls(self.relative, history, later, self.season(len(history)))
