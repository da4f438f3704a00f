"""Prepared journeys as flat arrays: what every method and model reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.markov import Paths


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
    each stands for everyone who took it. Channels are sorted by name.
    """

    ages: Floats | None = None
    """For each touch, the days from it to its journey's last touch. None without times."""
    user: Ints | None = None
    """For each journey, its user, numbered from 0. None for grouped paths."""
    traits: pd.DataFrame | None = None
    """A row a journey, as known at its first touch: floats (NaN if blank) and categoricals."""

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
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        lengths = self.lengths[rows]
        offsets = offsets_of(lengths)
        touches = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], lengths)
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

    def split(self, held_out: float = 0.2, seed: int = 0) -> tuple[Self, Self]:
        """Journeys to fit and journeys to score. No user is in both.

        The people who share a grouped path are split one by one, so a path may be in both.
        """
        rng = np.random.default_rng(seed)
        if self.user is not None:
            scored = (rng.random(self.user.max(initial=0) + 1) < held_out)[self.user]
            return self.take(~scored), self.take(scored)

        def drawn(counts: Floats) -> Floats:
            part, whole = np.modf(counts)
            extra = part * (rng.random(len(counts)) < held_out)
            return np.asarray(rng.binomial(whole.astype(np.int64), held_out) + extra)

        conversions, nulls = drawn(self.conversions), drawn(self.nulls)
        rest = self._recounted(self.conversions - conversions, self.nulls - nulls)
        return rest, self._recounted(conversions, nulls)

    def _recounted(self, conversions: Floats, nulls: Floats) -> Self:
        kept = conversions / np.where(self.conversions > 0, self.conversions, 1)
        value = None if self.value is None else self.value * kept
        recounted = replace(self, conversions=conversions, nulls=nulls, value=value)
        return recounted.take(recounted.weights > 0)


def offsets_of(lengths: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
