"""Robots in an experiment: the few users, or rows, that are far busier than all the rest."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.impact import columns
from apportion.results import Guess
from apportion.tables.columns import quoted
from apportion.tables.kinds.sample_sizes import counts_activity
from apportion.tables.screening import robots_guess

# Among people, the busiest is seldom many times as busy as the next. Clicks have the longer tail.
_FEWEST_ROBOT_ROWS, _LEAP_IN_ROWS = 50, 5
_FEWEST_ROBOT_EVENTS, _LEAP_IN_EVENTS = 500, 10
_MOST_ROBOTS = 0.05
"""Of the users. A larger group of busy ones is taken for a kind of customer."""


def robots_by_rows(table: pd.DataFrame, name: str, arm: Ints) -> tuple[Flags, list[Guess]]:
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
    return np.append(is_robot, False)[user], [robots_guess(sentence)]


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
                return counts > most, [robots_guess(sentence)]
    return np.zeros(len(table), bool), []


def _most_human(counts: NDArray[Any], fewest: int, leap: int) -> float:
    """The count below the first leap among the busiest; infinite where they rise steadily."""
    busiest = np.sort(counts)[-1 - int(_MOST_ROBOTS * len(counts)) :]
    apart = (busiest[1:] >= leap * busiest[:-1]) & (busiest[1:] >= fewest)
    return float(busiest[apart.argmax()]) if apart.any() else np.inf
