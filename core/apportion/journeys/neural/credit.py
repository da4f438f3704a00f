"""The one attribution path: what any of the networks owes to each channel and each touch."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from apportion.arrays import Flags, Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.neural.settings import WITH_ATTENTION

if TYPE_CHECKING:
    from apportion.journeys.neural.network import SequenceNetwork

REMOVAL_TOUCHES = 2_000_000
"""Deleting each channel from each journey is sampled where it would mean reading more than this."""
_ATTENTION_TOUCHES, _GRADIENT_TOUCHES = 400_000, 40_000
_AT_ONCE = 500_000


class NetworkCredit(NamedTuple):
    """Each array has one number a channel."""

    removal: Floats
    """Conversions lost when the channel's touches are deleted."""
    value: Floats | None
    inner: Floats
    """Conversions, by attention or by integrated gradients."""
    base: float
    """Conversions expected with no touch at all."""
    is_sampled: bool


def credit_channels(
    network: "SequenceNetwork", journeys: Journeys, worth: Floats | None
) -> NetworkCredit:
    """`worth` is what a conversion of each journey is expected to be worth."""
    of, channel = journeys.exposures[:2]
    width, people = len(journeys.channels), journeys.weights[of]
    # Rare channels are sampled more densely, so that every channel's total is steady.
    interest = people / np.sqrt(sums(channel, people, width))[channel]
    chosen, stands_for = sample(interest, journeys.lengths[of], REMOVAL_TOUCHES)
    lost = removal_by_channel(network, journeys, of[chosen], channel[chosen])
    lost *= people[chosen] * stands_for
    return NetworkCredit(
        removal=sums(channel[chosen], lost, width),
        value=None if worth is None else sums(channel[chosen], lost * worth[of[chosen]], width),
        inner=_inner_by_channel(network, journeys),
        base=float(journeys.weights @ network.base_chance(journeys)),
        is_sampled=len(chosen) < len(of),
    )


def removal_by_channel(
    network: "SequenceNetwork", journeys: Journeys, rows: Ints, codes: Ints
) -> Floats:
    """The chance of conversion that each of these journeys loses without the channel beside it."""
    distinct, place = np.unique(rows, return_inverse=True)
    lost = network.predict(journeys.take(distinct))[place]
    for part in _in_parts(journeys.lengths[rows]):
        copies = journeys.take(rows[part])
        kept = copies.codes != codes[part][copies.owner]
        lost[part] -= network.predict(copies.keep_touches(kept))
    return lost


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


def _inner_by_channel(network: "SequenceNetwork", journeys: Journeys) -> Floats:
    """Attention shares out the conversions; gradients share out the rise from the base."""
    if network.layout.kind in WITH_ATTENTION:
        people, budget, total = journeys.conversions, _ATTENTION_TOUCHES, journeys.conversions.sum()
    else:
        people, budget = journeys.weights, _GRADIENT_TOUCHES
        total = journeys.conversions.sum() - people @ network.base_chance(journeys)
    chosen, stands_for = sample(people, journeys.lengths, budget)
    some = journeys.take(chosen)
    by_touch = inner_by_touch(network, some) * (people[chosen] * stands_for)[some.owner]
    found = sums(some.codes, by_touch, len(journeys.channels))
    # The total is known exactly, so a sample's error in it is taken back in proportion.
    return np.asarray(found + (total - found.sum()) * np.abs(found) / (np.abs(found).sum() or 1))


def _in_parts(touches: Ints) -> list[Ints]:
    cuts = np.searchsorted(np.cumsum(touches), np.arange(_AT_ONCE, touches.sum(), _AT_ONCE))
    return np.split(np.arange(len(touches)), cuts)
