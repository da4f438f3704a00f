"""What every screen for robots or repeated rows shares: the user's choices, and exact repeats.

Each analysis decides for itself what a robot or a true repeat is, since its rows mean other things.
"""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Flags
from apportion.results import Guess
from apportion.tables.kinds.identifiers import names_identifiers
from apportion.wording import count, listing

Robots: TypeAlias = Literal["set_aside", "keep"]
Repeats: TypeAlias = Literal["once", "keep"]

ROBOTS: dict[Robots, str] = {"set_aside": "Set robots aside", "keep": "Count them as people"}
REPEATS: dict[Repeats, str] = {"once": "Count once", "keep": "Count each"}
_MOST_STRAY_REPEATS = 0.1
"""As a share of the rows. A list of sales at a few fixed prices has more, and they are real."""


def robots_guess(sentence: str) -> Guess:
    """That those whom the sentence names are robots, which the setting `robots` overrules."""
    return Guess(sentence, ("robots",), "set_aside", ROBOTS)


def exact_repeats(table: pd.DataFrame) -> Flags:
    """Rows that equal an earlier one. Numbers rule most tables out, far faster than text can."""
    digest = np.zeros(len(table), np.uint64)
    for _, column in table.select_dtypes(["number", "bool", "datetime"]).items():
        digest = digest * np.uint64(31) + pd.util.hash_pandas_object(column, index=False).to_numpy()
    digest.sort()
    if (digest[1:] != digest[:-1]).all():
        return np.zeros(len(table), bool)
    return table.apply(hashable).duplicated().to_numpy()


def hashable(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column from Python may hold lists, which cannot be compared as a whole."""
    return values.astype("string") if values.dtype == object else values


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
