"""The terms whose sum the model is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.basis import BROAD_WAVES, NumberBasis
from apportion.drivers.smooth.model.events import Event, calendar_events
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.seasonality import CYCLES, Pattern

TermKind = Literal[
    "constant",
    "step",
    "event",
    "curve",
    "latents",
    "line",
    "bends",
    "details",
    "product",
    "interaction",
    "local",
    "drift",
    "hidden",
    "untested",
]


@dataclass(frozen=True, eq=False)
class Term:
    """Features whose coefficients share one prior variance.

    A "curve" is a driver's response; its `shapes`, if it has any, stand in for the one shape that
    the driver's latents give. "latents" are those latents themselves, whose features are the
    model's slopes along them. "local" is each group's departure from a variable's common effect,
    and "drift" is each period's.
    A "product" is an "interaction" of straight lines, which needs fewer records.
    "hidden" follows a driver's unsteered values without being its effect, and so does "untested",
    which is the small part of that kind that any spend may have.
    """

    kind: TermKind | Pattern
    variables: tuple[int, ...] = ()
    prior: priors.TermPrior | None = None
    """Without one, the variance is not learned from this term alone."""
    shapes: Floats | None = None
    since: float = 0.0
    """The period in which a "step" moves the level for good."""
    event: Event | None = None
    offsets: Floats | None = None
    """What a "local" term or a "drift" takes off its features, to keep the mean effect."""

    def anchored(self, latents: Mapping[int, Floats]) -> "Term":
        """The same term, with its driver's curve held at these latents."""
        j = self.variables[0]
        return replace(self, shapes=latents[j][None]) if j in latents else self

    @property
    def is_of_time(self) -> bool:
        return self.kind in priors.TIME or self.kind == "event"

    @property
    def recurs(self) -> bool:
        return self.kind in CYCLES or self.kind == "event"

    @property
    def is_held(self) -> bool:
        return self.prior is not None and self.prior.least_variance > 0

    @property
    def is_optional(self) -> bool:
        return self.prior is not None and self.prior.chance < 1

    @property
    def moves_with(self) -> tuple[int, ...]:
        """The variables whose counterfactual values change this term."""
        return () if self.kind in ("hidden", "untested") else self.variables


def time_terms(encoder: Encoder, inputs: Inputs) -> list[Term]:
    patterns = encoder.seasonality.patterns if encoder.seasonality else []
    if encoder.carries_over and not inputs.from_zero:
        patterns.append("opening")
    return [Term(pattern, prior=priors.TIME[pattern]) for pattern in patterns]


def holiday_terms(encoder: Encoder) -> list[Term]:
    seasonality, country = encoder.seasonality, encoder.records.settings.country
    if not seasonality or not seasonality.days or not country:
        return []
    periods = np.arange(seasonality.first, seasonality.last + 1)
    return [
        Term("event", prior=prior, event=event)
        for event, prior in calendar_events(country, seasonality.years)
        if np.ptp(seasonality.shares(event, periods)) > 0
    ]


def plain_terms(encoder: Encoder) -> list[Term]:
    """A line for each confounder, and a parametric curve for each driver."""
    terms = []
    for j, variable in enumerate(encoder.variables):
        if variable.response is None:
            terms.append(Term("line", (j,), priors.LINE))
        else:
            terms.append(Term("curve", (j,)))
            if variable.response.latents:
                terms.append(Term("latents", (j,)))
    return terms


def free_form_terms(encoder: Encoder) -> list[Term]:
    """Departures from those lines and curves. A driver whose sign is known stays monotone."""
    terms = []
    for j, variable in enumerate(encoder.variables):
        if not isinstance(variable.basis, NumberBasis) or variable.sign:
            continue
        if variable.basis.wave_count:
            is_curved = variable.response and variable.response.curve != "straight"
            prior = priors.BENDS_OF_A_CURVE if is_curved else priors.BENDS
            terms.append(Term("bends", (j,), prior))
        if variable.basis.wave_count > BROAD_WAVES:
            terms.append(Term("details", (j,), priors.DETAILS))
    return terms
