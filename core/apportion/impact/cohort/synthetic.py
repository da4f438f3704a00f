"""A cohort of regions or stores that started together, measured as a geo test is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from apportion.arrays import Flags
from apportion.impact.baselines.event_time import aligned_curves
from apportion.impact.baselines.matched_controls import lives_differ
from apportion.impact.estimates import FEWEST_PEERS, Estimate
from apportion.impact.geo.checks import comparison_checks
from apportion.impact.geo.comparison import GeoComparison, compare
from apportion.impact.panel.data import Panel
from apportion.results import Check

_MOST_UNITS = 500
"""More are customers, whose averages need no weights."""
_SHORTEST_HISTORY = 14
"""Periods. With fewer, each unit's own trend says more than weights can; a judgement."""
_UNEQUAL = 3.0
"""The top tenth's size over the bottom tenth's, from which the largest units swamp an average."""
_COMPLETE = 0.9
_RUN_UP = 3
"""Periods before the start, as for the forecasters."""
_CLEAR = 0.002
"""A p-value that few cohorts without a run-up will reach."""


@dataclass(frozen=True, eq=False)
class SyntheticBaseline:
    panel: Panel
    comparison: GeoComparison

    @classmethod
    def of(cls, panel: Panel) -> Self | None:
        """None where the forecasters suit the panel better."""
        if not _applies(panel):
            return None
        comparison = compare(panel, int(np.flatnonzero(panel.after.any(axis=0))[-1]) + 1)
        run_up = comparison.pretend_lift(_RUN_UP)
        # Units picked after a bad spell recover by themselves, which the forecasters allow for.
        return None if run_up and run_up.p_value < _CLEAR else cls(panel, comparison)

    @property
    def units(self) -> int:
        return int(self.panel.treated.sum())

    def since(self, age: int) -> Flags:
        """The treated periods that were seen, from this many after the start."""
        later = np.arange(len(self.panel.timeline)) >= self.panel.start.min() + age
        return self.comparison.seen(later)

    def impact(self, periods: Flags) -> Estimate:
        """For one unit in one of these periods."""
        return self.comparison.total(periods).times(1 / self.units / periods.sum())

    def placebo(self, lead: int | None) -> Estimate | None:
        """The impact of a date `lead` periods early, by default a quarter of the history."""
        lead = lead or len(self.comparison.fit.history) // 4
        found = self.comparison.pretend_lift(lead)
        return found.times(1 / self.units / lead) if found else None

    def checks(self) -> list[Check]:
        seen = (
            "The units differ greatly in size and share one start, so the baseline is a synthetic "
            "control, as in a geo test. It follows the seasons and shocks of the untreated."
        )
        found = comparison_checks(self.comparison, self.panel.timeline, self.since(0))
        return [Check("Outside events", "pass", seen), *found]

    def curves(self, level: float) -> pd.DataFrame:
        curves, totals = aligned_curves(self.panel), self.comparison.curves(level) / self.units
        totals.index -= self.panel.start.min()
        curves["baseline"] = curves["mean"] - (totals["actual"] - totals["baseline"])
        curves["baseline_lower"] = curves["baseline"] - totals["margin"]
        curves["baseline_upper"] = curves["baseline"] + totals["margin"]
        return curves

    def candidates(self, delays: list[int], level: float) -> list[tuple[float, ...]]:
        """For each delay: the mean impact from then on, and the gap in that first period."""
        windows = {delay: self.since(delay) for delay in delays if self.since(delay).any()}
        return [
            (
                delay,
                *self.impact(each).with_bounds(level),
                self.impact(each & (each.cumsum() == 1)).value,
            )
            for delay, each in windows.items()
        ]


def _applies(panel: Panel) -> bool:
    treated, untreated = panel.treated, int((~panel.treated).sum())
    if np.ptp(panel.start[treated]) or untreated < FEWEST_PEERS // 2 or len(treated) > _MOST_UNITS:
        return False
    start = int(panel.start.min())
    stop = int(np.flatnonzero(panel.after.any(axis=0))[-1]) + 1
    if start < _SHORTEST_HISTORY or lives_differ(panel):
        return False
    past, tested = panel.values[:, :start], panel.seen[:, start:stop]
    is_open = np.nansum(past, axis=0) > 0
    is_known = (
        min((past[:, is_open] > 0).mean() if is_open.any() else 0, tested.mean()) >= _COMPLETE
    )
    is_each_seen = panel.before.any(axis=1).all() and tested[treated].any(axis=1).all()
    if not (is_known and is_each_seen) or panel.seen[treated, :stop].mean() < _COMPLETE:
        return False
    small, large = np.quantile(np.nanmean(past, axis=1), [0.1, 0.9])
    return bool(small > 0 and large >= _UNEQUAL * small)
