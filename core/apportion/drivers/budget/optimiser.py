"""The best spends under linear constraints, for an outcome whose curves may bend any way.

A round traces each spend's curve with the others held, and solves the split exactly as if those
curves added up. Rounds repeat from each new plan, over ever shorter stretches of the curves and,
where spends interact, from several distant plans. The outcome itself judges every move, so a plan
only ever improves.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations, product
from typing import NamedTuple, Protocol

import numpy as np
from scipy.optimize import brentq

from apportion.arrays import Floats
from apportion.drivers.budget.linear_programme import ROUNDING, Constraints

# These trade time against thoroughness; benchmarks/budget_plans.py scores the plans.
_WIDE, _NARROW = 6, 2  # Points traced on each side of a spend: over its range, and near it.
_FINEST = 0.004  # Of a spend: the last stretch that is traced.
_MOST_ROUNDS = 30
_SETTLED = 0.002  # Of the gain so far. A round that adds less has found what there is.
_STRIDES = np.array([[1.0], [0.5], [0.25]])  # Shares of a move.
_FRICTION = 1e-4  # Of the usual slope. Of moves that are equally good, the least is made.
_MILD_INTERACTION = 0.1  # Of the outcome's range. A milder one calls for no distant starts.
_MOST_PAIRED = 30  # With more spends than this, there are no distant starts.
_MOST_COALITIONS = 64  # Sets of spends that a distant start may back.
_SCATTERED = 128  # Random plans among the distant starts.
_LEAST_RESTARTS, _RESTARTS_TIMES_SPENDS = 3, 32


class Objective(Protocol):
    def values(self, plans: Floats) -> Floats:
        """The outcome of each plan, which is a row of spends."""

    def curves(self, spends: Floats, nodes: Floats) -> Floats:
        """The change in the outcome as each spend alone moves to each of its row of `nodes`."""


class Plan(NamedTuple):
    spends: Floats
    outcome: float


@dataclass(frozen=True, eq=False)
class BudgetSearch:
    objective: Objective
    constraints: Constraints
    price: float = 0.0
    """What each 1 of spend takes off the outcome."""
    is_local: bool = False
    """Whether to climb from the start alone, as suits spends that overlap or that are very many."""

    def best(self, total: float | None, start: Floats) -> Plan | None:
        """The best split of a total, or of any total. It is no worse than a feasible `start`."""
        search = replace(self, constraints=self.constraints.with_total(total))
        feasible = search.constraints.nearest(search._stretched(start, total))
        if feasible is None:
            return None
        first = search._judged(feasible)
        if self.is_local:
            return search._polish(first, first, 0.5)
        found = [search._climb(first, [])]
        interacts = 1 < len(start) <= _MOST_PAIRED and not search._adds_up()
        for probe in search._distant_starts(first, total) if interacts else ():
            found.append(search._climb(probe, found))
        most = max(plan.outcome for plan in found)
        chosen = next(plan for plan in found if not _beats(most, plan.outcome))
        if interacts and _beats((swapped := search._best_swap(chosen)).outcome, chosen.outcome):
            chosen = search._climb(swapped, [])
        return search._polish(chosen, first, 1 / _WIDE)

    def cheapest(
        self, goal: float, start: Floats, peak: Plan, judge: Callable[[Floats], float]
    ) -> Floats:
        """The least spend of which `judge` expects the goal. The `peak` must meet it."""
        floor = self.constraints.extreme(-1)
        assert floor is not None
        plan = _just_enough(judge, goal, floor, peak.spends)
        for _ in range(_MOST_ROUNDS):
            better = self.best(plan.sum(), start)
            if better is None or judge(better.spends) <= goal:
                break
            cheaper, start = _just_enough(judge, goal, floor, better.spends), better.spends
            saved, plan = plan.sum() - cheaper.sum(), cheaper
            if saved <= 0.1 * _FINEST * plan.sum():
                break
        return plan

    def _values(self, plans: Floats) -> Floats:
        values: Floats = self.objective.values(plans) - self.price * plans.sum(axis=1)
        return values

    def _judged(self, spends: Floats) -> Plan:
        return Plan(spends, float(self._values(spends[None])[0]))

    def _stretched(self, spends: Floats, total: float | None) -> Floats:
        """Within their ranges, and stretched toward one end of them until they make the total."""
        low, high = self.constraints.ranges
        if total is None:
            return spends.clip(low, high)
        spends = (spends * total / (spends.sum() or 1)).clip(low, high)
        gap = total - spends.sum()
        room = (high if gap > 0 else low) - spends
        if abs(gap) <= 1e-3 * ROUNDING * total or not room.any():
            return spends
        stretched: Floats = (spends + room * gap / room.sum()).clip(low, high)
        return stretched

    def _climb(self, plan: Plan, known: list[Plan]) -> Plan:
        (low, high), start = self.constraints.ranges, plan.outcome
        for _ in range(_MOST_ROUNDS):
            moved = self._round(plan, high - low, _WIDE)
            places = (other.spends for other in (plan, *known))
            if any((np.abs(moved.spends - at) <= (high - low) / 2 / _WIDE).all() for at in places):
                return moved
            if moved.outcome - plan.outcome < _SETTLED * (moved.outcome - start):
                return moved
            plan = moved
        return plan

    def _polish(self, plan: Plan, first: Plan, share: float) -> Plan:
        """`share` is the reach of the first round, against each spend's size."""
        low, high = self.constraints.ranges
        for _ in range(_MOST_ROUNDS):
            usual = np.maximum(plan.spends, first.spends)
            radii = share * np.where(usual > 0, np.minimum(high - low, 2 * usual), high - low)
            moved = self._round(plan, radii, _NARROW)
            went_far = (np.abs(moved.spends - plan.spends) > 0.9 * radii).any()
            gained = moved.outcome - plan.outcome > _SETTLED * (moved.outcome - first.outcome)
            plan = moved
            if not (went_far and gained) and (share := share / 4) < _FINEST * (
                1 + 4 * self.is_local
            ):
                break
        return plan

    def _round(self, plan: Plan, radii: Floats, each_side: int) -> Plan:
        now, (low, high) = plan.spends[:, None], self.constraints.ranges
        below = np.minimum(radii, plan.spends - low).clip(0)[:, None]
        above = np.minimum(radii, high - plan.spends).clip(0)[:, None]
        steps = np.linspace(0, 1, each_side + 1)[1:]
        moves = np.hstack([-below * steps[::-1], above * steps])
        if not moves.any():
            return plan
        gains = self.objective.curves(plan.spends, now + moves) - self.price * moves
        gains -= _FRICTION * np.abs(gains).sum() / np.abs(moves).sum() * np.abs(moves)
        moves, gains = (np.insert(part, each_side, 0, axis=1) for part in (moves, gains))
        target = self.constraints.best(now + moves, gains, exact=each_side == _WIDE)
        if target is None:
            return plan
        # Where spends interact, the whole move may overshoot.
        trials = (plan.spends + _STRIDES * (target - plan.spends)).clip(0)
        values = self._values(trials)
        best = Plan(trials[values.argmax()], float(values.max()))
        return best if _beats(best.outcome, plan.outcome) else plan

    def _distant_starts(self, first: Plan, total: float | None) -> Iterator[Plan]:
        """The best of many plans that back only some spends."""
        low, high = self.constraints.ranges
        count, spans = len(low), high - low
        backed = _coalitions(count)
        scattered = np.random.default_rng(0).uniform(-0.6, 1.2, (_SCATTERED, count)).clip(0, 1)
        corners = low + np.vstack([backed, backed / 2, scattered]) * spans
        stretched = (self._stretched(corner, total) for corner in corners)
        probes = np.unique([self.constraints.toward(first.spends, at) for at in stretched], axis=0)
        outcomes = self._values(probes)
        chosen: list[Floats] = []
        for place in np.argsort(-outcomes, kind="stable"):
            if all((np.abs(probes[place] - other) > 0.3 * spans).any() for other in chosen):
                chosen.append(probes[place])
                yield Plan(probes[place], float(outcomes[place]))
            if len(chosen) == max(_LEAST_RESTARTS, _RESTARTS_TIMES_SPENDS // count):
                return

    def _best_swap(self, plan: Plan) -> Plan:
        """All the money that one spend can give another: curves traced alone would miss it."""
        (low, high), alone = self.constraints.ranges, np.eye(len(plan.spends))
        sums = np.minimum.outer(plan.spends - low, high - plan.spends)
        moves = (sums[j, k] * (alone[k] - alone[j]) for j, k in permutations(range(len(low)), 2))
        trials = np.unique(
            [self.constraints.toward(plan.spends, plan.spends + by) for by in moves], axis=0
        ).clip(0)
        values = self._values(trials)
        return Plan(trials[values.argmax()], float(values.max()))

    def _adds_up(self) -> bool:
        """Tried half-way too, since peaked curves may be alike at both ends."""
        low, high = self.constraints.ranges
        backed = _coalitions(len(low))
        backed = backed[backed.sum(axis=1) > 1][-8:]
        nodes = np.column_stack([(low + high) / 2, high])
        for node, alone in zip(nodes.T, self.objective.curves(low, nodes).T, strict=True):
            values = self.objective.values(np.vstack([low, low + backed * (node - low)]))
            left_over = values[1:] - values[0] - backed @ alone
            if np.abs(left_over).max() > _MILD_INTERACTION * np.ptp(values):
                return False
        return True


def _just_enough(
    judge: Callable[[Floats], float], goal: float, short: Floats, ample: Floats
) -> Floats:
    """Where the goal is first met on the way to spends that meet it."""
    if judge(short) >= goal:
        return short
    share = brentq(lambda at: judge(short + at * (ample - short)) - goal, 0, 1, xtol=1e-8)
    tried = (short + min(share + margin, 1) * (ample - short) for margin in (2e-8, 1e-5, 1e-2))
    return next((spends for spends in tried if judge(spends) >= goal), ample)


def _coalitions(count: int) -> Floats:
    """Sets of spends, as rows of 0 and 1: all of them, or the pairs and a sample of the rest."""
    if 2**count <= _MOST_COALITIONS:
        return np.array(list(product((0.0, 1.0), repeat=count)))
    alone, rng = np.eye(count), np.random.default_rng(0)
    pairs = [first + second for first, second in combinations(alone, 2)]
    sizes = rng.uniform(0.2, 0.8, (_MOST_COALITIONS // 2, 1))
    return np.vstack([alone, pairs, rng.random((len(sizes), count)) < sizes, np.ones(count)])


def _beats(outcome: float, other: float) -> bool:
    return outcome > other + 1e-3 * ROUNDING * abs(other)
