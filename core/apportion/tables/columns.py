"""Finding the column that a user means."""

import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.quantities import without_micros
from apportion.wording import listing

INVISIBLE = "\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"
"""Marks of no width that come with text copied from a web page."""
_VISIBLE_ONLY = str.maketrans("", "", INVISIBLE)


def find_column(table: pd.DataFrame, name: str) -> str:
    """The column called `name`, give or take stray spaces and letter case.

    >>> find_column(pd.DataFrame(columns=["TV spend"]), "tv  spend")
    'TV spend'
    """
    return find_name(list(table.columns), name)


def find_name(names: Sequence[str], name: str) -> str:
    matches = matching(names, name)
    if not matches:
        known = listing(map(str, names), most=30)
        raise InputError(f"There is no column “{name}”. The columns are {known}.")
    if len(matches) > 1:
        raise InputError(f"More than one column is called “{name}”. Give each a name of its own.")
    return matches[0]


def matching(names: Sequence[str], name: str) -> list[str]:
    """The names that are meant. Money in micros is found by the name that it has in the file."""
    exact = [known for known in names if known == name]
    for meant in (plain(name), plain(without_micros(str(name)))):
        exact = exact or [known for known in names if plain(known) == meant]
    return exact


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).translate(_VISIBLE_ONLY).split())


def plain(name: object) -> str:
    """A name without the differences that people do not mean."""
    return tidy_name(unicodedata.normalize("NFKC", str(name))).casefold()


def quoted(names: Iterable[object], most: int = 6) -> str:
    """Names or values for a message, each cut to a readable length."""
    texts = (" ".join(str(name).split()) for name in names)
    return listing((f"“{text[:57]}…”" if text[60:] else f"“{text}”" for text in texts), most=most)
