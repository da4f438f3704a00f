"""What each driver costs: what the user says, or else what its name and its values show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import nan

import pandas as pd

from apportion.drivers.data.national import National
from apportion.drivers.settings import Cost, DriverSettings
from apportion.errors import InputError
from apportion.results import Guess
from apportion.tables import as_numbers
from apportion.tables.kinds.cost_prefixes import with_prefixes
from apportion.tables.kinds.costs import CostGuess, Ground, guess_costs
from apportion.wording import listing

_UNPLANNED = "so it has no ROI and no plan moves it."
_PAID: dict[Ground, str] = {
    "named_spend": "“{name}” is taken as your own spend, for its name.",
    "currency": "“{name}” is taken as your own spend, for the currency in its name.",
    "plain_name": "“{name}” is taken as your own spend, though its name does not say so.",
    "bought": "“{name}” is taken as a count, whose cost is in “{column}”.",
}
_FREE: dict[Ground, str] = {
    "counted": "“{name}” is taken as a count whose spend is another driver, " + _UNPLANNED,
    "not_own": "“{name}” is not taken as your own media spend, " + _UNPLANNED,
    "not_money": "“{name}” is not taken as an amount of money, " + _UNPLANNED,
}


@dataclass(frozen=True)
class Costs:
    """Of the drivers that were asked for, with any that were then set aside."""

    said: Mapping[str, Cost] = field(default_factory=dict)
    guessed: Mapping[str, CostGuess] = field(default_factory=dict)
    """For the other numeric activities. Conditions, switches and categories are free."""
    presumed: tuple[str, ...] = ()
    """The drivers under plain names that are taken as money."""

    @classmethod
    def of(cls, table: pd.DataFrame, asked: DriverSettings, free: set[str]) -> "Costs":
        said = {name: asked.costs[name] for name in asked.drivers if name in asked.costs}
        unsaid = [name for name in asked.drivers if name not in said and name not in free]
        others = table.drop(columns=asked.target)
        guesses = with_prefixes(others, guess_costs(others, asked.drivers)) if unsaid else {}
        plain = (name for name in unsaid if guesses[name].ground == "plain_name")
        # Only money has an ROI, so a range for one says as much as asking for it does.
        presumed = (n for n in plain if asked.plain_names_are_money or n in asked.roi_priors)
        return cls(said, {name: guesses[name] for name in unsaid}, tuple(presumed))

    def __getitem__(self, name: str) -> Cost:
        """The column that holds a driver's spend, the price of one unit, or 0."""
        if name not in self.guessed:
            return self.said.get(name, 0.0)
        column, ground = self.guessed[name]
        return column if column and (ground != "plain_name" or name in self.presumed) else 0.0

    def money_column(self, name: str) -> str:
        """The column that a driver's spend is read from."""
        return cost if isinstance(cost := self[name], str) else name

    @property
    def unclear(self) -> list[str]:
        """Drivers that may be money or may have cost some, though nothing says which."""
        return [
            n for n, guess in self.guessed.items() if guess.ground in ("plain_name", "unpriced")
        ]

    def guesses(self, *, paid: bool) -> Iterator[Guess]:
        """That a driver is paid changes the fit. That it is free matters only to ROI and plans."""
        for name, (column, ground) in self.guessed.items():
            if bool(self[name]) == paid and (sentence := (_PAID if paid else _FREE).get(ground)):
                options: dict[Cost, str] = {name: "Our own spend", 0.0: "Not our spend"}
                options |= {column: f"Its cost is {column}"} if column and column != name else {}
                sentence = sentence.format(name=name, column=column)
                yield Guess(sentence, ("costs", name), self[name], options)


def unit_cost(
    values: "pd.Series[float]",
    cost: Cost,
    source: pd.DataFrame,
    national: National,
) -> float:
    """The mean price of one unit of a driver, whose index holds positions in `source`.

    Of a national amount, these records pay only their share.
    """
    if not isinstance(cost, str) or cost == values.name:
        total = values.sum()
        share = float(national.counted(values).sum() / total) if total else 1.0
        return share * (1.0 if isinstance(cost, str) else cost)
    paid = national.counted(as_numbers(source[cost]).iloc[values.index].set_axis(values.index))
    # Where a cost is blank, the record is priced like the others.
    bought = values[paid.notna()].sum()
    return float(paid.sum() / bought) if bought > 0 else nan


def roi_ranges(
    settings: DriverSettings, unit_costs: Mapping[str, float]
) -> dict[str, tuple[float, float]]:
    if free := [name for name in settings.roi_priors if name not in unit_costs]:
        raise InputError(
            f"A range for ROI needs a driver with a cost, and there is none for {listing(free)}.",
            setting="costs",
        )
    return settings.roi_priors
