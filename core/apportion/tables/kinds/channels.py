"""Which columns describe one channel: its spend, and the exposure that the spend bought."""

import re
from collections import defaultdict
from itertools import permutations

import pandas as pd

from apportion.tables.kinds.names import words
from apportion.tables.kinds.quantities import CURRENCY_CODES, EXPOSURE, SPEND, quantity_named

_MOST_ROWS = 20_000  # Ample for a correlation.


def spend_behind(table: pd.DataFrame) -> dict[str, str]:
    """For each column of exposure whose spend is in the table too, the column of that spend."""
    sample = table.iloc[:: max(1, len(table) // _MOST_ROWS), ~table.columns.duplicated(keep=False)]
    numbers = sample.select_dtypes("number")
    named = {name: quantity_named(name) for name in numbers.columns if isinstance(name, str)}
    spends = [name for name in named if named[name] in (None, "own_spend")]
    exposures = [name for name in named if named[name] in (None, "exposure")]
    numbers = numbers[list(dict.fromkeys([*spends, *exposures]))].astype(float)
    varied = numbers.loc[:, numbers.std() > 0]
    found = _lone_twins(varied) | _twin_families(varied)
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
    measure = f"{SPEND}|{EXPOSURE}|{CURRENCY_CODES}|amount"
    return frozenset(part for part in _parts(name) if not re.fullmatch(measure, part))


def _twin_families(numbers: pd.DataFrame) -> dict[str, str]:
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


def _lone_twins(numbers: pd.DataFrame) -> dict[str, str]:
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
