"""Every prior of the smooth model. docs/smooth-model.md has them as a table.

Priors are stated in periods, in multiples of a driver's typical level, and in `Link.unit`s of the
target, so they hold in any unit. Their values are judgements of what is usual in marketing data,
checked on the simulators of `samples.mix_worlds`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtr

from apportion.arrays import Flags, Floats

# --- Adstock and saturation. Each parameter is a function of a standard normal latent.

_DELAY_THRESHOLD = 1.0
"""One driver in six peaks after the period of its spend."""
SATURATES_FIRST_ODDS = 1 / 3
"""Against adstock coming first, which is the usual order in mix models."""
ELASTICITY_ODDS = 20
"""Where the drivers are prices and offers: that they multiply the target, and do not add to it."""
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


def hill_parameters(far: Floats, steep: Floats, *, paid: bool) -> tuple[Floats, Floats]:
    """The half-saturation point, in typical levels, and the slope.

    Both are narrow near the usual curve, with long tails for lines, roots and steps. Money has
    diminishing returns from the start more often than other activities do.
    """
    far, steep = far.clip(-5, 5), steep.clip(-5, 5)
    half = np.exp(0.5 * far + 0.05 * far**3)
    # A curve that saturates far beyond the data is more likely straight than convex.
    usual = 1 + (0.25 if paid else 0.4) / (1 + (half / 2.5) ** 2)
    return half, usual * np.exp((0.22 if paid else 0.17) * steep + 0.016 * steep**3)


def stretch(latent: Floats) -> Floats:
    """At 0 all groups saturate at one spend for their size; at 1, each at its usual spend."""
    return 0.5 + 0.4 * latent


def skew(latent: Floats) -> Floats:
    """From -1 to 1: how far a monotone curve is from a straight line."""
    return np.tanh(latent / 2)


def saturation_likeness(latents: Floats, usual: Floats) -> Floats:
    """The log density of saturation latents around what is `usual`, against a standard normal's."""
    shared = (latents @ usual[..., None])[..., 0]
    own = SATURATION_CORRELATION * np.einsum("...k,...k", latents, latents) / 2
    likeness: Floats = (shared - own) / (1 - SATURATION_CORRELATION)
    return likeness


def usual_saturation(total: Floats, drivers: int) -> tuple[Floats, float]:
    """The mean and spread of what is usual, given the total of some drivers' latents."""
    precision = 1 / SATURATION_CORRELATION + drivers / (1 - SATURATION_CORRELATION)
    return total / (1 - SATURATION_CORRELATION) / precision, precision**-0.5


# --- A driver's effect, as `effect_prior` puts it together.

TAILS = 8
"""Student's degrees of freedom, of a size or a log ROI. Clear data overrule such tails."""
ACTIVITY_HELPS = 0.95
"""The chance that more of an activity raises the target."""
SPEND_HELPS = 0.98
USUAL_SIZE = 0.7
YES_NO_SPREAD = 2.0
"""A yes/no driver has no curve to pin down, so its size is left to the data."""


def chance_idle(latent: Floats, paid: Flags) -> Floats:
    """About a fifth of drivers do nothing, but fewer paid ones: a very low ROI covers those."""
    chance: Floats = expit(np.where(paid, -2.8, -1.6) + latent)
    return chance


def usual_size(mean_in_units: float, drivers: int) -> float:
    """Within the target's spread, and within a driver's share of the target's mean."""
    return min(USUAL_SIZE, USUAL_SIZE * mean_in_units / drivers**0.8)


def size_scale(latent: Floats, usual: float) -> Floats:
    """Its square is exponential, with the mean `usual`²."""
    scale: Floats = usual * np.sqrt(-log_ndtr(-latent))
    return scale


BASE_SHARE = 0.8
"""Of the target, with no paid media."""


def usual_roi(mean_target: float, spend: float, channels: int) -> float:
    """The ROI at which paid media make a usual share of the target: 7% for one, rising to 20%."""
    return (1 - BASE_SHARE) * channels / (channels + 2) * mean_target / spend


def log_roi_centre(latent: Floats, usual: float) -> Floats:
    """Nine times in ten, within a factor of four of the usual ROI."""
    centre: Floats = np.log(usual) + 0.85 * latent
    return centre


def log_roi_spread(latent: Floats) -> Floats:
    """A channel is usually within a factor of two of the others."""
    return 0.6 * np.exp(0.45 * latent)


LONE_LOG_ROI_SPREAD = 1.05
"""Of a channel that learns nothing from the others: the doubts of that centre and spread in one."""


def size_variance(scale: float, square: float) -> float:
    """Of the normal that stands in for a size's prior in the search for the mode."""
    return (TAILS * scale + square) / (TAILS + 1)


def shared_scale(variances: Floats) -> float:
    """The mean of `size_scale`², given such variances. All are in multiples of the usual."""
    return float((1 + len(variances) * TAILS / 2) / (1 + TAILS / 2 * (1 / variances).sum()))


# --- Optional terms.


class TermPrior(NamedTuple):
    """A term exists with some chance, and then has normal coefficients of about some size."""

    chance: float
    size: float
    least_variance: float = 0.0

    def scaled(self, factor: float) -> "TermPrior":
        return self._replace(size=self.size * factor)

    def size_weights(self, log_sizes: Floats) -> Floats:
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
BENDS_OF_A_CURVE = TermPrior(0.1, 0.4)
DETAILS = TermPrior(0.03, 0.1)
PRODUCT = TermPrior(0.1, 0.2)
INTERACTION_OF_THREE = TermPrior(0.02, 0.1)
BY_GROUP = TermPrior(0.3, 0.15)
BIG_HOLIDAY = TermPrior(0.6, 0.7)
HOLIDAY = TermPrior(0.25, 0.4)
RUN_UP = TermPrior(0.15, 0.4)
RECURRING_PEAK = TermPrior(0.1, 1.0)
HIDDEN_CAUSE = TermPrior(0.5, 0.5)
"""Of a driver with a lift test, which can measure it."""
UNTESTED_HIDDEN_SHARE = 0.05
"""Without a test, about this share of what moves with a spend is not its effect, either way.

Spend is aimed, and some of its effect comes too slowly to see. No number of records removes that.
"""


def interaction(candidates: float, *, among_drivers: bool) -> TermPrior:
    """However many pairs are `candidates`, about one is expected to interact."""
    return TermPrior(min(0.1 if among_drivers else 0.05, 1 / candidates), 0.1)


def by_group(size: float, usual: float) -> TermPrior:
    """An activity mostly works better in some groups than in others, by about a third."""
    return TermPrior(2 / 3, max(size, usual / 2) / 3)


def drift(size: float) -> TermPrior:
    """One effect in three changes over the years, by about a third of its `size`."""
    return TermPrior(1 / 3, size / 3)


def held(prior: TermPrior, chance: float, variance: float) -> TermPrior:
    """For a season that has this chance and variance when no driver is in the model.

    Spend follows the seasons, so it can often stand in for them, and would then get their credit.
    A confounder must be held whether or not the fit could do without it.
    """
    return TermPrior(max(prior.chance, chance), prior.size, least_variance=variance)


def level_step(periods: int) -> TermPrior:
    """Three series in ten have a lasting step, in any one of their periods."""
    return TermPrior(0.3 / periods, 1.0)


# --- Levels and noise.

FLAT_VARIANCE = 30.0**2
"""Of the constant, and of a group's level where the target is continuous."""
EVENT_LEVEL_VARIANCE = 1.5**2
"""Of a group's level for counts and yes/no: a group without events has no finite level."""
NOISE_CORRELATION_SPREAD = 0.3
OUTLIERS, ORDINARY = 0.5, 100
"""The beta prior of the share of records that are outliers: one in two hundred."""
EVENT_VARIATION = 0.15
"""A holiday's effect differs from year to year by about this share of itself."""
OUTLIER_SPREAD = 3.0
"""Outliers are Cauchy, with this many times the ordinary noise as their scale."""
GROUP_NOISE_RECORDS = 12
"""A group's own noise level counts as much as the common one once it has this many records."""
