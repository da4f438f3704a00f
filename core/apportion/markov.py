"""The one Markov solver: exact removal effects in a chain of any order, fitted to weighted paths.

After Anderl, Becker, von Wangenheim and Schumann (2016). A state is the last `order` channels of a
path; state 0 is the start. Every path ends in conversion or in null.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from apportion.arrays import Flags, Floats, Ints

SKETCH = 256
"""Paths are jolted at random in this many groups, whose spread gives the standard errors."""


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
        keys = np.empty(len(paths.codes), np.int64)
        keys[1:] = level.of_touch[:-1]
        keys[firsts] = 0
        keys *= width
        keys += paths.codes
        state, seen = _numbered(keys, len(level.channel) * width)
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

    @cached_property
    def by_path(self) -> sparse.csr_array:
        """Paths × moves."""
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


class Attribution(NamedTuple):
    """Each holds one number a channel. Without values, each conversion is worth 1."""

    conversions: Floats
    value: Floats
    removal_effects: Floats
    """The relative fall in the chance of conversion when the channel's states lead to null."""


class _Removal(NamedTuple):
    """The chain without one channel."""

    lost: Floats
    """By outcome."""
    visits: Floats
    worth: Floats
    """States × outcomes: what is still to come from each state."""


def attribute(paths: Paths, order: int = 1) -> Attribution:
    """Share out conversions and value by removal effect. Empty paths credit nobody."""
    chain = fit(paths, order)
    totals = chain.rewards.sum(axis=0)
    lost = np.array([removal.lost for removal in _removals(chain)]).reshape(-1, len(totals))
    return _shared_out(lost, totals)


def fit(paths: Paths, order: int = 1) -> Chain:
    return Chain(paths, *islice(levels(paths), order - 1, order + 1))


def solve(chain: Chain) -> tuple[Attribution, Attribution]:
    """The exact attribution, and its standard errors."""
    noise, totals = _Noise(chain), chain.rewards.sum(axis=0)
    lost = np.zeros((len(chain.paths.channels), len(totals), 1))
    shifts = np.zeros((len(lost), len(totals), SKETCH))
    for code, removal in enumerate(_removals(chain)):
        lost[code, :, 0], shifts[code] = removal.lost, noise.in_totals - noise.in_kept(removal)
    share = _ratio(lost, lost.sum(axis=0))
    scale = _ratio(totals[:, None], lost.sum(axis=0))
    credit_shifts = share * noise.in_totals + scale * (shifts - share * shifts.sum(axis=0))
    effect = _ratio(lost[:, 0], totals[:1])
    effect_shifts = _ratio(shifts[:, 0] - effect * noise.in_totals[0], totals[:1])
    error = np.linalg.norm(credit_shifts, axis=-1)
    errors = Attribution(error[:, 0], error[:, -1], np.linalg.norm(effect_shifts, axis=-1))
    return _shared_out(lost[:, :, 0], totals), errors


def _shared_out(lost: Floats, totals: Floats) -> Attribution:
    credit = totals * _ratio(lost, lost.sum(axis=0))
    return Attribution(credit[:, 0], credit[:, -1], _ratio(lost[:, 0], totals[:1]))


def _removals(chain: Chain) -> Iterator[_Removal]:
    per_visit = _ratio(np.ones(len(chain.visits)), chain.visits)
    steps = sparse.csr_array(sparse.diags_array(per_visit) @ chain.counts)
    is_small = len(per_visit) <= min(max(800, 4 * len(chain.paths.channels)), 6000)
    solver = _by_one_inverse if is_small else _by_sparse_solves
    return solver(chain, steps, chain.rewards * per_visit[:, None])


def _by_one_inverse(chain: Chain, steps: sparse.csr_array, rewards: Floats) -> Iterator[_Removal]:
    """With N = (I − Q)⁻¹ and a channel's states S, the loss is (sN)ₛ (Nₛₛ)⁻¹ (Nr)ₛ."""
    stays = np.linalg.inv(np.eye(len(rewards)) - steps.toarray())
    worth = stays @ rewards
    for code in range(len(chain.paths.channels)):
        own = np.flatnonzero(chain.states.channel == code)
        inner = np.linalg.inv(stays[np.ix_(own, own)])
        arrivals = chain.visits[own] @ inner
        yield _Removal(
            arrivals @ worth[own],
            chain.visits - arrivals @ stays[own],
            worth - stays[:, own] @ (inner @ worth[own]),
        )


def _by_sparse_solves(chain: Chain, steps: sparse.csr_array, rewards: Floats) -> Iterator[_Removal]:
    """Each solve is for what the removal changes, which keeps rare channels' effects precise."""
    backward = sparse.csr_array(steps.T)
    everywhere = np.ones(len(rewards), bool)
    worth = np.column_stack([_settle(steps, everywhere, reward) for reward in rewards.T])
    for code in range(len(chain.paths.channels)):
        free = chain.states.channel != code
        barred = _settle(backward, free, chain.visits * ~free)
        forgone = np.column_stack([_settle(steps, free, each * ~free) for each in worth.T])
        yield _Removal(chain.visits[0] * forgone[0], chain.visits - barred, worth - forgone)


def _settle(steps: sparse.csr_array, free: Flags, given: Floats) -> Floats:
    """The x that equals `given`, plus `steps @ x` where `free`."""
    from scipy.sparse.linalg import LinearOperator, bicgstab, spsolve

    size = np.linalg.norm(given)
    if size == 0:
        return given
    system = LinearOperator(steps.shape, lambda x: x - free * (steps @ x), dtype=float)
    target = given / size
    found, _ = bicgstab(system, target, target + 1e-9, rtol=1e-13, maxiter=300)
    if not np.linalg.norm(system @ found - target) < 1e-11:
        # Very long paths stall the iteration; they are also the ones that factorise cheaply.
        masked = sparse.diags_array(free.astype(float)) @ steps
        found = spsolve(sparse.csc_array(sparse.eye_array(len(free)) - masked), target)
    return np.asarray(found * size)


class _Noise:
    """The delta method, with each path's counts jolted by their own Poisson standard deviation."""

    def __init__(self, chain: Chain) -> None:
        paths, rng = chain.paths, np.random.default_rng(0)
        group = np.arange(len(paths)) * SKETCH // len(paths)
        signs = (rng.integers(0, 2, (3, len(paths)), np.int8) * 2.0 - 1) * (paths.lengths > 0)
        root = np.sqrt(paths.conversions)
        outcomes = [signs[0] * root]
        if paths.value is not None:
            own_spread = signs[1] * root * np.sqrt(paths.value_variance * (paths.conversions > 1))
            outcomes.append(signs[0] * _ratio(paths.value, root) + own_spread)
        weights = outcomes[0] + signs[2] * np.sqrt(paths.nulls)

        self._chain, states, moves = chain, len(chain.visits), chain.moves
        firsts = np.searchsorted(group, np.arange(SKETCH + 1))
        made = np.repeat(weights, paths.lengths), moves.of_touch, paths.offsets[firsts]
        self._moves = _summed(*made, len(moves.channel))
        self._ends, *self._rewards = (
            _summed(jolts, chain.last_states, firsts, states) for jolts in (weights, *outcomes)
        )
        self._starts = np.bincount(group, weights, SKETCH)
        self.in_totals = np.array([np.bincount(group, jolts, SKETCH) for jolts in outcomes])

    def in_kept(self, removal: _Removal) -> Floats:
        """Outcomes × groups: how each group's jolt moves what is left after a removal."""
        moves, reach = self._chain.moves, _ratio(removal.visits, self._chain.visits)
        return np.array(
            [
                self._starts * worth[0]
                + self._moves @ (reach[moves.source] * (worth[moves.shorter] - worth[moves.source]))
                + rewards @ reach
                - self._ends @ (reach * worth)
                for worth, rewards in zip(removal.worth.T, self._rewards, strict=True)
            ]
        )


def _summed(values: Floats, columns: Any, bounds: Ints, width: int) -> Any:
    """A matrix whose rows lie end to end; dense where that is smaller."""
    matrix = sparse.csr_array((values, columns, bounds.astype(np.int32)), (len(bounds) - 1, width))
    return matrix.toarray() if matrix.shape[0] * width < len(values) else matrix


def _numbered(keys: Ints, bound: int) -> tuple[NDArray[np.int32], Ints]:
    """Each key's place among the distinct keys, from 1, and those keys in order."""
    if bound > 4 * len(keys) + 1000:
        seen, place = np.unique(keys, return_inverse=True)
        return place.astype(np.int32) + 1, seen
    is_seen = np.zeros(bound, bool)
    is_seen[keys] = True
    return np.cumsum(is_seen, dtype=np.int32)[keys], np.flatnonzero(is_seen)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
