"""The one Shapley solver: each player's average marginal worth over all orders of joining."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags, Floats

Game = Callable[[Flags], Floats]
"""Maps coalitions (coalitions × players) to their worth (… × coalitions).

Leading axes hold games that are solved together, such as posterior draws.
"""


class Shares(NamedTuple):
    """Shapley values (… × players) and their sampling error, which is zero where exact."""

    values: Floats
    standard_error: Floats


def all_coalitions(players: int) -> Flags:
    """Every coalition: player j is in row k when bit j of k is set."""
    return (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)


def exact_values(worth: Floats) -> Floats:
    """Shapley values from the worth of `all_coalitions`, which lies along the last axis."""
    players = worth.shape[-1].bit_length() - 1
    members = all_coalitions(players)
    size = members.sum(axis=1, keepdims=True)
    chance = np.array([1 / (players * comb(players - 1, k)) for k in range(players)] + [0.0])
    values: Floats = worth @ np.where(members, chance[size - 1], -chance[size])
    return values


def solve(game: Game, players: int, *, most_coalitions: int = 4096, seed: int = 0) -> Shares:
    """Exact where all coalitions are within `most_coalitions`, else from sampled orders.

    Each sampled order is paired with its reverse, which is exact for interactions of two players.
    Either way the values add up to the worth of everybody less that of nobody.
    """
    if 2**players <= most_coalitions:
        values = exact_values(game(all_coalitions(players)))
        return Shares(values, np.zeros_like(values))
    pairs = max(2, most_coalitions // (2 * (players + 1)))
    place = np.random.default_rng(seed).permuted(np.tile(np.arange(players), (pairs, 1)), axis=1)
    place = np.stack([place, players - 1 - place])
    joined = place[:, :, None, :] < np.arange(players + 1)[:, None]
    worth = game(joined.reshape(-1, players))
    steps = np.diff(worth.reshape(*worth.shape[:-1], 2, pairs, players + 1))
    gains = np.take_along_axis(steps, np.broadcast_to(place, steps.shape), axis=-1).mean(axis=-3)
    return Shares(gains.mean(axis=-2), gains.std(axis=-2, ddof=1) / np.sqrt(pairs))
