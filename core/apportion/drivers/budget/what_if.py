"""The outcome of spends that the user chooses. It asks the fitted model, and never refits."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.drivers.budget import measures
from apportion.drivers.budget.checks import INDUCED_SPEND
from apportion.drivers.budget.measures import TARGET, measured
from apportion.drivers.budget.optimism import shared_optimism
from apportion.drivers.budget.outcome import Columns, Outcome
from apportion.drivers.budget.plan import BudgetResult
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.schedule import computed_columns
from apportion.drivers.budget.sentences import about_selection, gain_sentence
from apportion.drivers.budget.spending import Spending
from apportion.drivers.budget.supplied import SuppliedRows
from apportion.drivers.budget.today import today_of
from apportion.drivers.funnel import with_induced
from apportion.drivers.measures.by_group import item_name
from apportion.errors import InputError
from apportion.results import Check, Result, tidy
from apportion.tables.columns import matching, quoted
from apportion.wording import count, listing, money, number, outcome

MOST_FACTOR = 1000  # Of today's amount. More is surely a slip, such as a total for an average.


@dataclass(frozen=True, kw_only=True, eq=False)
class WhatIfResult(Result):
    """The spend, outcome and gain of one scenario."""

    MEASURES = measures.OF_A_WHAT_IF

    returns: ReturnsResult
    spending: Spending
    amounts: Mapping[str, float]
    """Of the drivers that change."""

    @property
    def spend(self) -> float:
        return self.spending.total


def what_if(
    basis: ReturnsResult | BudgetResult,
    amounts: Mapping[str, float] = {},
    *,
    schedule: pd.DataFrame | None = None,
) -> WhatIfResult:
    """The outcome of new `amounts`: a driver's spend or, if it is free, its mean.

    On returns, they are per record, against today. On a plan, they are for its period, against its
    reference. A `schedule` is like the plan's own; the amounts then scale its columns.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.drivers.budget import analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> what_if(returns, {"TV": 12_000}).summary
    'This scenario changes Sales by +... per week ...'
    """
    plan = basis if isinstance(basis, BudgetResult) else None
    asked = basis.spending.outcome if isinstance(basis, BudgetResult) else Outcome(today_of(basis))
    spending, checks = spending_of(asked, amounts, schedule)
    if plan:
        spending = replace(spending, optimism=shared_optimism(spending, plan.spending))
        checks += _broken_limits(spending, plan)
    reference, returns, level = (
        asked.reference,
        asked.reference.returns,
        asked.reference.returns.level,
    )
    spends = dict.fromkeys(returns.channels, 0.0) | spending.amounts
    rows = [measures.SPEND_WHAT_IF.row(name, amount) for name, amount in spends.items()]
    rows.append(measured(TARGET, measures.EXPECTED_WHAT_IF, spending.expected, level))
    rows.append(measured(TARGET, measures.GAIN_WHAT_IF, spending.gain, level))
    if returns.value:
        rows.append(measured(TARGET, measures.PROFIT_GAIN_WHAT_IF, spending.profit_gain, level))
    return WhatIfResult(
        table=tidy(rows),
        checks=(spending.range_check(), *checks, returns.checks[0]),
        summary=about_selection(reference, _summary(spending)),
        claim=returns.claim,
        guesses=returns.guesses,
        returns=returns,
        spending=spending,
        amounts={name: spending.means.get(name, spends[name]) for name in spending.columns},
    )


def present_amounts(reference: Reference) -> dict[str, float]:
    """Of each driver that a scenario can change, spends first."""
    channels, table = reference.returns.channels, reference.table.iloc[reference.planned]
    free = (name for name, channel in channels.items() if not channel.stuck and not channel.spend)
    spends = {name: reference.amounts[name] for name in channels if name in reference.steered}
    return spends | {name: float(table[name].mean()) for name in free}


def parts_of(reference: Reference) -> dict[str, tuple[str, str]]:
    """Each "X @ GROUP" that a scenario can set, with its channel and its group."""
    local = [name for name in reference.steered if not reference.is_national(name)]
    return {item_name(name, group): (name, group) for name in local for group in reference.groups}


def spending_of(
    asked: Outcome, amounts: Mapping[str, float], schedule: pd.DataFrame | None
) -> tuple[Spending, list[Check]]:
    reference, conditions = asked.reference, {}
    spend, named, checks = reference.spend.copy(), set[str](), list[Check]()
    if schedule is not None:
        named, checks = _follow(reference, schedule, spend)
    parts = parts_of(reference)
    for item, amount in amounts.items():
        is_a_part = item not in reference.returns.channels and (
            found := matching(list(parts), item)
        )
        name, group = parts[found[0]] if is_a_part else (reference.channel(item), "")
        among = reference.groups[group] if group else np.ones(len(reference.planned), bool)
        named.add(name)
        if name in reference.names:
            _spend(reference, spend, name, among, amount)
        elif (column := _condition(reference, name, amount)) is not None:
            conditions[name] = column
    checks += _induce(asked, spend, conditions, named)
    return Spending(asked, spend, conditions), checks


def _induce(asked: Outcome, spend: Floats, conditions: Columns, named: set[str]) -> Iterator[Check]:
    """Spend that others feed follows them in `spend`, unless the scenario sets it."""
    reference, changed = asked.reference, {**asked.columns(spend), **conditions}
    table = reference.table.assign(**{name: row[0] for name, row in changed.items()})
    held = named.intersection(reference.names)
    followed, extras = with_induced(asked.model, table, reference.table, held), []
    for name in (n for n in reference.steered if not followed[n].equals(table[n])):
        place = reference.names.index(name)
        spend[place] = followed[name].to_numpy(float)[reference.planned] * reference.prices[place]
        extra = reference.by_channel(spend)[name] - reference.amounts[name]
        extras.append(f"{name} by {money(extra, signed=True)}")
    if extras:
        seen = (
            f"The scenario also changes, and pays for, the spend that it feeds: {listing(extras)}."
        )
        yield Check(INDUCED_SPEND, "pass", seen, "To hold such spend, give it an amount.")


def _follow(
    reference: Reference, schedule: pd.DataFrame, spend: Floats
) -> tuple[set[str], list[Check]]:
    """Writes the schedule's money into `spend`."""
    if not reference.is_coming:
        raise InputError("A schedule needs a coming period.", setting="horizon")
    rows, planned = (
        SuppliedRows.of(reference.records, schedule),
        reference.table.iloc[reference.planned],
    )
    rows.require_some(planned)
    if not (named := [name for name in reference.names if rows.has(name)]):
        raise InputError(f"The schedule has no column for any of {quoted(reference.names, 20)}.")
    unknown = []
    for name in named:
        place = reference.names.index(name)
        given = rows.amounts(planned, name, spend[place], repeats=False)
        given = np.where(np.isnan(given), spend[place], given)
        if reference.is_national(name):
            given = reference.shared_by_size(given)
        _refuse_a_slip(reference, name, float(given.sum()))
        unknown += [name] * (
            name not in reference.steered and not np.allclose(given, spend[place], rtol=1e-3)
        )
        spend[place] = given
    checks = list(rows.checks(planned, (*named, *computed_columns(reference))))
    if silent := [name for name in reference.names if not rows.covers(planned, name)]:
        seen = f"Where the schedule has no figure for {listing(silent)}, the reference's stands."
        checks.append(
            Check("Blanks in the schedule", "review", seen, "Write 0 where nothing is to be spent.")
        )
    if unknown:
        seen = f"The schedule changes {listing(unknown)}, whose effect the model cannot follow."
        checks.append(
            Check("Unknown effect", "review", seen, "The gain counts that effect as nothing.")
        )
    return set(named), checks


def _spend(reference: Reference, spend: Floats, name: str, among: Flags, amount: float) -> None:
    place, scale = reference.names.index(name), reference.scale(among)
    now = spend[place] * among
    if math.isclose(amount, scale * now.sum()):
        return
    _refuse_stuck(reference, name)
    _refuse_a_slip(reference, name, amount)
    pattern = now / now.sum() if now.sum() > 0 else reference.pattern(place, among)
    spend[place] = np.where(among, amount / scale * pattern, spend[place])


def _condition(reference: Reference, name: str, mean: float) -> Floats | None:
    """A free driver keeps its pattern, or is steady if it has none."""
    _refuse_stuck(reference, name)
    _refuse_a_slip(reference, name, mean)
    column = reference.table[name].to_numpy(float, copy=True)
    if math.isclose(mean, now := column[reference.planned].mean()):
        return None
    column[reference.planned] = column[reference.planned] * mean / now if now > 0 else mean
    return column[None]


def _refuse_stuck(reference: Reference, name: str) -> None:
    if (stuck := reference.returns.channels[name].stuck) and name not in reference.steered:
        raise InputError(f"“{name}” cannot be changed, as {stuck}.")


def _refuse_a_slip(reference: Reference, name: str, amount: float) -> None:
    usual = reference.returns.channels[name].level
    if name in reference.names:
        most = reference.observed[1, reference.names.index(name)]
        usual = reference.amounts[name] or reference.scale() * float(most.sum()) or reference.total
    if not 0 <= amount <= MOST_FACTOR * usual:
        raise InputError(
            f"The amount for “{name}” must lie between 0 and {MOST_FACTOR:,} times "
            f"its usual {number(usual)}{f' {reference.each}' * (name in reference.names)}."
        )


def _broken_limits(spending: Spending, plan: BudgetResult) -> Iterator[Check]:
    if broken := plan.planner.broken_by(spending.spend):
        seen = f"It is outside {count(len(broken), 'limit')} of yours: {listing(broken)}."
        yield Check("Your limits", "review", seen, "A scenario is judged as you give it.")


def _summary(spending: Spending) -> str:
    reference = spending.reference
    if not spending.columns and not spending.extra:
        now = "Today" if not reference.is_coming else f"With {reference.title}"
        return (
            f"{now}, a spend of {money(spending.total)} {reference.each} goes with "
            f"{outcome(spending.expected[0])} in {reference.records.settings.target}."
        )
    extra = spending.extra
    cost = f"{money(abs(extra))} {'more' if extra > 0 else 'less'} than" if extra else "the same as"
    return f"This scenario {gain_sentence(spending)}, and costs {cost} {reference.title}."
