"""How touches dry up as a silence grows: the log's own evidence that users leave unseen.

Leaving stops a user's touches as well as their conversions, and a fading effect does not.
"""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma, gammaln

from apportion.arrays import Floats
from apportion.journeys.data.journeys import offsets_of, sums
from apportion.journeys.data.timelines import Timelines

SILENCES = np.array([0, 0.03, 0.1, 0.3, 1, 2.5, 5, 10, 15, 22, 33, 50, 80, 160, 320])
"""The knots of the time since the last touch, in visits. Ten are the mean gap between touches."""
_GONE = 7.0
"""A log rate so far below the usual is as good as none."""
_EDGES = SILENCES[SILENCES >= 1]
"""Of the bands of silence. Touches within a visit say nothing of leaving."""
_MOST_TOUCHES = 100_000
"""They give a band's pace to within a few percent."""
_DOUBT = 2.0
"""Touches that each band is expected to have and lacks, so that a stray one sets no pace."""


def fall_in_pace(timelines: Timelines) -> Floats:
    """At each of `SILENCES`, the log of a user's rate of touches over that after a short silence.

    Slow users have the long silences, so each user is compared with their own pace.
    """
    touches, watched = _by_band(timelines)
    if not touches.any():
        return np.zeros(len(SILENCES))
    # Frequency caps and schedules hold touches back for a while. Only a lasting fall counts.
    rates = np.maximum.accumulate(_log_rates(touches, watched)[::-1])[::-1]
    middles = np.sqrt(_EDGES[:-1] * _EDGES[1:])
    return np.asarray(np.interp(SILENCES, middles, np.maximum(rates - rates[0], -_GONE)))


def _by_band(timelines: Timelines) -> tuple[Floats, Floats]:
    """Journeys × bands, for some journeys: the touches that came, and the visits spent waiting."""
    journeys = timelines.journeys
    rows = np.arange(0, len(journeys), 1 + len(journeys.codes) // _MOST_TOUCHES)
    lengths = journeys.lengths[rows]
    owner, offsets = np.repeat(np.arange(len(rows)), lengths), offsets_of(lengths)
    position = np.arange(len(owner)) - offsets[owner]
    silence = timelines.stretches[journeys.offsets[rows][owner] + position] / timelines.visit
    is_broken = position < lengths[owner] - 1
    bands = list(pairwise(_EDGES))
    touches = [sums(owner, is_broken & (low < silence) & (silence <= high)) for low, high in bands]
    watched = [sums(owner, silence.clip(low, high) - low) for low, high in bands]
    return np.column_stack(touches), np.column_stack(watched)


def _log_rates(touches: Floats, watched: Floats) -> Floats:
    """Of each band, where users' paces follow a gamma distribution (a shared frailty model)."""
    by_journey, by_band = touches.sum(axis=1), touches.sum(axis=0)
    watched = watched * touches.sum() / watched.sum()

    def misfit(logs: Floats) -> tuple[float, Floats]:
        rates, shape = np.exp(logs[:-1]), np.exp(logs[-1])
        seen, expected = shape + by_journey, shape + watched @ rates
        fit = gammaln(seen) - gammaln(shape) + shape * np.log(shape) - seen * np.log(expected)
        pace = seen / expected
        by_rate = by_band - rates * (pace @ watched + _DOUBT)
        by_shape = digamma(seen) - digamma(shape) + np.log(shape / expected) + 1 - pace
        total = fit.sum() + by_band @ logs[:-1] - _DOUBT * rates.sum()
        return -float(total), -np.append(by_rate, shape * by_shape.sum())

    bounds = [(-2 * _GONE, _GONE)] * len(by_band) + [(-3, 6)]
    return np.asarray(minimize(misfit, np.zeros(len(bounds)), jac=True, bounds=bounds).x[:-1])
