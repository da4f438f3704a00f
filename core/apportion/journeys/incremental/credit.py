"""Incremental credit for conversions and for value, with the model's held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Floats
from apportion.journeys import scores
from apportion.journeys.data.journeys import Journeys, require_both_outcomes
from apportion.journeys.data.prepared import ChannelEstimates, Credit
from apportion.journeys.incremental.fitting import fit_incremental, refit
from apportion.journeys.incremental.model import IncrementalModel
from apportion.journeys.incremental.removal import remove_each
from apportion.journeys.progress import stage
from apportion.results import Progress
from apportion.stats.diagnostics import Diagnostics, diagnose

FEWEST_OUTCOMES = 20
"""Of conversions, and of the rest. With fewer, the held-out fifth has next to none."""
SCORING_SWEEPS = 45
"""Scores need only the posterior mean."""
_CREDIT_SWEEPS = 500
"""Intervals need its spread too."""


class IncrementalCredit(NamedTuple):
    model: IncrementalModel
    credit: Credit
    base: float
    """The conversions that are expected with no touch at all."""
    held_out: scores.Ranking
    aure: float
    lost: Floats
    """For each exposure, the chance of conversion that goes with it."""
    worth: Floats | None
    """For each journey, what a conversion of it is expected to be worth."""
    diagnostics: Diagnostics
    """Of each channel's credit."""


def incremental_credit(journeys: Journeys, scale: float, progress: Progress) -> IncrementalCredit:
    """Score a fit to four users in five, then fit to all. `scale` takes a sample to the whole."""
    require_both_outcomes(journeys, FEWEST_OUTCOMES, "Incremental credit")
    trial, held_out, aure = _held_out_scores(journeys, progress)
    model = refit(trial, journeys, stage(progress, 0.6, 0.9), sweeps=_CREDIT_SWEEPS)
    progress(0.9, "Deleting each channel's touches")
    people = scale * journeys.weights
    worth = None if journeys.value is None else expected_value(model, journeys, journeys.value)
    removal = remove_each(model, journeys, people, *([] if worth is None else [people * worth]))
    counted, value = removal.totals[0], None
    if worth is not None:
        estimate, error = removal.totals[1]
        mean_error = np.sqrt(journeys.value_variance / journeys.conversions.sum())
        value = ChannelEstimates(estimate, np.hypot(error, counted.estimate * mean_error))
    base = float(people @ removal.base_chance)
    return IncrementalCredit(
        model,
        Credit(counted, value),
        base,
        held_out,
        aure,
        removal.lost,
        worth,
        diagnose(removal.draws[None]),
    )


def _held_out_scores(
    journeys: Journeys, progress: Progress
) -> tuple[IncrementalModel, scores.Ranking, float]:
    fitted, scored = journeys.split()
    trial = fit_incremental(fitted, stage(progress, 0, 0.5), sweeps=SCORING_SWEEPS)
    progress(0.5, "Scoring the model on held-out users")
    ranked, judged = _thinned(fitted), _thinned(scored).with_ages()
    credit = remove_each(trial, ranked, ranked.weights).totals[0].estimate
    aure = scores.removal_curve(trial.predict, judged, credit).aure
    return trial, scores.ranking(scored, trial.predict(scored)), aure


def _thinned(journeys: Journeys) -> Journeys:
    """AURE averages predictions and not outcomes, so some tens of thousands of users settle it."""
    stride = 1 if journeys.user is None else max(1, len(journeys) // 30_000)
    return journeys.take(np.arange(0, len(journeys), stride))


def expected_value(model: IncrementalModel, journeys: Journeys, value: Floats) -> Floats:
    """A ridge regression of converters' values on their traits and the channels that they met."""
    exposures, counts = journeys.exposures, journeys.conversions
    column = np.minimum(model.touches.rank[exposures.channel], 50)
    met = sparse.csr_array((np.ones(len(column)), (exposures.journey, column)))
    columns = sparse.hstack([model.traits.columns(journeys)[0], met], format="csr")
    mean, centre = value.sum() / counts.sum(), counts @ columns / counts.sum()
    weighted = sparse.diags_array(counts) @ columns
    gram = (columns.T @ weighted).toarray() - counts.sum() * np.outer(centre, centre)
    penalty = 100 * np.eye(len(gram))  # Each shifts the value by about a tenth of its spread.
    slopes = np.linalg.solve(gram + penalty, (value - mean * counts) @ columns)
    return np.asarray(mean + columns @ slopes - centre @ slopes)
