"""Telling rows that are totals, such as a day's visitors and conversions, from rows of users."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Ints
from apportion.impact.columns import hashable, holds_times
from apportion.impact.experiments.settings import ExperimentSettings
from apportion.impact.experiments.units import FEWEST_IN_AN_ARM
from apportion.results import Guess
from apportion.tables import find_column
from apportion.tables.categories import names_identifiers
from apportion.tables.kinds import sample_sizes
from apportion.tables.kinds.arms import describes_an_arm

_MOST_ROWS = 200_000
"""Ten years of days, in ten arms and five segments. A longer table is of users or their events."""
_FEWEST_IN_A_TOTAL = 30
"""A row with fewer sessions than this may well be one user's."""


class Totals(NamedTuple):
    size: str | None = None
    """The column that counts each row's units."""
    strata: Ints | None = None
    """Each row's date and segment, in which the arms meet."""
    copies: Flags | None = None
    """Rows that repeat an earlier total."""
    are_rows: bool = False
    """Whether the rows are totals, and not units that were randomised."""
    guesses: tuple[Guess, ...] = ()


def totals_in(table: pd.DataFrame, arm: Ints, settings: ExperimentSettings) -> Totals:
    size = find_column(table, settings.size) if settings.size else None
    if size is None and (settings.independent_rows or len(table) > _MOST_ROWS):
        return Totals()
    apart = {find_column(table, name) for name in (settings.arm, *settings.before)}
    metrics = [table[find_column(table, name)] for name in settings.metrics]
    taken = apart | {size, *(metric.name for metric in metrics)}
    free = [hashable(column) for name, column in table.items() if name not in taken]
    given = {find_column(table, name) for name in (settings.period, settings.unit) if name}
    labels = {str(each.name): each for each in free if each.name in given or _is_label(each)}
    numbers = [each for each in free if each.name not in labels]
    named = sample_sizes.sample_size_among([*numbers, *metrics])
    may_guess = settings.size is None and not settings.independent_rows

    shared = [name for name, column in labels.items() if _arms_meet_in(column, arm)]
    own = [name for name in labels if name not in shared]
    if any(_holds_units(labels[name], arm) for name in own):
        is_doubtful = may_guess and named and _is_crowd(table[named])
        return Totals(size, guesses=(_guess(None, numbers),) if is_doubtful else ())

    keys = pd.DataFrame(labels, table.index).assign(**{str(settings.arm): arm})
    copies = table.apply(hashable).duplicated().to_numpy() & bool(shared)
    strata = keys.groupby(shared, dropna=False).ngroup() if shared else None
    is_grid = not keys[~copies & (arm >= 0)].duplicated().any()
    is_grid &= strata is None or _arms_meet_in(strata, arm)
    is_dated = is_grid and any(holds_times(labels[name]) for name in shared)
    guesses: tuple[Guess, ...] = ()
    if may_guess:
        size = named if named and (is_grid or _is_crowd(table[named])) else None
        if named is None and (is_dated or (is_grid and not shared)):
            size = sample_sizes.sample_size_above(numbers, metrics[0])
        if size and any(metric.name != size for metric in metrics):
            guesses = (_guess(size, [*numbers, table[size]]),)
    if not (size or (is_dated and len(shared) == 1)):
        return Totals()
    meet = strata is not None and _arms_meet_in(strata, arm)
    paired = np.asarray(strata, np.int64) if meet else None
    return Totals(size, paired, copies if is_grid else None, True, guesses)


def _is_label(column: "pd.Series[Any]") -> bool:
    name = str(column.name)
    is_identifier = names_identifiers(name) or sample_sizes.looks_like_users(name)
    return column.dtype.kind not in "iuf" or is_identifier or holds_times(column)


def _arms_meet_in(column: "pd.Series[Any]", arm: Ints) -> bool:
    """Whether it has several values, and many are found in several arms, as dates are."""
    met = pd.Series(arm[arm >= 0]).groupby(pd.factorize(column)[0][arm >= 0]).nunique()
    return len(met) > 1 and bool((met > 1).mean() >= 1 / 3)


def _holds_units(column: "pd.Series[Any]", arm: Ints) -> bool:
    values = column.groupby(arm).nunique().max()
    return values >= FEWEST_IN_AN_ARM and not (describes_an_arm(column) or holds_times(column))


def _is_crowd(size: "pd.Series[Any]") -> bool:
    return sample_sizes.counts_units(str(size.name)) and size.median() >= _FEWEST_IN_A_TOTAL


def _guess(size: str | None, numbers: list["pd.Series[Any]"]) -> Guess:
    options = {"": "A row is one unit"} | {str(n.name): f"Out of {n.name}" for n in numbers}
    if size is None:
        sentence = "Each row is taken for one unit, however many people it holds."
    else:
        sentence = f"The rows are taken for totals, so the metrics are rates out of “{size}”."
    return Guess(sentence, ("size",), size or "", options)
