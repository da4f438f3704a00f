"""The budget plan: the best split of a total, the least spend for a goal, or the most profit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import range_check, scenario_of
from apportion.drivers.budget.checks import gain_sentence, plan_checks, pool_checks
from apportion.drivers.budget.limits import Limit, limits_of, total_range
from apportion.drivers.budget.measures import (
    EXPECTED_NOW,
    EXPECTED_PLANNED,
    GAIN,
    MARGINAL_ROI_PLANNED,
    OF_A_PLAN,
    OF_A_WHAT_IF,
    OF_RETURNS,
    PROFIT_GAIN,
    SPEND_PLANNED,
    TARGET,
    measured,
)
from apportion.drivers.budget.planner import Planner
from apportion.drivers.budget.roi import ReturnsResult, analyse_returns, marginal_effects
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.threads import one_thread
from apportion.results import Progress, Result, Row, no_progress, tidy
from apportion.wording import number

_FRONTIER_TOTALS = 9  # Enough to show the bend; each one costs a search.


@dataclass(frozen=True, kw_only=True, eq=False)
class BudgetResult(Result):
    """A plan, and the returns that it starts from."""

    # The command adds a what-if's rows to the plan's.
    MEASURES = (*OF_RETURNS, *OF_A_PLAN, *OF_A_WHAT_IF)

    returns: ReturnsResult
    settings: BudgetSettings
    limits: Mapping[str, Limit]
    planned: Mapping[str, float]
    """The spend on each driver that is not free."""

    @property
    def total(self) -> float:
        return sum(self.planned.values())

    @property
    def moves(self) -> dict[str, float]:
        """The plan as a what-if: the new spends whose effect the model knows."""
        channels = self.returns.channels
        return {name: self.planned[name] for name in scenario_of(channels, self.planned)}

    @cached_property
    def splits(self) -> list[Mapping[str, float]]:
        """The best plan at totals that run from the least to the most that the bounds allow."""
        planner = Planner(self.returns, self.limits, thrifty=True)
        least, most = total_range(self.limits)
        totals = np.linspace(least, most, _FRONTIER_TOTALS)
        others = totals[np.abs(totals - self.total) > 0.01 * (most - least) + 1e-9 * most]
        with one_thread():
            plans = [self.planned, *map(planner.split, others)]
        return sorted(plans, key=lambda plan: sum(plan.values()))

    @cached_property
    def frontier(self) -> pd.DataFrame:
        """For each of `splits`: its total, the expected target, and the gain on today."""
        level, rows = self.returns.level, self.returns.expect([{}, *self.splits]).rows
        gains = [measured(TARGET, GAIN, column - rows[:, 0], level)[2:] for column in rows.T[1:]]
        frontier = pd.DataFrame(gains, columns=["gain", "gain_lower", "gain_upper"])
        frontier.insert(0, "total", [sum(plan.values()) for plan in self.splits])
        frontier.insert(1, "expected", rows[0, 1:])
        return frontier.join(pd.DataFrame(self.splits).add_prefix("spend: "))


@one_thread()
def analyse_budget(
    drivers: DriverResult,
    settings: BudgetSettings = BudgetSettings(),  # noqa: B008 (it is frozen)
    progress: Progress = no_progress,
) -> BudgetResult:
    """Plan the spend on a fitted driver analysis. It is refitted only if it had other costs.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> drivers = analyse_drivers(sample.table, DriverSettings(**sample.choices))
    >>> round(analyse_budget(drivers, BudgetSettings(total=30_000)).total)
    30000
    """
    returns = analyse_returns(drivers, settings, lambda done, doing: progress(0.2 * done, doing))
    limits = limits_of(returns, settings)
    progress(0.2, "Searching for the best plan")
    planner = Planner(returns, limits)
    if settings.goal is not None:
        planned = planner.reach(settings.goal)
    elif settings.most_profit and settings.value:
        planned = planner.most_profit(settings.value)
    else:
        planned = planner.split(returns.spend if settings.total is None else settings.total)

    progress(0.9, "Working out the gain")
    expected = returns.expect([{}, planned]).rows
    rows = list(_rows(returns, planned, expected))
    gain = measured(TARGET, GAIN, np.diff(expected), returns.level)
    marginal_rois = {
        row.item: row.estimate for row in rows if row.measure == MARGINAL_ROI_PLANNED.key
    }
    checks = (
        *plan_checks(returns, limits, planned, np.diff(expected)[:, 0], marginal_rois),
        *pool_checks(planner.pools),
    )
    return BudgetResult(
        table=pd.concat([returns.table, tidy(rows)], ignore_index=True),
        checks=(*checks, range_check(returns.channels, planned), *returns.checks),
        summary=returns.drivers.about_window(_summary(returns, settings, planned, gain)),
        claim=returns.claim,
        guesses=returns.guesses,
        returns=returns,
        settings=settings,
        limits=limits,
        planned=planned,
    )


def _rows(returns: ReturnsResult, planned: Mapping[str, float], expected: Floats) -> Iterator[Row]:
    value, level = returns.value or 1.0, returns.level
    effects = marginal_effects(returns.drivers, returns.channels, planned, draws=False)
    for name in returns.channels:
        yield SPEND_PLANNED.row(name, planned.get(name, 0.0))
        yield MARGINAL_ROI_PLANNED.row(name, value * effects.get(name, [np.nan])[0])
    yield measured(TARGET, EXPECTED_NOW, expected[:, 0], level)
    yield measured(TARGET, EXPECTED_PLANNED, expected[:, 1], level)
    yield measured(TARGET, GAIN, np.diff(expected), level)
    if returns.value:
        extra = sum(planned.values()) - returns.spend
        yield measured(TARGET, PROFIT_GAIN, value * np.diff(expected) - extra, level)


def _summary(
    returns: ReturnsResult, settings: BudgetSettings, planned: Mapping[str, float], gain: Row
) -> str:
    moves = {name: spend - returns.channels[name].spend for name, spend in planned.items()}
    total, each = sum(planned.values()), returns.each
    if max(map(abs, moves.values())) <= 1e-6 * returns.spend:
        return f"Within these bounds, no plan improves on today's {number(total)} {each}."
    spend = f"{number(total)} {each}"
    if abs(total - returns.spend) <= 1e-6 * returns.spend:
        lead = f"The best split of today's {spend}"
    else:
        spend += f", against {number(returns.spend)} today"
        lead = f"The best split of {spend},"
        if settings.goal is not None:
            lead = f"The least spend that reaches {number(settings.goal)} is {spend}. It"
        elif settings.most_profit and settings.value:
            profit = number(settings.value * gain.estimate - total + returns.spend, signed=True)
            lead = f"Profit is greatest ({profit}) at a spend of {spend}. That"
    most, least = max(moves, key=moves.__getitem__), min(moves, key=moves.__getitem__)
    changes = [f"adds most to {most}"] * (moves[most] > 0)
    changes += [f"takes most from {least}"] * (moves[least] < 0)
    caveat = " The data cannot tell that from no change." * (gain.lower < 0 < gain.upper)
    return f"{lead} {gain_sentence(returns, gain)}.{caveat} The plan {' and '.join(changes)}."
