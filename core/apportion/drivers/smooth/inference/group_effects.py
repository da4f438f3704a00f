"""Each group's own effect of the activities for which the joint fit has none.

The joint fit can afford only a few hundred such coefficients. Without the rest, a large panel would
show every group with the common effect, and be sure of it. They are fitted to the residuals, group
by group, under a spread that all groups learn together. They keep the mean effect as it is.
"""

from dataclasses import replace

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.sparse_features import one_a_record
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.prediction.posterior import FormPosterior

_SPREADS = np.geomspace(1e-2, 20, 40)  # As multiples of the prior's size.
_ROUNDS = 3  # Each driver's spread depends only a little on those of the others.


def with_group_effects(
    posterior: FormPosterior, state: State, rng: np.random.Generator
) -> FormPosterior:
    """`state` is the mode of the same form."""
    problem, fitted = state.problem, {t.variables for t in state.terms if t.kind == "local"}
    sizes = {t.variables[0]: c[0] for t, c in state.coefficients.items() if t.kind == "curve"}
    terms = [
        Term("local", (j,), priors.by_group(abs(size), problem.usual_sizes[j]))
        for j, size in sizes.items()
        if problem.encoder.variables[j].saturates and (j,) not in fitted
    ]
    if len(state.levels) < 2 or not terms:
        return posterior
    terms = [term.anchored(state.latents) for term in terms]
    products, parts = _sums(state, terms)
    # A group's level is free, so it is taken out of the effects and of the residuals.
    usual = products[:, 0, 1:] / products[:, 0, :1].clip(1e-300)
    products = products[:, 1:, 1:] - usual[:, :, None] * products[:, None, 0, 1:]
    means, covariances = _pooled(products[:, :-1, :-1], products[:, :-1, -1], terms)

    factors = np.linalg.cholesky(covariances).astype(np.float32)
    shocks = rng.standard_normal((*means.shape, len(posterior.levels)), np.float32)
    shocks[..., 0] = 0
    draws = means[..., None].astype(np.float32) + factors @ shocks
    coefficients, levels = dict(posterior.coefficients), posterior.levels.copy()
    for i, term in enumerate(terms):
        j, own = term.variables[0], draws[:, i].T
        if sign := problem.encoder.variables[j].sign:  # It holds in every group.
            own = sign * (sign * own).clip(min=-abs(sizes[j]))
        shares = (parts[:, i] + 1e-300) / (parts[:, i] + 1e-300).sum()
        coefficients[replace(term, offsets=shares)] = own
        levels[:, :-1] -= (own - own @ shares[:, None]) * usual[:, i]
    return replace(posterior, coefficients=coefficients, levels=levels)


def _sums(state: State, terms: list[Term]) -> tuple[Floats, Floats]:
    """By group: the whitened products of level, effects and residuals; and the effects' sums."""
    count, noise = len(state.levels), state.noise
    products = np.zeros((count, len(terms) + 2, len(terms) + 2))
    parts = np.zeros((count, len(terms)))
    for rows, features in state.chunks():
        groups, weights = features.inputs.groups, state.weights[rows]
        effects = np.vstack([features.effect(term) for term in terms])
        parts += one_a_record(groups, features.inputs.sizes, count) @ np.abs(effects).T
        design = np.vstack([weights, effects * weights, state.residuals[rows]])
        links = noise.correlation * state.problem.follows[rows]
        design = (design - links * np.roll(design, 1, axis=1)) / np.sqrt(1 - links**2)
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        for group, run in zip(groups[starts], np.split(design, starts[1:], axis=1), strict=True):
            products[group] += run @ run.T / noise.variance
    return products, parts


def _pooled(precisions: Floats, scores: Floats, terms: list[Term]) -> tuple[Floats, Floats]:
    """Each group's posterior mean and covariance, at each term's posterior mean variance."""
    term_priors = [term.prior for term in terms if term.prior]
    variances = np.array([prior.size**2 for prior in term_priors])

    def posteriors() -> tuple[Floats, Floats]:
        covariances = np.linalg.inv(precisions + np.diag(1 / variances))
        return np.einsum("gij,gj->gi", covariances, scores), covariances

    for _ in range(_ROUNDS):
        means, covariances = posteriors()
        for i, prior in enumerate(term_priors):
            # What each group's records say of this term, with its own prior taken out.
            left = covariances[:, i, i]
            precision, score = (1 / left - 1 / variances[i]).clip(0), means[:, i] / left
            tried = (prior.size * _SPREADS[:, None]) ** 2
            gains = tried * precision
            evidence = (tried * score**2 / (1 + gains) - np.log1p(gains)).sum(axis=1) / 2
            weights = prior.size_weights(np.log(prior.size * _SPREADS))
            weights *= prior.chance / weights.sum()
            weights[0] += 1 - prior.chance
            weights *= np.exp(evidence - evidence.max())
            variances[i] = np.average(tried[:, 0], weights=weights)
    return posteriors()
