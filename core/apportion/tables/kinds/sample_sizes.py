"""What a row stands for: one user, or a number of them that a column gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from apportion.tables.kinds.quantities import quantity_named, quantity_of
from apportion.tables.kinds.vocabulary import CONVERTING, PARTICIPANT, RATE, VISITS, says

_PEOPLE = (
    f"({PARTICIPANT})s|people|recipients|subscribers|uniques|audience|reach|exposed|assigned"
    "|enrolled|sent|sends|delivered|trials"
    r"|sample size|\w*besucher|nutzer|empfänger|visiteurs|utilisateurs|visitantes|usu[áa]rios"
    "|visitatori|utenti|bezoekers"
)
_OUTCOME = rf"{CONVERTING}|buy\w*|pay\w*|paid|new|returning|retained|churn\w*|click(ed|ing)"
_PROPORTION = rf"{RATE}|\w*rates?|cr"
_MONEY = ("own_spend", "other_money")


def counts_units(name: str) -> bool:
    """Whether the name is that of a number of people, or of their visits."""
    return _rank(name) < 2


def sample_size_among(columns: Sequence["pd.Series[Any]"]) -> str | None:
    """The column whose name says best that it counts those who were tested. Of two, the larger."""
    named = [
        (rank, -float(column.sum()), str(column.name))
        for column in columns
        if (rank := _rank(str(column.name))) < 3 and _holds_counts(column)
    ]
    return min(named)[2] if named else None


def sample_size_above(columns: Sequence["pd.Series[Any]"], metric: "pd.Series[Any]") -> str | None:
    """Whatever its name, the largest count that a metric could be a part of on every row."""
    above = [
        (float(column.sum()), str(column.name))
        for column in columns
        if quantity_named(str(column.name)) is None and counts_part_of(metric, column)
    ]
    return max(above)[1] if above else None


def counts_part_of(metric: "pd.Series[Any]", whole: "pd.Series[Any]") -> bool:
    """Whether it could be how many of `whole` did something, as conversions are of visitors."""
    if quantity_named(str(metric.name)) in _MONEY:
        return False
    return _holds_counts(metric) and _holds_counts(whole) and not (metric > whole).any()


def counts_failures(name: str) -> bool:
    return says(name, r"not?|non\w*|un(conver|success)\w*|fail\w*|lost|nicht")


def counts_activity(name: str) -> bool:
    """Whether it counts visits, views or clicks, of which a robot has far more than a person."""
    return _rank(name) in (1, 2) or says(name, "events|hits|requests|pages")


def is_average(metric: "pd.Series[Any]") -> bool:
    """Whether a row of totals holds it already divided by the row's size."""
    return quantity_of(metric) in ("rate", "price") and not says(str(metric.name), "total|sum")


def is_proportion(metric: "pd.Series[Any]") -> bool:
    return says(str(metric.name), _PROPORTION) and bool(metric.dropna().between(0, 1).all())


def _rank(name: str) -> int:
    """0 for people, 1 for their visits, 2 for what they saw, and 3 for anything else."""
    quantity = quantity_named(name)
    if says(name, _OUTCOME) or quantity not in (None, "exposure"):
        return 3
    if says(name, _PEOPLE) or name.casefold() in ("n", "size", "total", "count"):
        return 0
    return 1 if says(name, f"{VISITS}|exposures") else 2 if quantity else 3


def _holds_counts(column: "pd.Series[Any]") -> bool:
    if column.dtype.kind not in "iuf":
        return False
    values = column.dropna().to_numpy(float)
    return bool(len(values) and values.min() >= 0 and np.array_equal(values, values.round()))
