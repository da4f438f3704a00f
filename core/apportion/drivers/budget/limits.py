"""The least and the most that a plan may spend: the user's limits, and the defaults around them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf

import numpy as np

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.budget.given_limits import GivenLimit
from apportion.drivers.budget.linear_programme import ROUNDING
from apportion.drivers.budget.observed_range import supported_factors
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.measures.by_group import item_name
from apportion.errors import InputError
from apportion.wording import in_full

YOUR_MINIMUM, YOUR_MAXIMUM, LOCKED = "Your minimum", "Your maximum", "Locked"
_EDGE = "Edge of the data"


@dataclass(frozen=True)
class Limit:
    """Each end comes with the reason for it, in words."""

    low: float
    high: float
    why_low: str
    why_high: str
    cells: Ints = field(compare=False, repr=False)
    """Of a plan, read row by row."""
    scale: float = field(repr=False)

    @property
    def is_open(self) -> bool:
        return self.low < (1 - ROUNDING) * self.high

    def amount(self, spend: Floats) -> float:
        return self.scale * float(spend.ravel()[self.cells].sum())

    def allows(self, spend: Floats) -> bool:
        """Give or take the rounding of a schedule that was saved and read back."""
        return (1 - 1e-6) * self.low <= self.amount(spend) <= (1 + 1e-6) * self.high + 1e-9

    def breaks_the_users(self, spend: Floats) -> bool:
        why = self.why_low if self.amount(spend) < self.low else self.why_high
        return not self.allows(spend) and why in (YOUR_MINIMUM, YOUR_MAXIMUM, LOCKED)

    def binding(self, amount: float) -> str:
        """The end that stops a spend from going further, if either does."""
        slack = 1e-3 * min(self.high - self.low, amount)
        if not self.is_open or amount <= self.low + slack:
            return self.why_low or self.why_high * (not self.is_open)
        return self.why_high if amount >= self.high - slack else ""


@dataclass(frozen=True, eq=False)
class Limits:
    named: Mapping[str, Limit]
    """By channel, by channel in a group, and by any other thing that the user has limited."""
    weekly: Floats
    """The least and the most in each cell of a plan, for money that moves between dates."""
    held: Mapping[str, str]
    """The channels that stay as they are, each with the reason."""


def limits_of(
    reference: Reference, settings: BudgetSettings, given: Sequence[GivenLimit], *, widened: bool
) -> Limits:
    """Default bounds follow the total. `widened` ones go from nothing to as far as the data do."""
    held = _held(reference, settings, given)
    usual = _around(
        reference, settings, given, held, max(1 - settings.reach, 0), 1 + settings.reach
    )
    if widened:
        return _around(reference, settings, given, held, 0, inf)
    if not settings.splits_a_total:
        return usual
    total = reference.total if settings.total is None else settings.total
    ends = [(usual.named[name], now) for name, now in reference.amounts.items()]
    fixed = sum(limit.low for limit, _ in ends if not limit.is_open)
    moving = sum(now for limit, now in ends if limit.is_open)
    growth = max(total - fixed, 0) / moving if moving else 1.0
    floor, ceiling = min(growth, 1) * (1 - settings.reach), max(growth, 1) * (1 + settings.reach)
    return _around(reference, settings, given, held, max(floor, 0), ceiling)


def closely(amount: float) -> str:
    """Six digits, or every whole one: enough to type it back."""
    return in_full(round(amount) if abs(amount) >= 1e5 else float(f"{amount:.6g}"))


def _held(
    reference: Reference, settings: BudgetSettings, given: Sequence[GivenLimit]
) -> dict[str, str]:
    """The channels whose amount is not the plan's to choose, each with the reason."""
    locked, held = set(map(reference.channel, settings.locked)), {}
    is_partial = len(reference.groups) < len(reference.records.groups)
    for place, name in enumerate(reference.names):
        channel = reference.returns.channels[name]
        is_named = any(each.channels[place] and each.channels.sum() == 1 for each in given)
        reasons = {
            LOCKED: name in locked,
            "Effect unknown": channel.is_unknown,
            "Cannot be steered": not channel.can_be_planned,
            "National": reference.is_national(name)
            and is_partial
            and reference.returns.drivers.asked.only,
            "May not be yours": channel.may_be_a_rival and not is_named,
            "Stopped": name in reference.stopped and not is_named,
            "Not running then": not reference.amounts[name] and not is_named,
        }
        if why := next((why for why, applies in reasons.items() if applies), ""):
            held[name] = why
    return held


def _around(
    reference: Reference,
    settings: BudgetSettings,
    given: Sequence[GivenLimit],
    held: Mapping[str, str],
    floor: float,
    ceiling: float,
) -> Limits:
    spend, everywhere = reference.spend, np.ones(len(reference.planned), bool)
    lowest, highest = _edges(reference)
    least = spend * np.maximum(floor, lowest * (ceiling < inf))
    most = spend * np.minimum(ceiling, highest)
    is_held = np.isin(reference.names, list(held))
    least[is_held] = most[is_held] = spend[is_held]
    for each in given:
        _make_room(reference, each, ~is_held, least, most, settings.reach)
    regional = reference.returns.drivers.asked.by_group or any(
        not all(each.span[among].any() for among in reference.groups.values()) for each in given
    )

    def limit(channels: Flags, among: Flags, low: float, high: float, whys: Sequence[str]) -> Limit:
        cells = (np.flatnonzero(channels)[:, None] * len(among) + np.flatnonzero(among)).ravel()
        return Limit(low, high, whys[0], whys[1], cells, reference.scale(among))

    def default(place: int, among: Flags) -> Limit:
        now, low, high = (
            reference.scale(among) * float(part[place, among].sum())
            for part in (spend, least, most)
        )
        why_low = _EDGE if low > (1 + ROUNDING) * floor * now else "Default minimum"
        why_high = _EDGE if now and high < (1 - ROUNDING) * ceiling * now else "Default maximum"
        whys = (why_low, why_high) if high else ("Not running then",) * 2
        return limit(np.arange(len(spend)) == place, among, low, high, whys)

    named = {}
    for place, name in enumerate(reference.names):
        named[name] = default(place, everywhere)
        if name in held:
            named[name] = replace(named[name], why_low=held[name], why_high=held[name])
        elif regional and not reference.is_national(name):
            named |= {item_name(name, g): default(place, at) for g, at in reference.groups.items()}
    for each in given:
        before = named.get(each.name) or limit(each.channels, each.records, 0, inf, ("", ""))
        is_held_whole = each.name in held
        named[each.name] = (
            _moved_in(reference, each, before) if is_held_whole else _with(before, each)
        )
    may_go_dark = np.isin(reference.names, list(map(reference.channel, settings.minimum_buys)))
    weekly = np.stack(
        [np.minimum(least, reference.observed[0]), np.maximum(most, reference.observed[1])]
    )
    weekly[0, may_go_dark] = 0
    weekly[1, may_go_dark | is_held] = inf
    weekly[0, is_held] = 0
    return Limits(named, weekly, held)


def _edges(reference: Reference) -> Floats:
    """The factors between which the data speak, for each cell."""
    edges, by_group = np.ones((2, *reference.spend.shape)), reference.returns.drivers.asked.by_group
    for name in reference.steered:
        place, apart = reference.names.index(name), by_group and not reference.is_national(name)
        for among in reference.groups.values() if apart else [slice(None)]:
            seen = (part[place, among] for part in (reference.spend, *reference.observed))
            edges[:, place, among] = np.nan_to_num(supported_factors(*seen), posinf=1)[:, None]
    return np.stack([edges[0].clip(max=1), edges[1].clip(min=1)])


def _make_room(
    reference: Reference,
    given: GivenLimit,
    is_free: Flags,
    least: Floats,
    most: Floats,
    reach: float,
) -> None:
    """Widens the defaults of a limit's cells, so that they never stand in its way."""
    cells, scale = np.outer(given.channels & is_free, given.records), reference.scale(given.records)
    if not cells.any():
        return
    spend, is_alone = reference.spend, given.channels.sum() == 1
    pattern = spend[cells] if spend[cells].sum() > 0 else reference.usual[cells]
    fixed = spend[given.cells & ~cells].sum()
    low, high = (
        None if end is None else pattern / pattern.sum() * max(end / scale - fixed, 0)
        for end in (given.low, given.high)
    )
    if high is not None and high.sum() < least[cells].sum():
        least[cells] = np.minimum(least[cells], high * max(1 - reach, 0))
    if low is not None and low.sum() > most[cells].sum():
        ample = np.minimum(low * (1 + reach), reference.observed[1][cells])
        most[cells] = np.maximum.reduce([most[cells], low, ample])
    if is_alone and not given.is_dated:
        least[cells] = least[cells] if low is None else np.minimum(least[cells], low)
        most[cells] = most[cells] if high is None else np.maximum(most[cells], high)


def _with(limit: Limit, given: GivenLimit) -> Limit:
    """The user's ends replace the defaults, and the tighter of two of the user's stands."""
    if given.low is not None and (limit.why_low != YOUR_MINIMUM or given.low > limit.low):
        limit = replace(limit, low=given.low, why_low=YOUR_MINIMUM)
    if given.high is not None and (limit.why_high != YOUR_MAXIMUM or given.high < limit.high):
        limit = replace(limit, high=given.high, why_high=YOUR_MAXIMUM)
    return limit


def _moved_in(reference: Reference, given: GivenLimit, limit: Limit) -> Limit:
    """Spend of unknown effect obeys its bounds, but moves no further than they demand."""
    channel, spend = reference.returns.channels[given.name], limit.low
    nearest = min(max(spend, given.low or 0), inf if given.high is None else given.high)
    is_moved = abs(nearest - spend) > ROUNDING * spend
    if is_moved and (limit.why_low == LOCKED or not channel.is_unknown):
        reason = "it is locked" if limit.why_low == LOCKED else channel.stuck or "it is national"
        raise InputError(
            f"The bounds of “{given.name}” exclude its spend of {closely(spend)}, "
            f"but it cannot move, as {reason}.",
            setting="bounds",
        )
    return replace(limit, low=nearest, high=nearest)
