"""Rows and amounts that state again what others do, and that a sum would count twice."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from apportion.tables.kinds.exports import amounts, is_label
from apportion.tables.kinds.identifiers import names_identifiers
from apportion.tables.kinds.quantities import quantity_named
from apportion.tables.kinds.vocabulary import ID_NUMBER, ROWS_LOOKED_AT, says, words

_MOST_STRAY_REPEATS = 0.1
"""As a share of the rows. A list of sales at a few fixed prices has more, and they are real."""
_BEYOND_CHANCE = 3
"""Numbers that agree once or twice may do so by chance."""
_ROUNDING = 1e-3
"""How far a printed total may be from the sum of its printed parts, as a share."""


def are_repeats(table: pd.DataFrame, date: str, copies: "pd.Series[bool]") -> bool:
    """Whether the exact `copies` state a period twice, rather than two events that look alike."""
    rest = table[~copies]
    labels = [n for n in table if table[n].dtype.kind not in "iuf" or names_identifiers(str(n))]
    if rest.duplicated([date, *labels]).any():
        return False
    if len(rest.drop(columns=date).drop_duplicates()) > len(rest) / 2:
        return True
    # Spend may be the same every day. Takings that are, beside a name, are one sale's price.
    has_spend = any(quantity_named(str(name)) in ("own_spend", "exposure") for name in table)
    are_sales = not has_spend and any(name != date for name in labels)
    return not are_sales and _are_stray(copies)


def restated_periods(table: pd.DataFrame, date: str) -> "pd.Series[bool]":
    """In a regular series with one row a period, the rows whose period a later row states again."""
    earlier = table[date].duplicated(keep="last") & table[date].notna()
    if not (earlier.any() and _are_stray(earlier) and table[date].dtype.kind == "M"):
        return earlier & False
    steps = table[date].drop_duplicates().sort_values().diff().dropna()
    if len(steps) < _BEYOND_CHANCE or steps.min().days < 1:  # An hour repeats when clocks go back.
        return earlier & False
    is_regular = steps.max() < 1.5 * steps.min()
    labels = [name for name in table if is_label(table[name])]
    is_told_apart = (earlier & ~table.duplicated([date, *labels], keep="last")).any()
    return earlier & bool(is_regular and not is_told_apart and not table.duplicated().any())


def total_among(table: pd.DataFrame, date: str, label: str) -> Any:
    """The value of `label`, such as “National”, whose amount is the others' sum on every date."""
    head = table[label].head(ROWS_LOOKED_AT)
    if head.nunique() > len(head) / _BEYOND_CHANCE:
        return None
    names = amounts(table, [date, label])
    for name, sums in table.groupby(label)[names].sum().items():
        if len(sums) < 3 or not np.isclose(2 * sums.max(), sums.sum(), _ROUNDING, 0):
            continue
        total, largest = sums.nlargest(2).index
        is_total = table[label].isin([total])
        own, rest, part = (
            table[name].where(rows, 0).groupby(table[date]).sum().astype(float)
            for rows in (is_total, ~is_total, table[label].isin([largest]))
        )
        # A budget that is split 50:25:25 also adds up, but its shares never move.
        shares = (part / own)[own != 0]
        is_free = len(shares) >= _BEYOND_CHANCE and np.ptp(shares) > _ROUNDING
        if is_free and np.allclose(own, rest, _ROUNDING, 0):
            return total
    return None


def restated_amounts(
    table: pd.DataFrame, keys: list[str], names: list[str], *, by_campaign: bool
) -> Iterator[tuple[list[str], list[str]]]:
    """Each key, such as date and region or an order's id, with the amounts that its rows all state.

    The table holds the `keys`, the amounts in `names`, and labels.
    """
    if not names or not table.duplicated(keys).any():
        return
    labels = [str(name) for name in table.columns.drop([*keys, *names])]
    dates = table[keys[0]].nunique()
    ids = [name for name in labels if table[name].nunique() > max(dates, len(table) / 10)]
    parts = [name for name in labels if name not in ids]
    for label in (None, *parts, *ids):
        key = [*keys, *filter(None, [label])]
        found = [name for name in names if _is_constant(table.head(ROWS_LOOKED_AT), key, name)]
        found = [name for name in found if _is_restated(table, key, name, is_id=label in ids)]
        # Like sales agree too. Parts of a whole, such as regions, have one row each a date.
        whole = table.columns if label in ids else [*keys, *parts]
        if found and (by_campaign or not table.duplicated(list(whole)).any()):
            names = [name for name in names if name not in found]
            yield key, found


def _is_constant(table: pd.DataFrame, key: list[str], name: str) -> bool:
    return bool(table.groupby(key, dropna=False)[name].nunique(dropna=False).max() == 1)


def _is_restated(table: pd.DataFrame, key: list[str], name: str, *, is_id: bool) -> bool:
    copies = table.loc[table.duplicated(key), name]
    if len(copies) < _BEYOND_CHANCE or (copies > 0).mean() <= 0.5:
        return False
    # A quantity of 1 is the same on every line too. “Order total” says whose amount it is.
    is_named = is_id and says(name, "total") and _subject(key[-1]) in words(name)
    is_varied = copies.nunique() >= (_BEYOND_CHANCE if is_id else 2)
    return (is_named or is_varied) and _is_constant(table, key, name)


def _subject(identifier: str) -> str:
    return next((word for word in words(identifier) if not says(word, ID_NUMBER)), "")


def _are_stray(rows: "pd.Series[bool]") -> bool:
    return bool(rows.sum() <= max(2, _MOST_STRAY_REPEATS * len(rows)))
