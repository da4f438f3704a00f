"""Which drivers are the user's own money, and which column holds the cost of each."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from statistics import median
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.quantities import (
    MOST_REFUNDS,
    WHOLE_MARKET,
    names_a_condition,
    names_a_count,
    names_a_rival,
    quantity_named,
    quantity_of,
)
from apportion.tables.kinds.vocabulary import (
    AMOUNT,
    CURRENCY_CODES,
    EXPOSURE,
    ROWS_LOOKED_AT,
    SPEND,
    says,
    words,
)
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
    behind = spend_behind(table) if unsure else {}
    spend_of = {name: paid for name, paid in behind.items() if name in unsure}
    bought_with = {paid: float(table[paid].mean()) for paid in behind.values()}
    for name, paid in spend_of.items():
        is_shared = list(spend_of.values()).count(paid) > 1
        grounds[name] = "counted" if paid in drivers else "unpriced" if is_shared else "bought"
    grounds |= dict.fromkeys(_indices(values, grounds, bought_with), "not_money")
    own = {n: n for n in drivers if grounds[n] in ("named_spend", "currency", "plain_name")}
    columns = own | {name: paid for name, paid in spend_of.items() if grounds[name] == "bought"}
    return {name: CostGuess(columns.get(name), grounds[name]) for name in drivers}


def _ground(column: "pd.Series[float]") -> Ground:
    name, quantity = str(column.name), quantity_of(column)
    is_flag = column.isin([0, 1]).all() and column.any()
    if is_flag or (column < 0).mean() > MOST_REFUNDS or not column.sum() >= 0:
        return "not_money"
    if quantity == "own_spend" and says(name, WHOLE_MARKET):
        return "plain_name"
    if quantity == "own_spend":
        return "named_spend" if says(name, SPEND) else "currency"
    if quantity == "other_money" or names_a_rival(name):
        return "not_own"
    if quantity == "exposure":
        return "not_money" if says(name, "organic|earned|unpaid") else "unpriced"
    # A campaign may be called “Meta Leads”. Its spend has cents, as no count has.
    has_cents = (column % 1).any() and np.allclose(column, column.round(2), 0, 1e-9)
    is_count = names_a_count(name) and not has_cents
    is_plain = quantity == "amount" and not (names_a_condition(name) or is_count)
    return "plain_name" if is_plain else "not_money"


def _indices(
    values: Mapping[str, "pd.Series[float]"],
    grounds: Mapping[str, Ground],
    bought_with: Mapping[str, float],
) -> list[str]:
    """The drivers under plain names that are on another scale than the money beside them.

    `bought_with` has the mean of each spend behind an exposure: money too, if not a driver.
    """
    means = {name: float(column.mean()) for name, column in values.items() if column.any()}
    money = {name: means[name] for name in means if grounds[name] in ("named_spend", "currency")}
    named = list({**money, **bought_with}.values())
    plain = [name for name in means if grounds[name] == "plain_name" and name not in bought_with]

    def is_index(name: str) -> bool:
        column = values[name]
        if named:
            hovers_near_100 = column.between(50, 150).all() and 90 < means[name] < 110
            return bool(hovers_near_100 or column.max() < _BESIDE_NAMED_SPEND * median(named))
        others = [means[other] for other in plain if other != name]
        return bool(others and column.max() < _BESIDE_PLAIN_NAMES * min(others))

    return list(filter(is_index, plain))


def spend_behind(table: pd.DataFrame) -> dict[str, str]:
    """For each column of exposure whose spend is in the table too, the column of that spend."""
    sample = table.iloc[
        :: max(1, len(table) // ROWS_LOOKED_AT), ~table.columns.duplicated(keep=False)
    ]
    numbers = sample.select_dtypes("number")
    named = {name: quantity_named(name) for name in numbers.columns if isinstance(name, str)}
    spends = [name for name in named if named[name] in (None, "own_spend")]
    exposures = [name for name in named if named[name] in (None, "exposure")]
    numbers = numbers[list(dict.fromkeys([*spends, *exposures]))].astype(float)
    varied = numbers.loc[:, numbers.std() > 0]
    found = _correlated_pairs(varied) | _prefix_pairs(varied)
    found = {seen: paid for seen, paid in found.items() if seen in exposures and paid in spends}
    by_channel = defaultdict(list)
    for name in (name for name in spends if named[name]):
        by_channel[_channel(name)].append(name)
    for name in (name for name in exposures if named[name]):
        if len(paid := by_channel[_channel(name)]) == 1:
            found[name] = paid[0]
    return found


def _parts(name: str) -> list[str]:
    """The words of a name, and its numbers, which tell Channel1 from Channel2."""
    pieces = re.split(r"(\d+)", name)
    return [part for piece in pieces for part in ([piece] if piece.isdigit() else words(piece))]


def _channel(name: str) -> frozenset[str]:
    """What is left of a name without its measure."""
    measure = f"{SPEND}|{EXPOSURE}|{CURRENCY_CODES}|{AMOUNT}"
    return frozenset(part for part in _parts(name) if not re.fullmatch(measure, part))


def _prefix_pairs(numbers: pd.DataFrame) -> dict[str, str]:
    """Two prefixes that cover the same channels, and whose columns go together.

    Impressions far outnumber their cost, which tells the two apart.
    """
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for name in numbers.columns:
        prefix, *channel = _parts(name) or [""]
        families[prefix][" ".join(channel)] = name
    for first, second in permutations([f for f in families.values() if len(f) >= 3], 2):
        if len(shared := [channel for channel in first if channel in second]) >= 3:
            spend, exposure = ([family[c] for c in shared] for family in (first, second))
            paid, seen = (numbers[names].set_axis(shared, axis=1) for names in (spend, exposure))
            if (seen.sum() / paid.sum()).median() > 10 and paid.corrwith(seen).median() > 0.5:
                return dict(zip(exposure, spend, strict=True))
    return {}


def _correlated_pairs(numbers: pd.DataFrame) -> dict[str, str]:
    """Exposures that nearly copy the one other column whose name starts as theirs does."""
    channels = defaultdict(list)
    for name in numbers.columns:
        channels[(*words(name)[:1], *re.findall(r"\d+", name))].append(name)
    return {
        seen: paid
        for names in channels.values()
        if len(names) == 2
        for paid, seen in permutations(names)
        if quantity_named(seen) == "exposure" or numbers[seen].sum() > 100 * numbers[paid].sum() > 0
        if numbers[paid].corr(numbers[seen]) > 0.9
    }
