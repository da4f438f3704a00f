"""Gauss-Newton steps to a form's posterior mode, with noise and variances set by the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from scipy.linalg import solve_triangular

from apportion.arrays import Floats
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.inference.normal_equations import (
    cholesky,
    inverse,
    inverse_factor,
)
from apportion.drivers.smooth.inference.term_evidence import (
    LEAST_FREEDOM,
    TermEvidence,
    term_evidence_of,
)
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.density import log_likelihood, log_prior
from apportion.drivers.smooth.model.likelihood import Noise
from apportion.drivers.smooth.model.terms import Term
from apportion.drivers.smooth.model.variables import Variable

T = TypeVar("T")

_LEAST_NOISE = 1e-3
"""In units. About the error of the curves' basis, which data without noise must still allow for."""
_LEAST_USEFUL_FREEDOM = 0.05
"""A term with fewer effective parameters changes no answer that shows."""
_MOST_SHORTENINGS = 8
_CERTAIN = 0.9
_ANCHOR_SLACK = 0.1
_SLACK = 2.0
"""In log likelihood: a loss too small to be evidence of anything."""


@dataclass(eq=False)
class ModeSearch:
    state: State
    term_evidence: dict[Term, TermEvidence] = field(default_factory=dict)
    """Of every term that has been weighed, including those since dropped."""
    evidence: float = -np.inf
    """The log evidence, by Laplace's approximation."""
    freedom: float = 0.0
    covariance: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """Of the coefficients, as of the last step."""
    unsettled: float = np.inf
    """What the last step gained in log density or, if it failed, what it should have gained."""
    _trends: dict[Term, tuple[bool | None, float]] = field(default_factory=dict)
    _last_step: Floats | None = None

    def copy(self, state: State) -> "ModeSearch":
        return replace(self, state=state, term_evidence=dict(self.term_evidence))

    def run(self, most_steps: int, tolerance: float) -> None:
        self._trends, self._last_step = {}, None
        # Among many records, a given gain moves the answers by less.
        tolerance *= min(1 + len(self.state.problem.target) / 1000, 5)
        for done in range(most_steps):
            self._anchor_local_terms()
            self._step()
            if done and self.unsettled < tolerance:
                return

    def drop_idle_terms(self) -> None:
        """A term that could overrule a sign or a prior on ROI must be all but certain."""
        variables = self.state.problem.encoder.variables

        def is_idle(term: Term) -> bool:
            found = self.term_evidence[term]
            guarded = term.kind not in ("local", "drift", "hidden") and any(
                variables[j].sign or variables[j].cost for j in term.variables
            )
            return found.freedom < _LEAST_USEFUL_FREEDOM or (guarded and found.chance < _CERTAIN)

        idle = [term for term in self.state.terms if term.is_optional and is_idle(term)]
        self.state = self.state.without(idle)

    def _anchor_local_terms(self) -> None:
        """They follow their driver's curve between steps, and not within one.

        A step would else steepen the curve, just so that their many coefficients could shrink.
        """
        state = self.state
        moved = {
            term: term.anchored(state.latents)
            for term in state.terms
            if term.kind == "local" and term.shapes is not None
            if np.abs(term.shapes - state.latents[term.variables[0]]).max(initial=0) > _ANCHOR_SLACK
        }

        def renamed(by_term: Mapping[Term, T]) -> dict[Term, T]:
            return {moved.get(term, term): value for term, value in by_term.items()}

        if moved:
            self.term_evidence, self._trends = renamed(self.term_evidence), renamed(self._trends)
            coefficients, variances = renamed(state.coefficients), renamed(state.variances)
            self.state = state.but(coefficients=coefficients, variances=variances)

    def _step(self) -> None:
        state = self.state
        noise = _tuned_noise(state)
        normal = state.normal(noise)
        products = state.with_tests(normal)
        precisions = state.prior_precisions
        self.covariance = inverse(cholesky(products[:-1, :-1], precisions))
        mean = state.vector + self.covariance @ (products[:-1, -1] - precisions * state.vector)
        variances = self._tuned_variances(mean)

        tuned = state.with_noise(noise, variances=variances)
        precisions = tuned.prior_precisions
        self.freedom = float(np.sum(1 - self.covariance.diagonal() * precisions))
        self.freedom += len(state.levels) - 1
        self.evidence = _linear_evidence(state, noise, precisions) + self._evidence_beyond(noise)
        step = mean - state.vector
        if self._last_step is not None and _turns_back(step, self._last_step, products[:-1, :-1]):
            step /= 2
        self._last_step = step
        moved = self._line_search(tuned, step, normal.level_steps(step), products)
        self.state = with_refitted_noise(moved)

    def _tuned_variances(self, mean: Floats) -> dict[Term, float]:
        """One term after another, keeping `mean` and the covariance up to date in place."""
        state, covariance = self.state, self.covariance
        variances = dict(state.variances)
        variables = state.problem.encoder.variables
        curves = {t: variables[t.variables[0]] for t in state.terms if t.kind == "curve"}
        usual = {t: state.problem.usual_sizes[t.variables[0]] ** 2 for t in curves}
        scales = {
            paid: priors.shared_scale(
                np.array(
                    [
                        variances[t] / usual[t]
                        for t, v in curves.items()
                        if bool(v.cost) == paid and not v.is_yes_no
                    ]
                ).clip(2e-3)
            )
            for paid in (False, True)
        }
        # The covariance falls by gains.T @ changed, which is applied to each term in its turn and
        # to the whole matrix only once.
        gains, changed, count = np.empty_like(covariance), np.empty_like(covariance), 0
        for term, place in state.places.items():
            if not term.prior and term.kind != "curve":
                continue
            old, pending = variances[term], gains[:count, place].T
            own = covariance[place, place] - pending @ changed[:count, place]
            rose, pace = self._trends.get(term, (None, 1.0))
            if term.prior:
                self.term_evidence[term] = term_evidence_of(term.prior, old, mean[place], own, pace)
                new = self.term_evidence[term].variance
            else:
                scale = usual[term] * scales[bool(curves[term].cost)]
                new = _size_variance(old, mean[place][0], own[0, 0], scale, curves[term])
            # A variance that keeps turning back takes ever shorter steps.
            turned = rose is not None and rose != (new > old)
            self._trends[term] = new > old, pace / 2 if turned else min(1.4 * pace, 1.0)
            if abs(np.log(new / old)) < 0.02:
                continue
            change = 1 / new - 1 / old
            rows = slice(count, count + len(own))
            changed[rows] = covariance[place] - pending @ changed[:count]
            gains[rows] = np.linalg.solve(own + np.eye(len(own)) / change, changed[rows])
            mean -= mean[place] @ gains[rows]
            variances[term], count = new, rows.stop
        covariance -= gains[:count].T @ changed[:count]
        return variances

    def _evidence_beyond(self, noise: Noise) -> float:
        """What the linear Gaussian evidence leaves out: the true likelihood, and the variances."""
        state, problem = self.state, self.state.problem
        residuals = state.residuals * noise.clustering.design_effect**0.5
        squares, count = residuals @ residuals, len(problem.target)
        if noise.family == "continuous":
            # Short of the mode the residuals are all too large, and are no outliers for that.
            noise = replace(noise, variance=max(noise.variance, squares / count))
        exact = noise.log_likelihood(problem.target, state.mean, problem.inputs.groups)
        gaussian = -0.5 * (squares / noise.variance + count * np.log(noise.variance))
        terms = sum(
            found.correction if term in state.coefficients else found.evidence
            for term, found in self.term_evidence.items()
        )
        return float(exact - gaussian + terms)

    def _line_search(
        self, tuned: State, step: Floats, level_steps: Floats, products: Floats
    ) -> State:
        state = self.state
        latents = [step[place] for term, place in state.places.items() if term.kind == "latents"]
        length = 1 / max([1.0, *(np.abs(part).max() for part in latents)])
        slope, curvature = step @ products[:-1, -1], step @ products[:-1, :-1] @ step
        likelihood, prior = log_likelihood(tuned, state.spreads), log_prior(tuned)
        for _ in range(_MOST_SHORTENINGS):
            moved = tuned.moved(length * step, length * level_steps)
            gain = log_likelihood(moved, state.spreads) - likelihood
            foreseen = length * slope - length**2 * curvature / 2
            # A term that is fading out gains much from its prior, which must not excuse a misfit.
            if gain >= max(prior - log_prior(moved), min(foreseen, 0) - _SLACK):
                self.unsettled = min(gain + log_prior(moved) - prior, float(curvature))
                return moved
            length /= 2.5
        self.unsettled = float(curvature / 2)
        return tuned


def with_refitted_noise(state: State) -> State:
    """Its pattern from record to record, outliers included."""
    problem = state.problem
    fit = problem.target, state.mean, problem.inputs.groups
    noise = state.noise.refitted(*fit)
    if any(term.event for term in state.terms):
        noise = noise.with_events(state.event_effects, *fit[1:])
    noise = noise.with_outliers(*fit)
    if problem.clusters is not None and noise.family == "continuous":
        noise = noise.with_clusters(*fit, problem.clusters)
    return state.with_noise(noise)


def _turns_back(step: Floats, last: Floats, precision: Floats) -> bool:
    """Noise that grows with the fitted mean can make the fit swing between two points."""
    pushed = precision @ step
    return bool(pushed @ last < -0.5 * (pushed @ step))


def _size_variance(old: float, mean: float, variance: float, scale: float, of: Variable) -> float:
    """A size that goes against its known sign is pinned to zero."""
    if of.sign * mean < 0:
        return min(old, LEAST_FREEDOM / max(1 / variance - 1 / old, 1e-9))
    if of.is_yes_no:
        return priors.YES_NO_SPREAD**2
    return priors.size_variance(scale, mean**2 + variance)


def _linear_evidence(state: State, noise: Noise, precisions: Floats) -> float:
    normal = state.normal(noise)
    products = state.with_tests(normal)
    factor = cholesky(products[:-1, :-1], precisions)
    score = products[:-1, -1] - precisions * state.vector
    explained = solve_triangular(factor, score, lower=True, check_finite=False)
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
        - 0.5 * (np.tanh(z) / priors.NOISE_CORRELATION_SPREAD) ** 2
        for z in (centre - width, centre, centre + width)
    )
    bend = max(2 * here - below - above, 1e-3)
    step = np.clip(width * (above - below) / (2 * bend), -0.5, 0.5)
    return at(float(np.clip(np.tanh(centre + step), -0.5, 0.98)))


def _noise_variance(state: State) -> float:
    """MacKay's update: the squared residuals over the records left by the parameters."""
    normal, precisions = state.normal(state.noise), state.prior_precisions
    products = state.with_tests(normal)
    root = inverse_factor(cholesky(products[:-1, :-1], precisions))
    step = np.append(root @ (precisions * state.vector - products[:-1, -1]) @ root, 1)
    freedom = np.sum(1 - np.einsum("ij,ij->j", root, root) * precisions) + len(state.levels) - 1
    left = max(len(state.problem.target) - freedom, 1)
    variance = state.noise.variance * (step @ normal.products @ step) / left
    return float(max(variance, _LEAST_NOISE**2 * np.mean(state.weights**2)))
