"""Which drivers are amounts of money, where the user has not said."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import pandas as pd

from apportion.drivers.analysis import DriverResult
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables import as_numbers, find_column
from apportion.tables.kinds.quantities import quantity_named
from apportion.wording import listing, number

_DWARFS = 20


def default_cost(drivers: DriverResult, name: str) -> float | str:
    if name not in drivers.settings.drivers:
        return name
    is_amount = drivers.records.kinds[name] == "numeric" and drivers.records.table[name].mean() > 0
    return name if is_amount and drivers.settings.kinds[name] == "activity" else 0.0


def set_aside_spend(drivers: DriverResult) -> list[str]:
    """The drivers that were asked for but not fitted, where they look like spend."""
    asked = drivers.asked
    conditions = [name for name, kind in asked.kinds.items() if kind == "condition"]
    skipped = {*drivers.settings.drivers, *(find_column(drivers.source, n) for n in conditions)}
    names = []
    for name in (find_column(drivers.source, name) for name in asked.drivers):
        with suppress(InputError):
            if name not in skipped:
                values = in_records(drivers, name)
                if values.min() >= 0 and values.max() != 1:
                    names.append(name)
    return names


def presumed_spend(drivers: DriverResult, costed: Collection[str]) -> list[str]:
    """Drivers that would be added up as money, though neither the user nor their name says so."""
    spends = [name for name in drivers.settings.drivers if default_cost(drivers, name) == name]
    spends += set_aside_spend(drivers)
    return [name for name in spends if name not in costed and quantity_named(name) != "own_spend"]


def refuse_exposures(presumed: Collection[str]) -> None:
    if counts := [name for name in presumed if quantity_named(name) == "exposure"]:
        raise InputError(
            f"A count cannot be added up as money, and the name suggests one for "
            f"{listing(counts, most=20)}. Give each the column that holds its spend (--cost "
            "X=COLUMN, or X=X if it is money after all), a price (--price) or no cost (--free)."
        )


def scale_checks(presumed: Collection[str], spends: Mapping[str, float]) -> Iterator[Check]:
    """Impressions outnumber their cost a hundredfold or more, whatever they are called."""
    for name in presumed:
        others = sum(spends.values()) - spends[name]
        if spends[name] > _DWARFS * others > 0:
            times = number(spends[name] / others)
            seen = f"“{name}” is taken as money, and is {times} times all the other spend."
            yield Check("Is it money?", "review", seen, "If it is a count, give it a cost.")


def in_records(drivers: DriverResult, name: str) -> "pd.Series[float]":
    """A column's numbers in the fitted records, whether or not it has a role."""
    table = drivers.records.table
    if name in drivers.settings.drivers and drivers.records.kinds[name] != "category":
        return table[name]
    return as_numbers(drivers.source[name]).iloc[table.index].set_axis(table.index)
