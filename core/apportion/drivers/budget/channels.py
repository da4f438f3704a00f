"""What each driver costs, and how far its spend can move within the observed range."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf, nan

from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.costs import (
    in_records,
    refuse_double_counting,
    scale_checks,
    spend_in,
)
from apportion.drivers.budget.observed_range import supported_in_the_window
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.drivers.data.costs import Costs, unit_cost
from apportion.drivers.model import Scaled, Scenario
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables import find_column
from apportion.wording import count, listing

FINE_STRIDE, WIDE_STRIDE = (0.0, 0.002), (0.1, 0.1)
"""How far below and above a spend its slope is measured, as shares of today's spend. A model that
answers in steps is flat over a fine stride."""
_UNKNOWN = "its effect is unknown"
_OFF = "it was off in the window"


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
    supported: tuple[float, float] = (0.0, inf)
    """The factors between which the data speak."""
    may_be_a_rival: bool = False
    """It clearly lowers the target, and only a guess says that it is the user's own money."""
    cost: float | str = 0.0

    @property
    def amount(self) -> float:
        """What a scenario changes: the spend or, for a free driver, its mean."""
        return self.spend or self.level

    @property
    def is_unknown(self) -> bool:
        return self.stuck == _UNKNOWN

    @property
    def can_be_planned(self) -> bool:
        """Whether the model can follow a change in its spend, even if it has none in the window."""
        return bool(self.cost) and (self.stuck == _OFF or (self.spend > 0 and not self.stuck))


Channels = Mapping[str, Channel]


def channels_of(
    drivers: DriverResult, settled: Costs, settings: ReturnsSettings
) -> tuple[dict[str, Channel], list[Check]]:
    settings = settings.respelled(partial(find_column, drivers.source))
    fitted = drivers.settings.drivers
    asked = {name: settled[name] for name in (*settled.said, *settled.guessed)}
    others = {name: cost for name, cost in settings.costs.items() if name not in asked}
    others = {n: c for n, c in asked.items() if c} | {n: n for n in settings.fixed_spend} | others
    unfitted = {name: cost for name, cost in others.items() if name not in fitted}
    for name in unfitted:
        if name in drivers.settings.columns:
            raise InputError(
                f"“{name}” is not a driver, so it has no cost and is never moved.", setting="costs"
            )
    costs = {name: settled[name] for name in fitted} | unfitted
    refuse_double_counting(costs)
    checks = [check for cost in costs.values() for check in _blanks(drivers, cost)]
    channels = {n: replace(_channel(drivers, n, cost), cost=cost) for n, cost in costs.items()}
    checks += scale_checks(settled.presumed, {name: c.spend for name, c in channels.items()})
    for name in settled.guessed:
        if drivers.whole.evidence.get(name) == "Lowers it" and channels[name].spend:
            channels[name] = replace(channels[name], may_be_a_rival=True)
    return channels, checks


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


def whose_money(channels: Channels, target: str) -> Iterator[Guess]:
    for name in (name for name, channel in channels.items() if channel.may_be_a_rival):
        sentence = (
            f"“{name}” clearly lowers {target}, as a rival's spend would. Say whose money it is: "
            "until then, a plan leaves it as it is."
        )
        options = {None: "Not sure", name: "Our own spend", 0.0: "Not our spend"}
        yield Guess(sentence, ("costs", name), None, options)


def _channel(drivers: DriverResult, name: str, cost: float | str) -> Channel:
    records = drivers.records
    kind = records.kinds.get(name)
    if kind == "category":
        return _category(drivers, name, cost)
    values = in_records(drivers, name)
    level = float(values.mean())
    if kind is None and isinstance(cost, str):
        return Channel(name, _spend(cost, spend_in(drivers, name, cost).mean()), stuck=_UNKNOWN)
    if drivers.window and not values.any():
        stuck = _channel(drivers.whole, name, cost).stuck
        return Channel(name, level=level, stuck=stuck or _OFF)
    price = unit_cost(values, cost, drivers.source, records.national)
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
    return Channel(name, spend, above, level, supported=supported_in_the_window(drivers, name))


def _category(drivers: DriverResult, name: str, cost: float | str) -> Channel:
    stuck = "it holds categories"
    if not cost:
        return Channel(name, stuck=stuck)
    if not isinstance(cost, str) or cost == name:
        raise InputError(
            f"“{name}” holds categories, so its cost must be another column.", setting="costs"
        )
    paid = spend_in(drivers, name, cost)
    spend = _spend(cost, paid.mean())
    above = spend - paid[drivers.records.table[name] == drivers.model.neutral[name]].mean()
    return Channel(name, spend, above if above > 0.01 * spend else nan, stuck=stuck)


def _spend(name: str, spend: float) -> float:
    if not spend >= 0:
        raise InputError(
            f"The spend on “{name}” is blank or adds up to less than zero.", setting="costs"
        )
    return float(spend)


def _blanks(drivers: DriverResult, cost: float | str) -> Iterator[Check]:
    if isinstance(cost, str) and (blanks := int(in_records(drivers, cost).isna().sum())):
        seen = f"“{cost}” is blank in {count(blanks, 'record')}, which are priced like the others."
        yield Check("Blank costs", "review", seen, "Where a blank means no spend, fill it with 0.")
