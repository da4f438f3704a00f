"""A user's columns as the arrays that the analyses work on."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from apportion import wording
from apportion.arrays import Flags, Floats, Ints
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables import AmbiguousColumnError, as_numbers, find_column
from apportion.tables.columns import plain
from apportion.tables.kinds.missing_values import Blank
from apportion.tables.kinds.period_names import names_only_time
from apportion.tables.parse.numbers import shape_of
from apportion.tables.read.cells import distinct

BLANK = "(blank)"
"""The name of a group whose rows give none."""
BLANK_MEANINGS: dict[Blank, str] = {"unknown": "Is unknown", "zero": "Means zero"}
MOST_CATEGORIES = 200
"""Room for every country. Each category is a column of a regression."""
_GROUPED = r"\d{1,3}([.,]\d{3})*"


class Labels(NamedTuple):
    codes: np.ndarray
    """Each row's place in `names`, or -1 for a blank."""
    names: list[str]

    def find(self, name: str) -> int | None:
        known = [plain_label(each) for each in self.names]
        return known.index(plain_label(name)) if plain_label(name) in known else None

    def with_blanks(self, name: str = BLANK) -> "Labels":
        """With the blanks, if there are any, as one more group."""
        if (self.codes >= 0).all():
            return self
        return Labels(np.where(self.codes < 0, len(self.names), self.codes), [*self.names, name])


def column(table: pd.DataFrame, name: str) -> "pd.Series[Any]":
    return table[find_column(table, name)]


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """A column of numbers or of yes and no, with NaN for blanks."""
    values = column(table, name)
    is_ready = values.dtype == np.float64 and np.isfinite(values.to_numpy().sum())
    return np.asarray(values if is_ready else as_numbers(values), dtype=np.float64)


def counts(table: pd.DataFrame, name: str) -> Floats:
    """A column of numbers that others are divided by."""
    values = numbers(table, name)
    if (values < 0).any():
        raise InputError(f"“{name}” holds a negative number, so it cannot be a denominator.")
    return values


def headcounts(table: pd.DataFrame, name: str) -> Floats:
    """A number of people is whole, so “10.000” and “10,000” are both ten thousand."""
    values = column(table, name)
    if values.dtype.kind == "O" and values.dropna().astype(str).str.fullmatch(_GROUPED).all():
        table = values.astype("string").str.replace("[.,]", "", regex=True).to_frame()
    return counts(table, name)


def labels(table: pd.DataFrame, name: str) -> Labels:
    """A column of a few names, in alphabetical order. Spaces and letter case do not count."""
    codes, found = _factorized(column(table, name))
    if len(found) > 5 * MOST_CATEGORIES:
        raise InputError(f"“{name}” holds {len(found):,} different values, too many for groups.")
    spelled = [label_text(value) for value in found]
    uses = np.zeros(len(found))
    if len(set(map(plain_label, spelled))) < len(found):
        uses += np.bincount(codes + 1, minlength=len(found) + 1)[1:]
    commonest = {plain_label(text): text for _, text in sorted(zip(uses, spelled, strict=True))}
    keys = sorted(filter(None, commonest))
    place = {key: code for code, key in enumerate(keys)}
    recode = np.array([*(place.get(plain_label(text), -1) for text in spelled), -1], np.int16)
    return Labels(recode[codes], [commonest[key] for key in keys])


def _factorized(values: "pd.Series[Any]") -> tuple[np.ndarray, "pd.Index[Any]"]:
    """As `pd.factorize`, but on every core for a long column of text."""
    if isinstance(values.dtype, pd.StringDtype):
        found, codes = distinct(pa.chunked_array(pa.array(values)))
        return codes, pd.Index(found.to_pandas())
    return pd.factorize(values)


def identifiers(table: pd.DataFrame, name: str) -> tuple[Ints, "pd.Index[Any]"]:
    """Each row's place among a column's sorted identifiers (-1 for a blank), and those."""
    codes, found = pd.factorize(column(table, name))
    names = pd.Series(found)
    if names.dtype.kind not in "biufM":
        names = names.astype("string").str.strip().replace("", None)
    recode, found = pd.factorize(names, sort=True)
    return np.append(recode, -1)[codes], pd.Index(found)


def regressors(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A column of numbers as it is; a column of names as one indicator a name but the first."""
    try:
        return pd.DataFrame({name: numbers(table, name)})
    except AmbiguousColumnError:
        raise
    except InputError:
        values = column(table, name).dropna().head(1000)
        if values.astype(str).map(lambda text: shape_of(text) is not None).mean() > 0.5:
            raise  # Numbers with a slip of the pen among them are not a list of names.
    codes, names = labels(table, name)
    if len(names) > MOST_CATEGORIES:
        raise InputError(f"“{name}” holds {len(names):,} names; the limit is {MOST_CATEGORIES}.")
    return pd.DataFrame(
        {
            f"{name}: {names[code]}": np.where(codes < 0, np.nan, codes == code)
            for code in range(min(1, len(names) - 1), len(names))
        }
    )


def holds_times(values: "pd.Series[Any]") -> bool:
    return values.dtype.kind == "M" or names_only_time(str(values.name))


def label_text(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return " ".join((f"{value:.0f}" if whole else str(value)).split())


def plain_label(text: str) -> str:
    """Without spaces, letter case, or the ".0" that programs put on whole numbers."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", plain(text))


def require_one_role_each(table: pd.DataFrame, names: Iterable[str | None]) -> None:
    found = [find_column(table, name) for name in names if name is not None]
    for name in found:
        if found.count(name) > 1:
            raise InputError(f"“{name}” is chosen twice. Give each column one role.")
    if table.empty:
        raise InputError("The table has no rows.")


def complete_rows(blanks: dict[str, Flags], lacking: str = "a blank") -> tuple[Flags, list[Check]]:
    """The rows with no blank in any of these columns, and word of those left out."""
    kept = ~np.logical_or.reduce(list(blanks.values()))
    if kept.all():
        return kept, []
    where = wording.listing(f"“{name}”" for name, blank in blanks.items() if blank.any())
    if not kept.any():
        raise InputError(f"Every row has {lacking} in {where}.")
    seen = f"Left out {wording.count(int((~kept).sum()), 'row')} with {lacking} in {where}."
    return kept, [Check("Blanks", "review", seen, "The result describes the other rows only.")]
