"""The search, in terms of a fitted model and its named drivers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.limits import Limit, closely
from apportion.drivers.budget.optimiser import BudgetSearch, Outcome
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.checks.data import inseparable
from apportion.errors import InputError

_MANY_RECORDS = 10_000  # These three were chosen for speed, and only steer which plans are tried.
_SKETCH_RECORDS = 2000
_MILD_INTERACTION = 0.25


@dataclass(frozen=True, eq=False)
class Planner:
    """A plan gives the spend on every driver that is not free. The search moves their pools."""

    returns: ReturnsResult
    limits: Mapping[str, Limit]
    thrifty: bool = False
    """Whether distant starts are tried only where they are likely to pay, as on a large table."""

    def split(self, total: float) -> dict[str, float]:
        held = sum(ends.low for ends in self.limits.values() if not ends.is_open)
        return self._best(self._search, total - held)

    def most_profit(self, value: float) -> dict[str, float]:
        def profit(outcome: Outcome) -> Outcome:
            return lambda spends: value * outcome(spends) - spends.sum(axis=1)

        search = self._search
        sketch = profit(search.sketch or search.outcome)
        return self._best(replace(search, outcome=profit(search.outcome), sketch=sketch), None)

    def reach(self, goal: float) -> dict[str, float]:
        search, returns = self._search, self.returns
        peak = search.best(None, self._today) if self._open else None
        most = peak.outcome if peak else float(self._outcome(self._today[None])[0])
        if most < goal:
            raise InputError(
                f"The bounds cannot meet a goal of {closely(goal)}. The most that they allow is "
                f"{closely(most)} in {returns.drivers.settings.target} {returns.each}. "
                "Lower the goal, or widen the bounds.",
                setting="goal",
            )
        return self._plan(search.cheapest(goal, self._today, peak).spends if peak else self._today)

    @cached_property
    def _open(self) -> list[str]:
        """In order of content, so that the user's order of drivers cannot change a plan."""
        ranked = self.returns.drivers.whole.records.ranked
        return [name for name in ranked if name in self.limits and self.limits[name].is_open]

    @cached_property
    def pools(self) -> list[list[str]]:
        """Drivers that the data cannot tell apart move as one, and any other by itself."""
        sets = inseparable(self.returns.drivers.whole.records)
        tied = {name: [n for n in names if n in self._open] for names in sets for name in names}
        return [pool for name in self._open if (pool := tied.get(name, [name]))[0] == name]

    @cached_property
    def _today(self) -> Floats:
        channels = self.returns.channels
        return np.array([sum(channels[name].spend for name in pool) for pool in self.pools])

    def _stops(self, pool: list[str]) -> Floats:
        """For each driver of a pool: its least spend, the nearest to today's, and its most."""
        ends = ((self.limits[name], self.returns.channels[name].spend) for name in pool)
        return np.array([(at.low, min(max(now, at.low), at.high), at.high) for at, now in ends])

    def _shared_out(self, spends: Floats) -> dict[str, Floats]:
        """From one column a pool to each driver's spends. A pool's drivers meet bounds together."""
        shared = {}
        for pool, column in zip(self.pools, spends.T, strict=True):
            if len(pool) == 1:
                shared[pool[0]] = column
                continue
            stops = self._stops(pool)
            for name, own in zip(pool, stops, strict=True):
                shared[name] = np.interp(column, stops.sum(axis=0), own)
        return shared

    @cached_property
    def _search(self) -> BudgetSearch:
        low, _, high = np.reshape([self._stops(p).sum(axis=0) for p in self.pools], (-1, 3)).T
        drivers = self.returns.drivers
        is_large = len(drivers.records) > _MANY_RECORDS
        if not is_large and not self.thrifty:
            return BudgetSearch(self._outcome, low, high)
        sketch = self._on_a_sample if is_large and not drivers.model.has_adstock else None
        return BudgetSearch(self._outcome, low, high, sketch, _MILD_INTERACTION)

    def _on_a_sample(self, spends: Floats) -> Floats:
        """Without adstock, some records stand for all."""
        drivers = self.returns.drivers
        order = np.argsort(drivers.records.target, kind="stable")
        rows = order[
            ((np.arange(_SKETCH_RECORDS) + 0.5) * len(order) / _SKETCH_RECORDS).astype(int)
        ]
        table = drivers.records.table.iloc[np.tile(rows, len(spends))]
        table = table.drop(columns=drivers.settings.target).reset_index(drop=True)
        for name, amounts in self._shared_out(spends).items():
            table[name] *= amounts.repeat(len(rows)) / self.returns.channels[name].spend
        means: Floats = drivers.model.forecast(table).value.reshape(len(spends), -1).mean(axis=1)
        return means

    def _best(self, search: BudgetSearch, total: float | None) -> dict[str, float]:
        return self._plan(search.best(total, self._today).spends if self._open else self._today)

    def _plan(self, spends: Floats) -> dict[str, float]:
        return self._plans(spends[None])[0]

    def _plans(self, spends: Floats) -> list[dict[str, float]]:
        channels, shared = self.returns.channels, self._shared_out(spends)
        held = {n: ends.low for n, ends in self.limits.items() if channels[n].spend or ends.low}
        rows = np.reshape(list(shared.values()), (len(shared), len(spends))).T.tolist()
        return [held | dict(zip(shared, row, strict=True)) for row in rows]

    def _outcome(self, spends: Floats) -> Floats:
        return self.returns.expect(self._plans(spends), draws=False).value
