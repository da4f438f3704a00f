"""One form's answers to scenarios, put together from cached parts."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from math import prod
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.smooth.model.features import Features
from apportion.drivers.smooth.model.inputs import CHUNK, Inputs
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.prediction.posterior import FormPosterior
from apportion.drivers.smooth.prediction.scenarios import (
    FACTUAL,
    Blend,
    Intervention,
    blends_of,
    is_scaled,
)
from apportion.drivers.smooth.prediction.timeline import FittedTimeline
from apportion.threads import each_of

_Part: TypeAlias = tuple[tuple[int, ...], tuple[Intervention, ...]]
"""One variable or some that interact, at some settings."""
_Values: TypeAlias = NDArray[np.floating[Any]]

_RECORDS_FOR_DRAWS, _VALUES_FOR_DRAWS = (200, 600), 18_000
"""Questions grow with the square of the drivers, so many drivers get fewer records."""
_CACHE_BYTES = 300e6
_FEW_VALUES = 2000
_MANY_PARTS = 12
_ROUNDING = 1e-11
_ALL_NEUTRAL: _Part = (), ()
"""Stands for the parts that make every driver neutral."""
_UNCHANGED: Blend = ((FACTUAL, 1.0),)


@dataclass(eq=False)
class _View:
    """The model on some weighted records, for the estimate alone or with the draws."""

    posterior: FormPosterior
    neutral: list[tuple[_Part, float]]
    """The parts for which `_ALL_NEUTRAL` stands."""
    inputs: Inputs
    weights: Floats
    with_draws: bool
    averaged: bool = False
    """Under a sum, the mean of the terms is all that a mean target needs."""
    by_group: bool = False
    """If it is averaged: each group's part of that mean, and not their sum."""
    _changes: dict[_Part, _Values] = field(default_factory=dict)
    _facts: dict[tuple[int, ...], Floats] = field(default_factory=dict)
    _carried: dict[int, Floats] = field(default_factory=dict)
    _pairings: dict[tuple[int, Intervention], Floats] = field(default_factory=dict)

    def totals(self, parts: list[tuple[_Part, float]]) -> _Values:
        totals = self._factual.copy()
        if totals.size < _FEW_VALUES and any(weight != 1 for _, weight in parts):
            # On short rows an optimiser's time goes into the calls, so make one of many.
            rows = [self._change(part) for part, _ in parts]
            stacked = np.concatenate(rows).reshape(len(rows), -1)
            totals += np.dot([weight for _, weight in parts], stacked).reshape(totals.shape)
            return totals
        for part, weight in parts:
            change = self._change(part)
            if weight == -1:
                totals -= change
            else:
                totals += change if weight == 1 else weight * change
        return totals

    def mean(self, parts: list[tuple[_Part, float]]) -> Floats:
        means = self.posterior.link.mean(cast(Floats, self.totals(parts)))
        if self.averaged:
            return means[:, 0] * self._size
        return (means @ self._sized_weights).astype(float)

    def mean_changes(self, parts: list[tuple[_Part, float]]) -> Floats:
        """Of a view `by_group`: how far the terms move in each group's mean record."""
        moved = np.zeros(self.posterior.levels.shape)
        for part, weight in parts:
            moved += weight * self._change(part)
        moved /= self._group_shares.clip(1e-300)
        return moved

    @cached_property
    def factual_mean(self) -> Floats:
        return self.mean([])

    @property
    def _rows(self) -> slice:
        return slice(None if self.with_draws else 1)

    @cached_property
    def _type(self) -> type[np.floating[Any]]:
        return np.float32 if self.with_draws and not self.averaged else np.float64

    @cached_property
    def _sized_weights(self) -> _Values:
        return (self.weights * self.inputs.sizes).astype(self._type)

    @cached_property
    def _size(self) -> float:
        return float(self._sized_weights.sum())

    @cached_property
    def _factual(self) -> _Values:
        posterior = self.posterior
        if not self.averaged:
            return posterior.totals(self.inputs, self._rows).astype(self._type)
        total = posterior.levels[self._rows] @ self._group_shares[:, None]
        for variables in self._terms:
            total += self._fact(variables)
        weights = cast(Floats, self._sized_weights) / self._size
        return total + posterior.mean_of_time(self.inputs, self._rows, weights)

    @cached_property
    def _to_neutral(self) -> _Values:
        return np.asarray(sum(self._change(part) for part, _ in self.neutral))

    @cached_property
    def _group_shares(self) -> Floats:
        count = self.posterior.levels.shape[1]
        shares = np.bincount(self.inputs.groups, self._sized_weights / self._size, count)
        return shares.astype(float)

    @cached_property
    def _terms(self) -> dict[tuple[int, ...], list[Term]]:
        terms: dict[tuple[int, ...], list[Term]] = {}
        for term in self.posterior.coefficients:
            if not term.is_of_time:
                terms.setdefault(term.moves_with, []).append(term)
        return terms

    def _change(self, part: _Part) -> _Values:
        if (known := self._changes.get(part)) is not None:
            return known
        if part == _ALL_NEUTRAL:
            return self._to_neutral
        change = self._values(*part) - self._fact(part[0])
        # A record that is already at the level must not move by a rounding error.
        change[np.abs(change) < _ROUNDING] = 0
        # A key that holds every record's value can outweigh its entry.
        keys = (setting[1].values.nbytes for setting in part[1] if setting[0] == "values")
        if len(self._changes) * (change.nbytes + sum(keys)) > _CACHE_BYTES:
            self._changes = {}
        self._changes[part] = kept = change.astype(self._type, copy=False)
        return kept

    def _fact(self, variables: tuple[int, ...]) -> Floats:
        if variables not in self._facts:
            self._facts[variables] = self._values(variables, (FACTUAL,) * len(variables))
        return self._facts[variables]

    def _values(self, variables: tuple[int, ...], settings: tuple[Intervention, ...]) -> Floats:
        """The sum of the terms of just these variables."""
        terms, posterior = self._terms[variables], self.posterior

        def summed(features: Features) -> Floats:
            return posterior.summed(terms, features, self._rows)

        def pooled(features: Features, weights: Floats) -> Floats:
            return posterior.pooled(terms, features, self._rows, weights, self.by_group)

        is_steady = settings[:1] and settings[0][0] in ("level", "average")
        if len(variables) == 1 and is_steady and all(term.kind != "drift" for term in terms):
            steady = self._steady(variables[0], settings[0])
            if self.averaged:
                return pooled(steady, self._group_shares)
            return summed(steady)[:, self.inputs.groups]
        chunks = self._chunks(dict(zip(variables, settings, strict=True)))
        is_large = len(self.inputs) > CHUNK
        if not self.averaged:
            return np.hstack([*each_of(lambda c: summed(c[1]), chunks, in_parallel=is_large)])
        weights = cast(Floats, self._sized_weights) / self._size
        means = each_of(lambda c: pooled(c[1], weights[c[0]]), chunks, in_parallel=is_large)
        return np.asarray(sum(means))

    def _steady(self, j: int, setting: Intervention) -> Features:
        """One record a group, at a level that has always held."""
        encoder = self.posterior.encoder
        groups = np.arange(len(encoder.sizes))
        features = self.posterior.features(replace(self.inputs.take(0 * groups), groups=groups))
        features.windows[j] = self._held_at(j, setting)[:, None]
        return features

    def _held_at(self, j: int, setting: Intervention) -> Floats:
        """Each group's steady value, in the model's unit."""
        assert setting[0] != "values"
        encoder = self.posterior.encoder
        variable = encoder.variables[j]
        shares = variable.usual_shares if setting[0] == "average" else 1.0
        return variable.steady(setting[1] * shares, encoder.sizes)

    def _chunks(self, settings: Mapping[int, Intervention]) -> Iterator[tuple[slice, Features]]:
        series = list(self.inputs.series)
        for j, setting in settings.items():
            if setting[0] == "values":
                series[j] = self._timeline.series(j, setting[1].values)
        for rows, inputs in replace(self.inputs, series=series).chunks():
            features = self.posterior.features(inputs)
            for j, setting in settings.items():
                if setting[0] == "values":
                    continue
                if len(settings) > 1:
                    features.pairings[j] = self._paired(j, setting, rows)
                elif setting[0] == "factor":
                    features.windows[j] = setting[1] * features.window(j)
                else:
                    features.windows[j] = self._held_at(j, setting)[inputs.groups, None]
            yield rows, features

    @cached_property
    def _timeline(self) -> FittedTimeline:
        return FittedTimeline.of(self.posterior.encoder, from_zero=self.inputs.from_zero)

    def _paired(self, j: int, setting: Intervention, rows: slice) -> Floats:
        """What a variable brings to an interaction. A search asks for each many times."""
        if (known := self._pairings.get((j, setting))) is not None:
            return known
        basis = self.posterior.encoder.variables[j].basis
        if setting[0] == "factor":
            # An interaction sees only the carried value, which scales with the driver.
            paired = basis.paired(setting[1] * self._carried_facts(j)[rows])
        else:
            paired = basis.paired(self._held_at(j, setting))[:, self.inputs.groups[rows]]
        if len(self.inputs) <= CHUNK and len(self._pairings) * paired.nbytes < _CACHE_BYTES / 4:
            self._pairings[j, setting] = paired
        return paired

    def _carried_facts(self, j: int) -> Floats:
        if j not in self._carried:
            chunks = (self.posterior.features(inputs) for _, inputs in self.inputs.chunks())
            self._carried[j] = np.concatenate([features.carried(j).copy() for features in chunks])
        return self._carried[j]


class Counterfactuals:
    """Caches only ever gain finished values or are replaced whole, so threads may share them."""

    def __init__(self, posterior: FormPosterior) -> None:
        self.posterior = posterior
        inputs = posterior.inputs
        self._interactions = sorted(
            {t.variables for t in posterior.coefficients if t.variables[1:]}
        )
        self._linear = posterior.link.kind == "sum"
        even = np.full(len(inputs), 1 / len(inputs))
        numbered = {v.name: (j, v) for j, v in enumerate(posterior.encoder.variables)}
        self._neutral = blends_of(posterior.encoder.records.neutral, numbered)
        self._view = partial(_View, posterior, self._parts_with(self._neutral, self._neutral))
        self._records = self._view(inputs, even, with_draws=False)
        self._whole = self._view(inputs, even, True, True) if self._linear else self._records

    def expect(self, blends: Mapping[int, Blend], *, draws: bool) -> Floats:
        """The mean target: its estimate, and then any draws."""
        parts = self._parts(blends)
        if len(self.posterior.inputs) > CHUNK and is_scaled(blends):
            view = self._for_scaling
            means = self._whole.factual_mean + view.mean(parts) - view.factual_mean
        else:
            means = self._whole.mean(parts)
        if not draws or self._linear:
            return means if draws else means[:1]
        # The sample's error on the estimate is corrected in proportion, so no change stays none.
        factual, sampled = self._whole.factual_mean[0], self._for_draws.factual_mean
        changes = self._for_draws.mean(parts) - sampled
        shares = (changes / changes[0]).clip(0, 2) if changes[0] else 1.0
        changes += shares * (means[0] - factual - changes[0])
        return np.append(means[0], (factual + (sampled - sampled[0]) + changes)[1:])

    def expect_in_groups(self, blends: Mapping[int, Blend], view: _View) -> Floats:
        """Rows × groups, given a view from `for_groups`.

        The estimate is exact. The draws move it along the link's slope, which is exact for a sum.
        """
        parts, inputs, link = self._parts(blends), self.posterior.inputs, self.posterior.link
        moves = view.mean_changes(parts)
        totals = cast(Floats, self._records.totals([] if self._linear else parts)[0])
        counts = np.bincount(inputs.groups, minlength=moves.shape[1]).clip(1)
        means, slopes = (
            np.bincount(inputs.groups, inputs.sizes * values, len(counts)) / counts
            for values in (link.mean(totals), link.slope(totals))
        )
        expected: Floats = means + slopes * (moves if self._linear else moves - moves[0])
        return expected

    def for_groups(self) -> _View:
        """Its cache is large, so the caller keeps it only as long as it is needed."""
        inputs, weights = self.posterior.inputs, self._records.weights
        return self._view(inputs, weights, True, averaged=True, by_group=True)

    def predict(self, blends: Mapping[int, Blend]) -> Floats:
        totals = self._records.totals(self._parts(blends))[0]
        return self.posterior.inputs.sizes * self.posterior.link.mean(totals)

    def _parts(self, changed: Mapping[int, Blend]) -> list[tuple[_Part, float]]:
        """Most questions about many drivers leave only a few active, and so start from neutral."""
        neutral = self._neutral
        if len(changed) > _MANY_PARTS:
            others = {j for j, blend in changed.items() if blend != neutral.get(j)}
            others |= neutral.keys() - changed.keys()
            if len(others) + len(others & changed.keys()) < len(changed) - 2:
                undone = [(part, -weight) for part, weight in self._parts_with(others, neutral)]
                return [(_ALL_NEUTRAL, 1.0), *undone, *self._parts_with(others, changed)]
        return self._parts_with(changed, changed)

    def _parts_with(
        self, some: Collection[int], changed: Mapping[int, Blend]
    ) -> list[tuple[_Part, float]]:
        """Those parts of a change in which any of `some` variables is."""
        parts: list[tuple[_Part, float]] = [
            (((j,), (setting,)), weight)
            for j in sorted(some)
            for setting, weight in changed.get(j, ())
        ]
        for variables in self._interactions:
            if any(j in some for j in variables) and not changed.keys().isdisjoint(variables):
                for blend in product(*(changed.get(j, _UNCHANGED) for j in variables)):
                    settings, weights = zip(*blend, strict=True)
                    parts.append(((variables, settings), prod(weights)))
        return parts

    @cached_property
    def _for_scaling(self) -> _View:
        return self._view(*self._sample(CHUNK), self._linear, self._linear)

    @cached_property
    def _for_draws(self) -> _View:
        count = _VALUES_FOR_DRAWS // len(self.posterior.encoder.variables)
        return self._view(*self._sample(int(np.clip(count, *_RECORDS_FOR_DRAWS))), with_draws=True)

    def _sample(self, count: int) -> tuple[Inputs, Floats]:
        """A weighted sample that favours large groups and unusual values, such as rare spend."""
        inputs = self.posterior.inputs
        if len(inputs) <= count:
            return inputs, self._records.weights
        unusual = np.ones(len(inputs))
        for variable, series in zip(self.posterior.encoder.variables, inputs.series, strict=True):
            values = series[inputs.cells]
            if variable.categories is not None:
                codes = values.astype(int)
                unusual += len(codes) / len(variable.categories) / np.bincount(codes)[codes]
            elif values.std() > 0:
                unusual += ((values - values.mean()) / values.std()) ** 2
        chances = inputs.sizes * unusual
        order = np.argsort(self._records.totals([])[0].round(6), kind="stable")
        running = np.cumsum(chances[order])
        marks = (np.arange(count) + 0.5) / count * running[-1]
        rows: Ints
        rows, repeats = np.unique(order[np.searchsorted(running, marks)], return_counts=True)
        weights = repeats / chances[rows]
        return inputs.take(rows), weights / weights.sum()
