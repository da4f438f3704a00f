"""Gibbs sampling of the drivers' curves, in many short chains at once.

With few records the posterior of a curve is skewed and bounded by its sign, so its mode is a worse
estimate than its mean, and a Gaussian around the mode gives wrong intervals.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr, ndtri_exp

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.libraries import Collapsed, Library
from apportion.drivers.smooth.response import SATURATION_LATENTS
from apportion.drivers.smooth.shrinkage import FLAG_VARIANCE, SIZE_TAILS, common_scale_posterior

CHAINS = 128
_OFFERED = 32
"""The candidates that a chain weighs against its present one in each update."""
_IDLE, _ACTING = 1.5, 6.0
"""The beta prior of the share of numeric drivers that do nothing at all: about a fifth."""
_KINSHIP = 0.6
"""The prior correlation between two drivers' saturation latents."""


class Sample(NamedTuple):
    curves: Floats
    """The shapes' coefficients: the posterior mean, then the draws."""
    latents: dict[int, Floats]
    """Each driver's draws."""


def sample(
    collapsed: Collapsed,
    libraries: Mapping[int, Library],
    draws: int,
    sweeps: int,
    rng: np.random.Generator,
) -> Sample:
    if not libraries:
        return Sample(np.zeros((draws + 1, 0)), {})
    chains = _Chains(collapsed, libraries, rng)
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
    latents = {j: libraries[j].candidates[choices[picked, i]] for i, j in enumerate(libraries)}
    return Sample(np.vstack([curves.mean(axis=0), curves[picked]]), latents)


class _Chains:
    """In each chain, every driver has a candidate shape, a size and that size's prior variance."""

    def __init__(
        self, collapsed: Collapsed, libraries: Mapping[int, Library], rng: np.random.Generator
    ) -> None:
        self.rng, self.libraries = rng, list(libraries.values())
        self.precision, self.pull = collapsed.precision, collapsed.pull
        self.places = [collapsed.places[j] for j in libraries]
        variables = collapsed.state.problem.reader.variables
        self.chances = np.array([variables[j].chance_positive for j in libraries])
        self.flags = np.array([variables[j].is_flag for j in libraries])
        self.odds_of_acting = np.full((CHAINS, 1), _ACTING / _IDLE)
        self.curvatures = [
            ((library.recipes @ self.precision[place, place]) * library.recipes).sum(axis=1).clip(0)
            for library, place in zip(self.libraries, self.places, strict=True)
        ]
        self.saturations = {
            i: libraries[j].candidates[:, -SATURATION_LATENTS:]
            for i, j in enumerate(libraries)
            if (response := variables[j].response) and response.curve == "saturating"
        }
        self.squares = {i: (latents**2).sum(axis=1) for i, latents in self.saturations.items()}
        self.expected_size = collapsed.state.problem.expected_size
        self.usual = np.zeros((CHAINS, SATURATION_LATENTS))
        modes = [place.start for place in self.places]
        self.owners = np.repeat(np.arange(len(modes)), np.diff([*modes, len(self.pull)]))
        self.choices: Ints = np.zeros((CHAINS, len(modes)), np.int64)
        self.recipes = np.zeros((CHAINS, len(self.pull)))
        self.recipes[:, modes] = 1
        start = collapsed.state.vector[-len(self.pull) :][modes]
        self.sizes = np.tile(start, (CHAINS, 1))
        self.variances = np.tile(start**2 + np.mean(start**2) + 1e-4, (CHAINS, 1))
        self.curves = self.recipes * self.sizes[:, self.owners]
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
        self.odds_of_acting = rng.standard_gamma(_ACTING + acting) / rng.standard_gamma(
            _IDLE + idle
        )
        shape, rate = common_scale_posterior(self.variances[:, ~self.flags], self.expected_size)
        scale = rng.standard_gamma(shape, CHAINS) / rate
        gammas = rng.standard_gamma((SIZE_TAILS + (self.sizes != 0)) / 2)
        self.variances = (SIZE_TAILS * scale[:, None] + self.sizes**2) / 2 / gammas
        self.variances[:, self.flags] = FLAG_VARIANCE
        total = sum(latents[self.choices[:, i]] for i, latents in self.saturations.items())
        precision = 1 / _KINSHIP + len(self.saturations) / (1 - _KINSHIP)
        shocks = rng.standard_normal(self.usual.shape) * np.sqrt(precision)
        self.usual = (total / (1 - _KINSHIP) + shocks) / precision

    def _log_priors(self, i: int, offered: Ints) -> Floats:
        log_priors = self.libraries[i].log_weights[offered]
        if i in self.saturations:
            latents = self.saturations[i][offered]
            alike = (latents @ self.usual[:, :, None])[..., 0] / (1 - _KINSHIP)
            log_priors += alike - self.squares[i][offered] * _KINSHIP / (1 - _KINSHIP) / 2
        return log_priors

    def _update_driver(self, i: int) -> None:
        """Draws a shape with its size integrated out, and then the size, which may be zero."""
        library, place, rng = self.libraries[i], self.places[i], self.rng
        self.curves[:, place] = 0
        pull = self.pull[place] - self.curves @ self.precision[:, place]
        count = len(library.recipes)
        offered = rng.integers(count, size=(CHAINS, _OFFERED if count > 1 else 1))
        offered[:, 0] = self.choices[:, i]
        recipes, variances = library.recipes[offered], self.variances[:, i, None]
        roots = np.sqrt(self.curvatures[i][offered] + 1 / variances)
        scores = (recipes @ pull[:, :, None])[..., 0] / roots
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
        self.choices[:, i], self.recipes[:, place] = offered[at], recipes[at]
        self.curves[:, place] = recipes[at] * self.sizes[:, i, None]

    def _slide(self) -> None:
        """Moves all sizes along a line, so that drivers that copy each other can trade places."""
        line = self.rng.standard_normal(self.sizes.shape) @ self.ridges * (self.sizes != 0)
        change = self.recipes * line[:, self.owners]
        pushed = change @ self.precision
        bend = (pushed * change).sum(axis=1).clip(0) + (line**2 / self.variances).sum(axis=1)
        bend += 1e-12
        slope = change @ self.pull - (pushed * self.curves).sum(axis=1)
        slope -= (line * self.sizes / self.variances).sum(axis=1)
        distance = slope / bend + self.rng.standard_normal(CHAINS) / np.sqrt(bend)
        proposed = self.sizes + distance[:, None] * line
        before, after = (
            np.where(sizes > 0, self.chances, 1 - self.chances).clip(1e-300)
            for sizes in (self.sizes, proposed)
        )
        accepted = np.log1p(-self.rng.random(CHAINS)) < np.log(after / before).sum(axis=1)
        self.sizes[accepted] = proposed[accepted]
        self.curves = self.recipes * self.sizes[:, self.owners]
