"""Shapley credit: each converting journey plays a game among its own channels.

A set of channels is worth the conversion rate of the journeys that met exactly that set.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apportion.arrays import Flags, Floats, Ints
from apportion.journeys.data.journeys import Journeys, offsets_of, random_keys, sums
from apportion.journeys.data.prepared import ChannelEstimates, Credit
from apportion.stats import shapley

PRIOR_JOURNEYS = 10
"""A set's rate leans toward its subsets' as if they had added this many journeys to it."""
MOST_LISTED = 12
"""With up to this many channels, even the sets that nobody met are worked out from subsets."""
_WORK = 40_000_000
_BATCH = 2_000_000


class ChannelSets:
    """The distinct sets of channels that journeys met, each laid out as a path."""

    def __init__(self, paths: Journeys) -> None:
        self.keys = random_keys(len(paths.channels))
        parts = [_as_sets(part) for part in paths.in_batches()]
        if len(paths.channels) <= MOST_LISTED:
            members = shapley.all_coalitions(len(paths.channels))[1:]
            nobody = np.zeros(len(members))
            parts.append(
                Journeys(
                    channels=paths.channels,
                    codes=members.nonzero()[1],
                    offsets=offsets_of(members.sum(axis=1)),
                    conversions=nobody,
                    nulls=nobody,
                    value=None if paths.value is None else nobody,
                )
            )
        self.sets = Journeys.joined(parts).grouped()
        self._index = pd.Index(self._keys_of(self.sets))

    def find(self, keys: NDArray[np.uint64]) -> Ints:
        """The place of each set, or -1."""
        return np.asarray(self._index.get_indexer(pd.Index(keys.ravel()))).reshape(keys.shape)

    def members_of(self, journeys: Journeys) -> Ints:
        """For each of the journeys' exposures, its place among the sets' members."""
        own = _own_sets(journeys)
        return np.asarray(
            self.sets.offsets[self.find(self._keys_of(own))][own.owner] + own.position
        )

    def by_size(self, used: Flags) -> Iterator[tuple[Ints, Ints]]:
        """The sets of each size, smallest first, and the places of their members."""
        for size in np.unique(self.sets.lengths[used]):
            rows = np.flatnonzero(used & (self.sets.lengths == size))
            yield rows, self.sets.offsets[rows, None] + np.arange(size)

    def _keys_of(self, sets: Journeys) -> NDArray[np.uint64]:
        return np.add.reduceat(self.keys[sets.codes], sets.offsets[:-1])


def _own_sets(journeys: Journeys) -> Journeys:
    exposures = journeys.exposures
    return Journeys(
        channels=journeys.channels,
        codes=exposures.channel,
        offsets=offsets_of(np.bincount(exposures.journey, minlength=len(journeys))),
        conversions=journeys.conversions,
        nulls=journeys.nulls,
        value=journeys.value,
    )


def _as_sets(journeys: Journeys) -> Journeys:
    return _own_sets(journeys).grouped()


class _Worth:
    """The worth of any set: first as the data have it, then in each resampling of them."""

    def __init__(self, table: ChannelSets, conversions: Floats, nulls: Floats) -> None:
        self._table, sets = table, table.sets
        people = conversions + nulls
        usual = (conversions.sum(axis=0) + 1e-9) / (people.sum(axis=0) + 2e-9)
        self._alone = np.tile(usual, (len(sets.channels), 1))
        self.listed = np.zeros_like(conversions)
        for rows, places in table.by_size(np.ones(len(sets), bool)):
            members, size = sets.codes[places], places.shape[1]
            prior = np.tile(usual, (len(rows), 1))
            step = max(1, _BATCH // size // len(usual))
            for start in range(0, len(rows) if size > 1 else 0, step):
                smaller = self.of(members[start : start + step], ~np.eye(size, dtype=bool))
                prior[start : start + step] = smaller.mean(axis=-1).T
            rate = (conversions[rows] + PRIOR_JOURNEYS * prior) / (people[rows] + PRIOR_JOURNEYS)
            self.listed[rows] = rate
            if size == 1:
                self._alone[members[:, 0]] = rate

    def of(self, members: Ints, coalitions: Flags) -> Floats:
        """Resamplings × sets × coalitions. An unlisted set is worth its channels' mean, alone."""
        found = self._table.find(self._table.keys[members] @ coalitions.T.astype(np.uint64))
        averaging = coalitions / np.maximum(coalitions.sum(axis=1, keepdims=True), 1)
        alone = self._alone[members].transpose(2, 0, 1).reshape(-1, members.shape[1])
        worth = (alone @ averaging.T).reshape(-1, *found.shape)
        worth[:, found >= 0] = self.listed[found[found >= 0]].T
        return np.asarray(worth)


class ShapleyCredit(NamedTuple):
    credit: Credit
    sampling_error: Floats
    """For each channel, in conversions: zero where every game was solved exactly."""
    table: ChannelSets
    shares: Floats
    """For each member of each set, its share of that set's conversions."""


def shapley_credit(paths: Journeys) -> ShapleyCredit:
    """Errors come from redrawing every set's counts."""
    table, rng = ChannelSets(paths), np.random.default_rng(0)
    sets, width = table.sets, len(paths.channels)
    redraws = int(np.clip(_WORK // 30 // len(sets.codes), 16, 200))
    conversions, nulls = (
        np.column_stack([counts, rng.gamma(counts[:, None], size=(len(sets), redraws))])
        for counts in (sets.conversions, sets.nulls)
    )
    amounts = [conversions]
    if sets.value is not None:
        mean = sets.value / np.where(sets.conversions > 0, sets.conversions, 1)
        spread = np.sqrt(np.maximum(sets.conversions - 1, 0) * paths.value_variance)
        noise = rng.normal(size=conversions.shape) * (np.arange(redraws + 1) > 0)
        amounts.append(mean[:, None] * conversions + spread[:, None] * noise)
    totals, variance = np.zeros((len(amounts), redraws + 1, width)), np.zeros(width)
    shares = np.zeros(len(sets.codes))
    for rows, places, found in _games(table, conversions, nulls):
        members = sets.codes[places].ravel()
        shares[places] = found.values[0]
        errors = found.standard_error[0] * conversions[rows, :1]
        variance += sums(members, errors.ravel() ** 2, width)
        for total, amount in zip(totals, amounts, strict=True):
            credited = found.values * amount[rows].T[:, :, None]
            total += [sums(members, each.ravel(), width) for each in credited]
    counted, *valued = (
        ChannelEstimates(total[0], total[1:].std(axis=0, ddof=1)) for total in totals
    )
    counted = counted._replace(standard_error=np.sqrt(counted.standard_error**2 + variance))
    return ShapleyCredit(Credit(counted, next(iter(valued), None)), variance**0.5, table, shares)


def _games(
    table: ChannelSets, conversions: Floats, nulls: Floats
) -> Iterator[tuple[Ints, Ints, shapley.Shares]]:
    """Batches of converting sets, the places of their members, and the members' shares."""
    sets, rng, draws = table.sets, np.random.default_rng(0), conversions.shape[1]
    worth = _Worth(table, conversions, nulls) if sets.nulls.any() else None
    for rows, places in table.by_size(sets.conversions > 0):
        size = places.shape[1]
        if worth is None:
            # A set is then worth the conversions that used nothing else, which splits evenly.
            even = np.full((1, *places.shape), 1 / size)
            yield rows, places, shapley.Shares(even, 0 * even)
            continue
        affordable = int(np.clip(_WORK // draws // len(rows), 64, 4096))
        most = 4096 if len(sets.channels) <= MOST_LISTED else affordable
        step = max(1, _BATCH // draws // min(2**size, max(most, 4 * size)))
        # The games of a batch share their sampled orders, so each seats its players at random.
        seats = rng.permuted(places, axis=1)
        for start in range(0, len(rows), step):
            batch = slice(start, start + step)
            game = partial(worth.of, sets.codes[seats[batch]])
            values, error = shapley.solve(game, size, most_coalitions=most)
            whole = worth.listed[rows[batch]].T[:, :, None]
            yield rows[batch], seats[batch], shapley.Shares(values / whole, error / whole)
