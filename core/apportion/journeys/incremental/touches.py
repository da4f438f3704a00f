"""The columns through which touches push a journey toward conversion.

Every entry belongs to one channel or to a pair, and vanishes when one of them is deleted while all
other entries stay. So one matrix gives the effect of deleting each channel from each journey.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.journeys.data.journeys import Journeys, offsets_of
from apportion.journeys.hazard.moments import SILENCE
from apportion.journeys.incremental.basis import SparseBuilder, between_knots

MOST_DETAILED = 16
"""So many of the busiest channels get fine ages, wear-out, order effects and trait effects."""
MOST_SEPARATE = 600
"""Rarer channels than these share one effect."""
REPEAT_KINDS = 6
"""A touch is its channel's first, second or a later one; and its latest or not."""
PAIR_COLUMNS = 3
"""Of one channel after another: whether at all, how many more times, and how recently."""
_DOUBLINGS = np.append(0, 2.0 ** np.arange(-4, 4))
"""The knots of a touch's age at a moment, in typical ages."""
_MANY_CONVERSIONS = 20_000
"""So many show a hazard's decay too clearly for a coarse list: two entries must stand in for one,
and the sampler swaps such pairs slowly. It mixed well with 7,000, and not with 80,000."""


class TouchColumns(NamedTuple):
    by_journey: sparse.csr_array
    own: sparse.csr_array
    """By exposure: the entries of its own touches."""
    primed: sparse.csr_array
    """By exposure: the entries that later channels owe to it. Empty unless asked for."""


@dataclass(frozen=True, eq=False)
class TouchDesign:
    rank: Ints
    """For each channel, its place when the busiest come first."""
    fine_knots: Floats
    coarse_knots: Floats
    typical_age: float
    contrasts: int
    per_doubling: int
    """Exponential decays in the priors' list, to each doubling of the half-life."""

    @classmethod
    def learn(cls, journeys: Journeys, contrasts: int) -> Self:
        """Ages are placed by their own quantiles, so that no unit of time is special."""
        # A crawler's thousands of touches must not set the scale for everyone.
        weights = (journeys.weights / np.maximum(journeys.lengths / 50, 1))[journeys.owner]
        touches = np.bincount(journeys.codes, weights, len(journeys.channels))
        rank = np.argsort(np.argsort(-touches, kind="stable"))
        ages = journeys.recency
        older = ages > 0
        ages, weights = (ages[older], weights[older]) if older.any() else (np.ones(1), np.ones(1))
        marks = (0.08, 0.22, 0.42, 0.65, 0.85, 0.98)
        at = np.quantile(ages, marks, weights=weights, method="inverted_cdf")
        fine, coarse, typical = np.unique([0.0, *at]), np.unique([0.0, at[2], at[5]]), at[2]
        per_doubling = 1
        if journeys.traits is not None and SILENCE in journeys.traits:
            per_doubling = 3 if journeys.conversions.sum() > _MANY_CONVERSIONS else 1
            # Most touches are long past at most moments, and effects fade well before that.
            latest = journeys.recency[journeys.offsets[1:][journeys.lengths > 0] - 1]
            typical = np.sqrt(typical * np.median(latest[latest > 0]))
            fine, coarse = typical * _DOUBLINGS, typical * _DOUBLINGS[[0, 3, 5, 7]]
        rank = np.minimum(rank, MOST_SEPARATE)
        return cls(rank, fine, coarse, float(typical), contrasts, per_doubling)

    @cached_property
    def detailed(self) -> int:
        return min(len(self.rank), MOST_DETAILED)

    @cached_property
    def starts(self) -> Ints:
        """The first column of each rank's block, and then the first column of the pairs."""
        is_detailed = np.arange(self.rank.max() + 1) < self.detailed
        fine = REPEAT_KINDS * len(self.fine_knots)
        return offsets_of(np.where(is_detailed, fine, len(self.coarse_knots)))

    def pair_start(self, earlier: int, later: Ints | int) -> Ints:
        return np.asarray(self.starts[-1] + PAIR_COLUMNS * (earlier * self.detailed + later))

    @cached_property
    def contrast_start(self) -> int:
        return int(self.pair_start(self.detailed, 0))

    @cached_property
    def width(self) -> int:
        return self.contrast_start + self.detailed * self.contrasts

    def lone_touch(self, rank: int) -> tuple[Floats, Ints]:
        """The ages of a touch that is its channel's first and latest, and the column of each."""
        is_fine = rank < self.detailed
        knots = self.fine_knots if is_fine else self.coarse_knots
        return knots, self.starts[rank] + is_fine * len(knots) + np.arange(len(knots))

    def columns(self, journeys: Journeys, contrasts: Floats, *, for_removal: bool) -> TouchColumns:
        exposures, ages = journeys.exposures, journeys.recency
        own, primed = SparseBuilder(), SparseBuilder()
        self._add_ages(own, journeys, ages)
        freshness = 1 / (1 + ages / self.typical_age)
        self._add_pairs(own, primed if for_removal else None, journeys, freshness)
        count, rank = len(exposures.journey), self.rank[exposures.channel]
        detailed = np.flatnonzero(rank < self.detailed)
        stock = np.bincount(exposures.of_touch, freshness, count)[detailed]
        for place, contrast in enumerate(contrasts.T):
            column = self.contrast_start + rank[detailed] * self.contrasts + place
            own.add(detailed, column, stock * contrast[exposures.journey[detailed]])
        by_exposure = own.matrix(count, self.width)
        # A journey's exposures are neighbours, so its row is theirs run together.
        bounds = by_exposure.indptr[
            np.searchsorted(exposures.journey, np.arange(len(journeys) + 1))
        ]
        parts = by_exposure.data, by_exposure.indices, bounds
        by_journey = sparse.csr_array(parts, shape=(len(journeys), self.width))
        return TouchColumns(by_journey, by_exposure, primed.matrix(count, self.width))

    def _add_ages(self, own: SparseBuilder, journeys: Journeys, ages: Floats) -> None:
        exposures = journeys.exposures
        exposure = exposures.of_touch[exposures.touches]
        bounds = offsets_of(np.bincount(exposure))
        earlier = np.arange(len(exposure)) - bounds[exposure]
        is_latest = np.arange(1, len(exposure) + 1) == bounds[exposure + 1]
        kind = 2 * np.minimum(earlier, 2) + is_latest
        rank, ages = self.rank[exposures.channel][exposure], ages[exposures.touches]
        fine = rank < self.detailed
        for used, knots in ((fine, self.fine_knots), (~fine, self.coarse_knots)):
            below, above = between_knots(ages[used], knots)
            column = self.starts[rank[used]] + (kind * fine)[used] * len(knots) + below
            own.add(exposure[used], column, 1 - above)
            own.add(exposure[used], column + 1, above)

    def _add_pairs(
        self,
        own: SparseBuilder,
        primed: SparseBuilder | None,
        journeys: Journeys,
        freshness: Floats,
    ) -> None:
        exposures, rank = journeys.exposures, self.rank[journeys.codes]
        count = len(exposures.journey)
        for earlier in range(self.detailed):
            touches = np.flatnonzero(rank == earlier)
            first = np.full(len(journeys), len(rank))
            np.minimum.at(first, journeys.owner[touches], touches)
            follows = np.arange(len(rank)) > np.repeat(first, journeys.lengths)
            after = np.flatnonzero(follows & (rank != earlier) & (rank < self.detailed))
            times = np.bincount(exposures.of_touch[after], minlength=count)
            later = np.flatnonzero(times)
            recent = np.bincount(exposures.of_touch[after], freshness[after], count)[later]
            column = self.pair_start(earlier, self.rank[exposures.channel[later]])
            primer = exposures.of_touch[first[exposures.journey[later]]]
            entries = np.array([np.ones(len(later)), times[later] - 1, recent], float)
            for place, values in enumerate(entries):
                own.add(later, column + place, values)
                if primed:
                    primed.add(primer, column + place, values)
