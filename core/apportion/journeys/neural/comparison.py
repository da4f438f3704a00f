"""The comparison: every model on the same held-out users, every ranking under one judge."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats
from apportion.journeys import scores
from apportion.journeys.attribution.rules import rule_credit
from apportion.journeys.attribution.shapley import shapley_credit
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import ChannelEstimates, Credit
from apportion.journeys.holdouts import calibrated
from apportion.journeys.incremental import IncrementalModel, fit_incremental
from apportion.journeys.incremental.credit import SCORING_SWEEPS
from apportion.journeys.incremental.removal import remove_each, remove_from_moments
from apportion.journeys.neural.credit import sample
from apportion.journeys.neural.rows import moments_of
from apportion.journeys.result import JourneyResult
from apportion.journeys.scores import Predict, RemovalCurve
from apportion.results import Progress
from apportion.stats import markov

RANDOM = "random_order"
CLEAR = 2.5
"""Standard errors. Above the usual two, as up to five networks each get a try."""
_RANDOM_ORDERS = 12
_JUDGED_TOUCHES = 30_000


class Rival(NamedTuple):
    """The plain model, fitted to the users that the networks are fitted to."""

    model: IncrementalModel
    chance: Floats
    """Of each held-out journey."""
    seconds: float


class Lead(NamedTuple):
    """Of one model's AUC over another's."""

    size: float
    error: float

    @property
    def is_clear(self) -> bool:
        return self.size > max(CLEAR * self.error, 1e-9)


def fit_rival(fitted: Journeys, held_out: Journeys, progress: Progress) -> Rival:
    started = time.perf_counter()
    model = fit_incremental(fitted, progress, sweeps=SCORING_SWEEPS)
    return Rival(model, model.predict(held_out), time.perf_counter() - started)


def lead(journeys: Journeys, ours: Floats, theirs: Floats) -> Lead:
    """A paired comparison on the same journeys, after DeLong and others (1988)."""
    variance = size = 0.0
    outcomes = journeys.conversions, journeys.nulls
    for sign, (own, other) in ((-1, outcomes[::-1]), (1, outcomes)):
        gains = sign * (_beaten(ours, other) - _beaten(theirs, other))
        size = own @ gains / own.sum()
        variance += own @ (gains - size) ** 2 / own.sum() ** 2
    return Lead(float(size), float(np.sqrt(variance)))


def _beaten(chance: Floats, people: Floats) -> Floats:
    """For each journey, the share of these people who rank below it. Ties count half."""
    level = np.unique(chance, return_inverse=True)[1]
    tied = sums(level, people)
    return np.asarray((np.cumsum(tied) - tied / 2)[level] / people.sum())


def plain_credits(result: JourneyResult, rival: Rival) -> dict[str, Floats]:
    """The credit that the networks' is set beside. What the result lacks is worked out here."""
    prepared, journeys = result.prepared, result.journeys

    def incremental() -> Floats:
        if moments := moments_of(prepared):
            totals = remove_from_moments(rival.model, moments, np.ones(len(moments.rows))).totals
        else:
            totals = remove_each(rival.model, journeys, journeys.weights).totals
        credit = Credit(ChannelEstimates(*(prepared.scale * each for each in totals[0])), None)
        tested = calibrated("Incremental", credit, 0, prepared, result.settings)
        return tested.credit.conversions.estimate

    ways: dict[str, Callable[[], Floats]] = {
        "incremental": incremental,
        "markov": lambda: markov.solve(markov.fit(prepared.paths, 1))[0][0],
        "shapley": lambda: shapley_credit(prepared.paths).credit.conversions.estimate,
        "last_touch": lambda: (
            rule_credit("last_touch", prepared.converters, result.settings).conversions.estimate
        ),
    }
    return {m: result.credit(m) if m in result.methods else way() for m, way in ways.items()}


def removal_curves(
    judge: Predict, held_out: Journeys, credits: dict[str, Floats], progress: Progress
) -> dict[str, RemovalCurve]:
    """A curve for each ranking, and the mean curve of some random orders."""
    chosen, stands_for = sample(held_out.weights, held_out.lengths, _JUDGED_TOUCHES)
    some = held_out.take(chosen)
    some = replace(some, conversions=some.conversions * stands_for, nulls=some.nulls * stands_for)
    judged: dict[bytes, Floats] = {}

    def remembering(left: Journeys) -> Floats:
        """Rankings often agree on which channels are left."""
        key = np.flatnonzero(np.bincount(left.codes)).tobytes()
        if key not in judged:
            judged[key] = judge(left)
        return judged[key]

    # Turning one order round gives each channel every place, which steadies the mean.
    width = len(held_out.channels)
    shuffled = np.random.default_rng(0).permutation(width)
    turns = np.unique(np.linspace(0, width, _RANDOM_ORDERS, endpoint=False).astype(int))
    rankings = [*credits.values(), *((shuffled + turn) % width for turn in turns)]
    curves = []
    for done, ranks in enumerate(rankings):
        progress(done / len(rankings), "Deleting channels in each method's order")
        curves.append(scores.removal_curve(remembering, some, ranks.astype(float)))
    random = np.mean([curve.fall for curve in curves[len(credits) :]], axis=0)
    return dict(zip(credits, curves, strict=False)) | {RANDOM: curves[0]._replace(fall=random)}
