"""Each driver's curve as a mix of a few fixed shapes, which makes the whole model linear.

The likelihood of any candidate shape is then a small quadratic form, however many records there
are, and a posterior mean or draw of a curve is a handful of coefficients.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.model.response import Response

_SHAPE_TOLERANCE = 2e-3
_PROBES = 160
_EMPHASIS = 3.0
"""The likelihood sees only how a curve varies among the records, so that counts the most."""
_WIDENINGS, _TO_THE_PRIOR = np.array([1.3, 1.3, 3.0]), np.array([0, 0, 1])
"""A third of the candidates are spread wide, and around the prior where the data say little: the
mode of a skewed posterior is far from its tail."""
_WIDEST = 1.25
"""In prior standard deviations."""


class ShapeProposal(NamedTuple):
    """Weighted candidates for a driver's latents. The first is the mode, as is the first shape."""

    candidates: Floats
    log_weights: Floats
    """Prior over proposal."""
    shapes: Floats
    loadings: Floats
    """One row a candidate: the mix of shapes that gives its curve."""


def proposal_for(
    state: State, j: int, covariance: Floats, count: int, shapes: int
) -> ShapeProposal:
    """Candidates around the mode, more widely spread than its `covariance` says."""
    response, mode = state.problem.encoder.variables[j].response, state.latents[j]
    assert response
    if not len(mode):
        return ShapeProposal(mode[None], np.zeros(1), mode[None], np.ones((1, 1)))
    variances, axes = np.linalg.eigh(covariance)
    spreads = np.minimum(_WIDENINGS[:, None] * np.sqrt(variances.clip(1e-10)), _WIDEST)
    # An axis has no sign of its own, and the candidates must not depend on one.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(mode))])
    centres = np.outer(_TO_THE_PRIOR, -mode @ axes) * (spreads / _WIDEST) ** 2
    kinds = np.arange(count) % len(spreads)
    along = centres[kinds] + _stratified_normals(count, len(mode)) * spreads[kinds]
    candidates = mode + along @ axes.T
    densities = -0.5 * ((along[:, None] - centres) / spreads) ** 2 - np.log(spreads)
    by_proposal = logsumexp(densities.sum(axis=2), axis=1)
    relevance = np.exp((densities[:, 0].sum(axis=1) - by_proposal) / 2)
    chosen, loadings = _basis(_probed(state, j, response, candidates), relevance, shapes)
    log_weights = -0.5 * (candidates**2).sum(axis=1) - by_proposal
    return ShapeProposal(candidates, log_weights, candidates[chosen], loadings)


def _stratified_normals(count: int, dimensions: int) -> Floats:
    """The origin, then every quantile once in each dimension."""
    quantiles = ndtri((np.arange(count - 1) + 0.5) / (count - 1))
    shuffled = np.random.default_rng(0).permuted(np.tile(quantiles, (dimensions, 1)), axis=1)
    return np.vstack([np.zeros(dimensions), shuffled.T])


def _probed(state: State, j: int, response: Response, candidates: Floats) -> Floats:
    """Each curve where questions will be asked: the records, less and more, and steady levels."""
    inputs = state.problem.inputs
    values, rows = np.unique(inputs.series[j][inputs.cells], return_index=True)
    by_value = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PROBES // 2)).astype(int)]
    by_time = np.linspace(0, len(inputs) - 1, _PROBES if response.lags > 1 else 0).astype(int)
    some = inputs.take(np.union1d(by_value, by_time))
    windows, groups = some.windows(j, response.lags), some.groups
    levels = np.linspace(min(values[0], 0), values[-1], 16)
    steady = np.repeat(levels[:, None], response.lags, axis=1)
    curves = response.values(
        np.vstack([windows, 0.4 * windows[::4], 1.8 * windows[1::4], steady]),
        np.concatenate([groups, groups[::4], groups[1::4], np.resize(groups[::-7], len(levels))]),
        candidates,
    )
    factual = curves[:, : len(some)]
    varying = factual - factual.mean(axis=1, keepdims=True)
    stretch = np.linalg.norm(curves[0]) / max(float(np.linalg.norm(varying[0])), 1e-9)
    factual += _EMPHASIS * stretch * varying
    return curves


def _basis(curves: Floats, relevance: Floats, most: int) -> tuple[Ints, Floats]:
    """A few of the curves, and every curve as a mix of those.

    Each next one is that which lies most nearly along the main direction of what is left over.
    """
    departures = curves - curves[0]
    weights = relevance / (curves**2).sum(axis=1).clip(1e-12)
    weighted = weights[:, None] * (departures @ departures[1 : 2 * most].T)
    left = departures @ np.linalg.qr(departures.T @ weighted)[0]
    squares = (left**2).sum(axis=1)
    pivots: list[int] = []
    enough = _SHAPE_TOLERANCE**2 * weights @ squares
    while len(pivots) < most - 1 and weights @ squares > enough:
        direction = left[(weights * squares).argmax()]
        for _ in range(2):
            direction = (weights * (left @ direction)) @ left
            direction /= np.linalg.norm(direction)
        pivot = int(((left @ direction) ** 2 / (squares + 1e-4 * squares.mean())).argmax())
        left -= np.outer(left @ left[pivot], left[pivot] / squares[pivot])
        squares = np.einsum("ij,ij->i", left, left)
        pivots.append(pivot)
    mixes = departures @ np.linalg.pinv(departures[pivots])
    return np.array([0, *pivots]), np.column_stack([1 - mixes.sum(axis=1), mixes])
