"""Deleting each channel from each journey."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from apportion.arrays import Floats, Ints
from apportion.journeys.data.journeys import Journeys, sums
from apportion.journeys.data.prepared import ChannelEstimates
from apportion.journeys.incremental.model import BATCH_TOUCHES, IncrementalModel


class TouchRemoval(NamedTuple):
    lost: Floats
    """For each exposure, the chance of conversion that goes with it."""
    base_chance: Floats
    """For each journey, with no touch at all."""
    totals: list[ChannelEstimates]
    draws: Floats
    """Draws × channels: the first of `totals` over the posterior, up to a constant."""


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
            slopes[place] += batch.slopes(worth[rows])
    draws = [each @ model.draws.T for each in slopes]
    estimates = list(map(ChannelEstimates, totals, (each.std(axis=1) for each in draws)))
    return TouchRemoval(np.concatenate(lost), np.concatenate(base), estimates, draws[0].T)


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
        self.base_chance: Floats = expit(base)
        self.lost: Floats = self.chance[of] - expit(self._without.log_odds)

    def by_channel(self, worth: Floats) -> Floats:
        """What each channel's deletion loses, where each journey's conversion has this worth."""
        journey, channel = self._journeys.exposures[:2]
        return sums(channel, worth[journey] * self.lost, len(self._journeys.channels))

    def slopes(self, worth: Floats) -> sparse.csr_array:
        """Channels × parameters."""
        exposures, touches = self._journeys.exposures, self._columns.touches
        of, channels = exposures.journey, len(self._journeys.channels)
        kept = self.chance[of] - self.lost
        steep_with = (worth * self.chance * (1 - self.chance))[of]
        steep_without = worth[of] * kept * (1 - kept)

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
