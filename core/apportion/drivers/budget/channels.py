"""What each driver costs, and how far its spend can move within the observed range."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import inf, nan

from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.costs import (
    cost_guesses,
    default_cost,
    in_records,
    presumed_spend,
    refuse_unpriced,
    scale_checks,
    set_aside_spend,
)
from apportion.drivers.budget.observed_range import ObservedRange
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.drivers.model import Scaled, Scenario
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables import find_column
from apportion.wording import count, listing, number

OBSERVED_RANGE = "Observed range"
_UNKNOWN = "its effect is unknown"


@dataclass(frozen=True)
class Channel:
    """A driver, or a column of fixed spend. Amounts are per record."""

    name: str
    spend: float = 0.0
    above_neutral: float = nan
    """The spend that bought the contribution; NaN where too little did to divide by."""
    level: float = nan
    """The column's mean."""
    stuck: str = ""
    """Why its pattern cannot be scaled, if it cannot."""
    observed: ObservedRange | None = None
    """Where it can be scaled."""

    @property
    def amount(self) -> float:
        """What a scenario changes: the spend or, for a free driver, its mean."""
        return self.spend or self.level

    @property
    def is_unknown(self) -> bool:
        return self.stuck == _UNKNOWN

    @property
    def supported(self) -> tuple[float, float]:
        """The factors between which the data speak."""
        return self.observed.supported if self.observed else (0.0, inf)

    def strays(self, amount: float) -> bool:
        floor, ceiling = self.supported
        return not self.stuck and not floor - 1e-9 <= amount / self.amount <= ceiling + 1e-9


Channels = Mapping[str, Channel]


def channels_of(
    drivers: DriverResult, settings: ReturnsSettings
) -> tuple[dict[str, Channel], list[Check], list[Guess]]:
    settings = settings.respelled(partial(find_column, drivers.source))
    fitted, costs = drivers.settings.drivers, settings.costs
    fixed = [*set_aside_spend(drivers), *settings.fixed_spend]
    unfitted = [name for name in dict.fromkeys([*fixed, *costs]) if name not in fitted]
    for name in unfitted:
        if name in drivers.settings.columns:
            raise InputError(
                f"“{name}” is not a driver, so it has no cost and is never moved.", setting="costs"
            )
    presumed = presumed_spend(drivers, costs)
    refuse_unpriced(drivers, presumed)
    guesses = list(cost_guesses(drivers, costs))
    costs = {name: costs.get(name, default_cost(drivers, name)) for name in (*fitted, *unfitted)}
    _refuse_double_counting(costs)
    checks = [check for cost in costs.values() for check in _blanks(drivers, cost)]
    channels = {name: _channel(drivers, name, cost) for name, cost in costs.items()}
    checks += scale_checks(presumed, {name: channel.spend for name, channel in channels.items()})
    return channels, checks, guesses


def channel_named(drivers: DriverResult, channels: Channels, name: str) -> Channel:
    name = find_column(drivers.source, name) if name not in channels else name
    if name not in channels:
        raise InputError(
            f"“{name}” is not among the fitted drivers, so it is never moved. "
            f"The drivers are {listing(channels, most=20)}."
        )
    return channels[name]


def scenario_of(channels: Channels, amounts: Mapping[str, float]) -> Scenario:
    """Each driver's own pattern over time, scaled to its new amount."""
    return {
        name: Scaled(amount / channels[name].amount)
        for name, amount in amounts.items()
        if not channels[name].stuck and amount != channels[name].amount
    }


def range_check(channels: Channels, amounts: Mapping[str, float]) -> Check:
    beyond = [
        f"{channel.name} at {number(amounts[channel.name])} (the data cover "
        f"{' to '.join(number(factor * channel.amount) for factor in channel.supported)})"
        for channel in channels.values()
        if channel.name in amounts and channel.strays(amounts[channel.name])
    ]
    if not beyond:
        return Check(OBSERVED_RANGE, "pass", "Every driver stays where the data can speak.")
    seen = f"Outside the observed range: {listing(beyond, most=10)}."
    return Check(
        OBSERVED_RANGE, "review", seen, "The curve is a guess there. Move in steps, and measure."
    )


def _channel(drivers: DriverResult, name: str, cost: float | str) -> Channel:
    records = drivers.records
    kind = records.kinds.get(name)
    if kind == "category":
        return _category(drivers, name, cost)
    values = in_records(drivers, name)
    level, price = float(values.mean()), cost
    if isinstance(price, str):
        paid = in_records(drivers, price)
        if kind is None:
            return Channel(name, _spend(price, paid.mean()), stuck=_UNKNOWN)
        # Where a cost is blank, the record is priced like the others.
        bought = values[paid.notna()].sum()
        price = float(paid.sum() / bought) if bought > 0 else nan
    spend = _spend(name, price * level) if price else 0.0
    if kind is None or drivers.evidence[name] == "Left out":
        return Channel(name, spend, level=level, stuck=_UNKNOWN)

    departures = values - float(drivers.model.neutral[name])
    # Around a neutral level in the middle of the data, extra and saved spend cancel out.
    is_one_sided = spend > 0 and departures.mean() > 0.25 * departures.abs().mean()
    above = price * float(departures.mean()) if is_one_sided else nan
    if kind == "yes_no":
        return Channel(name, spend, above, level, "it is a yes/no column")
    if level <= 0 or (values < 0).mean() > 0.05:
        return Channel(name, spend, above, level, "it is often negative")
    return Channel(name, spend, above, level, observed=ObservedRange.of(records, name))


def _category(drivers: DriverResult, name: str, cost: float | str) -> Channel:
    stuck = "it holds categories"
    if not cost:
        return Channel(name, stuck=stuck)
    if not isinstance(cost, str) or cost == name:
        raise InputError(
            f"“{name}” holds categories, so its cost must be another column.", setting="costs"
        )
    paid = in_records(drivers, cost)
    spend = _spend(cost, paid.mean())
    above = spend - paid[drivers.records.table[name] == drivers.model.neutral[name]].mean()
    return Channel(name, spend, above if above > 0.01 * spend else nan, stuck=stuck)


def _spend(name: str, spend: float) -> float:
    if not spend >= 0:
        raise InputError(
            f"The spend on “{name}” is blank or adds up to less than zero.", setting="costs"
        )
    return float(spend)


def _refuse_double_counting(costs: Mapping[str, float | str]) -> None:
    for column in {cost for cost in costs.values() if isinstance(cost, str)}:
        if len(payers := [name for name, cost in costs.items() if cost == column]) > 1:
            raise InputError(
                f"“{column}” is the cost of {listing(payers)}, so it would be counted twice. "
                "Give each its own cost, or make one of them free.",
                setting="costs",
            )


def _blanks(drivers: DriverResult, cost: float | str) -> Iterator[Check]:
    if isinstance(cost, str) and (blanks := int(in_records(drivers, cost).isna().sum())):
        seen = f"“{cost}” is blank in {count(blanks, 'record')}, which are priced like the others."
        yield Check("Blank costs", "review", seen, "Where a blank means no spend, fill it with 0.")
