"""Finding the column that was randomised, where the user has not named it.

A column of users shows itself by what it holds: its values repeat, and each keeps to one arm, as
those of a trait or a date in a random split cannot. An arm's landing pages do that too, and only
their names or their look can tell them from stores.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.results import Check, Guess
from apportion.tables.kinds.identifiers import looks_like_users
from apportion.tables.kinds.treatments import describes_an_arm
from apportion.tables.screening import hashable

_ROWS_SEARCHED = 200_000
"""Even of ten million rows, this sample holds thousands of pairs if each user has two."""
FEWEST_IN_AN_ARM = 4
"""Fewer values describe the arm itself, as its price or its page does."""
_MOST_SHOWN = 25
"""An arm with more pages than this is one whose pages were randomised, as in a test of SEO."""
_MOST_MIXING = 0.25
"""Of what chance gives. It leaves room for the users who leak into a second arm."""
_MIXING_MISSED_BY_CHANCE = 6
"""This much mixing, a dozen pairs of rows in an even split, can fail to happen by chance."""


class _RepeatedValues(NamedTuple):
    mixing: float
    """How far rows of one value fall in several arms: 0 for never, 1 as by chance."""
    values: int
    name: str
    keeps_to_arms: bool
    is_many: bool
    is_nearly_unique: bool
    is_shown: bool


class UnitSearch(NamedTuple):
    unit: str | None = None
    users: str | None = None
    """The unit or, failing that, a column whose name says users."""
    identifiers: tuple[str, ...] = ()
    """Columns that stand for one user or one event, and yet have repeats."""
    checks: tuple[Check, ...] = ()
    guesses: tuple[Guess, ...] = ()


def search_for_units(others: list["pd.Series[Any]"], arm: Ints, control: int) -> UnitSearch:
    """The column without a role that was randomised, or a check on one that may have been."""
    rows = np.arange(min(len(arm), 2 * _ROWS_SEARCHED))
    if len(rows) < len(arm):
        # Repeats that are common enough to matter show in a sample, as birthdays do.
        rows = np.sort(np.random.default_rng(0).integers(len(arm), size=_ROWS_SEARCHED))
        rows = rows[np.diff(rows, prepend=-1) > 0]
    rows = rows[arm[rows] >= 0]
    found = sorted(filter(None, (_repeats(each.iloc[rows], arm[rows], control) for each in others)))
    # Two or three values are a trait, such as "member: yes or no".
    named = [each.name for each in found if each.values > 3 and looks_like_users(each.name)]
    unique = [each.name for each in found if each.is_nearly_unique and each.mixing <= _MOST_MIXING]
    search = UnitSearch(None, next(iter(named), None), (*named, *unique))
    nested = [each for each in found if each.keeps_to_arms and each.is_many]
    units = [each for each in nested if not each.is_shown]
    units = units or [each for each in nested if each.values > _MOST_SHOWN * (arm.max() + 1)]
    if units:
        # Users hold sessions, so the coarsest is the unit; but an income can merge a few users.
        fewest = min(each.values for each in units)
        unit = next(each.name for each in units if each.values <= 1.4 * fewest)
        sentence = f"“{unit}” is taken for what was randomised, as its values keep to one arm."
        options = {False: "It is the unit", True: "Rows are independent"}
        guess = Guess(sentence, ("independent_rows",), False, options)
        return UnitSearch(unit, unit, (unit, *search.identifiers), guesses=(guess,))
    if nested:
        name = nested[0].name
        sentence = f"“{name}” is taken to describe the arms, and not for what was randomised."
        guess = Guess(sentence, ("unit",), None, {None: "Part of an arm", name: "It is the unit"})
        search = search._replace(guesses=(guess,))
    for each in found:
        if each.name in named or (each.values > 3 and each.keeps_to_arms and not each.is_shown):
            seen = f"Values of “{each.name}” repeat, but the rows count as independent."
            advice = (
                "If each one met every arm, choose it as the unit for a paired test."
                if each.mixing > 0.5
                else "If it is what was randomised, choose it as the unit."
            )
            return search._replace(checks=(Check("Repeated rows", "review", seen, advice, "unit"),))
    return search


def _repeats(column: "pd.Series[Any]", arm: Ints, control: int) -> _RepeatedValues | None:
    if column.dtype.kind == "f" and (column % 1).any():
        return None  # Amounts identify nobody.
    codes, values = pd.factorize(hashable(column))
    filled = codes >= 0
    repeated = int(filled.sum()) - len(values)
    if not repeated or filled.mean() < 0.5:
        return None
    arms = max(int(arm.max()), control) + 1
    counts = np.bincount(codes[filled] * arms + arm[filled], minlength=len(values) * arms)
    counts = counts.reshape(-1, arms)
    sizes, shares = counts.sum(axis=1), counts.sum(axis=0) / filled.sum()
    mixed = float((sizes - (counts**2).sum(axis=1) / sizes).sum())
    by_chance = repeated * (1 - float(shares @ shares))
    many = np.count_nonzero(counts, axis=0) >= FEWEST_IN_AN_ARM
    return _RepeatedValues(
        round(mixed / (by_chance or 1), 12),
        len(values),
        str(column.name),
        keeps_to_arms=mixed <= _MOST_MIXING * (by_chance - _MIXING_MISSED_BY_CHANCE),
        is_many=bool(many[control] and many.sum() > 1),
        is_nearly_unique=3 * len(values) > filled.sum(),  # Even in a file that was saved twice.
        is_shown=describes_an_arm(column),
    )
