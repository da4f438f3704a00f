"""What every screen for robots or repeated rows shares: the user's choices, and exact repeats.

Each analysis decides for itself what a robot or a true repeat is, since its rows mean other things.
"""

from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Flags
from apportion.results import Guess
from apportion.wording import count, listing

Robots: TypeAlias = Literal["set_aside", "keep"]
Repeats: TypeAlias = Literal["once", "keep"]

ROBOTS: dict[Robots, str] = {"set_aside": "Set robots aside", "keep": "Count them as people"}
REPEATS: dict[Repeats, str] = {"once": "Count once", "keep": "Count each"}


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


def repeats_named(periods: Iterable[str], rows: int) -> str:
    named = listing(dict.fromkeys(periods))
    return f"{count(rows, 'row repeats', 'rows repeat')} another exactly, for {named}."
