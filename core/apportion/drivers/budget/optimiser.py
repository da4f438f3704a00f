"""The best spends within bounds, for an outcome whose curves may bend any way and interact.

A round traces each driver's curve with the others held, and solves the split exactly as if those
curves added up. Rounds repeat from each new plan and, where drivers interact, from several distant
ones. The model itself judges every move, so a plan only ever improves.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.dynamic_programming import BestSplits

Outcome: TypeAlias = Callable[[Floats], Floats]
"""From plans, one a row, to the outcome of each."""

# These trade time against thoroughness; benchmarks/budget_plans.py scores the plans.
_NODES = 13  # Points at which a curve is traced.
_LEAST_STEPS, _STEPS_A_DRIVER = 400, 30  # Of the grid on which spend is shared out.
_MOST_COALITIONS = 64  # Sets of drivers that a distant start may back.
_MOST_PAIRED = 30  # Drivers of which every pair is tried.
_SCATTERED = 128  # Random plans among the distant starts.
_LEAST_RESTARTS, _RESTARTS_TIMES_DRIVERS = 3, 32
_MOST_ROUNDS = 40
_STRIDES = np.array([[1.0], [0.5], [0.25]])  # Shares of a move, tried in turn.
_ROUNDING = 1e-12  # Relative error of floating-point sums.


class Plan(NamedTuple):
    spends: Floats
    outcome: float


@dataclass(frozen=True, eq=False)
class BudgetSearch:
    outcome: Outcome
    low: Floats
    high: Floats
    """Above `low` for every driver."""
    sketch: Outcome | None = None
    """A quicker stand-in for the outcome. It only suggests moves."""
    negligible: float = 1e-3
    """Interactions under this share of the outcome's range call for no distant starts."""

    def best(self, total: float | None, start: Floats) -> Plan:
        """The best split of a total, or of any total. It is no worse than a feasible `start`."""
        if total is None:
            return self._best(None, start)
        # A bound that the total puts out of reach would only spread the search thin.
        others = 1 - np.eye(len(start))
        low = np.maximum(self.low, total - others @ self.high)
        high = np.minimum(self.high, total - others @ self.low)
        if (high - low).min() <= _ROUNDING * total:
            return self._judged(self._fitted(start, total))
        return replace(self, low=low, high=high)._best(total, start)

    def _best(self, total: float | None, start: Floats) -> Plan:
        found = [self._climb(self._judged(self._fitted(start, total)), total, [])]
        for probe in self._distant_starts(total):
            found.append(self._climb(probe, total, found))
        most = max(plan.outcome for plan in found)
        first = next(plan for plan in found if not _beats(most, plan.outcome))
        return self._polish(first, total)

    def cheapest(self, goal: float, start: Floats, peak: Plan) -> Plan:
        """The least spend that meets a goal, which the `peak` must meet."""
        floor = self._judged(self.low)
        if floor.outcome >= goal:
            return floor
        inside = self._judged(start.clip(self.low, self.high))
        plans = [peak, inside, *(self._guess(goal, plan) for plan in (peak, inside))]
        plan = min((self._just_enough(goal, plan, peak) for plan in plans), key=_cost)
        for _ in range(_MOST_ROUNDS):
            cheaper = self._just_enough(goal, self.best(_cost(plan), plan.spends), plan)
            saved, plan = _cost(plan) - _cost(cheaper), min(plan, cheaper, key=_cost)
            if saved <= 1e-4 * _cost(plan):
                break
        return plan

    @property
    def _spans(self) -> Floats:
        return self.high - self.low

    def _sketched(self, plans: Floats) -> Floats:
        return (self.sketch or self.outcome)(plans)

    def _judged(self, spends: Floats) -> Plan:
        return Plan(spends, float(self.outcome(spends[None])[0]))

    def _fitted(self, spends: Floats, total: float | None) -> Floats:
        """Within the bounds, and stretched toward one set of them until it makes the total."""
        spends = spends.clip(self.low, self.high)
        gap = 0.0 if total is None else total - spends.sum()
        room = (self.high if gap > 0 else self.low) - spends
        if abs(gap) <= _ROUNDING * spends.sum() or not room.any():
            return spends
        stretched: Floats = (spends + room * gap / room.sum()).clip(self.low, self.high)
        return stretched

    def _climb(self, plan: Plan, total: float | None, known: list[Plan]) -> Plan:
        for _ in range(_MOST_ROUNDS):
            moved = self._round(plan, total, np.inf)
            places = (other.spends for other in (plan, *known))
            if any((np.abs(moved.spends - at) <= self._spans / _NODES).all() for at in places):
                return moved
            plan = moved
        return plan

    def _polish(self, plan: Plan, total: float | None) -> Plan:
        radius = self._spans.max() / _NODES
        finest = max(self._spans.min() / 100, radius / 1e12)
        for _ in range(_MOST_ROUNDS):
            moved = self._round(plan, total, radius)
            went_far = np.abs(moved.spends - plan.spends).max() > 0.7 * radius
            plan = moved
            if not went_far and (radius := radius / 4) < finest / 4:
                break
        return self._snapped(plan, total, tolerance=radius)

    def _round(self, plan: Plan, total: float | None, radius: float) -> Plan:
        splits, levels = self._splits(plan, radius)
        today = sum(int(np.abs(at - x).argmin()) for at, x in zip(levels, plan.spends, strict=True))
        target = _spends(splits, levels, int(splits.gains.argmax()) if total is None else today)
        if np.array_equal(target, plan.spends):
            return plan
        # Where drivers interact, the whole move may overshoot.
        for stride in _STRIDES:
            moved = self._judged(self._fitted(plan.spends + stride * (target - plan.spends), total))
            if _beats(moved.outcome, plan.outcome):
                return moved
        return plan

    def _splits(self, plan: Plan, radius: float) -> tuple[BestSplits, list[Floats]]:
        """The best splits within `radius` of a plan, and the spends that their steps stand for."""
        now = plan.spends
        low, high = np.maximum(self.low, now - radius), np.minimum(self.high, now + radius)
        step = (high - low).sum() / max(_LEAST_STEPS, _STEPS_A_DRIVER * len(now))
        # A short stretch of a curve is as good as a parabola.
        is_short = (high - low) < 0.2 * self._spans
        nodes = [
            np.linspace(low[j], high[j], 3 if is_short[j] else _NODES) for j in range(len(now))
        ]
        trials = np.tile(now, (sum(map(len, nodes)), 1))
        movers = np.repeat(np.arange(len(now)), list(map(len, nodes)))
        trials[np.arange(len(trials)), movers] = np.concatenate(nodes)
        gains = self._sketched(trials) - plan.outcome
        # Of moves that are equally good, such as between two useless drivers, make the least.
        friction = 0.1 * _ROUNDING * max(abs(plan.outcome), np.abs(gains).max()) / step
        levels, curves = [], []
        for j, at in enumerate(nodes):
            below, above = int((now[j] - low[j]) / step), int((high[j] - now[j]) / step)
            offsets = step * np.arange(-below, above + 1)
            levels.append(now[j] + offsets)
            if is_short[j]:
                parabola = np.polyfit((at - now[j]) / step, gains[movers == j], 2)
                curve = np.polyval(parabola, offsets / step)
            else:
                curve = np.interp(levels[j], at, gains[movers == j])
            curves.append(curve - curve[below] - friction * np.abs(offsets))
        return BestSplits.of(curves), levels

    def _distant_starts(self, total: float | None) -> Iterator[Plan]:
        """The best of many plans that back only some drivers, unless the curves add up."""
        count = len(self.low)
        backed = _coalitions(count)
        if count < 2 or self._adds_up(backed):
            return
        scattered = np.random.default_rng(0).uniform(-0.6, 1.2, (_SCATTERED, count)).clip(0, 1)
        corners = self.low + np.vstack([backed, backed / 2, scattered]) * self._spans
        probes = np.unique([self._fitted(corner, total) for corner in corners], axis=0)
        outcomes = self._sketched(probes)
        chosen: list[Floats] = []
        for place in np.argsort(-outcomes, kind="stable"):
            if all(np.abs((probes[place] - other) / self._spans).max() > 0.3 for other in chosen):
                chosen.append(probes[place])
                yield self._judged(probes[place])
            if len(chosen) == max(_LEAST_RESTARTS, _RESTARTS_TIMES_DRIVERS // count):
                return

    def _adds_up(self, backed: Floats) -> bool:
        """Tried half-way too, since peaked curves may be alike at both ends."""
        count = len(self.low)
        trials = np.vstack([np.zeros(count), np.eye(count), backed[backed.sum(axis=1) > 1][-16:]])
        for share in (1.0, 0.5):
            outcomes = self._sketched(self.low + share * trials * self._spans)
            gains = outcomes - outcomes[0]
            if np.abs(gains - trials @ gains[1 : count + 1]).max() > self.negligible * np.ptp(
                outcomes
            ):
                return False
        return True

    def _snapped(self, plan: Plan, total: float | None, tolerance: float) -> Plan:
        """Whole steps stop just short of a bound, so the last sliver is closed here."""
        spends = plan.spends.copy()
        for bound in (self.low, self.high):
            spends = np.where(
                np.abs(spends - bound) < np.minimum(tolerance, self._spans / 100), bound, spends
            )
        if total is not None:
            room = np.minimum(spends - self.low, self.high - spends)
            spends[room.argmax()] += total - spends.sum()
        snapped = self._judged(self._fitted(spends, total))
        return snapped if _beats(snapped.outcome, plan.outcome) else plan

    def _guess(self, goal: float, near: Plan) -> Plan:
        splits, levels = self._splits(near, np.inf)
        enough = splits.gains >= min(goal - near.outcome, splits.gains.max())
        return self._judged(self._fitted(_spends(splits, levels, int(enough.argmax())), None))

    def _just_enough(self, goal: float, plan: Plan, ample: Plan) -> Plan:
        """Where the goal is first met: below a plan that meets it, or on the way to `ample`."""
        short, enough = (self.low, plan) if plan.outcome >= goal else (plan.spends, ample)
        for _ in range(30):
            middle = self._judged((short + enough.spends) / 2)
            short, enough = (short, middle) if middle.outcome >= goal else (middle.spends, enough)
        return enough


def _coalitions(count: int) -> Floats:
    """Sets of drivers, as rows of 0 and 1: all of them, or the pairs and a sample of the rest."""
    if 2**count <= _MOST_COALITIONS:
        return np.array(list(product((0.0, 1.0), repeat=count)))
    alone, rng = np.eye(count), np.random.default_rng(0)
    pairs = [first + second for first, second in combinations(alone[:_MOST_PAIRED], 2)]
    sizes = rng.uniform(0.2, 0.8, (_MOST_COALITIONS // 2, 1))
    return np.vstack([alone, pairs, rng.random((len(sizes), count)) < sizes, np.ones(count)])


def _spends(splits: BestSplits, levels: list[Floats], steps: int) -> Floats:
    return np.array([at[k] for at, k in zip(levels, splits.split(steps), strict=True)])


def _cost(plan: Plan) -> float:
    return float(plan.spends.sum())


def _beats(outcome: float, other: float) -> bool:
    return outcome > other + _ROUNDING * abs(other)
