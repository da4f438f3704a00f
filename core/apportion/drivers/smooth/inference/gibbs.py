"""Gibbs sampling of the drivers' curves, in many chains at once.

With few records the posterior of a curve is skewed and bounded by its sign, so its mode is a worse
estimate than its mean, and a Gaussian around the mode gives wrong intervals. Every update weighs
the present state against some proposed ones and picks one (Tjelmeland, 2004), which leaves the
posterior unchanged and asks of a prior only its density.
"""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.smooth.inference.collapsed_likelihood import CollapsedLikelihood
from apportion.drivers.smooth.inference.shape_basis import ShapeProposal
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.effect_prior import (
    HYPERPARAMETERS,
    EffectDensity,
    EffectDistribution,
)
from apportion.drivers.smooth.model.response import SATURATION_LATENTS

_CHAINS = 16
_EACH_CHAIN = np.arange(_CHAINS)
_ROOT_OF_TWO_PI = (2 * np.pi) ** 0.5
_OFFERED_HYPERPARAMETERS = 12
_OFFERED_ALONG_A_LINE = 8
_WARM_UP = 0.2
_PRIOR_WIDENING = 2.0
"""Proposals that follow the likelihood stay within this many times a driver's usual effect."""


class CurveDraws(NamedTuple):
    curves: Floats
    """The shapes' coefficients: the posterior mean, then the draws."""
    latents: dict[int, Floats]
    """Each driver's draws."""
    effects: Floats
    """Chains × sweeps × drivers."""
    prior_effects: Floats
    """Draws × drivers: what each effect would be, judged by the other drivers alone."""


def sample(
    collapsed: CollapsedLikelihood,
    proposals: Mapping[int, ShapeProposal],
    draws: int,
    sweeps: int,
    offered: int,
    rng: np.random.Generator,
) -> CurveDraws:
    """Each update of a driver chooses among `offered` states."""
    if not proposals:
        return CurveDraws(np.zeros((draws + 1, 0)), {}, np.zeros((0, 0, 0)), np.zeros((draws, 0)))
    chains = _Chains(collapsed, proposals, offered, rng)
    states = [chains.sweep() for _ in range(sweeps)][round(_WARM_UP * sweeps) :]
    curves, choices, effects, hyperparameters = map(np.vstack, zip(*states, strict=True))
    # A stride that is no multiple of the chains takes draws from all of them.
    picked = len(curves) - 1 - ((len(curves) // draws - 1) | 1) * np.arange(draws)
    return CurveDraws(
        np.vstack([curves.mean(axis=0), curves[picked]]),
        {
            j: p.candidates.take(choices[picked, i], 0, mode="wrap")
            for i, (j, p) in enumerate(proposals.items())
        },
        effects.reshape(len(states), _CHAINS, -1).swapaxes(0, 1),
        chains.prior.given(hyperparameters[picked]).draw(rng, (draws, len(proposals))),
    )


class _Offers(NamedTuple):
    """Drivers × chains × offers. None of it depends on the other drivers' updates in a sweep."""

    candidates: Ints
    curvatures: Floats
    roots: Floats
    """Of the precision with which the data propose an effect."""
    shocks: Floats
    is_given: Flags
    given: Floats
    """The present effect, and then those that the prior proposes."""
    log_weights: Floats
    """With the Gumbel noise that makes the greatest weight a random pick."""


class _Chains:
    """In each chain, every driver has a candidate shape and an effect, which scales that shape."""

    def __init__(
        self,
        collapsed: CollapsedLikelihood,
        proposals: Mapping[int, ShapeProposal],
        offered: int,
        rng: np.random.Generator,
    ) -> None:
        state = collapsed.state
        self.rng, self.offered, self.prior = rng, offered, state.problem.effect_prior
        self.precision, self.score = collapsed.precision, collapsed.score
        self.places = [collapsed.places[j] for j in proposals]
        # A curve with one candidate repeats it, so that all drivers can be handled at once.
        count = max(len(proposal.candidates) for proposal in proposals.values())
        self.log_weights = np.array([np.resize(p.log_weights, count) for p in proposals.values()])
        per_size = [p.loadings @ collapsed.effects_per_size[j] for j, p in proposals.items()]
        self.unit_curves = [
            np.resize(p.loadings / e.clip(1e-6 * e[0])[:, None], (count, len(p.shapes)))
            for p, e in zip(proposals.values(), per_size, strict=True)
        ]
        self.curvatures = np.array(
            [
                ((units @ self.precision[place, place]) * units).sum(axis=1).clip(0)
                for units, place in zip(self.unit_curves, self.places, strict=True)
            ]
        )
        self.saturates = [state.problem.encoder.variables[j].shares_saturation for j in proposals]
        self.saturations = np.zeros((len(proposals), count, SATURATION_LATENTS))
        for i, proposal in compress(enumerate(proposals.values()), self.saturates):
            self.saturations[i] = proposal.candidates[:, -SATURATION_LATENTS:]
        self.usual_saturation = np.zeros((_CHAINS, SATURATION_LATENTS))
        self.hyperparameters = rng.standard_normal((_CHAINS, HYPERPARAMETERS))

        modes = [place.start for place in self.places]
        self.owners = np.repeat(np.arange(len(modes)), np.diff([*modes, len(self.score)]))
        at_modes = np.array([effects[0] for effects in per_size])
        start = state.vector[-len(self.score) :][modes] * at_modes
        usual = np.where(self.prior.paid, self.prior.usual_roi, self.prior.usual_size)
        self.least_precisions = 1 / (_PRIOR_WIDENING**2 * (usual**2 + start**2))
        # In multiples of each driver's own scale, so that the ridges do not depend on units.
        scales = self.least_precisions**-0.5
        precision = self.precision[np.ix_(modes, modes)] * np.outer(*[scales / at_modes] * 2)
        precisions, axes = np.linalg.eigh(precision + np.eye(len(modes)))
        self.ridges = (axes / np.sqrt(precisions.clip(1e-9)) @ axes.T) * scales

        # Chains start apart, or R-hat could not tell that they are stuck.
        self.effects = start + rng.standard_normal((_CHAINS, len(modes))) @ self.ridges
        self.choices: Ints = np.zeros((_CHAINS, len(modes)), np.int64)
        self.units = np.tile(np.hstack([units[0] for units in self.unit_curves]), (_CHAINS, 1))
        self.curves = self.units * self.effects[:, self.owners]

    def sweep(self) -> tuple[Floats, Ints, Floats, Floats]:
        prior = self.prior.given(self.hyperparameters).by_driver()
        offers = zip(*self._offers(prior), strict=True)
        densities = zip(*prior.log_density, strict=True)
        for i, (density, offered) in enumerate(zip(densities, offers, strict=True)):
            self._update_driver(i, EffectDensity(*density), _Offers(*offered))
        if len(self.places) > 1:
            self._slide()
        self._update_hyperparameters()
        return self.curves.copy(), self.choices.copy(), self.effects.copy(), self.hyperparameters

    def _offers(self, prior: EffectDistribution) -> _Offers:
        """Half the effects are proposed by the prior, and half by the data."""
        rng, shape = self.rng, (len(self.places), _CHAINS, self.offered)
        candidates = rng.integers(self.log_weights.shape[1], size=shape)
        is_given, given = rng.random(shape) < 0.5, prior.draw(rng, shape)
        candidates[..., 0], is_given[..., 0], given[..., 0] = self.choices.T, True, self.effects.T
        at = candidates + self.log_weights.shape[1] * np.arange(len(self.places))[:, None, None]
        curvatures = self.curvatures.take(at)
        latents = self.saturations.reshape(-1, SATURATION_LATENTS).take(at, axis=0)
        log_weights = self.log_weights.take(at) - np.log(rng.standard_exponential(shape))
        log_weights += priors.saturation_likeness(latents, self.usual_saturation)
        roots = np.sqrt(curvatures + self.least_precisions[:, None, None])
        shocks = rng.standard_normal(shape)
        return _Offers(candidates, curvatures, roots, shocks, is_given, given, log_weights)

    def _update_driver(self, i: int, log_prior: EffectDensity, offers: _Offers) -> None:
        """Shape and effect together."""
        place, roots = self.places[i], offers.roots
        self.curves[:, place] = 0
        score = self.score[place] - self.curves @ self.precision[place].T
        units = self.unit_curves[i].take(offers.candidates, axis=0)
        slopes = (units @ score[:, :, None])[..., 0]

        centres = slopes / roots
        effects = np.where(offers.is_given, offers.given, (centres + offers.shocks) / roots)
        by_data = np.log(roots / _ROOT_OF_TWO_PI) - (effects * roots - centres) ** 2 / 2
        by_data[effects == 0] = -np.inf
        weights = effects * (slopes - offers.curvatures * effects / 2)
        weights -= np.logaddexp(0, by_data - log_prior(effects))

        at = _EACH_CHAIN, (weights + offers.log_weights).argmax(axis=1)
        self.effects[:, i], self.choices[:, i] = effects[at], offers.candidates[at]
        self.units[:, place] = chosen = units[at]
        self.curves[:, place] = chosen * self.effects[:, i, None]

    def _slide(self) -> None:
        """Moves all effects along a line, so that drivers that copy each other can trade places."""
        line = self.rng.standard_normal(self.effects.shape) @ self.ridges * (self.effects != 0)
        change = self.units * line[:, self.owners]
        pushed = change @ self.precision
        curvature = (pushed * change).sum(axis=1, keepdims=True).clip(0)
        slope = (change * self.score - pushed * self.curves).sum(axis=1, keepdims=True)
        spacing = (curvature + line**2 @ self.least_precisions[:, None] + 1e-12) ** -0.5
        present = self.rng.integers(_OFFERED_ALONG_A_LINE, size=(_CHAINS, 1))
        steps = (np.arange(_OFFERED_ALONG_A_LINE) - present) * spacing
        steps *= self.rng.uniform(0.2, 1, (_CHAINS, 1))
        effects = self.effects[:, None] + steps[..., None] * line[:, None]
        weights = self.prior.log_density(effects, self.hyperparameters[:, None])
        self.effects = effects[self._pick(weights + steps * (slope - curvature * steps / 2))]
        self.curves = self.units * self.effects[:, self.owners]

    def _update_hyperparameters(self) -> None:
        reach = self.rng.uniform(0.3, 1.5, (_CHAINS, 1, 1)) / np.sqrt(1 + len(self.places) / 3)
        steps = reach * self.rng.standard_normal(
            (_CHAINS, _OFFERED_HYPERPARAMETERS, HYPERPARAMETERS)
        )
        # All are drawn around one centre, the present state included.
        offered = self.hyperparameters[:, None] + steps - steps[:, :1]
        weights = self.prior.log_density(self.effects[:, None], offered)
        self.hyperparameters = offered[self._pick(weights)]
        total = self.saturations[np.arange(len(self.places)), self.choices].sum(axis=1)
        mean, spread = priors.usual_saturation(total, sum(self.saturates))
        self.usual_saturation = mean + spread * self.rng.standard_normal(
            self.usual_saturation.shape
        )

    def _pick(self, log_weights: Floats) -> tuple[Ints, Ints]:
        """One place in each row, with chances in proportion to the weights."""
        best = (log_weights + self.rng.gumbel(size=log_weights.shape)).argmax(axis=1)
        return _EACH_CHAIN, best
