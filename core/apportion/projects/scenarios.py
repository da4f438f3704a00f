"""What-if scenarios as a project stores them: amounts, which newer data do not move."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from apportion.column_fields import Column
from apportion.projects.contents import Contents

if TYPE_CHECKING:
    from apportion.drivers.budget import ReturnsResult

GROUP = "what_if"


class Amount(TypedDict):
    """One driver's part in a scenario."""

    amount: float
    each: str
    """Such as "per week". The amount says nothing of another period."""
    cost: float | Column | None
    """The driver's cost when the amount was given."""
    level: float
    """The mean of the driver's column that the amount bought. It outlasts a change of cost."""


Scenario: TypeAlias = dict[Column, Amount]


class StoredScenarios(TypedDict, total=False):
    """The choices under `GROUP`."""

    edited: Scenario
    scenarios: dict[str, Scenario]
    # Format 1 began with multiples of today's amounts.
    factors: dict[Column, float]
    kept: dict[str, dict[Column, float]]


class Scenarios:
    """The scenario that is being edited and the kept ones, read against today's returns."""

    def __init__(self, project: Contents, returns: "ReturnsResult") -> None:
        self.returns = returns
        self._costs = project.choices.get("budget", {}).get("costs", {})
        stored = project.choices.setdefault(GROUP, {})
        self.edited: Scenario = stored.setdefault("edited", {})
        self.kept: dict[str, Scenario] = stored.setdefault("scenarios", {})
        self.edited |= self._from_factors(stored.pop("factors", {}))
        for name, factors in stored.pop("kept", {}).items():
            self.keep(name, self._from_factors(factors))

    @property
    def movable(self) -> list[str]:
        """The drivers that a scenario can change, spends first."""
        channels = self.returns.channels
        names = (name for name, channel in channels.items() if not channel.stuck)
        return sorted(names, key=lambda name: not channels[name].spend)

    def of(self, amounts: Mapping[str, float]) -> Scenario:
        channels, each = self.returns.channels, self.returns.each
        return {
            name: Amount(
                amount=float(amount),
                each=each,
                cost=self._costs.get(name),
                level=float(amount / channels[name].amount * channels[name].level),
            )
            for name, amount in amounts.items()
        }

    def keep(self, name: str, scenario: Scenario) -> None:
        """Spends that it leaves as today's are kept too, for newer data have another today."""
        channels = self.returns.channels
        today = {name: channels[name].spend for name in self.movable if channels[name].spend}
        self.kept[name] = self.of(today) | scenario

    def remove(self, name: str) -> None:
        self.kept.pop(name, None)

    def edit(self, scenario: Scenario) -> None:
        self.edited.clear()
        self.edited |= scenario

    def changes(self, scenario: Scenario) -> dict[str, float]:
        """The amounts that apply and are not today's."""
        amounts, left_out = {}, self.left_out(scenario)
        for name in (name for name in scenario if name not in left_out):
            channel, given = self.returns.channels[name], scenario[name]
            amount = given["amount"]
            if given["cost"] != self._costs.get(name):
                amount = given["level"] / channel.level * channel.amount
            if not math.isclose(amount, channel.amount):
                amounts[name] = amount
        return amounts

    def left_out(self, scenario: Scenario) -> list[str]:
        """Its drivers that cannot be changed now, or whose amount is for another period."""
        movable, each = self.movable, self.returns.each
        return [n for n, given in scenario.items() if n not in movable or given["each"] != each]

    def _from_factors(self, factors: Mapping[str, Any]) -> Scenario:
        channels = self.returns.channels
        return self.of({n: factors[n] * channels[n].amount for n in self.movable if n in factors})


def holds_multiples(project: Contents) -> bool:
    """Whether scenarios are still stored as multiples of today's amounts."""
    stored = project.choices.get(GROUP, {})
    return bool(stored.get("factors") or stored.get("kept"))
