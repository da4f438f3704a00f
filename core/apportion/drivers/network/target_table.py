"""The target's table, held as a sum of small tables. It is never written out in full."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.network.regression import TableTerm, by_term
from apportion.drivers.smooth.model.links import Link

ESTIMATE = slice(1)
_MOST_SAMPLED = 2000  # Records on which a curved link's slopes are averaged, for the draws alone.
_NOISE_POINTS = ndtri((np.arange(9) + 0.5) / 9)
_LEAST_CHANCE = 1e-9  # So that no evidence is impossible.


@dataclass(frozen=True, eq=False)
class TargetTable:
    link: Link
    terms: Sequence[TableTerm]
    sizes: Sequence[int]
    """How many states each variable has."""
    coefficients: Floats
    """The estimate, and then a row a draw."""
    noise: float
    """Its standard deviation in the target's unit, or 0 where the target is yes/no."""
    freedom: float

    @cached_property
    def by_term(self) -> list[Floats]:
        return by_term(self.terms, self.coefficients)

    @cached_property
    def values(self) -> list[Floats]:
        """Each term's estimate, by cell."""
        return [term.basis @ own[0] for term, own in zip(self.terms, self.by_term, strict=True)]

    @cached_property
    def parents(self) -> list[int]:
        return sorted({v for term in self.terms for v in term.variables})

    def with_term(self, new: TableTerm) -> "TargetTable":
        """The same coefficients, with other cells for one of the terms."""
        terms = [new if term.variables == new.variables else term for term in self.terms]
        return replace(self, terms=terms)

    def cells(self, term: TableTerm, codes: Mapping[int, Ints]) -> Ints:
        return cells_of(term, self.sizes, codes)

    def expected(self, codes: Mapping[int, Ints], rows: slice = ESTIMATE) -> Floats:
        """The mean target in some rows of the coefficients. Codes broadcast against each other."""
        axes = max(np.ndim(each) for each in codes.values())
        parts = (
            (own[rows] @ term.basis.T)[:, np.array(self.cells(term, codes), ndmin=axes)]
            for term, own in zip(self.terms, self.by_term, strict=True)
        )
        return self.link.mean(sum(sorted(parts, key=np.size), np.zeros(1)))

    def chances(self, means: Floats, values: Floats) -> Floats:
        """Of the target's states, along a new last axis. Their mean is `means`, within its range.

        An outcome is shared between the two states whose values lie either side of it.
        """
        outcomes = means[..., None] + self.noise * _NOISE_POINTS / _NOISE_POINTS.std()
        chances = np.stack(
            [np.interp(outcomes, values, own).mean(axis=-1) for own in np.eye(len(values))], -1
        )
        floored: Floats = (chances + _LEAST_CHANCE) / (1 + _LEAST_CHANCE * len(values))
        return floored

    def summed(self, cells: Sequence[Ints]) -> Floats:
        total: Floats = sum((v[c] for v, c in zip(self.values, cells, strict=True)), np.zeros(1))
        return total

    def gradient(self, features: Floats, cells: Sequence[Ints], weights: Floats) -> Floats:
        """Of a mean by the coefficients, from its exact mean features and a sample of its cases."""
        slopes = np.broadcast_to(self.link.slope(self.summed(cells)), len(weights))
        usual = float(weights @ slopes)
        if self.link.kind == "sum":
            return usual * features
        excess = weights * (slopes - usual)
        parts = (mean_features(t, c, excess) for t, c in zip(self.terms, cells, strict=True))
        gradient: Floats = usual * features + np.concatenate(list(parts))
        return gradient

    def with_draws(self, estimates: Floats, gradients: Sequence[Floats]) -> Floats:
        """A mean over many records is near enough linear in the coefficients."""
        if not gradients:
            return estimates[None]
        errors: Floats = (self.coefficients - self.coefficients[0]) @ np.transpose(gradients)
        return estimates + errors


def cells_of(term: TableTerm, sizes: Sequence[int], codes: Mapping[int, Ints]) -> Ints:
    cells = np.zeros(1, np.int64)
    for v in term.variables:
        cells = cells * sizes[v] + codes[v]
    return cells


def mean_features(term: TableTerm, cells: Ints, weights: Floats) -> Floats:
    shares = np.bincount(np.broadcast_to(cells, len(weights)), weights, len(term.basis))
    features: Floats = shares @ term.basis
    return features


class _Placed(NamedTuple):
    """One term under one change of its variables."""

    cells: Ints
    features: Floats


class RecordMeans:
    """A table's answers for some records. A scenario costs only the terms that it changes."""

    def __init__(
        self, table: TargetTable, codes: Callable[[int, Hashable], Ints], sizes: Floats
    ) -> None:
        """`codes` gives a variable's states under a change, where None is no change."""
        self._table, self._codes, self._sizes = table, codes, sizes
        self._weights = sizes / sizes.sum()
        self._placed = lru_cache(2 * len(table.terms) + 64)(self._place)
        self._factual = [
            self._place(t, (None,) * len(term.variables)) for t, term in enumerate(table.terms)
        ]
        self._sums = table.summed([placed.cells for placed in self._factual])

    def predict(self, scenario: Mapping[int, Hashable]) -> Floats:
        return self._predicted(self._terms(scenario))

    def expect(self, scenarios: Sequence[Mapping[int, Hashable]], *, draws: bool) -> Floats:
        table, estimates, gradients = self._table, np.empty(len(scenarios)), []
        some = slice(None, None, -(-len(self._sizes) // _MOST_SAMPLED))
        weights, size = self._weights[some] / self._weights[some].sum(), self._sizes.mean()
        for case, placed in enumerate(map(self._terms, scenarios)):
            features = np.concatenate([each.features for each in placed])
            if table.link.kind == "sum":
                estimates[case] = size * table.link.mean(table.coefficients[0] @ features)
                gradients += [size * table.link.unit * features] * draws
                continue
            estimates[case] = self._predicted(placed).mean()
            if draws:
                cells = [each.cells[some] for each in placed]
                gradients.append(size * table.gradient(features, cells, weights))
        return table.with_draws(estimates, gradients)

    def _predicted(self, placed: Sequence[_Placed]) -> Floats:
        sums = np.broadcast_to(self._sums, len(self._sizes)).copy()
        for values, now, was in zip(self._table.values, placed, self._factual, strict=True):
            if now is not was:
                sums += values.take(now.cells) - values.take(was.cells)
        return self._sizes * self._table.link.mean(sums)

    def _terms(self, scenario: Mapping[int, Hashable]) -> list[_Placed]:
        return [
            self._factual[t]
            if scenario.keys().isdisjoint(term.variables)
            else self._placed(t, tuple(map(scenario.get, term.variables)))
            for t, term in enumerate(self._table.terms)
        ]

    def _place(self, t: int, changes: tuple[Hashable, ...]) -> _Placed:
        term = self._table.terms[t]
        codes = {v: self._codes(v, c) for v, c in zip(term.variables, changes, strict=True)}
        cells = self._table.cells(term, codes)
        small = cells.astype(np.min_scalar_type(len(term.basis)))
        return _Placed(small, mean_features(term, cells, self._weights))
