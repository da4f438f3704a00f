"""The baseline hazard: how the chance of converting moves with time, whatever the channel."""

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.hazard.moments import DATE, SILENCE
from apportion.journeys.hazard.pace import SILENCES
from apportion.journeys.incremental.basis import quantile_knots

_VISIT_STEP, _DRIFT_STEP = 0.5, 0.02
"""Variances from knot to knot. Within a visit the hazard may leap; over weeks it drifts."""
_DATE_KNOTS = tuple(np.linspace(0, 1, 25))
_TENURE_KNOTS = (0, 0.05, 0.15, 0.3, 0.5, 0.75, 1)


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


def leaving_shapes(fall_in_pace: Floats) -> Floats:
    """Shapes × `SILENCES`: how the log hazard falls with silence, if it falls as touches do.

    That is measured with error, so it may fall a little sooner or later.
    """
    return np.interp(np.outer((0.7, 0.85, 1, 1.2), SILENCES), SILENCES, fall_in_pace)
