"""Weighted paths, and the states and moves that they make."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property


@dataclass(frozen=True, kw_only=True, eq=False)
class Paths:
    """Weighted paths, laid end to end: path i is `codes[offsets[i]:offsets[i + 1]]`."""

    channels: tuple[str, ...]
    codes: Ints
    """For each touch, its place in `channels`."""
    offsets: Ints
    conversions: Floats
    """For each path, how many took it and converted."""
    nulls: Floats
    """For each path, how many took it and did not."""
    value: Floats | None = None
    """For each path, the total value of its conversions."""

    def __len__(self) -> int:
        return len(self.conversions)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def weights(self) -> Floats:
        return self.conversions + self.nulls

    @cached_property
    def owner(self) -> Ints:
        """For each touch, its path."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def position(self) -> Ints:
        """For each touch, how many come before it in its path."""
        return np.arange(len(self.codes)) - np.repeat(self.offsets[:-1], self.lengths)

    @cached_property
    def value_variance(self) -> float:
        """Of one conversion's value, judged from how the paths' mean values differ."""
        converted = self.conversions > 0
        if self.value is None or converted.sum() < 2:
            return 0.0
        counts, value = self.conversions[converted], self.value[converted]
        spread = counts @ (value / counts - value.sum() / counts.sum()) ** 2
        return float(spread / (len(counts) - 1))


class Level(NamedTuple):
    """The states of one order. They are also the moves between the states of the order below."""

    of_touch: NDArray[np.int32]
    channel: Ints
    """For each state, its latest channel; -1 for the start."""
    source: Ints
    """For each state, the state of the order below that came before its latest touch."""
    shorter: Ints
    """For each state, the state of the order below that it ends in."""


def levels(paths: Paths) -> Iterator[Level]:
    """The states of order 1, 2, 3 and so on."""
    width = len(paths.channels)
    nowhere = np.zeros(width + 1, np.int64)
    level = Level(paths.codes.astype(np.int32) + 1, np.arange(-1, width), nowhere, nowhere)
    firsts = paths.offsets[:-1][paths.lengths > 0]
    while True:
        yield level
        bound = len(level.channel) * width
        narrowest: type = np.int32 if bound < 2**31 else np.int64
        keys: Ints = np.empty(len(paths.codes), narrowest)
        keys[1:] = level.of_touch[:-1]
        keys[firsts] = 0
        keys *= width
        keys += paths.codes
        state, seen = _numbered(keys, bound)
        shorter = np.zeros(len(seen) + 1, np.int64)
        shorter[state] = level.of_touch
        level = Level(state, np.append(-1, seen % width), np.append(0, seen // width), shorter)


@dataclass(frozen=True, eq=False)
class Chain:
    paths: Paths
    states: Level
    moves: Level

    @cached_property
    def last_states(self) -> Ints:
        """For each path; the start, if it is empty."""
        last, used = np.zeros(len(self.paths), np.int64), self.paths.lengths > 0
        last[used] = self.states.of_touch[self.paths.offsets[1:][used] - 1]
        return last

    @property
    def by_path(self) -> sparse.csr_array:
        """Paths × moves. It is not kept, as it takes eight bytes a touch."""
        moves = self.moves.of_touch
        parts = np.ones(len(moves)), moves, self.paths.offsets.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(self.paths), len(self.moves.channel)))

    def made(self, weights: Floats) -> Floats:
        """For each move, the weight of the paths that made it."""
        return np.asarray(weights @ self.by_path)

    def ended(self, weights: Floats) -> Floats:
        """For each state, the weight of the paths that ended there."""
        used = weights * (self.paths.lengths > 0)
        return np.asarray(np.bincount(self.last_states, used, len(self.states.channel)), float)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """States × states."""
        size, cells = len(self.states.channel), (self.moves.source, self.moves.shorter)
        return sparse.csr_array((self.made(self.paths.weights), cells), shape=(size, size))

    @cached_property
    def visits(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1) + self.ended(self.paths.weights))

    @cached_property
    def rewards(self) -> Floats:
        """For each state, the conversions that ended there and, if there is any, their value."""
        outcomes = [self.paths.conversions, self.paths.value]
        return np.column_stack([self.ended(each) for each in outcomes if each is not None])


def fit(paths: Paths, order: int = 1) -> Chain:
    return Chain(paths, *islice(levels(paths), order - 1, order + 1))


def _numbered(keys: Ints, bound: int) -> tuple[NDArray[np.int32], Ints]:
    """Each key's place among the distinct keys, from 1, and those keys in order."""
    if bound > 4 * len(keys) + 1000:
        seen, place = np.unique(keys, return_inverse=True)
        return place.astype(np.int32) + 1, seen
    is_seen = np.zeros(bound, bool)
    is_seen[keys] = True
    return np.cumsum(is_seen, dtype=np.int32)[keys], np.flatnonzero(is_seen)
