"""Gibbs sampling of the drivers' curves, in many chains at once.

With few records the posterior of a curve is skewed and bounded by its sign, so its mode is a worse
estimate than its mean, and a Gaussian around the mode gives wrong intervals. Every update weighs
the present state against some proposed ones and picks one (Tjelmeland, 2004), which leaves the
posterior unchanged and asks of a prior only its density.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.inference.collapsed_likelihood import CollapsedLikelihood
from apportion.drivers.smooth.inference.shape_basis import ShapeProposal
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.effect_prior import HYPERPARAMETERS, EffectDistribution
from apportion.drivers.smooth.model.response import SATURATION_LATENTS

_CHAINS = 16
_OFFERED = 24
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
    rng: np.random.Generator,
) -> CurveDraws:
    if not proposals:
        return CurveDraws(np.zeros((draws + 1, 0)), {}, np.zeros((0, 0, 0)), np.zeros((draws, 0)))
    chains = _Chains(collapsed, proposals, rng)
    states = [chains.sweep() for _ in range(sweeps)][round(_WARM_UP * sweeps) :]
    curves, choices, effects, hyperparameters = map(np.vstack, zip(*states, strict=True))
    # A stride that is no multiple of the chains takes draws from all of them.
    picked = len(curves) - 1 - ((len(curves) // draws - 1) | 1) * np.arange(draws)
    return CurveDraws(
        np.vstack([curves.mean(axis=0), curves[picked]]),
        {j: proposals[j].candidates[choices[picked, i]] for i, j in enumerate(proposals)},
        effects.reshape(len(states), _CHAINS, -1).swapaxes(0, 1),
        chains.prior.given(hyperparameters[picked]).draw(rng, (draws, len(proposals))),
    )


class _Chains:
    """In each chain, every driver has a candidate shape and an effect, which scales that shape."""

    def __init__(
        self,
        collapsed: CollapsedLikelihood,
        proposals: Mapping[int, ShapeProposal],
        rng: np.random.Generator,
    ) -> None:
        state = collapsed.state
        self.rng, self.prior = rng, state.problem.effect_prior
        self.precision, self.score = collapsed.precision, collapsed.score
        self.places = [collapsed.places[j] for j in proposals]
        self.log_weights = [proposal.log_weights for proposal in proposals.values()]
        per_size = [p.loadings @ collapsed.effects_per_size[j] for j, p in proposals.items()]
        self.unit_curves = [
            proposal.loadings / effects.clip(1e-6 * effects[0])[:, None]
            for proposal, effects in zip(proposals.values(), per_size, strict=True)
        ]
        self.curvatures = [
            ((units @ self.precision[place, place]) * units).sum(axis=1).clip(0)
            for units, place in zip(self.unit_curves, self.places, strict=True)
        ]
        self.saturations = {
            i: proposal.candidates[:, -SATURATION_LATENTS:]
            for i, (j, proposal) in enumerate(proposals.items())
            if state.problem.encoder.variables[j].saturates
        }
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
        prior = self.prior.given(self.hyperparameters)
        for i in range(len(self.places)):
            self._update_driver(i, prior.of_driver(i))
        if len(self.places) > 1:
            self._slide()
        self._update_hyperparameters()
        return self.curves.copy(), self.choices.copy(), self.effects.copy(), self.hyperparameters

    def _update_driver(self, i: int, prior: EffectDistribution) -> None:
        """Shape and effect together. Half the effects are proposed by the prior, half by data."""
        place, rng, shape = self.places[i], self.rng, (_CHAINS, _OFFERED)
        self.curves[:, place] = 0
        score = self.score[place] - self.curves @ self.precision[:, place]
        offered = rng.integers(len(self.log_weights[i]), size=shape)
        offered[:, 0] = self.choices[:, i]
        units, curvatures = self.unit_curves[i][offered], self.curvatures[i][offered]
        slopes = (units @ score[:, :, None])[..., 0]

        roots = np.sqrt(curvatures + self.least_precisions[i])
        likely = (slopes / roots + rng.standard_normal(shape)) / roots
        effects = np.where(rng.random(shape) < 0.5, prior.draw(rng, shape), likely)
        effects[:, 0] = self.effects[:, i]
        by_prior = prior.log_density(effects)
        by_data = np.log(roots / np.sqrt(2 * np.pi)) - (effects * roots - slopes / roots) ** 2 / 2
        by_data[effects == 0] = -np.inf
        weights = effects * (slopes - curvatures * effects / 2) - np.logaddexp(
            0, by_data - by_prior
        )
        weights += self.log_weights[i][offered]
        if i in self.saturations:
            latents = self.saturations[i][offered]
            weights += priors.saturation_likeness(latents, self.usual_saturation)

        at = self._pick(weights)
        self.effects[:, i], self.choices[:, i] = effects[at], offered[at]
        self.units[:, place] = units[at]
        self.curves[:, place] = units[at] * self.effects[:, i, None]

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
        steps = reach * self.rng.standard_normal((_CHAINS, _OFFERED // 2, HYPERPARAMETERS))
        # All are drawn around one centre, the present state included.
        offered = self.hyperparameters[:, None] + steps - steps[:, :1]
        weights = self.prior.log_density(self.effects[:, None], offered)
        self.hyperparameters = offered[self._pick(weights)]
        total = sum(latents[self.choices[:, i]] for i, latents in self.saturations.items())
        mean, spread = priors.usual_saturation(np.asarray(total), len(self.saturations))
        self.usual_saturation = mean + spread * self.rng.standard_normal(
            self.usual_saturation.shape
        )

    def _pick(self, log_weights: Floats) -> tuple[Ints, Ints]:
        """One place in each row, with chances in proportion to the weights."""
        best = (log_weights + self.rng.gumbel(size=log_weights.shape)).argmax(axis=1)
        return np.arange(_CHAINS), best
