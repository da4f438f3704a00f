"""Each driver's curve as a mix of a few fixed shapes, which makes the whole model linear.

The likelihood of any candidate shape is then a small quadratic form, however many records there
are, and a posterior mean or draw of a curve is a handful of coefficients.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import logsumexp, ndtri

from apportion.arrays import Floats, Ints
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.inference.normal_equations import NormalEquations, cholesky
from apportion.drivers.smooth.model.response import Response
from apportion.drivers.smooth.model.terms import Term

_MOST_SHAPES = 20
_SHAPE_TOLERANCE = 3e-3
_PROBES = 160
_WIDENINGS = np.array([1.3, 1.3, 1.3, 3.0])
_WIDEST = 1.25


class ShapeProposal(NamedTuple):
    """Weighted candidates for a driver's latents. The first is the mode, as is the first shape."""

    candidates: Floats
    log_weights: Floats
    """Prior over proposal."""
    shapes: Floats
    loadings: Floats
    """One row a candidate: the mix of shapes that gives its curve."""


def proposal_for(state: State, j: int, covariance: Floats, count: int) -> ShapeProposal:
    """Candidates around the mode, more widely spread than its `covariance` says."""
    response, mode = state.problem.encoder.variables[j].response, state.latents[j]
    assert response
    if not len(mode):
        return ShapeProposal(mode[None], np.zeros(1), mode[None], np.ones((1, 1)))
    variances, axes = np.linalg.eigh(covariance)
    spreads = np.minimum(_WIDENINGS[:, None] * np.sqrt(variances.clip(1e-10)), _WIDEST)
    along = _even_normals(count, len(mode)) * np.resize(spreads, (count, len(mode)))
    # An axis has no sign of its own, and the candidates must not depend on one.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(mode))])
    candidates = mode + along @ axes.T
    densities = -0.5 * (along[:, None] / spreads) ** 2 - np.log(spreads)
    log_weights = -0.5 * (candidates**2).sum(axis=1) - logsumexp(densities.sum(axis=2), axis=1)
    chosen, loadings = _interpolation(response.values(*_probes(state, j, response), candidates))
    return ShapeProposal(candidates, log_weights, candidates[chosen], loadings)


def _even_normals(count: int, dimensions: int) -> Floats:
    """Normal points from Roberts' low-discrepancy sequence. The first is the origin."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    uniform = (0.5 + np.arange(count)[:, None] / ratio ** np.arange(1, dimensions + 1)) % 1
    normals: Floats = ndtri(uniform.clip(1e-4, 1 - 1e-4))
    return normals


def _probes(state: State, j: int, response: Response) -> tuple[Floats, Ints]:
    """Windows that stand for every question: the records, less and more of them, steady levels."""
    inputs = state.problem.inputs
    values, rows = np.unique(inputs.series[j][inputs.cells], return_index=True)
    by_value = rows[np.linspace(0, len(rows) - 1, min(len(rows), _PROBES // 2)).astype(int)]
    by_time = np.linspace(0, len(inputs) - 1, _PROBES if response.lags > 1 else 0).astype(int)
    some = inputs.take(np.union1d(by_value, by_time))
    windows, groups = some.windows(j, response.lags), some.groups
    levels = np.linspace(min(values[0], 0), values[-1], 16)
    steady = np.repeat(levels[:, None], response.lags, axis=1)
    return (
        np.vstack([windows, 0.4 * windows[::4], 1.8 * windows[1::4], steady]),
        np.concatenate([groups, groups[::4], groups[1::4], np.resize(groups[::-7], len(levels))]),
    )


def _interpolation(curves: Floats) -> tuple[Ints, Floats]:
    """A few of the curves, and every curve as a mix of those, by pivoted Cholesky."""
    departures = curves - curves[0]
    lengths = np.linalg.norm(departures, axis=1)
    # Near departures count as much as far ones, since rich data tell them apart.
    lengths = lengths + max(np.median(lengths), 1e-12)
    departures /= lengths[:, None]
    left = (departures**2).sum(axis=1)
    factor = np.zeros((len(curves), 0))
    pivots: list[int] = []
    while len(pivots) < _MOST_SHAPES - 1 and left.max() > _SHAPE_TOLERANCE**2:
        pivot = int(left.argmax())
        column = (departures @ departures[pivot] - factor @ factor[pivot]) / np.sqrt(left[pivot])
        factor = np.column_stack([factor, column])
        left -= column**2
        pivots.append(pivot)
    mixes = (
        solve_triangular(factor[pivots], factor.T, lower=True, trans="T").T if pivots else factor
    )
    mixes = mixes * lengths[:, None] / lengths[pivots]
    return np.array([0, *pivots]), np.column_stack([1 - mixes.sum(axis=1), mixes])


@dataclass(frozen=True, eq=False)
class CollapsedLikelihood:
    """The likelihood of the shapes' coefficients, with all other terms integrated out."""

    state: State
    """The other terms come first in it, and the shapes last."""
    places: dict[int, slice]
    """Where each driver's shapes are, among the shapes."""
    precision: Floats
    score: Floats
    """The log likelihood is score·c − c·precision·c / 2."""
    effects_per_size: dict[int, Floats]
    """For each shape of a paid driver, its ROI at a size of 1. For any other driver, 1."""
    normal: NormalEquations
    _factor: Floats
    _response: Floats

    @classmethod
    def of(cls, state: State, shapes: Mapping[int, Floats]) -> "CollapsedLikelihood":
        """Each driver's first shape must be the one that its latents give."""
        curves = {term.variables[0]: term for term in state.terms if term.kind == "curve"}
        coefficients = {
            term: values
            for term, values in state.coefficients.items()
            if term.kind not in ("curve", "latents")
        }
        others = sum(map(len, coefficients.values()))
        variances, places, start = dict(state.variances), {}, 0
        for j, curve in curves.items():
            term = Term("curve", (j,), shapes=shapes[j])
            coefficients[term] = np.pad(state.coefficients[curve], (0, len(shapes[j]) - 1))
            variances[term] = np.inf
            places[j] = slice(start, start := start + len(shapes[j]))
        linear = state.but(coefficients=coefficients, variances=variances)

        normal = linear.normal(linear.noise)
        products = linear.with_tests(normal).copy()
        priors = linear.prior_precisions[:others]
        products[:others, -1] -= priors * linear.vector[:others]
        factor = cholesky(products[:others, :others], priors)
        response = cho_solve((factor, True), products[:others, others:], check_finite=False)
        left = products[others:-1, others:] - products[others:-1, :others] @ response
        score = left[:, -1] + left[:, :-1] @ linear.vector[others:]
        return cls(
            linear,
            places,
            left[:, :-1],
            score,
            _effects_per_size(linear, curves),
            normal,
            factor,
            response,
        )

    def completed(self, curves: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """All coefficients, and the groups' levels, for rows of the shapes' coefficients.

        The first row gets the conditional mean, and the others a conditional draw.
        """
        state, others = self.state, len(self._factor)
        curve_steps = curves - state.vector[others:]
        steps = self._response[:, -1] - curve_steps @ self._response[:, :-1].T
        shocks = _mirrored_normals(rng, len(curves) - 1, others)
        steps[1:] += solve_triangular(self._factor, shocks.T, lower=True, trans="T").T
        steps = np.hstack([steps, curve_steps])
        levels = state.problem.level_means + state.levels + self.normal.level_steps(steps)
        shocks = _mirrored_normals(rng, len(curves) - 1, len(state.levels))
        levels[1:] += shocks / np.sqrt(self.normal.level_precisions)
        return state.vector + steps, levels


def _effects_per_size(linear: State, curves: Mapping[int, Term]) -> dict[int, Floats]:
    """Where drivers do not add, the link's slope is that between the mode and no spend."""
    problem = linear.problem
    shaped = {term.variables[0]: term for term in linear.terms if term.kind == "curve"}
    paid = {j: cost for j in curves if (cost := problem.encoder.variables[j].cost)}
    effects = {
        j: np.full(len(linear.coefficients[shaped[j]]), float(j not in paid)) for j in curves
    }
    for rows, features in linear.chunks() if paid else ():
        for j, cost in paid.items():
            heights = features.of(shaped[j])
            halfway = linear.total[rows] - linear.coefficients[shaped[j]] @ heights / 2
            slopes = features.inputs.sizes * problem.link.slope(halfway)
            effects[j] += heights @ slopes / len(problem.inputs) / cost
    return effects


def _mirrored_normals(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    half = rng.standard_normal(((rows + 1) // 2, columns))
    return np.vstack([half, -half])[:rows]
