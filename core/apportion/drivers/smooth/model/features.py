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
_CURVE_KINDS = ("curve", "drift")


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

        def stays(term: Term) -> bool:
            if term.shapes is not None:
                return True
            return (moved if term.kind in _CURVE_KINDS else carrying).isdisjoint(term.moves_with)

        known = {term: features for term, features in self._known.items() if stays(term)}
        indexed = {term: features for term, features in self._indexed.items() if stays(term)}
        carried = {j: values for j, values in self._carried.items() if j not in carrying}
        return Features(self.encoder, self.inputs, latents, self.windows, carried, known, indexed)

    def of(self, term: Term) -> Floats:
        if term not in self._known:
            self._known[term] = self._compute(term)
        return self._known[term]

    def indexed_form(self, term: Term) -> IndexedFeatures | None:
        """The term's features in their short form, where they have one that pays."""
        if term not in self._indexed:
            if term.kind == "local":
                table = _departures(term)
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
            self._slopes(term.variables[0], coefficients)
            if term.kind == "latents"
            else self.of(term)
            for term in terms
        ]
        # A record's slopes lie together, so that sparse products need no copy of them.
        design = np.empty((sum(map(len, slopes)) + spare, len(self.inputs)), order="F")
        np.concatenate([*slopes, np.zeros((spare, len(self.inputs)))], out=design)
        return design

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
        """A driver's curve or a confounder's line, which a local term or a drift scales."""
        j = term.variables[0]
        if j not in self.latents:
            return self.paired(j)[:1]
        shapes = self.latents[j][None] if term.shapes is None else term.shapes
        return self._response(j).values(self.window(j), self.inputs.groups, shapes)

    def _drifts(self, term: Term) -> Floats:
        assert self.encoder.seasonality
        assert term.offsets is not None
        return self.encoder.seasonality.drifts(self.inputs.periods) - term.offsets[:, None]

    def _response(self, j: int) -> Response:
        return cast(Response, self.encoder.variables[j].response)

    def _of_time(self, term: Term, periods: Floats) -> Floats:
        assert self.encoder.seasonality
        if term.event:
            return self.encoder.seasonality.shares(term.event, periods)[None]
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
        if term.kind == "drift":
            return self._drifts(term) * self.effect(term)
        if term.kind == "line":
            return basis.line(self.carried(j))
        if term.kind in ("hidden", "untested"):
            assert term.shapes is not None
            facts = self.inputs.windows(j, self.encoder.variables[j].lags, unsteered=True)
            heights = self._response(j).values(facts, self.inputs.groups, term.shapes)
            return np.vstack([heights, facts[:, 0]]) if term.kind == "hidden" else heights
        if term.kind == "curve":
            return self.effect(term)
        assert isinstance(basis, NumberBasis)
        return (basis.bends if term.kind == "bends" else basis.details)(self.carried(j))

    def _slopes(self, j: int, coefficients: Mapping[Term, Floats]) -> Floats:
        """By finite differences along each of a driver's latents."""
        response, latents = self._response(j), self.latents[j]
        own = [
            term
            for term in coefficients
            if j in term.moves_with and term.kind not in ("latents", "local")
        ]
        others, sizes = [term for term in own if term.kind not in _CURVE_KINDS], np.zeros(1)
        for term in own:
            if term.kind == "curve":
                sizes, heights = sizes + coefficients[term], self.of(term)
            elif term.kind == "drift":
                sizes = sizes + coefficients[term] @ self._drifts(term)
        nudged = latents + _STEP * np.eye(len(latents))
        changes = sizes * (response.values(self.window(j), self.inputs.groups, nudged) - heights)
        if others and response.adstock:
            raised = {**self._carried, j: self.carried(j) + _STEP}
            above = Features(self.encoder, self.inputs, self.latents, self.windows, raised)
            rise = above.total(others, coefficients) - self.total(others, coefficients)
            changes += rise / _STEP * (response.carried(self.window(j), nudged) - self.carried(j))
        slopes: Floats = changes / _STEP
        return slopes


def _departures(term: Term) -> Floats:
    """A local term's features by group, and last for an unseen group, which has no departure."""
    assert term.offsets is not None
    return np.pad(np.eye(len(term.offsets)) - term.offsets[:, None], ((0, 0), (0, 1)))
