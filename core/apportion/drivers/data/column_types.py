"""Reading a column as its role needs it: as numbers, yes/no or categories."""

import calendar
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import pandas as pd

from apportion.drivers.settings import MOST_STATES, DriverSettings
from apportion.errors import InputError
from apportion.tables import as_numbers, as_yes_no

Kind: TypeAlias = Literal["numeric", "yes_no", "category"]


def typed_column(column: "pd.Series[Any]", settings: DriverSettings) -> "pd.Series[Any]":
    name, column = column.name, column.reset_index(drop=True)
    if name == settings.group:
        return _categories(column)
    if column.dtype.kind == "M":
        raise InputError(f"“{name}” holds dates. Give it the date role, or leave it out.")
    if column.dtype.kind in "biuf" or name == settings.target or _mostly_numbers(column):
        return as_numbers(column)
    with suppress(InputError):
        return as_yes_no(column).astype(float)
    if column.nunique() > MOST_STATES:
        raise InputError(
            f"“{name}” has {column.nunique():,} categories, past the limit of {MOST_STATES}. "
            "Merge them, make it the group column, or leave it out."
        )
    return _categories(column)


def kind_of(column: "pd.Series[Any]") -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return "yes_no" if ((column == 0) | (column == 1)).all() else "numeric"


def _mostly_numbers(column: "pd.Series[Any]") -> bool:
    """A stray word among numbers must be pointed out, not turn each number into a category."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    words = pd.Series(column.dropna().unique()).astype(str)
    return bool(words.str.fullmatch(r"\W*\d[\d\s.,']*\W*").mean() > 0.7)


def _categories(column: "pd.Series[Any]") -> "pd.Series[Any]":
    categories = column.astype("string").astype("category")
    present = set(categories.cat.categories)
    for names in (calendar.day_name, calendar.day_abbr, calendar.month_name, calendar.month_abbr):
        if present <= set(names):
            return categories.cat.reorder_categories([name for name in names if name in present])
    return categories
