"""Placebo tests, on dates and in regions where nothing happened, which set the interval's width."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.impact.estimates import Estimate
from apportion.impact.geo.market import SHORTEST_HISTORY, RegionalMarket
from apportion.impact.geo.synthetic_control import Gaps, RegionSets, likeness
from apportion.impact.timeline import Timeline

_MOST_DATES = 4
_PRIOR_PLACEBOS = 10
"""How many placebo tests an earlier belief about the errors' size is worth; a judgement."""
_LIKENESS = 0.7
"""A region with twice or half the group's standard error says about 60% as much of its errors."""


class Calibration(NamedTuple):
    """How much larger the variance of placebo errors was than the model expected."""

    factor: float = 1.0
    tests: float = _PRIOR_PLACEBOS
    """How many placebo tests that is worth."""

    def updated(self, scores: Floats, weights: Floats) -> "Calibration":
        tests = _PRIOR_PLACEBOS + weights.sum()
        return Calibration((_PRIOR_PLACEBOS * self.factor + weights @ scores**2) / tests, tests)


@dataclass(frozen=True, eq=False)
class PlaceboDate:
    """A pretend test in the history, with its gaps as shares of the usual level."""

    periods: Ints
    groups: Gaps
    regions: Gaps


class PretendStart:
    """Pretend tests of several lengths, which start at one place in the history."""

    def __init__(self, market: RegionalMarket, first: int, lengths: list[int]) -> None:
        self._lengths, later = lengths, market.history[first : first + max(lengths)]
        totals = market.level[later] * (np.arange(len(later)) < np.array(lengths)[:, None])
        self._totals = totals / totals.sum(axis=1, keepdims=True)
        self._fit = market.fitted(later)
        self._regions = self._fit.gaps(RegionSets.singly(self._fit.placebo_regions), self._totals)

    def dates(self, groups: RegionSets) -> dict[int, PlaceboDate]:
        """By length."""
        gaps = self._fit.gaps(groups, self._totals)
        return {
            length: PlaceboDate(self._fit.later[:length], gaps.total(at), self._regions.total(at))
            for at, length in enumerate(self._lengths)
        }


def first_periods(history: int, length: int) -> list[int]:
    """Places in the history where pretend tests start. Each has a good part of it to fit to."""
    earliest = max(SHORTEST_HISTORY - 1, min(history // 2, max(history - length, history // 3)))
    return list(range(history - length, earliest - 1, -max(1, length // 2)))[:_MOST_DATES]


def pretend_lifts(dates: list[PlaceboDate], found: Calibration) -> list[tuple[Ints, Estimate]]:
    """Each pretend test's periods, and the first group's relative lift in them."""
    errors = (float(np.sqrt(date.groups.variance[0] * found.factor)) for date in dates)
    return [
        (date.periods, Estimate(float(date.groups.value[0]), error, found.tests))
        for date, error in zip(dates, errors, strict=True)
    ]


def described(lifts: list[tuple[Ints, Estimate]], timeline: Timeline, level: float) -> pd.DataFrame:
    found = [
        (timeline.name(periods[0]), timeline.name(periods[-1]), *lift.with_bounds(level))
        for periods, lift in reversed(lifts)
    ]
    return pd.DataFrame(found, columns=["first", "last", "estimate", "lower", "upper"])


def calibration(
    dates: list[PlaceboDate], group: int, during: tuple[float, Gaps] | None = None
) -> Calibration:
    """From the history, and from the group's variance and the controls' gaps `during` a test.

    The group's own misses can only widen its interval: it may have been chosen for having none.
    """
    found, own = Calibration(), 1.0
    if dates:
        # Pretend tests overlap, so together they are worth fewer.
        covered = len(np.unique(np.concatenate([date.periods for date in dates])))
        worth = covered / sum(len(date.periods) for date in dates)
        alike = [_likeness(date.regions, date.groups.variance[group]) for date in dates]
        scores = np.concatenate([date.regions.scores for date in dates])
        found = found.updated(scores, worth * np.concatenate(alike))
        misses = np.array([date.groups.scores[group] for date in dates])
        own = max(1.0, found.updated(misses, np.full(len(dates), worth)).factor / found.factor)
    if during:
        variance, controls = during
        found = found.updated(controls.scores, _likeness(controls, variance))
    return found._replace(factor=found.factor * own)


def _likeness(regions: Gaps, variance: float) -> Floats:
    return np.asarray(likeness(regions.variance, np.array([variance]), _LIKENESS)[0])
