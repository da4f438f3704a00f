"""Prepared journeys as flat arrays: what every method and model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.errors import DoesNotApplyError
from apportion.stats.markov import Paths

_BATCH_TOUCHES = 4_000_000


class Exposures(NamedTuple):
    """Each pair of a journey and a channel that it met, by journey and then by channel."""

    journey: Ints
    channel: Ints
    of_touch: Ints
    """For each touch, its exposure."""
    touches: Ints
    """The touches, exposure by exposure, and in time order within each."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Journeys(Paths):
    """Journeys in time order, laid end to end, in an order that owes nothing to the file's.

    From a touch log each is one user's journey, so `conversions + nulls` is 1. From grouped paths
    each stands for everyone who took it. Channels come busiest first, whatever they are called.
    """

    ages: Floats | None = None
    """For each touch, the days from it to its journey's last touch. None without times."""
    user: Ints | None = None
    """For each journey, its user, numbered from 0. None for grouped paths."""
    traits: pd.DataFrame | None = None
    """A row a journey, as known at its first touch: floats (NaN if blank) and categoricals."""
    fall_in_pace: Floats | None = None
    """Where the rows are moments between touches: their log's `hazard.pace.fall_in_pace`."""

    @cached_property
    def exposures(self) -> Exposures:
        key = self.owner * len(self.channels) + self.codes
        touches = np.argsort(key, kind="stable")
        is_new = np.diff(key[touches], prepend=-1) != 0
        of_touch = np.empty(len(key), np.int64)
        of_touch[touches] = np.cumsum(is_new) - 1
        firsts = touches[is_new]
        return Exposures(self.owner[firsts], self.codes[firsts], of_touch, touches)

    @property
    def recency(self) -> Floats:
        """For each touch, its age; without times, how many touches follow it."""
        if self.ages is not None:
            return self.ages
        return np.repeat(self.lengths - 1.0, self.lengths) - self.position

    def written(self) -> list[str]:
        """Each path as text."""
        names = pa.array(self.channels, pa.large_string()).take(self.codes)
        paths = pa.LargeListArray.from_arrays(self.offsets, names)
        return list(pc.binary_join(paths, pa.scalar(" > ", pa.large_string())).to_pylist())

    def renumbered(self, order: Ints) -> Self:
        """The same journeys, with the channels that now have these codes first to last."""
        channels = tuple(self.channels[code] for code in order)
        return replace(self, channels=channels, codes=np.argsort(order)[self.codes])

    def with_ages(self) -> Self:
        """Without times, positions become ages, so that deleting a touch does not move the rest."""
        return replace(self, ages=self.recency)

    def keep_touches(self, kept: Flags) -> Self:
        """The same journeys with only these touches. Ages stand, and a journey may be empty."""
        return replace(
            self,
            codes=self.codes[kept],
            offsets=np.concatenate([[0], np.cumsum(kept)])[self.offsets],
            ages=None if self.ages is None else self.ages[kept],
        )

    def without(self, *codes: int) -> Self:
        """The same journeys with every touch of these channels deleted."""
        return self.keep_touches(~np.isin(self.codes, codes))

    def take(self, rows: Ints | Flags) -> Self:
        """Some of the journeys, in the order asked for."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows, np.int64)
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        touches = np.repeat(self.offsets[rows] - offsets[:-1], lengths)
        touches += np.arange(len(touches))
        return self._picked(rows, touches, offsets)

    def _picked(self, rows: Ints | slice, touches: Ints | slice, offsets: Ints) -> Self:
        return replace(
            self,
            codes=self.codes[touches],
            offsets=offsets,
            conversions=self.conversions[rows],
            nulls=self.nulls[rows],
            value=None if self.value is None else self.value[rows],
            ages=None if self.ages is None else self.ages[touches],
            user=None if self.user is None else self.user[rows],
            traits=None if self.traits is None else self.traits.iloc[rows].reset_index(drop=True),
        )

    def converting(self) -> Self:
        """Those with a conversion and a touch."""
        return replace(self, traits=None).take((self.conversions > 0) & (self.lengths > 0))

    def in_batches(self, touches: int = _BATCH_TOUCHES) -> Iterator[Self]:
        """A few at a time, so that working arrays stay small."""
        cuts = np.searchsorted(self.offsets[:-1], np.arange(touches, len(self.codes), touches))
        return (self._between(*bounds) for bounds in pairwise([0, *cuts, len(self)]))

    def _between(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        return self._picked(
            slice(start, stop), slice(offsets[0], offsets[-1]), offsets - offsets[0]
        )

    @staticmethod
    def joined(parts: "Sequence[Journeys]") -> "Journeys":
        """The paths of several batches, without their times, users or traits."""
        values = [part.value for part in parts if part.value is not None]
        return Journeys(
            channels=parts[0].channels,
            codes=np.concatenate([part.codes for part in parts]),
            offsets=offsets_of(np.concatenate([part.lengths for part in parts])),
            conversions=np.concatenate([part.conversions for part in parts]),
            nulls=np.concatenate([part.nulls for part in parts]),
            value=np.concatenate(values) if values else None,
        )

    def split(self, held_out: float = 0.2, seed: int = 0) -> tuple[Self, Self]:
        """Journeys to fit and journeys to score. No user is in both.

        The people who share a grouped path are split one by one, so a path may be in both.
        """
        if self.user is not None:
            users = self.user.max(initial=0) + 1
            scored = (np.random.default_rng(seed).random(users) < held_out)[self.user]
            return self.take(~scored), self.take(scored)
        conversions, nulls = self.draw_counts(held_out, seed)
        rest = self._recounted(self.conversions - conversions, self.nulls - nulls)
        return rest, self._recounted(conversions, nulls)

    def draw_counts(self, fraction: float, seed: int = 0) -> tuple[Floats, Floats]:
        """The conversions and nulls of a random part of the people on each path."""
        rng = np.random.default_rng(seed)
        part, whole = np.modf([self.conversions, self.nulls])
        drawn = rng.binomial(whole.astype(np.int64), fraction)
        conversions, nulls = drawn + part * (rng.random(part.shape) < fraction)
        return conversions, nulls

    def grouped(self) -> "Journeys":
        """One entry for each distinct path, in an order that depends on the paths alone."""
        bare = replace(self, ages=None, user=None, traits=None)
        prints = np.concatenate([batch._fingerprints() for batch in bare.in_batches(200_000)])
        path, distinct = pd.factorize(prints, sort=True)
        first = np.empty(len(distinct), np.int64)
        first[path] = np.arange(len(path))
        few_at_a_time = np.array_split(first, 1 + len(self.codes) // _BATCH_TOUCHES)
        return replace(
            Journeys.joined([bare.take(rows) for rows in few_at_a_time]),
            conversions=sums(path, self.conversions),
            nulls=sums(path, self.nulls),
            value=None if self.value is None else sums(path, self.value),
        )

    def _fingerprints(self) -> NDArray[np.uint64]:
        """Sums of products of random 64-bit numbers, which unlike paths all but never share."""
        by_position = random_keys(int(self.lengths.max(initial=0)), seed=1)
        terms = random_keys(len(self.channels))[self.codes]
        terms *= by_position[self.position]
        running = np.zeros(len(terms) + 1, np.uint64)
        np.cumsum(terms, out=running[1:])
        return np.diff(running[self.offsets])

    def _recounted(self, conversions: Floats, nulls: Floats) -> Self:
        kept = conversions / np.where(self.conversions > 0, self.conversions, 1)
        value = None if self.value is None else self.value * kept
        recounted = replace(self, conversions=conversions, nulls=nulls, value=value)
        return recounted.take(recounted.weights > 0)


def require_both_outcomes(journeys: Journeys, fewest: int, method: str) -> None:
    converted, rest = journeys.conversions.sum(), journeys.nulls.sum()
    if rest == 0:
        raise DoesNotApplyError(
            f"{method} does not apply: it compares journeys that converted with journeys that did "
            "not, and these data hold converters only."
        )
    if min(converted, rest) < fewest:
        raise DoesNotApplyError(
            f"{method} does not apply: it needs {fewest} journeys that converted and {fewest} "
            f"that did not. There are {converted:,.0f} and {rest:,.0f}."
        )


def offsets_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def sums(groups: Ints, values: Floats, count: int = 0) -> Floats:
    """The sum of the values in each group."""
    return np.asarray(np.bincount(groups, values, count), float)


def random_keys(count: int, seed: int = 0) -> NDArray[np.uint64]:
    """The same odd numbers every time."""
    return np.asarray(np.random.default_rng(seed).integers(0, 2**64, count, np.uint64) | 1)
