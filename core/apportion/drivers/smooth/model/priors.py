"""Every prior of the smooth model. docs/smooth-model.md has them as a table.

Priors are stated in periods, in multiples of a driver's typical level, and in `Link.unit`s of the
target, so they hold in any unit. Their values are judgements of what is usual in marketing data,
checked on the simulators of `samples.mix_worlds`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from apportion.arrays import Floats

# --- Adstock and saturation. Each parameter is a function of a standard normal latent.

_DELAY_THRESHOLD = 1.0
"""One driver in six peaks after the period of its spend."""
SATURATION_CORRELATION = 0.6
"""Between two drivers' saturation latents: drivers learn their curvature from each other."""


def adstock_pace(periods_a_week: float, *, lasts: bool) -> float:
    """The periods over which adstock plays out. Spend `lasts` longer than a price or an offer."""
    return float(min(periods_a_week, 24) ** 0.75 * (1.0 if lasts else 0.3))


def mean_lag(latent: Floats, pace: float) -> Floats:
    """Lomax with shape 2: the mean is `pace`, and the tail is long."""
    lag: Floats = pace * (ndtr(-latent.clip(-6, 6)) ** -0.5 - 1)
    return lag


def peak_delay(latent: Floats, pace: float) -> Floats:
    delay: Floats = 2.5 * pace * np.maximum(latent - _DELAY_THRESHOLD, 0)
    return delay


def hill_parameters(far: Floats, steep: Floats) -> tuple[Floats, Floats]:
    """The half-saturation point, in typical levels, and the slope.

    Both are narrow near the usual curve, with long tails for lines, roots and steps.
    """
    far, steep = far.clip(-5, 5), steep.clip(-5, 5)
    half = np.exp(0.5 * far + 0.05 * far**3)
    # A curve that saturates far beyond the data is more likely straight than convex.
    usual = 1 + 0.4 / (1 + (half / 2.5) ** 2)
    return half, usual * np.exp(0.17 * steep + 0.016 * steep**3)


def skew(latent: Floats) -> Floats:
    """From -1 to 1: how far a monotone curve is from a straight line."""
    return np.tanh(latent / 2)


# --- The size of a driver's effect: zero, or Student's t with a scale that all drivers share.

ACTIVITY_HELPS = 0.95
"""The chance that more of an activity raises the target."""
IDLE, ACTING = 1.5, 6.0
"""The beta prior of the share of numeric drivers that do nothing at all: about a fifth."""
SIZE_TAILS = 8
"""Student's degrees of freedom."""
USUAL_SIZE = 0.7
YES_NO_VARIANCE = 2.0**2
"""A yes/no driver has no curve to pin down, so its size is left to the data."""


def expected_size(mean_in_units: float, drivers: int) -> float:
    """The shared scale is about this: within the target's spread, and its share of the mean."""
    return min(USUAL_SIZE, USUAL_SIZE * mean_in_units / drivers**0.8)


def scale_given_variances(variances: Floats, expected: float) -> tuple[float, Floats]:
    """The shared scale's square is exponential. Given each driver's variance, it is this gamma."""
    shape = 1 + variances.shape[-1] * SIZE_TAILS / 2
    return shape, 1 / expected**2 + SIZE_TAILS / 2 * (1 / variances).sum(axis=-1)


def variance_given_size(
    scale: Floats | float, square: Floats | float, acts: Floats | bool
) -> tuple[Floats | float, Floats | float]:
    """Student's t is a normal of unknown variance. Given the size, that is this inverse gamma."""
    return (SIZE_TAILS + acts) / 2, (SIZE_TAILS * scale + square) / 2


# --- Optional terms.


class TermPrior(NamedTuple):
    """A term exists with some chance, and then has normal coefficients of about some size."""

    chance: float
    size: float

    def log_size_weights(self, log_sizes: Floats) -> Floats:
        """Student's t with 8 degrees on the log size, so that the data can overrule `size`."""
        weights: Floats = (1 + (log_sizes - np.log(self.size)) ** 2 / 8) ** -4.5
        return weights


TIME = {
    "trend": TermPrior(0.9, 0.5),
    "curved_trend": TermPrior(0.3, 0.3),
    "random_walk": TermPrior(0.3, 0.3),
    "opening": TermPrior(0.3, 0.3),
    "shocks": TermPrior(0.5, 0.15),
    "year": TermPrior(0.9, 0.5),
    "year_shape": TermPrior(0.4, 0.25),
    "year_detail": TermPrior(0.2, 0.25),
    "month": TermPrior(0.2, 0.15),
    "week": TermPrior(0.9, 0.4),
    "day": TermPrior(0.9, 0.4),
}
LINE = TermPrior(1.0, 0.4)
BENDS = TermPrior(0.3, 0.4)
BENDS_OF_A_HILL_CURVE = TermPrior(0.1, 0.4)
DETAILS = TermPrior(0.03, 0.1)
PRODUCT = TermPrior(0.1, 0.2)
INTERACTION_OF_THREE = TermPrior(0.02, 0.1)
BY_GROUP = TermPrior(0.3, 0.15)
HIDDEN_CAUSE = TermPrior(0.5, 0.5)


def interaction(candidates: float, *, among_drivers: bool) -> TermPrior:
    """However many pairs are `candidates`, about one is expected to interact."""
    return TermPrior(min(0.1 if among_drivers else 0.05, 1 / candidates), 0.1)


def level_step(periods: int) -> TermPrior:
    """Three series in ten have a lasting step, in any one of their periods."""
    return TermPrior(0.3 / periods, 1.0)


# --- Levels and noise.

FLAT_VARIANCE = 30.0**2
"""Of the constant, and of a group's level where the target is continuous."""
EVENT_LEVEL_VARIANCE = 1.5**2
"""Of a group's level for counts and yes/no: a group without events has no finite level."""
NOISE_CORRELATION_SPREAD = 0.3
GROUP_NOISE_RECORDS = 12
"""A group's own noise level counts as much as the common one once it has this many records."""
