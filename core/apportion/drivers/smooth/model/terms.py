"""The terms whose sum the model is."""

from dataclasses import dataclass
from typing import Literal

from apportion.arrays import Floats
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.basis import BROAD_WAVES, NumberBasis
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.seasonality import Pattern

TermKind = Literal[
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


@dataclass(frozen=True, eq=False)
class Term:
    """Features whose coefficients share one prior variance.

    A "curve" is a driver's response; its `shapes`, if it has any, stand in for the one shape that
    the driver's latents give. "latents" are those latents themselves, whose features are the
    model's slopes along them. "local" is each group's departure from a variable's common effect.
    A "product" is an "interaction" of straight lines, which needs fewer records.
    "hidden" follows a driver's unsteered values without being its effect.
    """

    kind: TermKind | Pattern
    variables: tuple[int, ...] = ()
    prior: priors.TermPrior | None = None
    """Without one, the variance is not learned from this term alone."""
    shapes: Floats | None = None
    since: float = 0.0
    """The period in which a "step" moves the level for good."""

    @property
    def is_of_time(self) -> bool:
        return self.kind in priors.TIME

    @property
    def moves_with(self) -> tuple[int, ...]:
        """The variables whose counterfactual values change this term."""
        return () if self.kind == "hidden" else self.variables


def time_terms(encoder: Encoder, inputs: Inputs) -> list[Term]:
    patterns = encoder.seasonality.patterns if encoder.seasonality else []
    if encoder.carries_over and not inputs.from_zero:
        patterns.append("opening")
    return [Term(pattern, prior=priors.TIME[pattern]) for pattern in patterns]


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
        saturates = variable.response is not None and variable.response.curve == "saturating"
        if variable.basis.wave_count:
            prior = priors.BENDS_OF_A_HILL_CURVE if saturates else priors.BENDS
            terms.append(Term("bends", (j,), prior))
        if variable.basis.wave_count > BROAD_WAVES:
            terms.append(Term("details", (j,), priors.DETAILS))
    return terms
