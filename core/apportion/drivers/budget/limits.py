"""The least and the most that a plan may spend on each driver."""

from collections.abc import Mapping
from dataclasses import dataclass

from apportion.drivers.budget.channels import Channel, channel_named
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.settings import BudgetSettings
from apportion.errors import InputError
from apportion.wording import in_full

_ROUNDING = 1e-9  # Relative; well above the error of floating-point sums.


@dataclass(frozen=True)
class Limit:
    """Each end comes with the reason for it, in words."""

    low: float
    high: float
    why_low: str
    why_high: str

    @property
    def is_open(self) -> bool:
        return self.high - self.low > _ROUNDING * self.high

    def binding(self, spend: float) -> str:
        """The end that stops a spend from going further, if either does."""
        slack = 1e-3 * (self.high - self.low)
        if not self.is_open or spend <= self.low + slack:
            return self.why_low
        return self.why_high if spend >= self.high - slack else ""


def limits_of(returns: ReturnsResult, settings: BudgetSettings) -> dict[str, Limit]:
    """Default bounds follow the total. If they cannot meet it, they widen as far as the data go."""

    def named(name: str) -> str:
        return channel_named(returns.drivers, returns.channels, name).name

    bounds = {named(name): ends for name, ends in settings.bounds.items()}
    locked = {named(name) for name in settings.locked}

    def limits(floor: float, ceiling: float) -> dict[str, Limit]:
        return {
            name: _limit(channel, bounds.get(name, (None, None)), name in locked, floor, ceiling)
            for name, channel in returns.channels.items()
        }

    usual = limits(max(1 - settings.reach, 0), 1 + settings.reach)
    if settings.goal is not None or settings.most_profit:
        return usual
    total = returns.spend if settings.total is None else settings.total
    held = sum(limit.low for limit in usual.values() if not limit.is_open)
    moving = sum(returns.channels[name].spend for name, limit in usual.items() if limit.is_open)
    growth = max(total - held, 0) / moving if moving else 1.0
    floor, ceiling = min(growth, 1) * (1 - settings.reach), max(growth, 1) * (1 + settings.reach)
    for found in (limits(floor, ceiling), limits(0, float("inf"))):
        least, most = total_range(found)
        if least * (1 - _ROUNDING) <= total <= most * (1 + _ROUNDING):
            return found
    raise InputError(
        f"The bounds cannot meet a total of {closely(total)} {returns.each}. The feasible range is "
        f"{closely(least)} to {closely(most)}. Choose a total in it, or widen the bounds: default "
        "bounds stop where the data do, but your own may go further.",
        setting="total",
    )


def closely(amount: float) -> str:
    """Six digits, or every whole one: enough to type it back."""
    return in_full(round(amount) if abs(amount) >= 1e5 else float(f"{amount:.6g}"))


def total_range(limits: Mapping[str, Limit]) -> tuple[float, float]:
    return sum(ends.low for ends in limits.values()), sum(ends.high for ends in limits.values())


def _limit(
    channel: Channel,
    given: tuple[float | None, float | None],
    is_locked: bool,
    floor: float,
    ceiling: float,
) -> Limit:
    spend, (low, high) = channel.spend, given
    if is_locked or channel.stuck or not spend:
        return _held(channel, given, is_locked)
    if channel.may_be_a_rival and given == (None, None):
        return Limit(spend, spend, "May not be yours", "May not be yours")
    edge, (least, most) = "Edge of the data", channel.supported
    why_low = "Your minimum" if low is not None else edge if least > floor else "Default minimum"
    why_high = "Your maximum" if high is not None else edge if most < ceiling else "Default maximum"
    if low is None:
        low = spend * max(least, floor)
        if high is not None and high < low:
            low, why_low = high, why_high
    if high is None:
        high = spend * min(most, ceiling)
        if high < low:
            high, why_high = low, why_low
    return Limit(low, high, why_low, why_high)


def _held(channel: Channel, given: tuple[float | None, float | None], is_locked: bool) -> Limit:
    """Spend of unknown effect obeys its bounds, but moves no further than they demand."""
    name, spend, (low, high) = channel.name, channel.spend, given
    nearest = min(max(spend, low or 0), float("inf") if high is None else high)
    if given != (None, None) and not spend and not channel.is_unknown:
        way_out = "" if channel.stuck else " Give it a cost, which may be its own column."
        raise InputError(
            f"“{name}” has no cost, so it cannot have bounds on its spend.{way_out}",
            setting="costs",
        )
    if nearest != spend and (is_locked or not channel.is_unknown):
        reason = "it is locked" if is_locked else channel.stuck
        raise InputError(
            f"The bounds of “{name}” exclude its spend of {closely(spend)}, "
            f"but it cannot move, as {reason}.",
            setting="bounds",
        )
    why = "Effect unknown" if channel.is_unknown else "Cannot be steered" if spend else "Free"
    why = "Locked" if is_locked else why
    return Limit(nearest, nearest, why, why)
