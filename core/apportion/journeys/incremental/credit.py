"""Incremental credit for conversions and for value, with the model's held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Floats
from apportion.journeys import scores
from apportion.journeys.incremental.model import (
    IncrementalModel,
    fit_incremental,
    refit,
    require_both_outcomes,
)
from apportion.journeys.incremental.removal import Removal
from apportion.journeys.journeys import Journeys
from apportion.journeys.prepared import Credit, Estimate
from apportion.results import Progress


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


def incremental_credit(journeys: Journeys, scale: float, progress: Progress) -> IncrementalCredit:
    """Score a fit to four users in five, then fit to all. `scale` takes a sample to the whole."""
    require_both_outcomes(journeys)
    fitted, scored = journeys.split()
    trial = fit_incremental(fitted, lambda done, doing: progress(0.5 * done, doing), sweeps=45)
    progress(0.5, "Scoring the model on held-out users")
    on_scored = Removal(trial, scored)
    ranks = Removal(trial, fitted).by_channel(fitted.weights)
    aure = scores.removal_curve(trial.predict, scored.with_ages(), ranks).aure
    model = refit(
        trial, journeys, lambda done, doing: progress(0.6 + 0.3 * done, doing), sweeps=400
    )
    progress(0.9, "Deleting each channel's touches")
    removal, people = Removal(model, journeys), scale * journeys.weights
    worth = None if journeys.value is None else expected_value(model, journeys, journeys.value)
    value = None
    if worth is not None:
        estimate, error = removal.total(people * worth)
        mean_error = np.sqrt(journeys.value_variance / journeys.conversions.sum())
        value = Estimate(estimate, np.hypot(error, removal.by_channel(people) * mean_error))
    return IncrementalCredit(
        model,
        Credit(removal.total(people), value),
        float(people @ removal.base_chance),
        scores.ranking(scored, on_scored.chance),
        aure,
        removal.lost,
        worth,
    )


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
