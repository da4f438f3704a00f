"""The values of the terms' features in some records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model.basis import NumberBasis
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.response import Response
from apportion.drivers.smooth.model.seasonality import Pattern
from apportion.drivers.smooth.model.sparse_features import IndexedFeatures
from apportion.drivers.smooth.model.terms import Term

_STEP = 1e-5
"""Of finite differences: about the cube root of the rounding error."""


@dataclass(eq=False)
class Features:
    """The terms' features in some records, at given latents."""

    encoder: Encoder
    inputs: Inputs
    latents: Mapping[int, Floats]
    windows: dict[int, Floats] = field(default_factory=dict)
    _carried: dict[int, Floats] = field(default_factory=dict)
    _known: dict[Term, Floats] = field(default_factory=dict)
    _indexed: dict[Term, IndexedFeatures] = field(default_factory=dict)
    pairings: dict[int, Floats] = field(default_factory=dict)
    """What each variable brings to an interaction."""

    def at(self, latents: Mapping[int, Floats]) -> "Features":
        """The same records at other latents, keeping what does not depend on them."""
        moved = {j for j in latents if not np.array_equal(latents[j], self.latents[j])}
        carrying = {j for j in moved if self.encoder.variables[j].lags > 1}
        known = {
            term: features
            for term, features in self._known.items()
            if (moved if term.kind == "curve" else carrying).isdisjoint(term.moves_with)
        }
        carried = {j: values for j, values in self._carried.items() if j not in carrying}
        return Features(
            self.encoder, self.inputs, latents, self.windows, carried, known, self._indexed
        )

    def of(self, term: Term) -> Floats:
        if term not in self._known:
            self._known[term] = self._compute(term)
        return self._known[term]

    def indexed_form(self, term: Term) -> IndexedFeatures | None:
        """The term's features in their short form, where they have one that pays."""
        if term not in self._indexed:
            if term.kind == "local":
                groups = len(self.encoder.sizes) - 1
                table = np.eye(groups, groups + 1)  # An unseen group has no departure.
                self._indexed[term] = IndexedFeatures(
                    table, self.inputs.groups, self.effect(term)[0]
                )
            elif term.is_of_time and (shared := self.inputs.shared_periods):
                self._indexed[term] = IndexedFeatures(self._of_time(term, shared[0]), shared[1])
        return self._indexed.get(term)

    def total(self, terms: Iterable[Term], coefficients: Mapping[Term, Floats]) -> Floats:
        total = np.zeros(len(self.inputs))
        for term in terms:
            if indexed_form := self.indexed_form(term):
                total += indexed_form.total(coefficients[term])
            elif term.kind != "latents":
                total += coefficients[term] @ self.of(term)
        return total

    def design(
        self, terms: Sequence[Term], coefficients: Mapping[Term, Floats], spare: int = 0
    ) -> Floats:
        """The slope of the total along every coefficient, above some `spare` rows."""
        slopes = [
            self._slopes(term.variables[0], terms, coefficients)
            if term.kind == "latents"
            else self.of(term)
            for term in terms
        ]
        return np.vstack([*slopes, np.empty((spare, len(self.inputs)))])

    def window(self, j: int) -> Floats:
        if j not in self.windows:
            self.windows[j] = self.inputs.windows(j, self.encoder.variables[j].lags)
        return self.windows[j]

    def carried(self, j: int) -> Floats:
        if j not in self._carried:
            variable, window = self.encoder.variables[j], self.window(j)
            self._carried[j] = (
                window[:, 0]
                if variable.lags == 1
                else self._response(j).carried(window, self.latents[j])
            )
        return self._carried[j]

    def paired(self, j: int) -> Floats:
        if j not in self.pairings:
            self.pairings[j] = self.encoder.variables[j].basis.paired(self.carried(j))
        return self.pairings[j]

    def effect(self, term: Term) -> Floats:
        """What a local term scales: a driver's curve or a confounder's line."""
        j = term.variables[0]
        if term.shapes is None:
            return self.paired(j)[:1]
        return self._response(j).values(self.window(j), term.shapes)

    def _response(self, j: int) -> Response:
        return cast(Response, self.encoder.variables[j].response)

    def _of_time(self, term: Term, periods: Floats) -> Floats:
        assert self.encoder.seasonality
        return self.encoder.seasonality.features(cast(Pattern, term.kind), periods)

    def _compute(self, term: Term) -> Floats:
        if indexed_form := self.indexed_form(term):
            return indexed_form.written_out()
        if term.kind == "constant":
            return np.ones((1, len(self.inputs)))
        if term.kind == "step":
            return (self.inputs.periods[None] >= term.since).astype(float)
        if term.is_of_time:
            return self._of_time(term, self.inputs.periods)
        j = term.variables[0]
        basis = self.encoder.variables[j].basis
        if term.kind == "product":
            lines: Floats = np.prod([self.paired(k)[:1] for k in term.variables], axis=0)
            return lines
        if term.kind == "interaction":
            products = self.paired(j)
            for k in term.variables[1:]:
                products = (products[:, None] * self.paired(k)).reshape(-1, len(self.inputs))
            return products
        if term.kind == "line":
            return basis.line(self.carried(j))
        if term.kind == "hidden":
            assert term.shapes is not None
            facts = self.inputs.windows(j, self.encoder.variables[j].lags, unsteered=True)
            return np.vstack([self._response(j).values(facts, term.shapes), facts[:, 0]])
        if term.kind == "curve":
            if term.shapes is not None:
                return self._response(j).values(self.window(j), term.shapes)
            return self._response(j).heights(self.carried(j), self.latents[j])[None]
        assert isinstance(basis, NumberBasis)
        return (basis.bends if term.kind == "bends" else basis.details)(self.carried(j))

    def _slopes(self, j: int, terms: Sequence[Term], coefficients: Mapping[Term, Floats]) -> Floats:
        """By finite differences along each of a driver's latents."""
        response, latents = self._response(j), self.latents[j]
        own = [term for term in terms if j in term.moves_with and term.kind != "latents"]
        curve, *others = sorted(own, key=lambda term: term.kind != "curve")
        nudged = latents + _STEP * np.eye(len(latents))
        carried = response.carried(self.window(j), nudged)
        changes = coefficients[curve] * (response.heights(carried, nudged) - self.of(curve))
        if others and response.adstock:
            raised = {**self._carried, j: self.carried(j) + _STEP}
            above = Features(self.encoder, self.inputs, self.latents, self.windows, raised)
            rise = above.total(others, coefficients) - self.total(others, coefficients)
            changes += rise / _STEP * (carried - self.carried(j))
        slopes: Floats = changes / _STEP
        return slopes
