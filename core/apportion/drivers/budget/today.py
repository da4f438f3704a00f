"""The reference for a typical period: the last year, or the window, as it was."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.activity import Activity
from apportion.drivers.budget.reference import (
    STOPPED_AND_NEW,
    Reference,
    has_window,
    paid_channels,
    prices_by_group,
    recent_rows,
    recorded_spend,
)
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.window import span_of
from apportion.results import Check
from apportion.wording import money

_MOST_UNDATED = 20_000  # An even sample of this many puts a gain within about 1% of all records'.


def today_of(returns: ReturnsResult) -> Reference:
    """The records of the last year, or of the window, as they were."""
    records, names = returns.drivers.whole.records, paid_channels(returns)
    every = rows = recent_rows(returns, "year")
    if records.calendar is None and not records.groups and len(rows) > _MOST_UNDATED:
        rows = rows[np.linspace(0, len(rows) - 1, _MOST_UNDATED).astype(int)]
    table = records.table.iloc[rows].drop(columns=records.settings.target).reset_index(drop=True)
    recorded = {name: recorded_spend(returns, name) for name in names}
    spend, prices = np.empty((len(names), len(rows))), np.ones((len(names), len(rows)))
    for place, name in enumerate(names):
        spend[place] = recorded[name][rows]
        if returns.channels[name].can_be_planned:
            prices[place] = prices_by_group(returns, name, every)[records.group_codes[rows]]
            spend[place] = prices[place] * table[name]
        if spend[place].any():
            # The mean is that of all today's records, sampled or not.
            to_today = recorded[name][every].mean() / spend[place].mean()
            spend[place], prices[place] = spend[place] * to_today, prices[place] * to_today
    span = f" {span_of(records.subset(every))}" if records.calendar else ""
    today = Reference(
        returns=returns,
        title="today",
        meaning=f"Today is the mean of the records{span}.",
        table=table,
        planned=np.arange(len(rows)),
        recorded=every,
        names=names,
        spend=spend,
        prices=prices,
        is_coming=False,
    )
    stopped = frozenset(_stopped(today, recorded))
    return replace(today, stopped=stopped, checks=tuple(_stopped_checks(today, stopped)))


def _stopped(today: Reference, recorded: Mapping[str, Floats]) -> Iterator[str]:
    is_dated = today.records.calendar and not has_window(today.returns)
    for name in today.steered:
        has_ended = (
            is_dated and Activity.of(today.records, recorded[name]).stopped[today.group_codes].all()
        )
        if has_ended or not today.amounts[name]:
            yield name


def _stopped_checks(today: Reference, stopped: frozenset[str]) -> Iterator[Check]:
    if cases := [
        f"{name} at {money(today.amounts[name])}" for name in today.names if name in stopped
    ]:
        seen = f"These have stopped, so a plan leaves them as they are today: {', '.join(cases)}."
        yield Check(STOPPED_AND_NEW, "pass", seen, "To plan one, give it bounds.", setting="bounds")
