"""Rows that are not customers: those saved twice, and those of robots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.impact import columns
from apportion.impact.columns import hashable, holds_times
from apportion.results import Guess
from apportion.tables.columns import quoted
from apportion.tables.kinds.sample_sizes import counts_activity

ROBOTS = {"set_aside": "Set robots aside", "keep": "Count them as people"}
REPEATS = {"once": "Count once", "keep": "Count each"}
# Among people, the busiest is seldom many times as busy as the next. Clicks have the longer tail.
_FEWEST_ROBOT_ROWS, _LEAP_IN_ROWS = 50, 5
_FEWEST_ROBOT_EVENTS, _LEAP_IN_EVENTS = 500, 10
_MOST_ROBOTS = 0.05
_CONFLICTS_BY_CHANCE = 0.1


def robots_in(table: pd.DataFrame, name: str, arm: Ints) -> tuple[Flags, list[Guess]]:
    """The rows of the few users who have far more of them than anybody else."""
    user, names = columns.identifiers(table, name)
    rows = np.bincount(user[(user >= 0) & (arm >= 0)], minlength=len(names))
    most = _most_human(rows, _FEWEST_ROBOT_ROWS, _LEAP_IN_ROWS)
    if not (is_robot := rows > most).any():
        return np.zeros(len(user), bool), []
    sentence = (
        f"In “{name}”, set aside {wording.count(int(is_robot.sum()), 'robot')} with "
        f"{rows[is_robot].sum():,} rows: {quoted(map(columns.label_text, names[is_robot]))}. "
        f"Nobody else has more than {most:,.0f}."
    )
    return np.append(is_robot, False)[user], [Guess(sentence, ("robots",), "set_aside", ROBOTS)]


def robots_by_activity(table: pd.DataFrame, arm: Ints) -> tuple[Flags, list[Guess]]:
    """The few rows that count far more visits, views or clicks than any other."""
    for name, column in table.items():
        if column.dtype.kind in "iuf" and counts_activity(str(name)) and column.any():
            counts = np.where(arm < 0, 0, column.to_numpy(float, na_value=0))
            most = _most_human(counts[counts > 0], _FEWEST_ROBOT_EVENTS, _LEAP_IN_EVENTS)
            if len(rows := np.flatnonzero(counts > most)):
                sentence = (
                    f"Set aside {wording.count(len(rows), 'robot')} with up to {counts.max():,.0f} "
                    f"“{name}” (row {wording.listing(f'{row + 1:,}' for row in rows)} of the "
                    f"table). Nobody else has more than {most:,.0f}."
                )
                return counts > most, [Guess(sentence, ("robots",), "set_aside", ROBOTS)]
    return np.zeros(len(table), bool), []


def _most_human(counts: NDArray[Any], fewest: int, leap: int) -> float:
    """The count below the first leap among the busiest; infinite where they rise steadily."""
    busiest = np.sort(counts)[-1 - int(_MOST_ROBOTS * len(counts)) :]
    apart = (busiest[1:] >= leap * busiest[:-1]) & (busiest[1:] >= fewest)
    return float(busiest[apart.argmax()]) if apart.any() else np.inf


def exact_repeats(table: pd.DataFrame) -> Flags:
    """Rows that equal an earlier one. Numbers rule most tables out, far faster than text can."""
    digest = np.zeros(len(table), np.uint64)
    for _, column in table.select_dtypes(["number", "bool", "datetime"]).items():
        digest = digest * np.uint64(31) + pd.util.hash_pandas_object(column, index=False).to_numpy()
    digest.sort()
    if (digest[1:] != digest[:-1]).all():
        return np.zeros(len(table), bool)
    return table.apply(hashable).duplicated().to_numpy()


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
