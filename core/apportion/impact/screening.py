"""Rows that are not customers: those saved twice, and those of robots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.impact import columns
from apportion.impact.columns import hashable, holds_times
from apportion.results import Guess
from apportion.tables.columns import quoted

ROBOTS = {"set_aside": "Set robots aside", "keep": "Count them as people"}
REPEATS = {"once": "Count once", "keep": "Count each"}
_FEWEST_ROBOT_ROWS = 50
_ROBOT_GAP = 5
"""Among people, the busiest is seldom this many times as busy as the next."""
_MOST_ROBOTS = 0.05
_CONFLICTS_BY_CHANCE = 0.1


def robots_in(table: pd.DataFrame, name: str, arm: Ints) -> tuple[Flags, list[Guess]]:
    """The rows of the few users who have far more of them than anybody else."""
    user, names = columns.identifiers(table, name)
    rows = np.bincount(user[(user >= 0) & (arm >= 0)], minlength=len(names))
    busiest = np.sort(rows)[-1 - int(_MOST_ROBOTS * len(rows)) :]
    apart = (busiest[1:] >= _ROBOT_GAP * busiest[:-1]) & (busiest[1:] >= _FEWEST_ROBOT_ROWS)
    if not apart.any():
        return np.zeros(len(user), bool), []
    most = int(busiest[apart.argmax()])
    is_robot = rows > most
    sentence = (
        f"In “{name}”, set aside {wording.count(int(is_robot.sum()), 'robot')} with "
        f"{rows[is_robot].sum():,} rows: {quoted(map(columns.label_text, names[is_robot]))}. "
        f"Nobody else has more than {most:,}."
    )
    return np.append(is_robot, False)[user], [Guess(sentence, ("robots",), "set_aside", ROBOTS)]


def copies_in(
    table: pd.DataFrame, identifiers: Sequence[str], metrics: Sequence[str], arm: Ints
) -> Flags:
    """Rows that repeat an earlier one exactly, unless they can be separate visits.

    They cannot where an identifier, alone or with a time, otherwise stands for one row.
    """
    rows = table.apply(hashable)
    copies = rows.duplicated().to_numpy() & (arm >= 0)
    if not copies.any():
        return copies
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
