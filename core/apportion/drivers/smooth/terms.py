"""The model's terms, and their features in some records."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.bases import BROAD_WAVES, NumberBasis
from apportion.drivers.smooth.inputs import Inputs, Reader
from apportion.drivers.smooth.lookups import Lookup
from apportion.drivers.smooth.response import Response
from apportion.drivers.smooth.seasons import Pattern

Kind = Literal[
    "constant",
    "step",
    "curve",
    "latents",
    "line",
    "bends",
    "details",
    "product",
    "interaction",
    "local",
    "hidden",
]
_STEP = 1e-5


class Prior(NamedTuple):
    """A term exists with some chance, and then has coefficients of about some size."""

    chance: float
    size: float


@dataclass(frozen=True, eq=False)
class Term:
    """Features whose coefficients share one prior variance.

    A "curve" is a driver's response; its `shapes`, if it has any, stand in for the one shape that
    the driver's latents give. "latents" are those latents themselves, whose features are the
    model's slopes along them. "local" is each group's departure from a variable's common effect.
    A "product" is an "interaction" of straight lines, which can spare the data the doubt of bends.
    "hidden" follows a driver's unsteered values without being its effect.
    """

    kind: Kind | Pattern
    variables: tuple[int, ...] = ()
    prior: Prior | None = None
    """Without one, the variance is not learned from this term alone."""
    shapes: Floats | None = None
    since: float = 0.0
    """The period in which a "step" moves the level for good."""

    @property
    def is_of_time(self) -> bool:
        return self.kind in _TIME_PRIORS

    @property
    def moves_with(self) -> tuple[int, ...]:
        """The variables whose counterfactual values change this term."""
        return () if self.kind == "hidden" else self.variables


_TIME_PRIORS: dict[Pattern, Prior] = {
    "trend": Prior(0.9, 0.5),
    "swell": Prior(0.3, 0.3),
    "wander": Prior(0.3, 0.3),
    "opening": Prior(0.3, 0.3),
    "shocks": Prior(0.5, 0.15),
    "year": Prior(0.9, 0.5),
    "year_shape": Prior(0.4, 0.25),
    "year_detail": Prior(0.2, 0.25),
    "month": Prior(0.2, 0.15),
    "week": Prior(0.9, 0.4),
    "day": Prior(0.9, 0.4),
}


def time_terms(reader: Reader, inputs: Inputs) -> list[Term]:
    patterns = reader.seasons.patterns if reader.seasons else []
    if reader.carries_over and not inputs.from_zero:
        patterns.append("opening")
    return [Term(pattern, prior=_TIME_PRIORS[pattern]) for pattern in patterns]


def plain_terms(reader: Reader) -> list[Term]:
    """A line for each confounder, and a parametric curve for each driver."""
    terms = []
    for j, variable in enumerate(reader.variables):
        if variable.response is None:
            terms.append(Term("line", (j,), Prior(1.0, 0.4)))
        else:
            terms.append(Term("curve", (j,)))
            if variable.response.latents:
                terms.append(Term("latents", (j,)))
    return terms


def free_form_terms(reader: Reader) -> list[Term]:
    """Departures from those lines and curves. A driver whose sign is known stays monotone."""
    terms = []
    for j, variable in enumerate(reader.variables):
        if not isinstance(variable.basis, NumberBasis) or variable.sign:
            continue
        saturates = variable.response is not None and variable.response.curve == "saturating"
        if variable.basis.wave_count:
            terms.append(Term("bends", (j,), Prior(0.1 if saturates else 0.3, 0.4)))
        if variable.basis.wave_count > BROAD_WAVES:
            terms.append(Term("details", (j,), Prior(0.03, 0.1)))
    return terms


@dataclass(eq=False)
class Features:
    """The terms' features in some records, at given latents."""

    reader: Reader
    inputs: Inputs
    latents: Mapping[int, Floats]
    windows: dict[int, Floats] = field(default_factory=dict)
    _carried: dict[int, Floats] = field(default_factory=dict)
    _known: dict[Term, Floats] = field(default_factory=dict)
    _lookups: dict[Term, Lookup] = field(default_factory=dict)
    pairings: dict[int, Floats] = field(default_factory=dict)
    """What each variable brings to an interaction."""

    def at(self, latents: Mapping[int, Floats]) -> "Features":
        """The same records at other latents, keeping what does not depend on them."""
        moved = {j for j in latents if not np.array_equal(latents[j], self.latents[j])}
        carrying = {j for j in moved if self.reader.variables[j].lags > 1}
        known = {
            term: features
            for term, features in self._known.items()
            if (moved if term.kind == "curve" else carrying).isdisjoint(term.moves_with)
        }
        carried = {j: values for j, values in self._carried.items() if j not in carrying}
        return Features(
            self.reader, self.inputs, latents, self.windows, carried, known, self._lookups
        )

    def of(self, term: Term) -> Floats:
        if term not in self._known:
            self._known[term] = self._compute(term)
        return self._known[term]

    def lookup(self, term: Term) -> Lookup | None:
        """The term's features in their short form, where they have one that pays."""
        if term not in self._lookups:
            if term.kind == "local":
                groups = len(self.reader.sizes) - 1
                table = np.eye(groups, groups + 1)  # An unseen group has no departure.
                self._lookups[term] = Lookup(table, self.inputs.groups, self.effect(term)[0])
            elif term.is_of_time and (shared := self.inputs.shared_periods):
                self._lookups[term] = Lookup(self._of_time(term, shared[0]), shared[1])
        return self._lookups.get(term)

    def total(self, terms: Iterable[Term], coefficients: Mapping[Term, Floats]) -> Floats:
        total = np.zeros(len(self.inputs))
        for term in terms:
            if lookup := self.lookup(term):
                total += lookup.total(coefficients[term])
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
            self.windows[j] = self.inputs.windows(j, self.reader.variables[j].lags)
        return self.windows[j]

    def carried(self, j: int) -> Floats:
        if j not in self._carried:
            variable, window = self.reader.variables[j], self.window(j)
            self._carried[j] = (
                window[:, 0]
                if variable.lags == 1
                else self._response(j).carried(window, self.latents[j])
            )
        return self._carried[j]

    def paired(self, j: int) -> Floats:
        if j not in self.pairings:
            self.pairings[j] = self.reader.variables[j].basis.paired(self.carried(j))
        return self.pairings[j]

    def effect(self, term: Term) -> Floats:
        """What a local term scales: a driver's curve or a confounder's line."""
        j = term.variables[0]
        if term.shapes is None:
            return self.paired(j)[:1]
        return self._response(j).values(self.window(j), term.shapes)

    def _response(self, j: int) -> Response:
        return cast(Response, self.reader.variables[j].response)

    def _of_time(self, term: Term, periods: Floats) -> Floats:
        assert self.reader.seasons
        return self.reader.seasons.features(cast(Pattern, term.kind), periods)

    def _compute(self, term: Term) -> Floats:
        if lookup := self.lookup(term):
            return lookup.written_out()
        if term.kind == "constant":
            return np.ones((1, len(self.inputs)))
        if term.kind == "step":
            return (self.inputs.periods[None] >= term.since).astype(float)
        if term.is_of_time:
            return self._of_time(term, self.inputs.periods)
        j = term.variables[0]
        basis = self.reader.variables[j].basis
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
            facts = self.inputs.windows(j, self.reader.variables[j].lags, unsteered=True)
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
        if others and response.carry_latents:
            raised = {**self._carried, j: self.carried(j) + _STEP}
            above = Features(self.reader, self.inputs, self.latents, self.windows, raised)
            rise = above.total(others, coefficients) - self.total(others, coefficients)
            changes += rise / _STEP * (carried - self.carried(j))
        slopes: Floats = changes / _STEP
        return slopes
