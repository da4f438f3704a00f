"""Gauss-Newton steps to a form's posterior mode, with noise and variances set by the evidence."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import solve_triangular

from apportion.arrays import Floats
from apportion.drivers.smooth.moments import cholesky, inverse
from apportion.drivers.smooth.noise import Noise
from apportion.drivers.smooth.shrinkage import (
    FLAG_VARIANCE,
    LEAST_FREEDOM,
    SIZE_TAILS,
    Support,
    common_scale_posterior,
    support,
)
from apportion.drivers.smooth.state import State
from apportion.drivers.smooth.terms import Term
from apportion.drivers.smooth.variables import Variable

_LEAST_NOISE = 3e-4
_CORRELATION_SPREAD = 0.3
_LEAST_USEFUL_FREEDOM = 0.05


@dataclass(eq=False)
class Search:
    state: State
    supports: dict[Term, Support] = field(default_factory=dict)
    """Of every term that has been weighed, including those since dropped."""
    evidence: float = -np.inf
    """The log evidence, by Laplace's approximation."""
    freedom: float = 0.0
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """Of the coefficients, as of the last step."""
    unsettled: float = np.inf
    """What the last step gained, in log density."""
    _trends: dict[Term, tuple[bool | None, float]] = field(default_factory=dict)
    _last_step: Floats | None = None

    def copy(self, state: State) -> "Search":
        return replace(self, state=state, supports=dict(self.supports))

    def run(self, most_steps: int, tolerance: float) -> None:
        self._trends, self._last_step = {}, None
        # Among many records, a given gain moves the answers by less.
        tolerance *= min(1 + len(self.state.problem.target) / 1000, 5)
        for done in range(most_steps):
            self._step()
            if done and self.unsettled < tolerance:
                return

    def drop_idle_terms(self) -> None:
        """A driver whose sign is known keeps only the interactions that are all but certain."""
        variables = self.state.problem.reader.variables
        idle = [
            term
            for term in self.state.terms
            if term.prior and term.prior.chance < 1
            if self.supports[term].freedom < _LEAST_USEFUL_FREEDOM
            or (self.supports[term].chance < 0.9 and any(variables[j].sign for j in term.variables))
        ]
        self.state = self.state.without(idle)

    def _step(self) -> None:
        state = self.state
        noise = _tuned_noise(state)
        normal = state.normal(noise)
        products = state.with_tests(normal)
        precisions = state.prior_precisions
        self.covariance = inverse(cholesky(products[:-1, :-1], precisions))
        mean = state.vector + self.covariance @ (products[:-1, -1] - precisions * state.vector)
        variances = self._tuned_variances(mean)

        tuned = state.but(variances=variances, noise=noise)
        precisions = tuned.prior_precisions
        self.freedom = float(np.sum(1 - self.covariance.diagonal() * precisions))
        self.freedom += len(state.levels) - 1
        self.evidence = _linear_evidence(state, noise, precisions) + self._evidence_beyond(noise)
        step = mean - state.vector
        if self._last_step is not None and _turns_back(step, self._last_step, products[:-1, :-1]):
            step /= 2
        self._last_step = step
        moved = self._line_search(tuned, step, normal.level_steps(step))
        problem = state.problem
        fit = problem.target, moved.mean, problem.inputs.groups
        refitted = noise.refitted(*fit).with_freaks(*fit, dated=bool(problem.reader.seasons))
        self.state = moved.with_noise(refitted)

    def _tuned_variances(self, mean: Floats) -> dict[Term, float]:
        """One term after another, keeping `mean` and the covariance up to date in place."""
        state, covariance = self.state, self.covariance
        variances = dict(state.variances)
        variables = state.problem.reader.variables
        curves = {t: variables[t.variables[0]] for t in state.terms if t.kind == "curve"}
        sizes = np.array([variances[t] for t in curves if not curves[t].is_flag]).clip(1e-3)
        shape, rate = common_scale_posterior(sizes, state.problem.expected_size)
        for term, place in state.places.items():
            old, own = variances[term], covariance[place, place]
            rose, pace = self._trends.get(term, (None, 1.0))
            if term.prior:
                self.supports[term] = support(term.prior, old, mean[place], own, pace)
                new = self.supports[term].variance
            elif term.kind == "curve":
                new = _size_variance(
                    old, mean[place][0], own[0, 0], float(shape / rate), curves[term]
                )
            else:
                continue
            # A variance that keeps turning back takes ever shorter steps.
            turned = rose is not None and rose != (new > old)
            self._trends[term] = new > old, pace / 2 if turned else min(1.4 * pace, 1.0)
            if abs(np.log(new / old)) < 0.02:
                continue
            change = 1 / new - 1 / old
            columns = covariance[:, place]
            gain = np.linalg.solve(own + np.eye(len(own)) / change, columns.T).T
            mean -= gain @ mean[place]
            covariance -= gain @ columns.T
            variances[term] = new
        return variances

    def _evidence_beyond(self, noise: Noise) -> float:
        """What the linear Gaussian evidence leaves out: the true likelihood, and the variances."""
        state, problem = self.state, self.state.problem
        exact = noise.log_likelihood(problem.target, state.mean, problem.inputs.groups)
        squares = state.residuals @ state.residuals / noise.variance
        gaussian = -0.5 * (squares + len(problem.target) * np.log(noise.variance))
        terms = sum(
            found.correction if term in state.coefficients else found.evidence
            for term, found in self.supports.items()
        )
        return float(exact - gaussian + terms)

    def _line_search(self, tuned: State, step: Floats, level_steps: Floats) -> State:
        state, problem = self.state, self.state.problem
        correlation = tuned.noise.correlation * problem.follows

        def cost(at: State) -> float:
            errors = (problem.target - at.mean) / state.spreads
            fresh = (errors - correlation * np.roll(errors, 1)) ** 2 / (1 - correlation**2)
            prior = at.vector**2 @ tuned.prior_precisions
            prior += at.levels @ at.levels / problem.level_variance
            tests = at.tested[:, -1] @ at.tested[:, -1]
            return float(fresh.sum() / tuned.noise.variance + prior + tests) / 2

        latents = [step[place] for term, place in state.places.items() if term.kind == "latents"]
        length = 1 / max([1.0, *(np.abs(part).max() for part in latents)])
        start = cost(state)
        for _ in range(8):
            moved = tuned.moved(length * step, length * level_steps)
            self.unsettled = start - cost(moved)
            if self.unsettled >= 0:
                return moved
            length /= 2.5
        self.unsettled = 0.0
        return tuned


def _turns_back(step: Floats, last: Floats, precision: Floats) -> bool:
    """Noise that grows with the fitted mean can make the fit swing between two points."""
    pushed = precision @ step
    return bool(pushed @ last < -0.5 * (pushed @ step))


def _size_variance(old: float, mean: float, variance: float, scale: float, of: Variable) -> float:
    """A size that goes against its known sign is pinned to zero."""
    if of.sign * mean < 0:
        return min(old, LEAST_FREEDOM / max(1 / variance - 1 / old, 1e-9))
    if of.is_flag:
        return FLAG_VARIANCE
    return (SIZE_TAILS * scale + mean**2 + variance) / (SIZE_TAILS + 1)


def _linear_evidence(state: State, noise: Noise, precisions: Floats) -> float:
    normal = state.normal(noise)
    products = state.with_tests(normal)
    factor = cholesky(products[:-1, :-1], precisions)
    pull = products[:-1, -1] - precisions * state.vector
    explained = solve_triangular(factor, pull, lower=True, check_finite=False)
    misfit = products[-1, -1] + state.vector**2 @ precisions - explained @ explained
    volume = 2 * np.log(factor.diagonal()).sum() - np.log(precisions).sum() + normal.log_determinant
    return float(-0.5 * (misfit + volume + len(state.problem.target) * np.log(noise.variance)))


def _tuned_noise(state: State) -> Noise:
    noise = state.noise
    if noise.family == "continuous":
        noise = replace(noise, variance=_noise_variance(state))
    if noise.family == "yes_no" or not state.problem.follows.any():
        return noise

    def at(correlation: float) -> Noise:
        if noise.family != "continuous":
            return replace(noise, correlation=correlation)
        # Holding each period's fresh noise keeps the variance near its best.
        variance = noise.variance * (1 - noise.correlation**2) / (1 - correlation**2)
        return replace(noise, correlation=correlation, variance=variance)

    centre, width = np.arctanh(noise.correlation), 0.1
    below, here, above = (
        _linear_evidence(state, at(np.tanh(z)), state.prior_precisions)
        - 0.5 * (np.tanh(z) / _CORRELATION_SPREAD) ** 2
        for z in (centre - width, centre, centre + width)
    )
    bend = max(2 * here - below - above, 1e-3)
    step = np.clip(width * (above - below) / (2 * bend), -0.5, 0.5)
    return at(float(np.clip(np.tanh(centre + step), -0.5, 0.98)))


def _noise_variance(state: State) -> float:
    """MacKay's update: the squared residuals over the records left by the parameters."""
    normal, precisions = state.normal(state.noise), state.prior_precisions
    products = state.with_tests(normal)
    covariance = inverse(cholesky(products[:-1, :-1], precisions))
    step = np.append(covariance @ (precisions * state.vector - products[:-1, -1]), 1)
    freedom = np.sum(1 - covariance.diagonal() * precisions) + len(state.levels) - 1
    left = max(len(state.problem.target) - freedom, 1)
    variance = state.noise.variance * (step @ normal.products @ step) / left
    return float(max(variance, _LEAST_NOISE**2 * np.mean(state.weights**2)))
