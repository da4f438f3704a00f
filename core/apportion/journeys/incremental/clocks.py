"""The baseline hazard: how the chance of converting moves with time, whatever the channel."""

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.hazard.moments import DATE, SILENCE
from apportion.journeys.incremental.basis import quantile_knots

SILENCES = np.array([0, 0.03, 0.1, 0.3, 1, 2.5, 5, 10, 15, 22, 33, 50, 80, 160, 320])
"""The knots of the time since the last touch, in visits. Ten are the mean gap between touches."""
_VISIT_STEP, _DRIFT_STEP = 0.5, 0.02
"""Variances from knot to knot. Within a visit the hazard may leap; over weeks it drifts."""
_DATE_KNOTS = tuple(np.linspace(0, 1, 25))
_TENURE_KNOTS = (0, 0.05, 0.15, 0.3, 0.5, 0.75, 1)
_GONE = 7.0
"""A log hazard so far below the usual is as good as none."""


def clock_prior(name: str, values: Floats) -> tuple[Floats, Floats]:
    """A clock's knots, and the covariance of a random walk over them.

    The silence walks only within a visit. Later it would mimic every channel's fading effect, so
    there it may only take one of the `leaving_shapes`.
    """
    if name == SILENCE:
        steps = np.maximum(np.searchsorted(SILENCES, 1) - np.arange(len(SILENCES)), 0)
        return SILENCES, _VISIT_STEP * np.minimum.outer(steps, steps) + 1e-6 * np.eye(len(steps))
    knots = quantile_knots(values, _DATE_KNOTS if name == DATE else _TENURE_KNOTS)
    steps = np.arange(len(knots)) + 1
    return knots, _DRIFT_STEP * np.minimum.outer(steps, steps)


def leaving_shapes() -> Floats:
    """Shapes × `SILENCES`: the log chance that a user who has been silent so long is still there.

    Of the events that end a silence, a share are departures, which are not seen. Where users differ
    in pace, the fall is slower.
    """
    paces = np.outer(2.0 ** np.arange(-2, 4), SILENCES / 10)
    alike = [np.logaddexp(np.log1p(-share), np.log(share) + paces) for share in (0.05, 0.2, 0.6)]
    unlike = [np.log1p(paces**2 / 4)]
    return np.asarray(-_GONE * np.tanh(np.vstack([*alike, *unlike]) / _GONE))
