"""When users converted, where the log gives a conversion only the time of its last touch."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.spatial import KDTree

from apportion.arrays import Floats, Ints
from apportion.journeys.data.timelines import Timelines
from apportion.journeys.hazard.choice import ModelChoice
from apportion.journeys.incremental.traits import TraitDesign

_MOST_DONORS = 200_000
"""Gaps to draw from. More would be no closer a match."""
_CLEAR = 3.0
"""A log likelihood ratio: odds of 20 to 1."""
_STRAY = 0.05
"""The share of conversions that may come with their touch in a log where the rest wait."""
_DRAWN = (
    "Few of the log's latest touches are flagged, so users convert some time after a touch. Each "
    "such wait was drawn from the gaps between touches, which blurs how long effects last."
)
_AT_TOUCHES = "Each touch is one such moment."


def with_timing(timelines: Timelines, model: ModelChoice) -> tuple[Timelines, ModelChoice]:
    """The timelines with the conversions placed, and the model's reason with how they were."""
    if model.is_timed:
        return timelines, model
    if not np.nanmax(timelines.waits, initial=0) and _conversions_wait(timelines):
        return _with_drawn_waits(timelines), model._replace(reason=f"{model.reason} {_DRAWN}")
    at_touches = replace(timelines, waits=0 * timelines.waits, converts_at_touches=True)
    return at_touches, model._replace(reason=f"{model.reason} {_AT_TOUCHES}")


def _conversions_wait(timelines: Timelines) -> bool:
    """Whether users convert between touches, and not at them.

    A touch just before the log's end then has had little time to be followed by a conversion.
    """
    journeys, gaps = timelines.journeys, np.sort(timelines.gaps)
    if not gaps.any():
        return False
    left = timelines.log_end - timelines.times + timelines.resolution / 2
    # Only the last days are compared, so that a drift in the rate does not pass for that.
    late = np.flatnonzero((left >= 0) & (left < 4 * gaps.mean()))
    is_won = np.isin(late, journeys.offsets[1:][journeys.conversions > 0] - 1)
    in_time = _STRAY + (1 - _STRAY) * np.searchsorted(gaps, left[late]) / len(gaps)
    return bool(is_won.any() and np.log(in_time[is_won] / in_time.mean()).sum() > _CLEAR)


def _with_drawn_waits(timelines: Timelines, seed: int = 0) -> Timelines:
    """Each conversion waits as long as a like journey waited for its next touch.

    A conversion and a next touch compete, and the time to the first of two steady risks is the
    same whichever it is. Journeys are alike in their expected gap and in the time left to them.
    """
    journeys, rng = timelines.journeys, np.random.default_rng(seed)
    ends, converted = journeys.offsets[1:] - 1, journeys.conversions > 0
    donors = np.delete(np.arange(len(journeys.codes)), ends)
    donors = rng.choice(donors, min(len(donors), _MOST_DONORS), replace=False)
    touches, gaps = np.append(donors, ends[converted]), timelines.stretches[donors]
    left = np.maximum(timelines.log_end - timelines.times[touches], 0)
    in_time = np.searchsorted(np.sort(gaps), left, "right") / len(gaps)
    columns = _history(timelines, touches, in_time)
    slopes = lsqr(columns[: len(donors)], np.log(gaps + timelines.visit), damp=1)[0]
    places = np.column_stack([columns @ slopes, in_time])
    places += rng.normal(0, 0.01, places.shape)  # So that equal journeys get different donors.
    nearest = KDTree(places[: len(donors)]).query(places[len(donors) :])[1]
    waits = timelines.waits.copy()
    waits[converted] = np.minimum(gaps[nearest], left[len(donors) :])
    return replace(timelines, waits=waits)


def _history(timelines: Timelines, touches: Ints, in_time: Floats) -> sparse.csr_array:
    """What foretells the gap after each of these touches: pace so far, channel and traits."""
    journeys, times, visit = timelines.journeys, timelines.times, timelines.visit
    of, position = journeys.owner[touches], journeys.position[touches]
    tenure, last_gap = (times[touches] - times[touches - n] for n in (position, position > 0))
    pace = np.log1p([position, tenure / visit, last_gap / visit]).T
    channel = sparse.eye_array(len(journeys.channels), format="csr")[journeys.codes[touches]]
    traits = TraitDesign.learn(journeys).columns(journeys)[0][of]
    numbers = sparse.csr_array(np.column_stack([pace, position == 0, in_time]))
    return sparse.hstack([numbers, channel, traits], format="csr")
