"""Finding the column that was randomised, where the user has not named it.

Names play no part in the result. A column of users shows itself by what it holds: its values
repeat, and each keeps to one arm, as those of a trait or a date in a random split cannot.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Ints
from apportion.results import Check

_USERS = re.compile(
    r"(?i)\W*((user|customer|visitor|client|member|account|subject|participant|patient|person|"
    r"player|unit|device|cookie|anonymous)[\W_]*(pseudo)?[\W_]*(id|key|no|number)?|u?u?id)\W*"
)
_ROWS_SEARCHED = 200_000
_FEWEST_IN_AN_ARM = 4
"""Fewer values describe the arm itself, as its price or its page does."""
_MOST_MIXING = 0.25
_LUCK = 6
"""This much mixing, a dozen pairs of rows in an even split, can fail to happen by chance."""


class _Repeats(NamedTuple):
    mixing: float
    """How far rows of one value fall in several arms: 0 for never, 1 as by chance."""
    values: int
    name: str
    keeps_to_arms: bool
    is_many: bool


def looks_like_users(name: object) -> bool:
    return bool(_USERS.fullmatch(str(name)))


def randomised_column(
    others: list["pd.Series[Any]"], arm: Ints, control: int
) -> tuple[str | None, list[Check]]:
    """Among the columns without a role, the one that was randomised, or word of a doubtful one."""
    rows = np.arange(min(len(arm), 2 * _ROWS_SEARCHED))
    if len(rows) < len(arm):
        # Repeats that are common enough to matter show in a sample, as birthdays do.
        rows = np.sort(np.random.default_rng(0).integers(len(arm), size=_ROWS_SEARCHED))
        rows = rows[np.diff(rows, prepend=-1) > 0]
    rows = rows[arm[rows] >= 0]
    found = sorted(filter(None, (_repeats(each.iloc[rows], arm[rows], control) for each in others)))
    if units := [each for each in found if each.keeps_to_arms and each.is_many]:
        # Users hold sessions, so the coarsest is the unit; but an income can merge a few users.
        fewest = min(each.values for each in units)
        return next(each.name for each in units if each.values <= 1.4 * fewest), []
    for each in found:
        # Two or three values are a trait, such as "member: yes or no".
        if each.values > 3 and (each.keeps_to_arms or looks_like_users(each.name)):
            seen = f"Values of “{each.name}” repeat, but the rows count as independent."
            advice = (
                "If each one met every arm, choose it as the unit for a paired test."
                if each.mixing > 0.5
                else "If it is what was randomised, choose it as the unit."
            )
            return None, [Check("Repeated rows", "review", seen, advice)]
    return None, []


def _repeats(column: "pd.Series[Any]", arm: Ints, control: int) -> _Repeats | None:
    if column.dtype.kind == "f" and (column % 1).any():
        return None  # Amounts identify nobody.
    codes, values = pd.factorize(column.astype("string") if column.dtype == object else column)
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
    many = np.count_nonzero(counts, axis=0) >= _FEWEST_IN_AN_ARM
    return _Repeats(
        round(mixed / (by_chance or 1), 12),
        len(values),
        str(column.name),
        keeps_to_arms=mixed <= _MOST_MIXING * (by_chance - _LUCK),
        is_many=bool(many[control] and many.sum() > 1),
    )
