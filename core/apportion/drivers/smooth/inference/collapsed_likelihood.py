"""The likelihood of the drivers' curves alone, which is a small quadratic form."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from apportion.arrays import Floats
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.inference.normal_equations import NormalEquations, cholesky
from apportion.drivers.smooth.model.terms import Term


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
