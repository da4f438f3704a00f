"""The user's bounds and limits, each as the cells of a plan that it is about."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags
from apportion.drivers.budget.reference import Reference
from apportion.drivers.budget.settings import ALL, BudgetSettings, SpendLimit
from apportion.drivers.forecast.future import labels
from apportion.drivers.measures.by_group import item_name
from apportion.drivers.window import dated_between
from apportion.errors import InputError
from apportion.tables.columns import matching, quoted


class GivenLimit(NamedTuple):
    name: str
    channels: Flags
    records: Flags
    low: float | None
    high: float | None
    span: Flags
    """The records of the user's limit, of which this may be one week."""
    is_dated: bool = False

    @property
    def cells(self) -> Flags:
        return np.outer(self.channels, self.records)


def subjects(reference: Reference) -> dict[str, tuple[list[str], str]]:
    """All that a limit can be on, with its channels and its group, if it has one."""
    names, subtotals = reference.names, reference.returns.drivers.channel_groups.subtotals
    sets = {ALL: names} | {name: [name] for name in reference.returns.channels if name in names}
    sets |= {
        row.name: paid for row in subtotals if (paid := [n for n in row.drivers if n in names])
    }
    found = {name: (members, "") for name, members in sets.items()}
    for name, members in sets.items():
        if local := [member for member in members if not reference.is_national(member)]:
            for group in reference.groups:
                found.setdefault(item_name(name, group), (local, group))
                if name == ALL:
                    found.setdefault(group, (local, group))
    return found


def given_limits(reference: Reference, settings: BudgetSettings) -> list[GivenLimit]:
    known, found = subjects(reference), []
    for name, (low, high) in settings.bounds.items():
        if (low, high) != (None, None):
            found.append(SpendLimit(on=paid_channel(reference, name, "bounds"), low=low, high=high))
    waiting = limits_elsewhere(reference, settings)
    found += [limit for limit in settings.limits if limit not in waiting]
    return [each for limit in found for each in _placed(reference, limit, known)]


def limits_elsewhere(reference: Reference, settings: BudgetSettings) -> list[SpendLimit]:
    """Those on groups that the records have and this plan has not, as when others are chosen."""
    known = subjects(reference)
    others = [group for group in reference.records.groups if group not in reference.groups]
    sets = [name for name, (_, group) in known.items() if not group]
    names = [*others, *(item_name(name, group) for name in sets for group in others)]
    return [
        limit
        for limit in settings.limits
        if matching(names, limit.on) and not matching(list(known), limit.on)
    ]


def paid_channel(reference: Reference, name: str, setting: str) -> str:
    if (name := reference.channel(name)) not in reference.names:
        is_stuck = reference.returns.channels[name].stuck
        way_out = "" if is_stuck else " Give it a cost, which may be its own column."
        what = setting.replace("_", " ")
        raise InputError(
            f"“{name}” has no cost, so it cannot have {what}.{way_out}", setting="costs"
        )
    return name


def _placed(
    reference: Reference, limit: SpendLimit, known: dict[str, tuple[list[str], str]]
) -> Iterator[GivenLimit]:
    if not (found := matching(list(known), limit.on)):
        places = (
            f" A channel within a group is written as “{list(known)[-1]}”, unless it is national."
        )
        raise InputError(
            f"A limit is on “{limit.on}”, which is no paid channel, channel group or group of this "
            f"plan. It has {quoted(known, 20)}.{places * bool(reference.groups)}",
            setting="limits",
        )
    name, (members, group) = found[0], known[found[0]]
    channels = np.isin(reference.names, members)
    span = reference.groups[group] if group else np.ones(len(reference.planned), bool)
    if not limit.is_dated:
        yield GivenLimit(name, channels, span, limit.low, limit.high, span)
        return
    records, dates = reference.records, reference.dates
    span = span & dated_between(records, dates, limit.start, limit.end, "limits")
    if not span.any():
        raise InputError(
            f"The dates of the limit on “{name}” are outside the plan, which is {reference.each}.",
            setting="limits",
        )
    weeks = np.unique(reference.weeks[span]) if limit.each_week else ()
    for among in [span & (reference.weeks == week) for week in weeks] or [span]:
        ends = dict.fromkeys(labels(dates[among].agg(["min", "max"]), records))
        title = f"{name}, {' to '.join(ends)}"
        yield GivenLimit(title, channels, among, limit.low, limit.high, span, is_dated=True)
