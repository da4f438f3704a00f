"""What each driver costs, where the user has not said."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from apportion.drivers.analysis import DriverResult
from apportion.errors import InputError
from apportion.results import Check, Guess
from apportion.tables import as_numbers, find_column
from apportion.tables.kinds.costs import CostGuess, Ground
from apportion.wording import listing, number

_DWARFS = 20  # A judgement: one channel is seldom 95% of a budget.
_UNPLANNED = "so it has no ROI and no plan moves it."
_SENTENCES: dict[Ground, str] = {
    "currency": "“{name}” is taken as your own spend, for the currency in its name.",
    "plain_name": "“{name}” is taken as your own spend, though its name does not say so.",
    "bought": "“{name}” is taken as a count, whose cost is in “{column}”.",
    "counted": "“{name}” is taken as a count whose spend is another driver, " + _UNPLANNED,
    "not_own": "“{name}” is not taken as your own media spend, " + _UNPLANNED,
    "not_money": "“{name}” is not taken as an amount of money, " + _UNPLANNED,
}


def default_cost(drivers: DriverResult, name: str) -> float | str:
    """The column that holds a driver's spend, or 0. A column that is no driver is its own."""
    if name not in drivers.cost_guesses:
        return name
    guess = _activities(drivers).get(name)
    return guess.column if guess and guess.column else 0.0


def set_aside_spend(drivers: DriverResult) -> list[str]:
    """The drivers that were asked for but not fitted, where they look like spend."""
    paid = (name for name, guess in _activities(drivers).items() if guess.column)
    return [name for name in paid if name not in drivers.settings.drivers]


def presumed_spend(drivers: DriverResult, costed: Collection[str]) -> list[str]:
    """Drivers that may be money or may have cost some, though neither user nor name says which."""
    guesses = _activities(drivers).items()
    return [n for n, g in guesses if n not in costed and g.ground in ("plain_name", "unpriced")]


def cost_guesses(drivers: DriverResult, costed: Collection[str]) -> Iterator[Guess]:
    for name, (column, ground) in _activities(drivers).items():
        if name not in costed and ground in _SENTENCES:
            options: dict[float | str, str] = {name: "Our own spend", 0.0: "Not our spend"}
            options |= {column: f"Its cost is {column}"} if column and column != name else {}
            sentence = _SENTENCES[ground].format(name=name, column=column)
            yield Guess(sentence, ("costs", name), column or 0.0, options)


def refuse_unpriced(drivers: DriverResult, presumed: Collection[str]) -> None:
    if counts := [name for name in presumed if drivers.cost_guesses[name].ground == "unpriced"]:
        raise InputError(
            f"A count cannot be added up as money, and the name suggests one for "
            f"{listing(counts, most=20)}. Give each the column that holds its spend (its own, if "
            "it is money after all), a price for each unit, or no cost.",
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


def _activities(drivers: DriverResult) -> dict[str, CostGuess]:
    """The guesses for numeric activities. Conditions, switches and categories are free."""
    said = {find_column(drivers.source, n): kind for n, kind in drivers.asked.kinds.items()}
    kinds, types = said | drivers.settings.kinds, drivers.records.kinds
    return {
        name: guess
        for name, guess in drivers.cost_guesses.items()
        if kinds.get(name) != "condition" and types.get(name, "numeric") == "numeric"
    }
