"""From hazards to conversions lost, allowing for those who would have converted later anyway.

A journey with cumulative hazard H, or H − D without a channel, loses e^(D−H) − e^(−H) conversions
by the log's end. A converter's later touches are never seen, so their H is unknown. But a censored
journey is seen whole, and stands for e^H like it, of which the rest converted. Where users convert
again as readily as at first, an earlier conversion takes the place of no later one, and D is lost.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.hazard.moments import Moments

_MOST_STOOD_FOR = 20
"""A journey that all but had to convert, and did not, shows a misfit more than a crowd."""


class HazardLoss(NamedTuple):
    """Each has one number a channel."""

    conversions: Floats
    sampling_error: Floats
    """From which journeys happened to be censored. A model's own error comes on top."""
    net_share: Floats
    """What a small rise in the channel's cumulative hazard adds to `conversions`, for each 1."""


def conversions_lost(
    moments: Moments, odds: Floats, odds_without: Floats, worth: Floats | None = None
) -> HazardLoss:
    """What each channel's deletion loses, in value if each moment's conversion has a `worth`.

    `odds` has one number for each of `moments.rows`, and `odds_without` one for each of their
    exposures: the odds at that moment with that channel's touches deleted.
    """
    of, channel = moments.rows.exposures[:2]
    return _lost(moments, odds, of, channel, odds_without, len(moments.rows.channels), worth)


def base_conversions(moments: Moments, odds: Floats, odds_untouched: Floats) -> float:
    """The conversions that are expected with every touch deleted."""
    everyone = np.arange(len(odds))
    lost = _lost(moments, odds, everyone, 0 * everyone, odds_untouched, 1, None).conversions[0]
    return float(max(moments.rows.conversions.sum() - lost, 0))


def shares_of_conversions(
    moments: Moments, journeys: Journeys, odds: Floats, odds_without: Floats
) -> Floats:
    """For each of `journeys.exposures`, the channel's share of the hazard when it converted."""
    (of, channel), width = moments.rows.exposures[:2], len(journeys.channels)
    won = np.flatnonzero(moments.rows.conversions[of])
    listed = journeys.exposures.journey * width + journeys.exposures.channel
    place = pd.Index(listed).get_indexer(pd.Index(moments.journey[of[won]] * width + channel[won]))
    # With dates alone, a touch at the edge of the look-back window may not be listed.
    won, place = won[place >= 0], place[place >= 0]
    return sums(place, 1 - odds_without[won] / odds[of[won]], len(listed))


def _lost(
    moments: Moments,
    odds: Floats,
    of: Ints,
    channel: Ints,
    odds_without: Floats,
    width: int,
    worth: Floats | None,
) -> HazardLoss:
    time, count = moments.rows.nulls, len(moments.is_censored)
    pairs, pair = np.unique(moments.journey[of] * width + channel, return_inverse=True)
    journey, channel = np.divmod(pairs, width)
    whole = sums(moments.journey, time * odds, count)[journey]
    added = sums(pair, time[of] * (odds[of] - odds_without), len(pairs))
    stands_for = np.exp(np.minimum(whole, np.log(_MOST_STOOD_FOR))) * moments.is_censored[journey]
    left, again = np.exp(np.minimum(added - whole, 0)), moments.repeat_rate
    lost = (1 - again) * stands_for * (left - np.exp(-whole)) + again * added
    net = sums(channel, np.abs(added) * ((1 - again) * stands_for * left + again), width)
    if worth is not None:
        mean_worth = sums(moments.journey, worth, count) / np.maximum(
            np.bincount(moments.journey, minlength=count), 1
        )
        lost *= mean_worth[journey]
    return HazardLoss(
        sums(channel, lost, width),
        np.sqrt(sums(channel, lost**2, width)),
        net / np.maximum(sums(channel, np.abs(added), width), 1e-12),
    )
