"""The one attribution path: what any of the networks owes to each channel and each touch."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from apportion.arrays import Flags, Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import ChannelEstimates
from apportion.journeys.hazard.loss import base_conversions, conversions_lost, shares_of_conversions
from apportion.journeys.hazard.moments import Moments
from apportion.journeys.incremental.credit import adding_up_to
from apportion.journeys.neural.settings import WITH_ATTENTION
from apportion.journeys.neural.uncertainty import information, removal_errors, step_to_peak

if TYPE_CHECKING:
    from apportion.journeys.neural.network import SequenceNetwork

REMOVAL_TOUCHES = 2_000_000
"""Deleting each channel from each journey is sampled where it would mean reading more than this."""
_ATTENTION_TOUCHES, _GRADIENT_TOUCHES, _ERROR_TOUCHES = 400_000, 40_000, 200_000
_AT_ONCE = 500_000
_SURE = 30
"""Log odds beyond this are as good as certain, and would only overflow."""


class NetworkCredit(NamedTuple):
    """Each array has one number a channel."""

    removal: ChannelEstimates
    """Conversions lost when the channel's touches are deleted."""
    value: ChannelEstimates | None
    inner: Floats
    """Conversions, by attention or by integrated gradients."""
    base: float
    """Conversions expected with no touch at all."""
    is_sampled: bool


def credit_channels(
    network: "SequenceNetwork",
    journeys: Journeys,
    worth: Floats | None,
    moments: Moments | None = None,
    scale: float = 1.0,
) -> NetworkCredit:
    """`worth` is what a conversion of each of `journeys` is expected to be worth.

    With `moments`, `journeys` are their rows. `scale` takes a sample of users to the whole log.
    """
    log_odds = network.log_odds(journeys)
    removal = (
        _MomentRemoval(network, replace(moments, rows=journeys), log_odds)
        if moments
        else _JourneyRemoval(network, journeys, log_odds)
    )
    variances = journeys.weights * _steepness(log_odds)
    rows, stands_for = sample(variances, journeys.lengths, _ERROR_TOUCHES)
    precision = information(network.reader, journeys.take(rows), variances[rows] * stands_for)
    step = step_to_peak(network.reader, precision, journeys, expit(log_odds))
    of, channel = (each[removal.chosen] for each in journeys.exposures[:2])
    some, stands_for = _sampled_exposures(journeys, of, channel, _ERROR_TOUCHES)

    def lost(worth: Floats) -> ChannelEstimates:
        estimate, sampling_error, net_share = removal.lost(worth)
        steepness = removal.steepness[:, some] * worth[of[some]] * stands_for
        copies = journeys.take(of[some])
        error = removal_errors(network.reader, precision, step, copies, channel[some], steepness)
        return ChannelEstimates(
            scale * estimate, scale * np.hypot(net_share * error, sampling_error)
        )

    counted, value = lost(np.ones(len(journeys))), None
    if worth is not None:
        estimate, error = lost(worth)
        of_mean = counted.estimate * np.sqrt(journeys.value_variance / journeys.conversions.sum())
        value = ChannelEstimates(estimate, np.hypot(error, of_mean))
    inner = _inner_by_channel(network, journeys, removal.base)
    is_sampled = len(removal.chosen) < len(journeys.exposures.journey)
    return NetworkCredit(counted, value, scale * inner, scale * removal.base, is_sampled)


class _JourneyRemoval:
    """Deleting channels from whole journeys, in the `chosen` exposures."""

    def __init__(self, network: "SequenceNetwork", journeys: Journeys, log_odds: Floats) -> None:
        of, channel = journeys.exposures[:2]
        self.chosen, self._stands_for = _sampled_exposures(journeys, of, channel, REMOVAL_TOUCHES)
        self._of, self._channel = of[self.chosen], channel[self.chosen]
        self._width = len(journeys.channels)
        without = log_odds_without(network, journeys, self._of, self._channel)
        people = journeys.weights[self._of] * self._stands_for
        self._lost = people * (expit(log_odds[self._of]) - expit(without))
        self.steepness: Floats = people * _steepness(np.array([log_odds[self._of], without]))
        self.base = float(journeys.weights @ network.base_chance(journeys))

    def lost(self, worth: Floats) -> tuple[Floats, Floats, Floats]:
        """As a `HazardLoss`, but nobody would have converted later."""
        lost = self._lost * worth[self._of]
        variance = sums(self._channel, lost**2 * (1 - 1 / self._stands_for), self._width)
        return sums(self._channel, lost, self._width), np.sqrt(variance), np.ones(self._width)


class _MomentRemoval:
    """Deleting channels from every moment, as a journey's hazards add up."""

    def __init__(self, network: "SequenceNetwork", moments: Moments, log_odds: Floats) -> None:
        rows, (of, channel) = moments.rows, moments.rows.exposures[:2]
        self.chosen = np.arange(len(of))
        self._moments, self.odds = moments, _odds(log_odds)
        self.odds_without = _odds(log_odds_without(network, rows, of, channel))
        self.steepness: Floats = rows.nulls[of] * np.array([self.odds[of], self.odds_without])
        untouched = rows.keep_touches(np.zeros(len(rows.codes), bool))
        self.base = base_conversions(moments, self.odds, _odds(network.log_odds(untouched)))

    def lost(self, worth: Floats) -> tuple[Floats, Floats, Floats]:
        return conversions_lost(self._moments, self.odds, self.odds_without, worth)


def removal_by_exposure(
    network: "SequenceNetwork", journeys: Journeys, moments: Moments | None
) -> Floats:
    """For each of `journeys.exposures`, its part of its channel's removal credit.

    Under a hazard, a channel's total is shared among conversions by its part in their hazard.
    """
    of, channel = journeys.exposures[:2]
    if moments is None:
        read = network.reader.readable(journeys)
        lost = network.predict(read)[of] - expit(log_odds_without(network, read, of, channel))
        return np.asarray(lost * journeys.weights[of])
    moments = replace(moments, rows=network.reader.readable(moments.rows))
    removal = _MomentRemoval(network, moments, network.log_odds(moments.rows))
    shares = shares_of_conversions(moments, journeys, removal.odds, removal.odds_without)
    return adding_up_to(removal.lost(np.ones(len(moments.rows)))[0], shares, channel)


def log_odds_without(
    network: "SequenceNetwork", journeys: Journeys, rows: Ints, codes: Ints
) -> Floats:
    """Of each of these journeys, without the channel beside it."""
    found = np.empty(len(rows))
    for part in _in_parts(journeys.lengths[rows]):
        copies = journeys.take(rows[part])
        kept = copies.codes != codes[part][copies.owner]
        found[part] = network.log_odds(copies.keep_touches(kept))
    return found


def inner_by_touch(network: "SequenceNetwork", journeys: Journeys) -> Floats:
    """Attention where the network has it, and integrated gradients where it has not."""
    if network.layout.kind in WITH_ATTENTION:
        return network.attention(journeys)
    return network.integrated_gradients(journeys)


def removal_by_touch(network: "SequenceNetwork", journeys: Journeys) -> Floats:
    """For each touch, the chance of conversion that is lost when it alone is deleted."""
    lost = network.predict(journeys)[journeys.owner]
    for part in _in_parts(journeys.lengths[journeys.owner]):
        copies = journeys.take(journeys.owner[part])
        kept = copies.position != journeys.position[part][copies.owner]
        lost[part] -= network.predict(copies.keep_touches(kept))
    return lost


def sample(interest: Floats, cost: Ints, budget: int) -> tuple[Ints, Floats]:
    """All items, or within the budget the interesting more often; and what each stands for."""
    chance = (interest > 0).astype(float)
    if chance @ cost > budget:
        scale = budget / (interest @ cost)
        for _ in range(6):
            chance = np.minimum(scale * interest, 1)
            scale *= budget / (chance @ cost)
    drawn: Flags = np.random.default_rng(0).random(len(chance)) < chance
    return np.flatnonzero(drawn), 1 / chance[drawn]


def _sampled_exposures(
    journeys: Journeys, of: Ints, channel: Ints, budget: int
) -> tuple[Ints, Floats]:
    """Rare channels are sampled more densely, so that every channel's total is steady."""
    people = journeys.weights[of]
    return sample(people / np.sqrt(sums(channel, people))[channel], journeys.lengths[of], budget)


def _odds(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(np.clip(log_odds, -_SURE, _SURE)))


def _steepness(log_odds: Floats) -> Floats:
    return np.asarray(expit(log_odds) * expit(-log_odds))


def _inner_by_channel(network: "SequenceNetwork", journeys: Journeys, base: float) -> Floats:
    """Attention shares out the conversions; gradients share out the rise from the base."""
    if network.layout.kind in WITH_ATTENTION:
        people, budget, total = journeys.conversions, _ATTENTION_TOUCHES, journeys.conversions.sum()
    else:
        people, budget = journeys.weights, _GRADIENT_TOUCHES
        total = journeys.conversions.sum() - base
    chosen, stands_for = sample(people, journeys.lengths, budget)
    some = journeys.take(chosen)
    by_touch = inner_by_touch(network, some) * (people[chosen] * stands_for)[some.owner]
    found = sums(some.codes, by_touch, len(journeys.channels))
    # The total is known exactly, so a sample's error in it is taken back in proportion.
    return np.asarray(found + (total - found.sum()) * np.abs(found) / (np.abs(found).sum() or 1))


def _in_parts(touches: Ints) -> list[Ints]:
    cuts = np.searchsorted(np.cumsum(touches), np.arange(_AT_ONCE, touches.sum(), _AT_ONCE))
    return np.split(np.arange(len(touches)), cuts)
