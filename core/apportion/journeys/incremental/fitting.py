"""Fitting the model: Gauss-Newton steps, each to the mean of an approximate posterior."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, log_expit, logit

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.incremental.model import (
    BATCH_TOUCHES,
    LINK_PRECISION,
    DesignMatrices,
    IncrementalModel,
)
from apportion.journeys.incremental.priors import families
from apportion.journeys.incremental.sampler import sample_effects
from apportion.journeys.incremental.touches import TouchDesign
from apportion.journeys.incremental.traits import TraitDesign
from apportion.results import Progress, no_progress

_MOST_STEPS = 8


def fit_incremental(
    journeys: Journeys, progress: Progress = no_progress, *, sweeps: int = 100
) -> IncrementalModel:
    """Fit from scratch. More sweeps of the sampler give steadier intervals."""
    traits = TraitDesign.learn(journeys)
    touches = TouchDesign.learn(journeys, traits.contrast_count)
    usual_odds = float(logit((journeys.conversions.sum() + 0.5) / (journeys.weights.sum() + 1)))
    mean = np.zeros(len(traits.precision) + len(LINK_PRECISION) + touches.width)
    mean[0] = usual_odds
    model = IncrementalModel(traits, touches, usual_odds, mean, mean[None])
    if (stride := len(journeys.codes) // BATCH_TOUCHES) > 2:
        # The first steps are rough anyway, so they are taken on a part.
        model = refit(model, journeys.take(np.arange(0, len(journeys), stride)), sweeps=30)
    return refit(model, journeys, progress, sweeps=sweeps)


def refit(
    model: IncrementalModel, journeys: Journeys, progress: Progress = no_progress, *, sweeps: int
) -> IncrementalModel:
    """Step from `model` until the normal approximation foretells what a step gains."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        batches = list(threads.map(model.columns, journeys.in_batches(BATCH_TOUCHES)))
        for step in range(_MOST_STEPS):
            progress(1 - 0.7**step, "Fitting the chance of conversion")
            base = np.concatenate([model.base_and_push(batch)[0] for batch in batches])
            model = replace(model, usual_odds=float(np.average(base, weights=journeys.weights)))
            curvature, slope = np.zeros((len(model.mean),) * 2), np.zeros(len(model.mean))
            for more_curvature, more_slope in threads.map(partial(_approximate, model), batches):
                curvature += more_curvature.toarray()
                slope += more_slope
            moved, before = _posterior(model, curvature, slope, 30), _log_likelihood(model, batches)
            change = moved.mean - model.mean
            length = change @ curvature @ change / 2
            promised, gained = slope @ change - length, _log_likelihood(moved, batches) - before
            is_settled = model.chain is not None and abs(gained - promised) < 1.5 + 0.02 * length
            if is_settled or step == _MOST_STEPS - 1:
                break
            for _ in range(8):
                if gained > min(0.0, float(promised)) - 5:
                    break
                moved = replace(moved, mean=(moved.mean + model.mean) / 2)
                gained = _log_likelihood(moved, batches) - before
            model = moved
    return _posterior(replace(model, chain=moved.chain), curvature, slope, sweeps)


def _log_likelihood(model: IncrementalModel, batches: list[DesignMatrices]) -> float:
    odds = ((batch.journeys, model.response(batch).log_odds) for batch in batches)
    return float(sum(part.weights @ log_expit(each) - part.nulls @ each for part, each in odds))


def _approximate(
    model: IncrementalModel, columns: DesignMatrices
) -> tuple[sparse.csc_array, Floats]:
    """The log likelihood's curvature and slope at the model's mean."""
    response, journeys = model.response(columns), columns.journeys
    chance = expit(response.log_odds)
    root = np.sqrt(journeys.weights * np.maximum(chance * (1 - chance), 1e-9))
    parts = [
        sparse.diags_array(root * response.by_base) @ columns.traits,
        sparse.csr_array(response.by_link * root[:, None]),
        sparse.diags_array(root * response.by_push) @ columns.touches.by_journey,
    ]
    slopes = sparse.hstack(parts, format="csr")
    residual = (journeys.conversions - journeys.weights * chance) / root
    return slopes.T @ slopes, slopes.T @ residual


def _posterior(
    model: IncrementalModel, curvature: Floats, slope: Floats, sweeps: int
) -> IncrementalModel:
    """Traits and link have normal priors, so they are integrated out and drawn afterwards."""
    prior = linalg.block_diag(model.traits.precision, LINK_PRECISION)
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
