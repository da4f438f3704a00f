"""Which drivers are the user's own money, and which column holds the cost of each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import median
from typing import Literal, NamedTuple, TypeAlias

import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.channels import spend_behind
from apportion.tables.kinds.driver_roles import names_a_condition
from apportion.tables.kinds.names import says
from apportion.tables.kinds.quantities import SPEND, names_a_rival, quantity_of
from apportion.tables.parse.coercion import as_numbers

Ground: TypeAlias = Literal[
    "named_spend", "currency", "plain_name", "bought", "unpriced", "counted", "not_own", "not_money"
]
"""Why a driver has its cost.

The first three cost themselves. An exposure was `bought` by another column, is `unpriced` if none
is found, and is `counted` if its spend is a driver too. The last two are free.
"""

# A channel under a plain name may be small, but not this much smaller than those beside it. Where
# the others say that they are spend, its silence is evidence too.
_BESIDE_NAMED_SPEND = 1 / 50
_BESIDE_PLAIN_NAMES = 1 / 1000


class CostGuess(NamedTuple):
    column: str | None
    """The column that holds the driver's spend: its own, another, or none."""
    ground: Ground


def guess_costs(table: pd.DataFrame, drivers: Sequence[str]) -> dict[str, CostGuess]:
    """From names and values alone, so it can be asked before any fit. Leave the target out."""
    values = {}
    for name in drivers:
        with suppress(InputError):
            values[name] = as_numbers(table[name]).dropna().rename(name)
    grounds: dict[str, Ground] = dict.fromkeys(drivers, "not_money")
    grounds |= {name: _ground(column) for name, column in values.items()}
    unsure = [name for name in drivers if grounds[name] in ("plain_name", "unpriced")]
    twins = {n: paid for n, paid in spend_behind(table).items() if n in unsure} if unsure else {}
    for name, paid in twins.items():
        is_shared = list(twins.values()).count(paid) > 1
        grounds[name] = "counted" if paid in drivers else "unpriced" if is_shared else "bought"
    grounds |= dict.fromkeys(_indices(values, grounds), "not_money")
    own = {n: n for n in drivers if grounds[n] in ("named_spend", "currency", "plain_name")}
    columns = own | {name: paid for name, paid in twins.items() if grounds[name] == "bought"}
    return {name: CostGuess(columns.get(name), grounds[name]) for name in drivers}


def _ground(column: "pd.Series[float]") -> Ground:
    name, quantity = str(column.name), quantity_of(column)
    is_flag = column.isin([0, 1]).all() and column.any()
    if is_flag or (column < 0).mean() > 0.05 or not column.sum() >= 0:
        return "not_money"
    if quantity == "own_spend":
        return "named_spend" if says(name, SPEND) else "currency"
    if quantity == "other_money" or names_a_rival(name):
        return "not_own"
    if quantity == "exposure":
        return "not_money" if says(name, "organic|earned|unpaid") else "unpriced"
    return "plain_name" if quantity == "amount" and not names_a_condition(name) else "not_money"


def _indices(values: Mapping[str, "pd.Series[float]"], grounds: Mapping[str, Ground]) -> list[str]:
    """The drivers under plain names that are on another scale than the money beside them."""
    means = {name: float(column.mean()) for name, column in values.items() if column.any()}
    named = [means[name] for name in means if grounds[name] in ("named_spend", "currency")]
    plain = [name for name in means if grounds[name] == "plain_name"]

    def is_index(name: str) -> bool:
        column = values[name]
        if named:
            hovers_near_100 = column.between(50, 150).all() and 90 < means[name] < 110
            return bool(hovers_near_100 or column.max() < _BESIDE_NAMED_SPEND * median(named))
        others = [means[other] for other in plain if other != name]
        return bool(others and column.max() < _BESIDE_PLAIN_NAMES * min(others))

    return list(filter(is_index, plain))
