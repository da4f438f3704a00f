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
    DesignMatrices,
    IncrementalModel,
)
from apportion.journeys.incremental.priors import LINK_PRECISION, families
from apportion.journeys.incremental.sampler import sample_effects
from apportion.journeys.incremental.touches import TouchDesign
from apportion.journeys.incremental.traits import TraitDesign
from apportion.results import Progress, no_progress
from apportion.stats.diagnostics import SOUND_SAMPLE_SIZE, diagnose

MOST_STEPS = 12
"""The sample worlds mostly converge in two to five, and in more where users leave."""
_MOST_HALVINGS = 8
_TOLERATED_LOSS = 5.0
"""Of log likelihood in a step. A posterior mean is itself sampled, so it can lose a little."""
_TOLERANCE, _RELATIVE_TOLERANCE = 1.5, 0.02
"""How far a step's gain in log likelihood may be from the foretold one: chosen by simulation."""
_STEP_SWEEPS = 21
"""Enough to aim a step. Only the last run of the sampler gives draws that are kept."""
_ASTRAY = 20.0
"""Of log likelihood lost by the draws' mean. Sound chains lose a few, and stray ones hundreds."""
_HOLD = 1e5
"""Times the precision of the link's prior: enough to keep the link where it is."""
_PATIENCE = 12, 1.5 * SOUND_SAMPLE_SIZE
"""The most runs of the sampler, and the effective draws that end them sooner. The margin is for
the difference between the credit and what is watched in its place."""
_MANY_CHANNELS, _PATIENCE_WITH_MANY = 100, (2, SOUND_SAMPLE_SIZE)
"""With more channels, each run takes seconds."""


def fit_incremental(
    journeys: Journeys, progress: Progress = no_progress, *, sweeps: int = 100
) -> IncrementalModel:
    """Fit from scratch. More sweeps of the sampler give steadier intervals."""
    traits = TraitDesign.learn(journeys)
    touches = TouchDesign.learn(journeys, traits.contrast_count)
    mean_log_odds = float(logit((journeys.conversions.sum() + 0.5) / (journeys.weights.sum() + 1)))
    mean = np.zeros(len(traits.precision) + len(LINK_PRECISION) + touches.width)
    mean[0] = mean_log_odds
    model = IncrementalModel(
        traits, touches, mean_log_odds, mean, mean[None], fall_in_pace=journeys.fall_in_pace
    )
    if (stride := len(journeys.codes) // BATCH_TOUCHES) > 2:
        # The first steps are rough anyway, so they are taken on a part.
        model = refit(
            model, journeys.take(np.arange(0, len(journeys), stride)), sweeps=_STEP_SWEEPS
        )
    return refit(model, journeys, progress, sweeps=sweeps)


def refit(
    model: IncrementalModel,
    journeys: Journeys,
    progress: Progress = no_progress,
    *,
    sweeps: int,
    watched: sparse.csr_array | None = None,
) -> IncrementalModel:
    """Step from `model` until the normal approximation foretells what a step gains.

    The model that comes back says whether that happened. `watched` holds the slopes, by
    parameter, of the quantities that need steady intervals.
    """
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as threads:
        batches = list(threads.map(model.columns, journeys.in_batches(BATCH_TOUCHES)))
        for step in range(MOST_STEPS):
            progress(1 - 0.7**step, "Fitting the chance of conversion")
            base = np.concatenate([model.base_and_push(batch)[0] for batch in batches])
            model = replace(model, mean_log_odds=float(np.average(base, weights=journeys.weights)))
            curvature, slope = np.zeros((len(model.mean),) * 2), np.zeros(len(model.mean))
            for more_curvature, more_slope in threads.map(partial(_approximate, model), batches):
                curvature += more_curvature.toarray()
                slope += more_slope
            moved = _posterior(model, curvature, slope, _STEP_SWEEPS)
            before = _log_likelihood(model, batches)
            change = moved.mean - model.mean
            length = change @ curvature @ change / 2
            promised, gained = slope @ change - length, _log_likelihood(moved, batches) - before
            tolerance = _TOLERANCE + _RELATIVE_TOLERANCE * length
            has_converged = model.chain is not None and bool(abs(gained - promised) < tolerance)
            if has_converged or step == MOST_STEPS - 1:
                break
            least_gain = min(0.0, float(promised)) - _TOLERATED_LOSS
            if not gained > least_gain:
                moved = _backtracked(model, moved, batches, before + least_gain)
            model = moved
    model = replace(model, chain=moved.chain, has_converged=has_converged)
    # Where channels are alike, a long chain can trade all their effects for the link's bend, far
    # beyond where the approximation holds. It is then run again with the link held.
    for hold in (0.0, _HOLD):
        curvature[model.link_columns, model.link_columns] += hold * LINK_PRECISION
        mixed = _until_mixed(model, curvature, slope, sweeps, watched)
        change = mixed.mean - model.mean
        foretold = float(slope @ change - change @ curvature @ change / 2)
        if _log_likelihood(mixed, batches) > before + min(0.0, foretold) - _ASTRAY:
            return mixed
    return replace(mixed, has_converged=False)


def _backtracked(
    start: IncrementalModel, moved: IncrementalModel, batches: list[DesignMatrices], floor: float
) -> IncrementalModel:
    """Halve a step until the log likelihood is above `floor`. A step that fails is not taken."""
    for _ in range(_MOST_HALVINGS):
        moved = replace(moved, mean=(moved.mean + start.mean) / 2)
        if _log_likelihood(moved, batches) > floor:
            return moved
    return replace(moved, mean=start.mean)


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
    normal, silences = slice(len(prior)), model.traits.silence_columns
    rest = np.append(np.arange(len(prior), len(slope)), silences)
    score = slope + curvature @ model.mean
    covariance = np.linalg.inv(curvature[normal, normal] + prior)
    alone, offset = covariance @ score[normal], covariance @ curvature[normal, rest]
    effects, chain = sample_effects(
        families(model.touches, model.fall_in_pace),
        curvature[np.ix_(rest, rest)] - curvature[rest, normal] @ offset,
        score[rest] - curvature[rest, normal] @ alone,
        sweeps,
        model.chain,
    )
    draws = np.hstack([alone - effects @ offset.T, effects[:, : model.touches.width]])
    draws[:, silences] += effects[:, model.touches.width :]
    mean = draws.mean(axis=0)
    noise = np.random.default_rng([1, chain.runs]).normal(size=(len(draws), len(prior)))
    draws[:, normal] += noise @ np.linalg.cholesky(covariance).T
    return replace(model, mean=mean, draws=draws, chain=chain)


def _until_mixed(
    model: IncrementalModel,
    curvature: Floats,
    slope: Floats,
    sweeps: int,
    watched: sparse.csr_array | None,
) -> IncrementalModel:
    """More runs of the chain, for as long as a watched quantity has too few effective draws."""
    runs = [_posterior(model, curvature, slope, sweeps)]
    draws = runs[0].draws
    most, enough = _PATIENCE if len(model.touches.rank) <= _MANY_CHANNELS else _PATIENCE_WITH_MANY
    while watched is not None and len(runs) < most:
        if diagnose((watched @ draws.T).T[None]).effective_sample_size.min() >= enough:
            break
        runs.append(_posterior(replace(model, chain=runs[-1].chain), curvature, slope, sweeps))
        draws = np.vstack([draws, runs[-1].draws])
    return replace(runs[-1], mean=np.mean([run.mean for run in runs], axis=0), draws=draws)
