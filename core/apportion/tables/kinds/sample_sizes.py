"""What a row stands for: one user, or a number of them that a column gives."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from apportion.tables.kinds.quantities import quantity_named, quantity_of
from apportion.tables.kinds.vocabulary import (
    CONVERSIONS,
    CONVERTING,
    PARTICIPANT,
    RATE,
    VISITS,
    says,
)

_PEOPLE = (
    f"({PARTICIPANT})s|people|recipients|subscribers|uniques|audience|reach|exposed|assigned"
    "|enrolled|sent|sends|delivered|trials"
    r"|sample size|\w*besucher|nutzer|empfänger|visiteurs|utilisateurs|visitantes|usu[áa]rios"
    "|visitatori|utenti|bezoekers"
)
_OUTCOME = rf"{CONVERTING}|buy\w*|pay\w*|paid|new|returning|retained|churn\w*|click(ed|ing)"
_PROPORTION = rf"{RATE}|\w*rates?|cr"
_SHARE_OF_PEOPLE = rf"{CONVERTING}|konversion\w*|click|klickrate|open|bounce|ctr|cvr|cr"
_RUNNING = r"[ck]umul\w*|ac+umul\w*|cum|running|to date|[ymw]td|so far"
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


def may_count_units(column: "pd.Series[Any]") -> bool:
    """Whether it holds counts, and its name does not say that they are money or a result."""
    name = str(column.name)
    is_result = says(name, f"{CONVERTING}|{CONVERSIONS}")
    return quantity_named(name) in (None, "exposure") and not is_result and _holds_counts(column)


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
    name = _without_running(str(metric.name))
    return quantity_of(metric.rename(name)) in ("rate", "price") and not says(name, "total|sum")


def whole_of_proportion(metric: "pd.Series[Any]") -> int | None:
    """What stands for everybody, 1 or 100, if the metric is a share of the units."""
    name, known = str(metric.name), metric.dropna()
    if not says(name, _PROPORTION):
        return None
    if known.between(0, 1).all():
        return 1
    is_percent = names_percent(name) or says(name, _SHARE_OF_PEOPLE)
    return 100 if is_percent and known.between(0, 100).all() else None


def names_percent(name: str) -> bool:
    return "%" in name or says(name, r"pct|percent\w*|prozent|pourcentage|porcentaje")


def names_a_running_total(name: str) -> bool:
    return says(name, _RUNNING)


def _without_running(name: str) -> str:
    """“Cumulative orders” are orders, once each date's own have been worked out."""
    return re.sub(rf"(?i)(?<![^\W_])({_RUNNING})(?![^\W_])", " ", name)


def _rank(name: str) -> int:
    """0 for people, 1 for their visits, 2 for what they saw, and 3 for anything else."""
    quantity = quantity_named(_without_running(name))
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
