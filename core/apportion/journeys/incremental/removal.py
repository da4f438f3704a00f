"""Deleting each channel from each journey."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import ChannelEstimates
from apportion.journeys.hazard.loss import conversions_lost
from apportion.journeys.hazard.moments import Moments
from apportion.journeys.incremental.model import BATCH_TOUCHES, IncrementalModel

_SHAPE_ERROR = 0.05
"""Of a hazard's credit, as the listed decays only come near the true one. More data do not shrink
it: on 4 million simulated touches, credits were still off by up to 8%."""


class TouchRemoval(NamedTuple):
    lost: Floats
    """For each exposure, the chance of conversion that goes with it."""
    base_chance: Floats
    """For each journey, with no touch at all."""
    totals: list[ChannelEstimates]
    slopes: sparse.csr_array
    """Channels × parameters: of the first of `totals`."""


def remove_each(model: IncrementalModel, journeys: Journeys, *worths: Floats) -> TouchRemoval:
    """What each channel's deletion loses in all, for each way of valuing a journey's conversion.

    The errors come from carrying the parameters' draws along the loss's slopes.
    """
    width, start, lost, base = len(journeys.channels), 0, [], []
    totals = np.zeros((len(worths), width))
    slopes = [sparse.csr_array((width, len(model.mean))) for _ in worths]
    for part in journeys.in_batches(BATCH_TOUCHES):
        batch, rows = _RemovalBatch(model, part), slice(start, start := start + len(part))
        lost.append(batch.lost)
        base.append(batch.base_chance)
        for place, worth in enumerate(worths):
            totals[place] += batch.by_channel(worth[rows])
            slopes[place] += batch.slopes(worth[rows], *batch.steepness)
    draws = [each @ model.draws.T for each in slopes]
    estimates = list(map(ChannelEstimates, totals, (each.std(axis=1) for each in draws)))
    return TouchRemoval(np.concatenate(lost), np.concatenate(base), estimates, slopes[0])


class HazardRemoval(NamedTuple):
    """The odds at each moment: as it was, without each exposure, and with no touch."""

    odds: Floats
    odds_without: Floats
    odds_untouched: Floats
    totals: list[ChannelEstimates]
    slopes: sparse.csr_array
    """Channels × parameters: of the cumulative hazard that goes with each channel."""


def remove_from_moments(
    model: IncrementalModel, moments: Moments, *worths: Floats
) -> HazardRemoval:
    """What each channel's deletion loses, for each way of valuing a moment's conversion."""
    rows, start, parts = moments.rows, 0, []
    slopes = [sparse.csr_array((len(rows.channels), len(model.mean))) for _ in worths]
    for part in rows.in_batches(BATCH_TOUCHES):
        batch, own = _RemovalBatch(model, part), slice(start, start := start + len(part))
        parts.append(batch.odds)
        odds, without, _ = parts[-1]
        for place, worth in enumerate(worths):
            slopes[place] += batch.slopes(part.nulls * worth[own], odds, without)
    odds, without, untouched = map(np.concatenate, zip(*parts, strict=True))
    draws, totals = [each @ model.draws.T for each in slopes], []
    for worth, drawn in zip(worths, draws, strict=True):
        loss = conversions_lost(moments, odds, without, worth)
        errors = loss.net_share * drawn.std(axis=1), loss.sampling_error
        error = np.linalg.norm([*errors, _SHAPE_ERROR * loss.conversions], axis=0)
        totals.append(ChannelEstimates(loss.conversions, error))
    return HazardRemoval(odds, without, untouched, totals, slopes[0])


class _RemovalBatch:
    """What a model expects of some journeys as they are, and with one channel deleted."""

    def __init__(self, model: IncrementalModel, journeys: Journeys) -> None:
        self._journeys = journeys
        self._columns = model.columns(journeys, for_removal=True)
        touches, of = self._columns.touches, journeys.exposures.journey
        base, push = model.base_and_push(self._columns)
        deleted = touches.own @ model.effects + touches.primed @ model.effects
        self._with = model.respond(base, push)
        self._without = model.respond(base[of], push[of] - deleted)
        self.chance: Floats = expit(self._with.log_odds)
        self._base = base
        self.base_chance: Floats = expit(base)
        self.lost: Floats = self.chance[of] - expit(self._without.log_odds)

    @property
    def odds(self) -> tuple[Floats, Floats, Floats]:
        """As they are, without each exposure, and with no touch."""
        return np.exp(self._with.log_odds), np.exp(self._without.log_odds), np.exp(self._base)

    @property
    def steepness(self) -> tuple[Floats, Floats]:
        """Of the chance in the log odds: as it is, and without each exposure."""
        kept = expit(self._without.log_odds)
        return self.chance * (1 - self.chance), kept * (1 - kept)

    def by_channel(self, worth: Floats) -> Floats:
        """What each channel's deletion loses, where each journey's conversion has this worth."""
        journey, channel = self._journeys.exposures[:2]
        return sums(channel, worth[journey] * self.lost, len(self._journeys.channels))

    def slopes(self, worth: Floats, steep_with: Floats, steep_without: Floats) -> sparse.csr_array:
        """Channels × parameters, of a loss in something that is so steep in the log odds."""
        exposures, touches = self._journeys.exposures, self._columns.touches
        of, channels = exposures.journey, len(self._journeys.channels)
        steep_with, steep_without = (worth * steep_with)[of], worth[of] * steep_without

        def gathered(values: Floats, columns: Ints, width: int) -> sparse.csr_array:
            return sparse.csr_array((values, (exposures.channel, columns)), (channels, width))

        def change(before: Floats, after: Floats) -> sparse.csr_array:
            return gathered(steep_with * before[of] - steep_without * after, of, len(worth))

        links = zip(self._with.by_link.T, self._without.by_link.T, strict=True)
        deleted = gathered(steep_without * self._without.by_push, np.arange(len(of)), len(of))
        return sparse.hstack(
            [
                change(self._with.by_base, self._without.by_base) @ self._columns.traits,
                np.column_stack([change(*link).sum(axis=1) for link in links]),
                change(self._with.by_push, self._without.by_push) @ touches.by_journey
                + deleted @ touches.own
                + deleted @ touches.primed,
            ],
            format="csr",
        )
