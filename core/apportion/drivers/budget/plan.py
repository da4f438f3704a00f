"""The plan: the best split of a total, the least spend for a goal, or the most that pays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.caching import cached_property
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget import measures
from apportion.drivers.budget.checks import plan_checks, unused_limits
from apportion.drivers.budget.coming import reference_of
from apportion.drivers.budget.limits import Limit, closely
from apportion.drivers.budget.measures import TARGET, measured
from apportion.drivers.budget.optimism import vetted
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.planner import Planner
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.roi import ReturnsResult, analyse_returns
from apportion.drivers.budget.sentences import plan_summary, recommendation
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.budget.spending import Spending
from apportion.errors import InputError
from apportion.results import Progress, Result, Row, no_progress, tidy
from apportion.threads import one_thread
from apportion.wording import Sentence

_FRONTIER_TOTALS = 9  # Enough to show the bend; each one costs a search.


@dataclass(frozen=True, kw_only=True, eq=False)
class BudgetResult(Result):
    """A plan, and the returns that it starts from. Amounts are as `reference.each` says."""

    # The command adds the rows of a what-if, and of an earlier plan, to the plan's.
    MEASURES = (
        *measures.OF_RETURNS,
        *measures.OF_A_PLAN,
        *measures.OF_A_WHAT_IF,
        *measures.OF_ACTUALS,
    )

    returns: ReturnsResult
    settings: BudgetSettings
    planner: Planner
    spending: Spending

    @property
    def reference(self) -> Reference:
        return self.spending.reference

    @property
    def planned(self) -> Mapping[str, float]:
        """The spend on each driver that is not free."""
        return self.spending.amounts

    @property
    def total(self) -> float:
        return self.spending.total

    @property
    def limits(self) -> Mapping[str, Limit]:
        return self.planner.limits.named

    @property
    def moves(self) -> dict[str, float]:
        """The plan as a what-if: the new spends whose effect the model knows."""
        return {name: self.planned[name] for name in self.planned if name in self.spending.columns}

    @property
    def schedule(self) -> pd.DataFrame:
        """Money, with the date, any group, and a column a channel. It adds up to the total."""
        return self.spending.schedule

    @property
    def recommendation(self) -> str:
        """The move, in one sentence."""
        return Sentence(recommendation(self.spending))

    @property
    def splits(self) -> list[Mapping[str, float]]:
        """The best plan at totals that run from the least to the most that the bounds allow."""
        return [each.amounts for each in self._at_other_totals]

    @cached_property
    def frontier(self) -> pd.DataFrame:
        """For each of `splits`: its total, the expected target, and the gain on the reference."""
        found, level = self._at_other_totals, self.returns.level
        gains = [measured(TARGET, measures.GAIN, each.gain, level)[2:] for each in found]
        frontier = pd.DataFrame(gains, columns=["gain", "gain_lower", "gain_upper"])
        frontier.insert(0, "total", [each.total for each in found])
        frontier.insert(1, "expected", [each.expected[0] for each in found])
        return frontier.join(pd.DataFrame(self.splits).add_prefix("spend: "))

    @cached_property
    def _at_other_totals(self) -> list[Spending]:
        least, most = self.planner.total_range or (self.total, self.total)
        totals = np.linspace(least, most, _FRONTIER_TOTALS)
        others = totals[np.abs(totals - self.total) > 0.01 * (most - least) + 1e-9 * most]
        with one_thread():
            plans = (plan for plan in map(self.planner.split, others) if plan is not None)
            found = [self.spending, *(vetted(self.planner, plan) for plan in plans)]
        return sorted(found, key=lambda each: each.total)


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
    >>> plan = analyse_budget(drivers, BudgetSettings(horizon="quarter", total=400_000))
    >>> round(plan.total), plan.schedule.shape
    (400000, (13, 4))
    """
    returns = analyse_returns(drivers, settings, lambda done, doing: progress(0.2 * done, doing))
    reference = reference_of(returns, settings)
    progress(0.2, "Searching for the best plan")
    outcome = Outcome(reference, settings.move_weeks or bool(settings.minimum_buys))
    planner, spending = _planned(outcome, settings)

    progress(0.9, "Working out the gain")
    marginal_rois = spending.marginal_rois(draws=False)
    checks = (
        *plan_checks(spending, planner, marginal_rois),
        *unused_limits(reference, settings),
        *reference.checks,
    )
    return BudgetResult(
        table=pd.concat(
            [_of_the_reference(outcome), tidy(_rows(spending, marginal_rois))], ignore_index=True
        ),
        checks=(*checks, spending.range_check(), *returns.checks),
        summary=plan_summary(spending, settings),
        claim=returns.claim,
        guesses=returns.guesses,
        returns=returns,
        settings=settings,
        planner=planner,
        spending=spending,
    )


def _planned(outcome: Outcome, settings: BudgetSettings) -> tuple[Planner, Spending]:
    reference, value = outcome.reference, outcome.reference.returns.value or 1.0
    floor = 1.0 if settings.most_profit else settings.least_marginal_roi
    total = reference.total if settings.total is None else settings.total
    for planner in Planner.ever_freer(outcome, settings):
        if settings.goal is not None:
            spend = _reaching(planner, settings.goal)
        else:
            spend = planner.split(total) if floor is None else planner.most_net_of(floor / value)
        if spend is not None:
            return planner, vetted(planner, spend, (floor or 0.0) / value)
    raise planner.refusal(total if settings.splits_a_total else None)


def _reaching(planner: Planner, goal: float) -> Floats | None:
    reference, now = planner.reference, planner.outcome.expected[0]
    spend = planner.reach(goal - now, lambda plan: float(vetted(planner, plan).gain[0]))
    if spend is not None and (most := vetted(planner, spend).expected[0]) < goal - 1e-9 * abs(goal):
        raise InputError(
            f"The bounds cannot meet a goal of {closely(goal)}. The most that they allow is "
            f"{closely(most)} in {reference.records.settings.target} {reference.each}. "
            "Lower the goal, or widen the bounds.",
            setting="goal",
        )
    return spend


def _of_the_reference(outcome: Outcome) -> pd.DataFrame:
    """The returns, with the spend and marginal ROI of the reference in place of the records'."""
    reference, returns = outcome.reference, outcome.reference.returns
    if not reference.is_coming and len(reference.recorded) == len(returns.drivers.records):
        return returns.table
    marginal_rois = Spending(outcome, reference.spend).marginal_rois(draws=True)
    rows = [
        measures.SPEND_NOW.row(*entry) for entry in _amounts(reference, reference.spend).items()
    ]
    rows += [
        measured(
            row.item,
            measures.MARGINAL_ROI,
            marginal_rois.get(row.item, np.array([np.nan])),
            returns.level,
        )
        for row in rows
    ]
    dropped = {
        measures.SPEND_NOW,
        measures.MARGINAL_ROI,
        measures.INDUCED_SPEND,
        measures.SUBTOTAL_SPEND,
        measures.SUBTOTAL_MARGINAL_ROI,
    }
    dropped |= {
        each for each in measures.OF_RETURNS if reference.is_coming and each.unit == "outcome"
    }
    kept = returns.table[~returns.table["measure"].isin([each.key for each in dropped])]
    return pd.concat([tidy(rows), kept], ignore_index=True)


def _amounts(reference: Reference, spend: Floats) -> dict[str, float]:
    """Of every driver, free or not, and by group if that was asked for."""
    amounts = dict.fromkeys(reference.returns.channels, 0.0) | reference.by_channel(spend)
    return amounts | (reference.by_group(spend) if reference.returns.drivers.asked.by_group else {})


def _rows(spending: Spending, marginal_rois: Mapping[str, Floats]) -> Iterator[Row]:
    reference, level = spending.reference, spending.reference.returns.level
    for item, amount in _amounts(reference, spending.spend).items():
        yield measures.SPEND_PLANNED.row(item, amount)
        yield measures.MARGINAL_ROI_PLANNED.row(item, marginal_rois.get(item, [np.nan])[0])
    yield measured(TARGET, measures.EXPECTED_NOW, spending.outcome.expected, level)
    yield measured(TARGET, measures.EXPECTED_PLANNED, spending.expected, level)
    yield measured(TARGET, measures.GAIN, spending.gain, level)
    if reference.is_coming:
        yield measures.GAIN_AFTERWARDS.row(TARGET, spending.gain_afterwards)
    if reference.returns.value:
        yield measured(TARGET, measures.PROFIT_GAIN, spending.profit_gain, level)
