"""Rows that stand for the same unit and period."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.results import Check


def counted_once(
    table: pd.DataFrame, kept: Flags, cell: Ints, describe: Callable[[int], str], way_out: str
) -> tuple[Flags, list[Check]]:
    """The kept rows less exact repeats. `cell` has a number for each row, and `describe` names one.

    Rows of one cell that differ in any column may be separate sales, so they are refused.
    """
    rows = np.flatnonzero(kept)
    size = np.bincount(cell[rows])
    if size.max() == 1:
        return kept, []
    rows = rows[size[cell[rows]] > 1]
    _, first, place = np.unique(cell[rows], return_index=True, return_inverse=True)
    again = rows != rows[first][place]
    repeats, originals = rows[again], rows[first][place][again]
    for name, values in table.items():
        one, other = (values.iloc[each].astype(str).fillna("") for each in (repeats, originals))
        if (differs := one.to_numpy() != other.to_numpy()).any():
            row = int(repeats[differs.argmax()])
            raise InputError(
                f"There are {size[cell[row]]:,} rows for {describe(row)}, which differ in "
                f"“{name}”, and there must be one. {way_out}"
            )
    kept = kept.copy()
    kept[repeats] = False
    seen = (
        f"Left out {wording.count(len(repeats), 'exact repeat')} of another row, so that each "
        f"counts once. The first is row {repeats[0] + 1:,}, for {describe(int(repeats[0]))}."
    )
    return kept, [Check("Repeats", "review", seen, "If they are separate events, add them up.")]
