"""The search for test regions whose total the other regions foretell best."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from apportion.arrays import Flags, Floats, Ints
from apportion.impact.geo.synthetic_control import own_noise, steadiness

_RESTARTS = 6
_MOST_SWEEPS = 8
_CLEAR_OF_NOISE = 1.5
"""Noise that lingers reaches further than white noise does. Chosen in simulations."""
_UNUSUAL = 2.5
"""Times the usual variance: about the most that chance gives over five lengths of a test."""
_BREACH = 1000.0
"""The cost of breaking a limit, against the logarithm of the error: no gain makes up for 1%."""


@dataclass(frozen=True, eq=False)
class RegionSearch:
    """It judges a group by a model of its error, and not by placebo tests.

    Of thousands of groups, the one with the best placebos is the luckiest. Its test would be no
    better than another's, and its interval would be too narrow.
    """

    precision: Floats
    """Of the regions' relative errors. A block's inverse is their covariance given all others."""
    shares: Floats
    included: Flags
    allowed: Flags
    count: int
    share_range: tuple[float, float]
    most_error: float = inf
    """Of the group's total, as a share of the whole market."""

    def error(self, members: Ints) -> float:
        """Of the group's total, as a share of the whole market."""
        shares = self.shares[members]
        block = self.precision[np.ix_(members, members)]
        return float(np.sqrt(shares @ np.linalg.solve(block, shares)))

    def relative_error(self, members: Ints) -> float:
        return self.error(members) / float(self.shares[members].sum())

    def within(self, most_error: float) -> "RegionSearch":
        return replace(self, most_error=most_error)

    def short_list(self, length: int) -> Ints:
        """The best groups that exchanges of one region at a time came across, one a row."""
        free = np.flatnonzero(self.allowed & ~self.included)
        free, fixed = free[np.argsort(self.shares[free])], np.flatnonzero(self.included)
        wanted, rng = self.count - len(fixed), np.random.default_rng(0)
        starts = [free[:wanted], free[len(free) - wanted :]]
        starts += [rng.choice(free, wanted, replace=False) for _ in range(_RESTARTS)]
        costs: dict[tuple[int, ...], float] = {} if wanted else {tuple(fixed): 0.0}
        for start in starts:
            costs |= self._climb(np.concatenate([start, fixed]), wanted, free)
        low, high = self.share_range
        fitting = (group for group in costs if low <= self.shares[list(group)].sum() <= high)
        best = sorted(fitting, key=costs.__getitem__)[:length]
        return np.array(best, dtype=np.int64).reshape(-1, self.count)

    def _climb(self, members: Ints, movable: int, free: Ints) -> dict[tuple[int, ...], float]:
        """The cost of each group on the way, and of its nearest rival."""
        found: dict[tuple[int, ...], float] = {}
        for _ in range(_MOST_SWEEPS):
            before = members.copy()
            for place in range(movable):
                rest = np.delete(members, place)
                options = free[~np.isin(free, rest)]
                costs = self._costs(rest, options)
                best = np.argsort(costs, kind="stable")[:2]
                found |= {tuple(sorted([*rest, options[at]])): float(costs[at]) for at in best}
                members[place] = options[best[0]]
            if (members == before).all():
                break
        return found

    def _costs(self, rest: Ints, options: Ints) -> Floats:
        """Of the rest together with each option, by the Schur complement."""
        shares, beside = self.shares[rest], self.precision[np.ix_(rest, options)]
        solved = np.linalg.solve(self.precision[np.ix_(rest, rest)], np.c_[shares, beside])
        left = self.precision[options, options] - (beside * solved[:, 1:]).sum(axis=0)
        added = (self.shares[options] - shares @ solved[:, 1:]) ** 2 / left
        error, share = np.sqrt(shares @ solved[:, 0] + added), shares.sum() + self.shares[options]
        low, high = self.share_range
        excess = np.array([low / share, share / high, error / self.most_error])
        return np.asarray(np.log(error / share) + _BREACH * np.log(excess.clip(1)).sum(axis=0))


def error_precision(history: Floats, length: int) -> Floats:
    """Of the regions' means over a test of this length, from their history (regions × periods).

    It rests on what a history measures well: shared movements, and noise from period to period.
    A region that drifted little was mostly lucky, so only much drift counts, against it.
    """
    noise = own_noise(history)
    own = history - np.average(history, axis=0, weights=steadiness(noise))
    own -= own.mean(axis=1, keepdims=True)
    scale = np.sqrt(noise)[:, None]
    regions, strengths, courses = np.linalg.svd(own / scale, full_matrices=False)
    # Noise alone reaches about this far, by Marchenko and Pastur's law.
    edge = np.median(strengths) * (1 + np.sqrt(min(own.shape) / max(own.shape)))
    shared = scale * (regions * strengths * (strengths > _CLEAR_OF_NOISE * edge)) @ courses

    length = min(length, own.shape[1] // 2)
    moves, rest = (
        sliding_window_view(x, length, axis=1).mean(axis=2) for x in (shared, own - shared)
    )
    passing = np.maximum(own_noise(own - shared), noise / 10) / length
    seen = (rest**2).mean(axis=1)
    usual = passing + max(0.0, np.median(seen - passing * (1 - length / own.shape[1])))
    covariance = moves @ moves.T / moves.shape[1] + np.diag(np.maximum(usual, seen / _UNUSUAL))
    inverse = np.linalg.inv(covariance)
    # The weights add up to 1, which is to say that nothing is known of the movement all share.
    common = inverse.sum(axis=1)
    return np.asarray(inverse - np.outer(common, common) / common.sum())
