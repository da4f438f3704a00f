"""Gibbs sampling of the drivers' curves, in many short chains at once.

With few records the posterior of a curve is skewed and bounded by its sign, so its mode is a worse
estimate than its mean, and a Gaussian around the mode gives wrong intervals.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr, ndtri_exp

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.inference.shape_basis import CollapsedLikelihood, ShapeProposal
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.response import SATURATION_LATENTS

CHAINS = 128
_OFFERED = 32
"""The candidates that a chain weighs against its present one in each update."""


class CurveDraws(NamedTuple):
    curves: Floats
    """The shapes' coefficients: the posterior mean, then the draws."""
    latents: dict[int, Floats]
    """Each driver's draws."""


def sample(
    collapsed: CollapsedLikelihood,
    proposals: Mapping[int, ShapeProposal],
    draws: int,
    sweeps: int,
    rng: np.random.Generator,
) -> CurveDraws:
    if not proposals:
        return CurveDraws(np.zeros((draws + 1, 0)), {})
    chains = _Chains(collapsed, proposals, rng)
    kept_curves, kept_choices = [], []
    for sweep in range(sweeps):
        chains.sweep()
        if sweep >= sweeps // 4:
            kept_curves.append(chains.curves.copy())
            kept_choices.append(chains.choices.copy())
    # A stride that is no multiple of the chains takes draws from all of them.
    curves, choices = np.vstack(kept_curves), np.vstack(kept_choices)
    stride = (len(curves) // draws - 1) | 1
    picked = len(curves) - 1 - stride * np.arange(draws)
    latents = {j: proposals[j].candidates[choices[picked, i]] for i, j in enumerate(proposals)}
    return CurveDraws(np.vstack([curves.mean(axis=0), curves[picked]]), latents)


class _Chains:
    """In each chain, every driver has a candidate shape, a size and that size's prior variance."""

    def __init__(
        self,
        collapsed: CollapsedLikelihood,
        proposals: Mapping[int, ShapeProposal],
        rng: np.random.Generator,
    ) -> None:
        self.rng, self.proposals = rng, list(proposals.values())
        self.precision, self.score = collapsed.precision, collapsed.score
        self.places = [collapsed.places[j] for j in proposals]
        variables = collapsed.state.problem.encoder.variables
        self.chances = np.array([variables[j].chance_positive for j in proposals])
        self.flags = np.array([variables[j].is_yes_no for j in proposals])
        self.odds_of_acting = np.full((CHAINS, 1), priors.ACTING / priors.IDLE)
        self.curvatures = [
            ((proposal.loadings @ self.precision[place, place]) * proposal.loadings)
            .sum(axis=1)
            .clip(0)
            for proposal, place in zip(self.proposals, self.places, strict=True)
        ]
        self.saturations = {
            i: proposals[j].candidates[:, -SATURATION_LATENTS:]
            for i, j in enumerate(proposals)
            if (response := variables[j].response) and response.curve == "saturating"
        }
        self.squares = {i: (latents**2).sum(axis=1) for i, latents in self.saturations.items()}
        self.expected_size = collapsed.state.problem.expected_size
        self.usual = np.zeros((CHAINS, SATURATION_LATENTS))
        modes = [place.start for place in self.places]
        self.owners = np.repeat(np.arange(len(modes)), np.diff([*modes, len(self.score)]))
        self.choices: Ints = np.zeros((CHAINS, len(modes)), np.int64)
        self.loadings = np.zeros((CHAINS, len(self.score)))
        self.loadings[:, modes] = 1
        start = collapsed.state.vector[-len(self.score) :][modes]
        self.sizes = np.tile(start, (CHAINS, 1))
        self.variances = np.tile(start**2 + np.mean(start**2) + 1e-4, (CHAINS, 1))
        self.curves = self.loadings * self.sizes[:, self.owners]
        at_modes = self.precision[np.ix_(modes, modes)] + np.diag(1 / self.variances[0])
        spreads, axes = np.linalg.eigh(at_modes)
        self.ridges = axes / np.sqrt(spreads.clip(1e-9)) @ axes.T

    def sweep(self) -> None:
        for i in range(len(self.places)):
            self._update_driver(i)
        for _ in range(2 * (len(self.places) > 1)):
            self._slide()
        self._update_priors()

    def _update_priors(self) -> None:
        """What the drivers share: how many act, the scale of their sizes, and their saturation."""
        rng = self.rng
        acting = (self.sizes[:, ~self.flags] != 0).sum(axis=1, keepdims=True)
        idle = (~self.flags).sum() - acting
        self.odds_of_acting = rng.standard_gamma(priors.ACTING + acting) / rng.standard_gamma(
            priors.IDLE + idle
        )
        shape, rate = priors.scale_given_variances(
            self.variances[:, ~self.flags], self.expected_size
        )
        scale = rng.standard_gamma(shape, CHAINS) / rate
        shapes, rates = priors.variance_given_size(scale[:, None], self.sizes**2, self.sizes != 0)
        self.variances = np.asarray(rates / rng.standard_gamma(shapes))
        self.variances[:, self.flags] = priors.YES_NO_VARIANCE
        total = sum(latents[self.choices[:, i]] for i, latents in self.saturations.items())
        precision = 1 / priors.SATURATION_CORRELATION + len(self.saturations) / (
            1 - priors.SATURATION_CORRELATION
        )
        shocks = rng.standard_normal(self.usual.shape) * np.sqrt(precision)
        self.usual = (total / (1 - priors.SATURATION_CORRELATION) + shocks) / precision

    def _log_priors(self, i: int, offered: Ints) -> Floats:
        log_priors = self.proposals[i].log_weights[offered]
        if i in self.saturations:
            latents = self.saturations[i][offered]
            alike = (latents @ self.usual[:, :, None])[..., 0] / (1 - priors.SATURATION_CORRELATION)
            log_priors += (
                alike
                - self.squares[i][offered]
                * priors.SATURATION_CORRELATION
                / (1 - priors.SATURATION_CORRELATION)
                / 2
            )
        return log_priors

    def _update_driver(self, i: int) -> None:
        """Draws a shape with its size integrated out, and then the size, which may be zero."""
        proposal, place, rng = self.proposals[i], self.places[i], self.rng
        self.curves[:, place] = 0
        score = self.score[place] - self.curves @ self.precision[:, place]
        count = len(proposal.loadings)
        offered = rng.integers(count, size=(CHAINS, _OFFERED if count > 1 else 1))
        offered[:, 0] = self.choices[:, i]
        loadings, variances = proposal.loadings[offered], self.variances[:, i, None]
        roots = np.sqrt(self.curvatures[i][offered] + 1 / variances)
        scores = (loadings @ score[:, :, None])[..., 0] / roots
        chance = self.chances[i]
        if chance in (0, 1):
            allowed = log_ndtr(scores if chance else -scores)
        else:
            allowed = np.log(1 - chance + (2 * chance - 1) * ndtr(scores))
        odds = 2 * (1e12 if self.flags[i] else self.odds_of_acting) / np.sqrt(variances)
        acting = scores**2 / 2 + allowed + np.log(odds / roots)
        fits = np.maximum(acting, 0) + np.log1p(np.exp(-np.abs(acting).clip(max=40)))
        fits += self._log_priors(i, offered)
        running = np.exp((fits - fits.max(axis=1, keepdims=True)).clip(-80)).cumsum(axis=1)
        best = (running < rng.random((CHAINS, 1)) * running[:, -1:]).sum(axis=1)
        at = np.arange(CHAINS), best

        score = scores[at]
        rising = chance if chance in (0, 1) else chance * ndtr(score) / np.exp(allowed[at])
        signs = np.where(rng.random(CHAINS) < rising, 1, -1)
        tail = ndtri_exp(np.log1p(-rng.random(CHAINS)) + log_ndtr(signs * score))
        acts = rng.random(CHAINS) < expit(acting[at])
        self.sizes[:, i] = acts * (score - signs * tail) / roots[at]
        self.choices[:, i], self.loadings[:, place] = offered[at], loadings[at]
        self.curves[:, place] = loadings[at] * self.sizes[:, i, None]

    def _slide(self) -> None:
        """Moves all sizes along a line, so that drivers that copy each other can trade places."""
        line = self.rng.standard_normal(self.sizes.shape) @ self.ridges * (self.sizes != 0)
        change = self.loadings * line[:, self.owners]
        pushed = change @ self.precision
        bend = (pushed * change).sum(axis=1).clip(0) + (line**2 / self.variances).sum(axis=1)
        bend += 1e-12
        slope = change @ self.score - (pushed * self.curves).sum(axis=1)
        slope -= (line * self.sizes / self.variances).sum(axis=1)
        distance = slope / bend + self.rng.standard_normal(CHAINS) / np.sqrt(bend)
        proposed = self.sizes + distance[:, None] * line
        before, after = (
            np.where(sizes > 0, self.chances, 1 - self.chances).clip(1e-300)
            for sizes in (self.sizes, proposed)
        )
        accepted = np.log1p(-self.rng.random(CHAINS)) < np.log(after / before).sum(axis=1)
        self.sizes[accepted] = proposed[accepted]
        self.curves = self.loadings * self.sizes[:, self.owners]
