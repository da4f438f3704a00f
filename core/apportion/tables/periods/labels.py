"""One reading of a column of periods, for preparing and for every analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.tables.kinds.period_names import (
    Period,
    counts_periods,
    period_labelled,
    period_named,
)
from apportion.tables.parse.coercion import as_dates, as_numbers
from apportion.tables.parse.date_codes import FIRST_DAY_NUMBER, YEARS

_LABEL = r"^\s*([^\s\d._#-]+)[ ._#-]{0,2}(\d{1,4})\s*$"


@dataclass(frozen=True, eq=False)
class Periods:
    values: "pd.Series[Any]"
    """Dates or, for periods that are only numbered, floats."""
    word: str = ""
    """What stands before each number, as in “Week 3”."""

    @property
    def are_dates(self) -> bool:
        return self.values.dtype.kind == "M"

    @property
    def length(self) -> Period | None:
        """That of a numbered period, where its label or its column's heading gives it."""
        return period_labelled(self.word) or period_named(str(self.values.name))


def read_periods(
    column: "pd.Series[Any]", *, weeks: bool | None = None, fractions: bool = False
) -> Periods:
    """202403, 20240315 and a spreadsheet's 45366 are dates, and “Week 3” is 3.

    Years are dates too, unless `fractions` allows numbers such as 2024.25 and keeps them numbers.
    """
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return Periods(as_dates(column))
    try:
        numbers = as_numbers(column)
    except InputError:
        return _labelled(column) or Periods(as_dates(column, weeks=weeks))
    middle = numbers.median() if numbers.notna().any() else np.nan
    is_count = not (numbers.dropna() % 1).any() and not YEARS[0] <= middle <= YEARS[1]
    if middle >= FIRST_DAY_NUMBER or not (fractions or is_count):
        return Periods(as_dates(column, weeks=weeks))
    return Periods(numbers)


def _labelled(column: "pd.Series[Any]") -> Periods | None:
    places, labels = pd.factorize(column)
    parts = pd.Series(labels).astype("string").str.extract(_LABEL)
    if parts[0].hasnans or parts[0].str.casefold().nunique() != 1:
        return None
    word = min(parts[0])
    numbers = np.append(parts[1].to_numpy(float), np.nan)[places]
    found = Periods(pd.Series(numbers, column.index, name=column.name), word)
    return found if counts_periods(word) else None
