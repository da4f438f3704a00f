"""Journeys on the log's own clock, each watched until it converts or the log ends."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.journeys.data.journeys import Journeys

_MINUTE = 1 / 1440
_VISIT_SHARE = 0.1
"""Of the mean gap between touches. As a share, it makes no unit of time special."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Timelines:
    """All times are in days."""

    journeys: Journeys
    """With every touch: a window or a merged run would depend on what came later."""
    last_touch: Floats
    """For each journey, since the log's start."""
    waits: Floats
    """For each journey, from its last touch to its conversion. NaN without one."""
    repeat_conversions: float
    """Those that follow an earlier one of the same user's, with a touch between or without."""
    window: float | None = None
    """Of the look-back, which is measured from each moment."""
    merges_runs: bool = False
    """Whether, at each moment, a run of one channel is one touch."""
    converts_at_touches: bool = False
    """Whether the moments at risk are the touches, and not the time between them."""

    @cached_property
    def times(self) -> Floats:
        """Of each touch."""
        return self.last_touch[self.journeys.owner] - self.journeys.recency

    @cached_property
    def log_end(self) -> float:
        """A stray date, far beyond the rest, does not keep everyone under watch until then."""
        latest = self.last_touch + np.nan_to_num(self.waits)
        early, late = np.quantile(latest, [0.005, 0.995])
        return float(latest[latest <= late + (late - early) / 4].max())

    @cached_property
    def ends(self) -> Floats:
        """For each journey, its conversion, or the end of the log, where it is censored."""
        censored = np.maximum(self.log_end, self.last_touch)
        return np.where(np.isnan(self.waits), censored, self.last_touch + self.waits)

    @cached_property
    def stretches(self) -> Floats:
        """For each touch, the time at risk until the next touch, or its journey's end."""
        following = np.roll(self.times, -1)
        following[self.journeys.offsets[1:] - 1] = self.ends
        return np.asarray(np.maximum(following - self.times, 0))

    @property
    def at_risk(self) -> float:
        """All the days without a conversion, or the touches where users convert only at those."""
        if self.converts_at_touches:
            return float(len(self.journeys.codes) - self.journeys.conversions.sum())
        return float(self.stretches.sum())

    @property
    def gaps(self) -> Floats:
        """From each touch to the next of its journey."""
        return np.delete(self.stretches, self.journeys.offsets[1:] - 1)

    @cached_property
    def visit(self) -> float:
        """For so long after a touch, the user is taken to be still there."""
        gaps = self.gaps
        typical = gaps.mean() if gaps.any() else self.stretches.mean() / 10
        return float(_VISIT_SHARE * typical) or _MINUTE

    @cached_property
    def resolution(self) -> float:
        """The step of the log's clock: 1 for dates, and 0 where it is finer than minutes."""
        steps = np.diff(np.unique(np.append(self.times[:200_000], self.ends[:200_000]).round(7)))
        return float(steps.min()) if len(steps) and steps.min() > 0.99 * _MINUTE else 0.0

    @property
    def repeat_rate(self) -> float:
        """How readily users convert again, from 0 for never to 1 for as readily as at first."""
        assert self.journeys.user is not None
        is_first = np.diff(self.journeys.user, prepend=-1) != 0
        converted = is_first & (self.journeys.conversions > 0)
        before = (self.ends - self.times[self.journeys.offsets[:-1]])[is_first].sum()
        after = np.maximum(self.log_end - self.ends[converted], 0).sum()
        expected = converted.sum() * after / before if before else 0
        return float(min(self.repeat_conversions / expected, 1)) if expected else 0.0

    def spread(self, seed: int = 0) -> Self:
        """With each date replaced by a random time on it. Touches and conversions keep their order.

        A touch on the day of a conversion then has part of that day at risk, like any other.
        """
        if self.converts_at_touches or not self.resolution:
            return self
        journeys, converted = self.journeys, np.flatnonzero(self.journeys.conversions)
        after = journeys.offsets[1:][converted]
        times = np.insert(self.times, after, self.ends[converted])
        times += np.random.default_rng(seed).random(len(times)) * self.resolution
        times = times[np.lexsort((times, np.insert(journeys.owner, after, converted)))]
        places = after + np.arange(len(after))
        touches = np.delete(times, places)
        last_touch, waits = touches[journeys.offsets[1:] - 1], self.waits.copy()
        waits[converted] = times[places] - last_touch[converted]
        journeys = replace(journeys, ages=last_touch[journeys.owner] - touches)
        return replace(self, journeys=journeys, last_touch=last_touch, waits=waits)
