"""Settling what the drivers cost, so that ROI rests on a fit that knew it."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

import pandas as pd

from apportion.drivers.analysis import DriverResult, analyse_drivers, selected
from apportion.drivers.budget.settings import ReturnsSettings
from apportion.drivers.data.costs import Costs, unit_cost
from apportion.drivers.records import prepare
from apportion.errors import InputError
from apportion.results import Check, Progress
from apportion.tables import as_numbers, find_column
from apportion.wording import listing, number

_DWARFS = 20  # A judgement: one channel is seldom 95% of a budget.


def with_costs(
    drivers: DriverResult, settings: ReturnsSettings, progress: Progress
) -> tuple[DriverResult, Costs]:
    """The analysis itself if its fit had these costs, and otherwise a new fit that has them."""
    spell = partial(find_column, drivers.source)
    asked = drivers.whole.asked.respelled(spell)
    costs = asked.costs | settings.respelled(spell).costs
    wanted = asked.model_copy(update={"costs": costs, "plain_names_are_money": True})
    fitted = drivers.whole.records
    is_settled = costs == asked.costs and (asked.plain_names_are_money or not fitted.costs.unclear)
    records = fitted if is_settled else prepare(drivers.source, wanted)
    _refuse_unpriced(records.costs)
    refuse_double_counting({name: records.costs[name] for name in asked.drivers})
    if (records.unit_costs, records.settings.kinds) == (fitted.unit_costs, fitted.settings.kinds):
        return drivers, records.costs
    if (key := wanted.model_dump_json()) not in drivers.refits:
        drivers.refits.clear()  # Each holds a whole fit.
        drivers.refits[key] = analyse_drivers(drivers.source, wanted, progress)
    return selected(drivers.refits[key], drivers.asked), records.costs


def _refuse_unpriced(costs: Costs) -> None:
    if counts := [name for name, guess in costs.guessed.items() if guess.ground == "unpriced"]:
        raise InputError(
            f"A count cannot be added up as money, and the name suggests one for "
            f"{listing(counts, most=20)}. Give each the column that holds its spend (its own, if "
            "it is money after all), a price for each unit, or no cost.",
            setting="costs",
        )


def refuse_double_counting(costs: Mapping[str, float | str]) -> None:
    for column in {cost for cost in costs.values() if isinstance(cost, str)}:
        if len(payers := [name for name, cost in costs.items() if cost == column]) > 1:
            raise InputError(
                f"“{column}” is the cost of {listing(payers)}, so it would be counted twice. "
                "Give each its own cost, or make one of them free.",
                setting="costs",
            )


def scale_checks(presumed: Collection[str], spends: Mapping[str, float]) -> Iterator[Check]:
    """Impressions outnumber their cost a hundredfold or more, whatever they are called."""
    for name in presumed:
        others = sum(spends.values()) - spends[name]
        if spends[name] > _DWARFS * others > 0:
            times = number(spends[name] / others)
            seen = f"“{name}” is taken as money, and is {times} times all the other spend."
            advice = "If it is a count, give it a cost."
            yield Check("Is it money?", "review", seen, advice, setting="costs")


def in_records(drivers: DriverResult, name: str) -> "pd.Series[float]":
    """A column's numbers in the fitted records, whether or not it has a role."""
    table = drivers.records.table
    if name in drivers.settings.drivers and drivers.records.kinds[name] != "category":
        return table[name]
    return as_numbers(drivers.source[name]).iloc[table.index].set_axis(table.index)


def spend_in(drivers: DriverResult, name: str, cost: float | str) -> "pd.Series[float]":
    """What a driver or a column of spend cost in each record, with national money counted once."""
    national = drivers.records.national
    if not isinstance(cost, str):
        return cost * national.counted(in_records(drivers, name))
    paid = national.counted(in_records(drivers, cost))
    if name in drivers.settings.kinds:
        values = in_records(drivers, name)
        return paid.fillna(unit_cost(values, cost, drivers.source, national) * values)
    return paid.fillna(paid.mean())
