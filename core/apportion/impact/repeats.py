"""Rows that were saved twice, told apart from separate events that look alike."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.impact.columns import holds_times
from apportion.results import Check, Guess
from apportion.tables.screening import REPEATS, exact_repeats, hashable

_CONFLICTS_BY_CHANCE = 0.1
"""A key may have a few rows that disagree, but under a tenth of what separate visits would."""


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


def copies_in(
    table: pd.DataFrame, identifiers: Sequence[str], metrics: Sequence[str], arm: Ints
) -> Flags:
    """Rows that repeat an earlier one exactly, unless they can be separate visits.

    They cannot where an identifier, alone or with a time, otherwise stands for one row.
    """
    copies = exact_repeats(table) & (arm >= 0)
    if not copies.any():
        return copies
    rows = table.apply(hashable)
    times = [name for name, column in rows.items() if holds_times(column)]
    outcomes = rows[~copies].value_counts(subset=list(metrics), normalize=True, dropna=False)
    differ = 1 - float(outcomes @ outcomes)
    for name in identifiers:
        known = rows[name].notna().to_numpy() & (arm >= 0)
        for time in (None, *times):
            keys = [arm, rows[name], *([rows[time]] if time else [])]
            key = rows.groupby(keys, dropna=False).ngroup().to_numpy()
            repeated = (np.bincount(key[known]) > 1).sum()
            conflicts = (np.bincount(key[known & ~copies]) > 1).sum()
            # Separate visits would differ in their metrics about as often as any two rows do.
            is_key = conflicts < _CONFLICTS_BY_CHANCE * differ * repeated
            if is_key or (time and _are_instants(rows[time])):
                return np.asarray(copies & known)
    return np.zeros(len(table), bool)


def copies_guess(copies: Flags) -> Guess:
    first, found = int(copies.argmax()) + 1, wording.count(int(copies.sum()), "exact repeat")
    sentence = f"Left out {found} of earlier rows. The first is row {first:,} of the table."
    return Guess(sentence, ("repeats",), "once", REPEATS)


def _are_instants(times: "pd.Series[pd.Timestamp]") -> bool:
    return times.dtype.kind == "M" and bool((times.dt.second > 0).any())
