"""Scenarios as a project stores them: amounts and calendars, which newer data do not move."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import pandas as pd

from apportion.column_fields import Column
from apportion.errors import InputError
from apportion.projects.contents import Contents

if TYPE_CHECKING:
    from apportion.drivers.budget import ActualsResult, BudgetResult, ReturnsResult, WhatIfResult
    from apportion.drivers.budget.reference import Reference

GROUP = "what_if"


class Amount(TypedDict):
    """One driver's part in a scenario."""

    amount: float
    each: str
    """Such as "per week", or "over the 13 weeks from 2027-01-04"."""
    cost: float | Column | None
    """The driver's cost when the amount was given."""
    level: float
    """How much of the driver's column the amount bought. It outlasts a change of cost."""


Scenario: TypeAlias = dict[Column, Amount]
StoredCalendar: TypeAlias = dict[Column, list[Any]]
"""Money by date, any group and channel, with the outcome that was expected when it was kept."""


class StoredScenarios(TypedDict, total=False):
    """The choices under `GROUP`."""

    edited: Scenario
    edited_calendar: StoredCalendar
    scenarios: dict[str, Scenario]
    calendars: dict[str, StoredCalendar]
    """Of the scenarios that were kept for a coming period."""
    # Format 1 began with multiples of the records' mean amounts.
    factors: dict[Column, float]
    kept: dict[str, dict[Column, float]]


class Scenarios:
    """The scenario that is being edited, which has no name, and the kept ones."""

    def __init__(self, project: Contents, returns: "ReturnsResult") -> None:
        self.returns = returns
        self._costs = project.choices.get("budget", {}).get("costs", {})
        stored = project.choices.setdefault(GROUP, {})
        self.edited: Scenario = stored.setdefault("edited", {})
        self.edited_calendar: StoredCalendar = stored.setdefault("edited_calendar", {})
        self.kept: dict[str, Scenario] = stored.setdefault("scenarios", {})
        self.calendars: dict[str, StoredCalendar] = stored.setdefault("calendars", {})
        if factors := stored.pop("factors", {}):
            self.edited |= self._from_factors(factors)
        for name, factors in stored.pop("kept", {}).items():
            self.kept[name] = self._from_factors(factors)

    def of(self, amounts: Mapping[str, float], each: str) -> Scenario:
        return {
            name: Amount(
                amount=float(amount),
                each=each,
                cost=self._costs.get(name),
                level=float(amount / self._price(name)),
            )
            for name, amount in amounts.items()
        }

    def amounts(self, scenario: Scenario, reference: "Reference") -> dict[str, float]:
        """Those that apply. A spend per record holds in each record of a coming period."""
        amounts, left_out = {}, self.left_out(scenario, reference)
        for name, given in ((name, scenario[name]) for name in scenario if name not in left_out):
            is_repriced = given["cost"] != self._costs.get(name)
            amounts[name] = given["level"] * self._price(name) if is_repriced else given["amount"]
            if given["each"] != reference.each and name in reference.names:
                amounts[name] *= len(reference.planned)
        return amounts

    def left_out(self, scenario: Scenario, reference: "Reference") -> list[str]:
        """Its drivers that cannot be changed now, or whose amount is for another period."""
        from apportion.drivers.budget.what_if import parts_of, present_amounts

        movable, parts = present_amounts(reference), parts_of(reference)
        return [
            name
            for name, given in scenario.items()
            if not (name in movable and given["each"] in (reference.each, self.returns.each))
            and not (name in parts and given["each"] == reference.each)
        ]

    def is_for(self, calendar: StoredCalendar, reference: "Reference") -> bool:
        """Whether a calendar has just the records of a plan, so that none of its money is lost."""
        from apportion.drivers.budget.supplied import SuppliedRows

        with suppress(InputError):
            rows = SuppliedRows.of(reference.records, pd.DataFrame(calendar))
            places = set(rows.places(reference.table.iloc[reference.planned]).tolist())
            return reference.is_coming and places == set(range(len(rows.given)))
        return False

    def outcome(self, plan: "BudgetResult", name: str | None = None) -> "WhatIfResult":
        from apportion.drivers.budget import what_if

        scenario, calendar = self.parts(name)
        schedule = pd.DataFrame(calendar) if self.is_for(calendar, plan.reference) else None
        return what_if(plan, self.amounts(scenario, plan.reference), schedule=schedule)

    def parts(self, name: str | None) -> tuple[Scenario, StoredCalendar]:
        if name is None:
            return self.edited, self.edited_calendar
        return self.kept[name], self.calendars.get(name, {})

    def comparable(self, reference: "Reference") -> list[str]:
        """The kept scenarios that are not tied to another period."""
        return [
            n
            for n in self.kept
            if n not in self.calendars or self.is_for(self.calendars[n], reference)
        ]

    def keep(self, name: str | None, found: "BudgetResult | WhatIfResult") -> None:
        """Every spend is kept, changed or not, for newer data have another reference."""
        from apportion.drivers.budget.schedule import calendar_of_spending
        from apportion.drivers.budget.settings import stored_columns
        from apportion.drivers.budget.what_if import parts_of

        spending, reference = found.spending, found.spending.reference
        amounts, calendar = dict(spending.means), {}
        if reference.is_coming:
            calendar = stored_columns(calendar_of_spending(spending))
        else:
            before, parts = reference.by_group(reference.spend), parts_of(reference)
            moved = (
                reference.by_group(spending.spend) if self.returns.drivers.asked.by_group else {}
            )
            amounts |= {
                n: x for n, x in moved.items() if n in parts and not math.isclose(x, before[n])
            }
            amounts |= {n: x for n, x in spending.amounts.items() if n in reference.steered}
        self._put(name, self.of(amounts, reference.each), calendar)

    def edit(self, name: str | None) -> None:
        """Start again from a kept scenario, or from the reference."""
        self._put(None, *(self.parts(name) if name else ({}, {})))

    def remove(self, name: str) -> None:
        self.kept.pop(name, None)
        self.calendars.pop(name, None)

    def for_other_periods(self, reference: "Reference | None") -> pd.DataFrame:
        """Each kept calendar that is not for this plan: its dates, and its sums as kept."""
        rows = []
        for name, calendar in self.calendars.items():
            if reference is None or not self.is_for(calendar, reference):
                (_, dates), *columns, (_, totals), (_, expected) = calendar.items()
                spends = {f"On {n}": sum(of) for n, of in columns if not isinstance(of[0], str)}
                ends = {
                    "From": str(dates[0]).removesuffix(".0"),
                    "To": str(dates[-1]).removesuffix(".0"),
                }
                rows.append(
                    {
                        "Scenario": name,
                        **ends,
                        "Total spend": sum(totals),
                        "Expected then": sum(expected),
                        **spends,
                    }
                )
        return pd.DataFrame(rows)

    def actuals(self) -> Iterator[tuple[str, "ActualsResult"]]:
        """Each kept calendar that the records now reach."""
        from apportion.drivers.budget import against_actual

        for name, calendar in self.calendars.items():
            with suppress(InputError):
                yield name, against_actual(self.returns, pd.DataFrame(calendar))

    def _put(self, name: str | None, scenario: Scenario, calendar: StoredCalendar) -> None:
        if name is not None:
            self.remove(name)
            self.kept[name] = scenario
            self.calendars |= {name: calendar} if calendar else {}
            return
        self.edited.clear()
        self.edited |= scenario
        self.edited_calendar.clear()
        self.edited_calendar |= calendar

    def _price(self, name: str) -> float:
        channel = self.returns.channels.get(name)
        return channel.amount / channel.level if channel and channel.level > 0 else 1.0

    def _from_factors(self, factors: Mapping[str, Any]) -> Scenario:
        channels = self.returns.channels.items()
        movable = {n: c for n, c in channels if not c.stuck and (c.spend or n in factors)}
        return self.of(
            {n: factors.get(n, 1) * c.amount for n, c in movable.items()}, self.returns.each
        )


def holds_multiples(project: Contents) -> bool:
    """Whether scenarios are still stored as multiples of the records' mean amounts."""
    stored = project.choices.get(GROUP, {})
    return bool(stored.get("factors") or stored.get("kept"))


def has_scenarios(project: Contents) -> bool:
    stored = project.choices.get(GROUP, {})
    return holds_multiples(project) or bool(stored.get("edited") or stored.get("scenarios"))
