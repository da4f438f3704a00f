"""Rows that repeat exactly, as they do where an export was pasted in twice."""

from collections.abc import Iterable

import pandas as pd

from apportion.tables.kinds.identifiers import names_identifiers
from apportion.wording import count, listing

_MOST_STRAY_REPEATS = 0.1
"""As a share of the rows. A list of sales at a few fixed prices has more, and they are real."""


def are_repeats(table: pd.DataFrame, date: str, copies: "pd.Series[bool]") -> bool:
    """Whether the `copies` state a period twice, rather than two events that look alike."""
    rest = table[~copies]
    labels = [n for n in table if table[n].dtype.kind not in "iuf" or names_identifiers(str(n))]
    if rest.duplicated([date, *labels]).any():
        return False
    varied = len(rest.drop(columns=date).drop_duplicates()) > len(rest) / 2
    return varied or copies.sum() <= max(2, _MOST_STRAY_REPEATS * len(table))


def repeats_named(periods: Iterable[str], rows: int) -> str:
    named = listing(dict.fromkeys(periods))
    return f"{count(rows, 'row repeats', 'rows repeat')} another exactly, for {named}."
