"""The search, in terms of a fitted model and its named drivers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.limits import Limit
from apportion.drivers.budget.returns import ReturnsResult
from apportion.drivers.budget.search import Outcome, Search
from apportion.errors import InputError

_MANY_RECORDS = 10_000
_SKETCH_RECORDS = 2000
_MILD_INTERACTION = 0.25


@dataclass(frozen=True, eq=False)
class Planner:
    """A plan gives the spend on every driver that is not free."""

    returns: ReturnsResult
    limits: Mapping[str, Limit]

    def split(self, total: float) -> dict[str, float]:
        held = sum(self._plan(np.zeros(len(self._open))).values())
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
                f"The bounds cannot meet a goal of {goal:,.6g}. The most that they allow is "
                f"{most:,.6g} in {returns.drivers.settings.target} {returns.each}. "
                "Lower the goal, or widen the bounds."
            )
        return self._plan(search.cheapest(goal, self._today, peak).spends if peak else self._today)

    @cached_property
    def _open(self) -> list[str]:
        """In order of content, so that the user's order of drivers cannot change a plan."""
        ranked = self.returns.drivers.records.ranked
        return [name for name in ranked if name in self.limits and self.limits[name].is_open]

    @cached_property
    def _today(self) -> Floats:
        return np.array([self.returns.channels[name].spend for name in self._open])

    @cached_property
    def _search(self) -> Search:
        limits = [self.limits[name] for name in self._open]
        low, high = np.array([(limit.low, limit.high) for limit in limits]).reshape(-1, 2).T
        drivers = self.returns.drivers
        if len(drivers.records) <= _MANY_RECORDS:
            return Search(self._outcome, low, high)
        # Each answer is dear on a large table, so distant starts must be likely to pay.
        sketch = self._on_a_sample if drivers.model.name == "network" else None
        return Search(self._outcome, low, high, sketch, _MILD_INTERACTION)

    def _on_a_sample(self, spends: Floats) -> Floats:
        """A network has no carry-over, so some records stand for all."""
        drivers = self.returns.drivers
        order = np.argsort(drivers.records.target, kind="stable")
        rows = order[
            ((np.arange(_SKETCH_RECORDS) + 0.5) * len(order) / _SKETCH_RECORDS).astype(int)
        ]
        table = drivers.records.table.iloc[np.tile(rows, len(spends))]
        table = table.drop(columns=drivers.settings.target).reset_index(drop=True)
        for name, factors in zip(self._open, (spends / self._today).T, strict=True):
            table[name] *= factors.repeat(len(rows))
        means: Floats = drivers.model.forecast(table).value.reshape(len(spends), -1).mean(axis=1)
        return means

    def _best(self, search: Search, total: float | None) -> dict[str, float]:
        return self._plan(search.best(total, self._today).spends if self._open else self._today)

    def _plan(self, spends: Floats) -> dict[str, float]:
        returns = self.returns
        held = {
            n: ends.low for n, ends in self.limits.items() if returns.channels[n].spend or ends.low
        }
        return held | dict(zip(self._open, spends.tolist(), strict=True))

    def _outcome(self, spends: Floats) -> Floats:
        return self.returns.expect([self._plan(row) for row in spends], draws=False).value
