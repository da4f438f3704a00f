"""The one Markov solver: exact removal effects in a chain of any order, fitted to weighted paths.

After Anderl, Becker, von Wangenheim and Schumann (2016). A state is the last `order` channels of a
path; state 0 is the start. Every path ends in conversion or in null.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints

MOST_DENSE_STATES = 2500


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


@dataclass(frozen=True, eq=False)
class Chain:
    """How often each move was made, and how often each state was the last."""

    channels: tuple[str, ...]
    channel: Ints
    """For each state, its latest channel; -1 for the start."""
    moves: sparse.csr_array
    conversions: Floats
    nulls: Floats
    value: Floats

    @cached_property
    def visits(self) -> Floats:
        visits: Floats = self.moves.sum(axis=1) + self.conversions + self.nulls
        return visits


class Attribution(NamedTuple):
    """Each holds one number a channel."""

    conversions: Floats
    value: Floats
    removal_effects: Floats
    """The relative fall in the chance of conversion when the channel's states lead to null."""


def attribute(paths: Paths, order: int = 1) -> Attribution:
    """Share out conversions and value by removal effect. Empty paths credit nobody."""
    return solve(fit(paths, order))


def fit(paths: Paths, order: int = 1) -> Chain:
    state, states = _states(paths, order)
    used = paths.lengths > 0
    before = np.roll(state, 1)
    before[paths.offsets[:-1][used]] = 0
    weights = np.repeat(paths.weights, paths.lengths)
    moves = sparse.coo_array((weights, (before, state)), shape=(states, states)).tocsr()
    channel = np.full(states, -1)
    channel[state] = paths.codes
    last = state[paths.offsets[1:][used] - 1]
    value = paths.conversions if paths.value is None else paths.value
    ends = (np.bincount(last, w[used], states) for w in (paths.conversions, paths.nulls, value))
    return Chain(paths.channels, channel, moves, *ends)


def solve(chain: Chain) -> Attribution:
    totals = np.array([chain.conversions.sum(), chain.value.sum()])
    lost = np.array(list(_losses(chain))).reshape(-1, 2)
    credit = totals * _ratio(lost, lost.sum(axis=0))
    return Attribution(credit[:, 0], credit[:, 1], _ratio(lost[:, 0], totals[0]))


def _losses(chain: Chain) -> Iterator[Floats]:
    """For each channel, the conversions and the value that are lost without it."""
    per_visit = _ratio(np.ones(len(chain.visits)), chain.visits)
    steps = sparse.diags_array(per_visit) @ chain.moves
    rewards = np.column_stack([chain.conversions, chain.value]) * per_visit[:, None]
    stays = np.linalg.inv(np.eye(len(per_visit)) - steps.toarray())
    worth = stays @ rewards
    for code in range(len(chain.channels)):
        own = np.flatnonzero(chain.channel == code)
        yield chain.visits[own] @ np.linalg.solve(stays[np.ix_(own, own)], worth[own])


def _states(paths: Paths, order: int) -> tuple[Ints, int]:
    state = paths.codes + 1
    for lag in range(1, order):
        earlier = np.where(paths.position >= lag, np.roll(paths.codes, lag) + 1, 0)
        state = np.unique(state * (len(paths.channels) + 1) + earlier, return_inverse=True)[1] + 1
    return state, int(state.max(initial=0)) + 1


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0)
