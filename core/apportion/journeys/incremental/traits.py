"""What users' traits say about their chance of converting with no touch at all."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.hazard.moments import CLOCKS, SILENCE
from apportion.journeys.incremental.basis import SparseBuilder, between_knots, quantile_knots
from apportion.journeys.incremental.clocks import clock_prior

MOST_LEVELS = 200
FEWEST_USERS = 5
"""Of a level that gets a column of its own."""
MOST_CONTRASTS = 6
_KNOTS = (0, 0.005, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995, 1)


@dataclass(frozen=True, eq=False)
class _Category:
    name: str
    levels: pd.Index
    """The commonest first. Rarer ones and blanks share a last column."""

    @property
    def covariance(self) -> Floats:
        return np.eye(len(self.levels) + 1) * (1.0 if len(self.levels) < 12 else 0.4)

    def columns(self, values: "pd.Series[str]") -> sparse.csr_array:
        entries, width = SparseBuilder(), len(self.levels) + 1
        entries.add(np.arange(len(values)), self.levels.get_indexer(pd.Index(values)) % width, 1.0)
        return entries.matrix(len(values), width)

    @property
    def contrasts(self) -> Floats:
        return np.eye(len(self.levels) + 1)[1 : min(len(self.levels), 4)]


@dataclass(frozen=True, eq=False)
class _Number:
    name: str
    knots: Floats
    """Blanks have a last column."""

    @property
    def covariance(self) -> Floats:
        """A steady slope, plus a random walk from knot to knot."""
        steps = np.arange(len(self.knots))
        walk = 0.15 * (np.minimum.outer(steps, steps) + 1)
        slope = np.linspace(-2, 2, len(steps))
        return np.asarray(linalg.block_diag(walk + np.outer(slope, slope), 1.0))

    def columns(self, values: "pd.Series[float]") -> sparse.csr_array:
        entries, numbers = SparseBuilder(), np.asarray(values, float)
        known = np.flatnonzero(~np.isnan(numbers))
        below, above = between_knots(numbers[known], self.knots)
        entries.add(known, below, 1 - above)
        entries.add(known, below + 1, above)
        entries.add(np.flatnonzero(np.isnan(numbers)), len(self.knots), 1.0)
        return entries.matrix(len(values), len(self.knots) + 1)

    @property
    def contrasts(self) -> Floats:
        return np.append(np.linspace(-1, 1, len(self.knots)), 0)[None]


@dataclass(frozen=True, eq=False)
class _Clock(_Number):
    """One of a moment's times. No other effect varies by it."""

    walk: Floats

    @property
    def covariance(self) -> Floats:
        return np.asarray(linalg.block_diag(self.walk, 1.0))

    @property
    def contrasts(self) -> Floats:
        return np.zeros((0, len(self.knots) + 1))


@dataclass(frozen=True, eq=False)
class TraitDesign:
    """A level for each category, a curve for each number, and products of pairs of traits."""

    traits: tuple[_Category | _Number, ...]

    @classmethod
    def learn(cls, journeys: Journeys) -> Self:
        traits: list[_Category | _Number] = []
        for name in sorted(() if journeys.traits is None else journeys.traits.columns):
            assert journeys.traits is not None
            values = journeys.traits[name]
            if name in CLOCKS:
                traits.append(_Clock(name, *clock_prior(name, values.to_numpy())))
            elif values.dtype.kind == "f":
                traits.append(_Number(name, quantile_knots(values.dropna().to_numpy(), _KNOTS)))
            else:
                # By users: counted by journeys, the levels of converters would be the ones kept.
                is_again = pd.DataFrame({"user": journeys.user, "level": values}).duplicated()
                counts = values[~is_again].value_counts().sort_index()
                common = counts[counts >= FEWEST_USERS].sort_values(ascending=False, kind="stable")
                traits.append(_Category(name, pd.Index(list(common.index[:MOST_LEVELS]))))
        return cls(tuple(traits))

    @property
    def precision(self) -> Floats:
        """Of the prior on the columns, the first of which is the intercept."""
        products = 0.1 * np.eye(len(self._pairs))
        parts = [trait.covariance for trait in self.traits]
        return np.linalg.inv(linalg.block_diag(100.0, *parts, products))

    @property
    def silence_columns(self) -> Ints:
        """Those of the time since the last touch. Whole journeys have none."""
        start = 1
        for trait in self.traits:
            if isinstance(trait, _Clock) and trait.name == SILENCE:
                return start + np.arange(len(trait.knots))
            start += len(trait.covariance)
        return np.zeros(0, np.int64)

    @property
    def contrast_count(self) -> int:
        return len(self._contrasts)

    def columns(self, journeys: Journeys) -> tuple[sparse.csr_array, Floats]:
        """The columns, and a few coarse contrasts between users that other effects may vary by."""
        table = pd.DataFrame() if journeys.traits is None else journeys.traits
        parts = [trait.columns(table[trait.name]) for trait in self.traits]
        contrasts = np.zeros((len(journeys), self.contrast_count))
        for place, (trait, weights) in enumerate(self._contrasts):
            contrasts[:, place] = parts[trait] @ weights
        products = [sparse.csr_array(contrasts[:, [a]] * contrasts[:, [b]]) for a, b in self._pairs]
        intercept = sparse.csr_array(np.ones((len(journeys), 1)))
        return sparse.hstack([intercept, *parts, *products], format="csr"), contrasts

    @property
    def _contrasts(self) -> list[tuple[int, Floats]]:
        """Each trait's first contrast comes before any trait's second."""
        ranked = [
            (rank, place, weights)
            for place, trait in enumerate(self.traits)
            for rank, weights in enumerate(trait.contrasts)
        ]
        return [entry[1:] for entry in sorted(ranked, key=lambda e: e[:2])][:MOST_CONTRASTS]

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        owners = [trait for trait, _ in self._contrasts]
        return [(a, b) for a, b in combinations(range(len(owners)), 2) if owners[a] != owners[b]]
