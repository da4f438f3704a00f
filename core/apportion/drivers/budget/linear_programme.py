"""Linear constraints on some spends, and the best spends on curves that add up, by HiGHS."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property

ROUNDING = 1e-9
"""Relative; well above the error of floating-point sums."""
_WHOLE = 1e-6  # HiGHS's own tolerance for a whole number.
# These bound the time of a solve, and leave its answer the same from run to run.
_EFFORT = {"node_limit": 200, "mip_rel_gap": 0.005}
_MOST_BRANCHINGS = 3
_DEPARTURES = np.geomspace(0.01, 3, 11)
"""Shares of a spend. Between two of them, `nearest` takes all departures as equally bad."""


class MinimumSums(NamedTuple):
    """Sums of the spends, each of which is nothing or at least its amount."""

    rows: sparse.csr_array
    amounts: Floats


@dataclass(frozen=True, eq=False)
class Constraints:
    """low ≤ rows @ spends ≤ high. Every spend is at least 0, and some row gives it a ceiling."""

    rows: sparse.csr_array
    low: Floats
    high: Floats

    def plus(self, rows: sparse.csr_array, low: Floats, high: Floats) -> "Constraints":
        stacked = sparse.vstack([self.rows, rows], format="csr")
        return Constraints(stacked, np.append(self.low, low), np.append(self.high, high))

    def with_total(self, total: float | None) -> "Constraints":
        if total is None:
            return self
        ones = sparse.csr_array(np.ones((1, self.rows.shape[1])))
        return self.plus(ones, np.array([total]), np.array([total]))

    def are_met(self, spends: Floats) -> bool:
        sums = self.rows @ spends
        slack = ROUNDING * np.abs(sums) + 1e-3 * ROUNDING * spends.sum()
        return bool(((self.low - slack <= sums) & (sums <= self.high + slack)).all())

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """The least and the most of each spend, as far as any one row shows."""
        entries = self.rows.tocoo()
        row, spend, share = (at[entries.data > 0] for at in (*entries.coords, entries.data))
        low, high = np.zeros(self.rows.shape[1]), np.full(self.rows.shape[1], np.inf)
        for _ in range(2):
            np.minimum.at(high, spend, low[spend] + (self.high - self.rows @ low)[row] / share)
            others = (self.rows @ high)[row] - share * high[spend]
            np.maximum.at(low, spend, (self.low[row] - others) / share)
        high = high.clip(0)
        return np.minimum(low, high), high

    def toward(self, start: Floats, target: Floats) -> Floats:
        """As far along the way from a feasible `start` as the constraints allow."""
        sums, moves = self.rows @ start, self.rows @ (target - start)
        moving = np.abs(moves) > ROUNDING * np.abs(sums)
        room = (np.where(moves > 0, self.high, self.low) - sums)[moving] / moves[moving]
        return start + float(np.clip(room.min(initial=1), 0, 1)) * (target - start)

    def extreme(self, sign: int, minimums: MinimumSums | None = None) -> Floats | None:
        """The spends with the greatest total or, if `sign` is -1, the least. None if none fit."""
        nodes = np.column_stack(self.ranges)
        return self.best(nodes, sign * nodes, minimums=minimums)

    def nearest(self, target: Floats, minimums: MinimumSums | None = None) -> Floats | None:
        """The feasible spends that depart least from a target, in proportion to it."""
        if minimums is None and self.are_met(target):
            return target
        low, high = self.ranges
        sizes = np.maximum(target, 1e-3 * high)[:, None]
        around = target[:, None] + sizes * np.concatenate([-_DEPARTURES[::-1], [0], _DEPARTURES])
        nodes = np.column_stack([low, around.clip(low[:, None], high[:, None]), high])
        # A square that turns straight, so that a far ceiling does not dwarf the other costs.
        costs = np.hypot(nodes - target[:, None], sizes) - sizes
        return self.best(nodes, -costs, minimums=minimums)

    def best(
        self,
        nodes: Floats,
        gains: Floats,
        *,
        exact: bool = False,
        minimums: MinimumSums | None = None,
    ) -> Floats | None:
        """The spends with the most gain, where each has a curve through its rising `nodes`.

        A curve that is not concave counts as its concave hull, unless the answer is to be `exact`.
        Only a few spends end up between the two, so only those are given whole-number variables.
        """
        if not len(nodes) or not np.diff(nodes).any():
            sums = minimums.rows @ nodes[:, 0] if minimums else np.zeros(0)
            is_short = minimums and ((sums > 0) & (sums < minimums.amounts * (1 - ROUNDING))).any()
            return nodes[:, 0] if self.are_met(nodes[:, 0]) and not is_short else None
        programme = _Segments(self, np.diff(nodes), np.diff(gains), nodes[:, 0], minimums)
        ordered, found = np.zeros(len(nodes), bool), None
        for _ in range(1 + _MOST_BRANCHINGS * exact):
            if (filled := programme.solve(ordered)) is None:
                break
            spends = nodes[:, 0] + (filled * programme.widths).sum(axis=1)
            found = spends if self.are_met(spends) else found
            partly = (filled > _WHOLE) & (filled < 1 - _WHOLE) & (programme.widths > 0)
            on_the_hull = programme.bent & (partly.sum(axis=1) > 1) & ~ordered
            if not on_the_hull.any():
                break
            ordered |= on_the_hull
        return found


@dataclass(frozen=True, eq=False)
class _Segments:
    """Each spend is its first node plus a filled share of each segment of its curve."""

    constraints: Constraints
    widths: Floats
    rises: Floats
    firsts: Floats
    minimums: MinimumSums | None

    @cached_property
    def bent(self) -> Flags:
        """Whether a curve gets steeper somewhere, so that its segments have to be kept in order."""
        is_real = self.widths > 0
        slopes = self.rises / np.where(is_real, self.widths, 1)
        flattest = np.minimum.accumulate(np.where(is_real, slopes, np.inf), axis=1)
        bent: Flags = np.any(is_real & (slopes > flattest + _WHOLE * np.abs(slopes)), axis=1)
        return bent

    def solve(self, ordered: Flags) -> Floats | None:
        """The variables are the filled shares, then a gate after each share of a bent curve but its
        last, then a switch for each minimum."""
        count, each = self.widths.shape
        shares = np.arange(count * each).reshape(count, each)
        before, after = shares[self.bent, :-1].ravel(), shares[self.bent, 1:].ravel()
        gates = shares.size + np.arange(len(before))
        switches = (
            shares.size + len(gates) + np.arange(len(self.minimums[1]) if self.minimums else 0)
        )
        size = shares.size + len(gates) + len(switches)

        def picked(variables: Ints, factors: Floats | float = 1.0) -> sparse.csr_array:
            places = np.arange(len(variables)), variables
            return sparse.csr_array(
                (factors * np.ones(len(variables)), places), (len(variables), size)
            )

        owners = np.arange(count).repeat(each), shares.ravel()
        added = sparse.csr_array((self.widths.ravel(), owners), (count, size))
        rows, low, high = self.constraints.rows, self.constraints.low, self.constraints.high
        parts = [
            (rows @ added, low - rows @ self.firsts, high - rows @ self.firsts),
            (picked(before) - picked(gates), 0.0, np.inf),
            (picked(gates) - picked(after), 0.0, np.inf),
        ]
        if self.minimums:
            rows, amounts = self.minimums
            most, held = rows @ (self.firsts + self.widths.sum(axis=1)), rows @ self.firsts
            parts.append((rows @ added - picked(switches, amounts), -held, np.inf))
            parts.append((picked(switches, most) - rows @ added, held, np.inf))
        costs, whole = np.zeros(size), np.zeros(size)
        costs[: shares.size] = -self.rises.ravel() / (np.abs(self.rises).max() or 1)
        whole[gates[ordered[before // each]]] = whole[switches] = 1
        found = milp(
            costs,
            constraints=[_scaled(*part, self.firsts.sum()) for part in parts if part[0].shape[0]],
            integrality=whole,
            bounds=Bounds(0, 1),
            options=_EFFORT,
        ).x
        return None if found is None else found[: shares.size].reshape(count, each).clip(0, 1)


def _scaled(
    rows: sparse.csr_array, low: Floats | float, high: Floats | float, total: float
) -> LinearConstraint:
    """HiGHS's tolerances are absolute, so each row's largest entry is made about 1."""
    largest = abs(rows).max(axis=1).toarray()
    factors = 1 / np.where(largest > 0, np.maximum(largest, 1e-7 * total), total or 1)
    return LinearConstraint(sparse.diags_array(factors) @ rows, low * factors, high * factors)
