"""The chance of conversion, given a journey's touches and its user's traits.

log odds = base(traits) + gain(base) × bend(push), where push adds up the touches' effects.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, log_expit, logit

from apportion.arrays import Floats
from apportion.errors import DoesNotApplyError
from apportion.journeys.incremental.priors import families
from apportion.journeys.incremental.sampler import sample_effects
from apportion.journeys.incremental.touches import TouchColumns, TouchDesign
from apportion.journeys.incremental.traits import TraitDesign
from apportion.journeys.journeys import Journeys
from apportion.results import Progress, no_progress

FEWEST_OUTCOMES = 20
_LINK_PRECISION = np.diag(np.array([0.25, 0.12, 0.08]) ** -2)
"""Of the prior on two bends and the gain. At zero they leave a logistic regression."""
_PUSHES = np.linspace(-40, 40, 4001)
_DEPTH = 4 * np.tanh(np.abs(_PUSHES) / 4)


class Columns(NamedTuple):
    traits: sparse.csr_array
    touches: TouchColumns


class Response(NamedTuple):
    """Log odds, and their slopes."""

    log_odds: Floats
    by_base: Floats
    by_push: Floats
    by_link: Floats


@dataclass(frozen=True, eq=False)
class IncrementalModel:
    traits: TraitDesign
    touches: TouchDesign
    usual_odds: float
    """The mean of the base, around which the gain is 1."""
    mean: Floats
    """Of the parameters: the traits', then the link's, then the touches'."""
    draws: Floats
    chain: Floats | None = None
    """Where the sampler stopped."""

    def predict(self, journeys: Journeys) -> Floats:
        """Each journey's chance of converting."""
        return np.asarray(expit(self.respond(*self.base_and_push(self.columns(journeys))).log_odds))

    def columns(self, journeys: Journeys) -> Columns:
        traits, contrasts = self.traits.columns(journeys)
        return Columns(traits, self.touches.columns(journeys, contrasts))

    @property
    def effects(self) -> Floats:
        return self.mean[-self.touches.width :]

    def base_and_push(self, columns: Columns) -> tuple[Floats, Floats]:
        base = columns.traits @ self.mean[: columns.traits.shape[1]]
        return base, columns.touches.by_journey @ self.effects

    def respond(self, base: Floats, push: Floats) -> Response:
        """The bend is the integral of a positive slope, so more push never lowers the chance."""
        early, late, damping = self.mean[: -self.touches.width][-len(_LINK_PRECISION) :]
        slope = np.exp(-early * _DEPTH - late * _DEPTH**2)
        step = _PUSHES[1] - _PUSHES[0]
        curves = np.array([slope, -_DEPTH * slope, -(_DEPTH**2) * slope])
        curves = (np.cumsum(curves, axis=1) - curves / 2) * step
        curves -= curves[:, [len(_PUSHES) // 2]]
        place = (np.clip(push, _PUSHES[0], _PUSHES[-2]) - _PUSHES[0]) / step
        below = place.astype(np.int64)
        bent, by_early, by_late = curves[:, below] + np.diff(curves)[:, below] * (place - below)
        keenness = base - self.usual_odds
        gain = np.exp(-damping * keenness)
        by_link = np.column_stack([by_early, by_late, -keenness * bent]) * gain[:, None]
        return Response(base + gain * bent, 1 - damping * gain * bent, gain * slope[below], by_link)


def require_both_outcomes(journeys: Journeys) -> None:
    converted, rest = journeys.conversions.sum(), journeys.nulls.sum()
    if rest == 0:
        raise DoesNotApplyError(
            "Incremental credit does not apply: it compares journeys that converted with journeys "
            "that did not, and these data hold converters only."
        )
    if min(converted, rest) < FEWEST_OUTCOMES:
        raise DoesNotApplyError(
            f"Incremental credit does not apply: it needs {FEWEST_OUTCOMES} journeys that "
            f"converted and {FEWEST_OUTCOMES} that did not. There are {converted:,.0f} and "
            f"{rest:,.0f}."
        )


def fit_incremental(
    journeys: Journeys, progress: Progress = no_progress, *, sweeps: int = 100
) -> IncrementalModel:
    """Fit from scratch. More sweeps of the sampler give steadier intervals."""
    traits = TraitDesign.learn(journeys)
    touches = TouchDesign.learn(journeys, traits.contrast_count)
    usual_odds = float(logit((journeys.conversions.sum() + 0.5) / (journeys.weights.sum() + 1)))
    mean = np.zeros(len(traits.precision) + len(_LINK_PRECISION) + touches.width)
    mean[0] = usual_odds
    model = IncrementalModel(traits, touches, usual_odds, mean, mean[None])
    return refit(model, journeys, progress, sweeps=sweeps)


def refit(
    model: IncrementalModel, journeys: Journeys, progress: Progress = no_progress, *, sweeps: int
) -> IncrementalModel:
    """Take Gauss-Newton steps from `model` to the posterior mean for these journeys."""
    columns = model.columns(journeys)
    for step in range(12):
        progress(1 - 0.7**step, "Fitting the chance of conversion")
        base = model.base_and_push(columns)[0]
        model = replace(model, usual_odds=float(np.average(base, weights=journeys.weights)))
        curvature, slope = _approximate(model, columns, journeys)
        moved = _posterior(model, curvature, slope, 30)
        before = _log_likelihood(model, columns, journeys)
        change = moved.mean - model.mean
        promised = slope @ change - change @ curvature @ change / 2
        gained = _log_likelihood(moved, columns, journeys) - before
        if step and abs(gained - promised) < 1.5:
            break
        for _ in range(8):
            if _log_likelihood(moved, columns, journeys) - before > min(0, promised) - 5:
                break
            moved = replace(moved, mean=(moved.mean + model.mean) / 2)
        last, model = model, moved
    else:
        model = last
    return _posterior(replace(model, chain=moved.chain), curvature, slope, sweeps)


def _log_likelihood(model: IncrementalModel, columns: Columns, journeys: Journeys) -> float:
    odds = model.respond(*model.base_and_push(columns)).log_odds
    return float(journeys.weights @ log_expit(odds) - journeys.nulls @ odds)


def _approximate(
    model: IncrementalModel, columns: Columns, journeys: Journeys
) -> tuple[Floats, Floats]:
    """The log likelihood's curvature and slope at the model's mean."""
    response = model.respond(*model.base_and_push(columns))
    chance = expit(response.log_odds)
    root = np.sqrt(journeys.weights * np.maximum(chance * (1 - chance), 1e-9))
    parts = [
        sparse.diags_array(root * response.by_base) @ columns.traits,
        sparse.csr_array(response.by_link * root[:, None]),
        sparse.diags_array(root * response.by_push) @ columns.touches.by_journey,
    ]
    slopes = sparse.hstack(parts, format="csr")
    residual = (journeys.conversions - journeys.weights * chance) / root
    return (slopes.T @ slopes).toarray(), slopes.T @ residual


def _posterior(
    model: IncrementalModel, curvature: Floats, slope: Floats, sweeps: int
) -> IncrementalModel:
    """Traits and link have normal priors, so they are integrated out and drawn afterwards."""
    prior = linalg.block_diag(model.traits.precision, _LINK_PRECISION)
    normal, rest = slice(len(prior)), slice(len(prior), None)
    pull = slope + curvature @ model.mean
    covariance = np.linalg.inv(curvature[normal, normal] + prior)
    alone, offset = covariance @ pull[normal], covariance @ curvature[normal, rest]
    effects, chain = sample_effects(
        families(model.touches),
        curvature[rest, rest] - curvature[rest, normal] @ offset,
        pull[rest] - curvature[rest, normal] @ alone,
        sweeps,
        model.chain,
    )
    draws = np.hstack([alone - effects @ offset.T, effects])
    mean = draws.mean(axis=0)
    noise = np.random.default_rng(0).normal(size=(len(draws), len(prior)))
    draws[:, normal] += noise @ np.linalg.cholesky(covariance).T
    return replace(model, mean=mean, draws=draws, chain=chain)
