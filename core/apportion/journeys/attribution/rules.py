"""Rules that share out each conversion among its journey's touches."""

from collections.abc import Callable

import numpy as np

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.names import direct_channels
from apportion.journeys.data.prepared import ChannelEstimates, Credit
from apportion.journeys.settings import JourneySettings


def _first_touch(journeys: Journeys, settings: JourneySettings) -> Floats:
    return np.asarray(journeys.position == 0, float)


def _last_touch(journeys: Journeys, settings: JourneySettings) -> Floats:
    return np.asarray(np.diff(journeys.owner, append=-1) != 0, float)


def _last_non_direct(journeys: Journeys, settings: JourneySettings) -> Floats:
    """Direct is credited only where there is nothing else."""
    direct = direct_channels(journeys.channels, settings)
    is_direct = np.array([name in direct for name in journeys.channels])
    others = np.flatnonzero(~is_direct[journeys.codes])
    latest = others[np.diff(journeys.owner[others], append=-1) != 0]
    shares = _last_touch(journeys, settings)
    shares[journeys.offsets[journeys.owner[latest] + 1] - 1] = 0
    shares[latest] = 1
    return shares


def _linear(journeys: Journeys, settings: JourneySettings) -> Floats:
    return 1 / journeys.lengths[journeys.owner]


def _u_shaped(journeys: Journeys, settings: JourneySettings) -> Floats:
    ends = (_first_touch(journeys, settings) + _last_touch(journeys, settings)) / 2
    between = journeys.lengths[journeys.owner] - 2
    middle = np.where(between > 0, settings.middle_share, 0)
    return np.where(ends > 0, ends * (1 - middle), middle / np.maximum(between, 1))


def _time_decay(journeys: Journeys, settings: JourneySettings) -> Floats:
    weights = np.exp2(-journeys.recency / settings.half_life)
    return np.asarray(weights / sums(journeys.owner, weights)[journeys.owner])


RULES: dict[str, Callable[[Journeys, JourneySettings], Floats]] = {
    "first_touch": _first_touch,
    "last_touch": _last_touch,
    "last_non_direct": _last_non_direct,
    "linear": _linear,
    "u_shaped": _u_shaped,
    "time_decay": _time_decay,
}
"""Each gives every touch its share of its journey."""


def exposure_shares(rule: str, journeys: Journeys, settings: JourneySettings) -> Floats:
    return sums(journeys.exposures.of_touch, RULES[rule](journeys, settings))


def rule_credit(rule: str, converters: Journeys, settings: JourneySettings) -> Credit:
    """Errors are those of a Poisson number of conversions on each path."""
    shares, exposures = exposure_shares(rule, converters, settings), converters.exposures

    def total(amounts: Floats, variances: Floats) -> ChannelEstimates:
        terms = shares * amounts[exposures.journey], shares**2 * variances[exposures.journey]
        credit, variance = (sums(exposures.channel, t, len(converters.channels)) for t in terms)
        return ChannelEstimates(credit, np.sqrt(variance))

    counts, value = converters.conversions, converters.value
    if value is None:
        return Credit(total(counts, counts), None)
    squares = value**2 / counts + np.maximum(counts - 1, 0) * converters.value_variance
    return Credit(total(counts, counts), total(value, squares))
