"""Telling rows that are totals, such as a day's visitors and conversions, from rows of users."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.columns import holds_times
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.impact.experiment.units import FEWEST_IN_AN_ARM
from apportion.results import Guess
from apportion.tables import find_column
from apportion.tables.kinds import sample_sizes
from apportion.tables.kinds.identifiers import looks_like_users, names_identifiers
from apportion.tables.kinds.treatments import describes_an_arm
from apportion.tables.periods.labels import read_periods
from apportion.tables.screening import exact_repeats, hashable

_MOST_ROWS = 200_000
"""Ten years of days, in ten arms and five segments. A longer table is of users or their events."""
_UNLIKE = 1.5
"""Few treatments bring half as many people again, so sizes this unlike come from the split."""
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
    previous: Ints | None = None
    """The row before each in its arm and segment, or -1 for the first."""


def totals_in(table: pd.DataFrame, arm: Ints, settings: ExperimentSettings) -> Totals:
    size = find_column(table, settings.size) if settings.size else None
    if size is None and (settings.independent_rows or len(table) > _MOST_ROWS):
        return Totals()
    labels, numbers, metrics = _parts(table, size, settings)
    may_guess = settings.size is None and not settings.independent_rows
    named = sample_sizes.sample_size_among([*numbers, *metrics])
    crowd = next((n for n in (*numbers, *metrics) if n.name == named and _is_crowd(n)), None)

    shared = [name for name, column in labels.items() if _arms_meet_in(column, arm)]
    varied = [name for name in labels if name not in shared and _varies(labels[name], arm)]
    dates = [name for name in varied if holds_times(labels[name])]
    if any(name not in dates and not describes_an_arm(labels[name]) for name in varied):
        # Stores or accounts were randomised, and each is a unit whatever its size.
        if not may_guess or crowd is None or any(crowd is metric for metric in metrics):
            return Totals(size)
        are_users = any(map(looks_like_users, varied))
        if are_users and sample_sizes.counts_activity(str(named)):
            return Totals()  # A user's own sessions.
        size = named if _has_rates(crowd, metrics[0], arm) else None
        return Totals(size, guesses=(_guess(size, numbers),))

    keys = pd.DataFrame(labels, table.index).assign(**{str(settings.arm): arm})
    copies = exact_repeats(table) & bool(shared or dates)
    is_grid = not keys[~copies & (arm >= 0)].duplicated().any()
    is_grid &= (
        _arms_meet_in(keys.groupby(shared, dropna=False).ngroup(), arm) if shared else not dates
    )
    is_dated = is_grid and any(holds_times(labels[name]) for name in shared)
    guesses: tuple[Guess, ...] = ()
    if may_guess:
        size = named if is_grid or crowd is not None else None
        if named is None and (is_dated or (is_grid and not shared)):
            size = _unnamed_size(numbers, metrics[0])
        if size is None and is_dated and not sample_sizes.is_average(metrics[0]):
            _require_like_sizes(numbers, metrics[0], arm)
        if size and any(metric.name != size for metric in metrics):
            guesses = (_guess(size, [*numbers, *(m for m in metrics if m.name == size)]),)
    if not (size or (is_dated and len(shared) == 1)):
        return Totals()
    # Dates count even where the arms seldom share one, since only those dates compare them fairly.
    by = [*shared, *dates]
    strata = np.asarray(keys.groupby(by, dropna=False).ngroup(), np.int64) if by else None
    previous = _previous(keys[[*shared, str(settings.arm)]], copies) if is_dated else None
    return Totals(size, strata, copies if is_grid or dates else None, True, guesses, previous)


def _previous(keys: pd.DataFrame, copies: Flags) -> Ints | None:
    keys = keys.reset_index(drop=True)[~copies]
    times = [name for name, column in keys.items() if holds_times(column)]
    date = max(times, key=lambda name: keys[name].nunique())
    try:
        order = read_periods(keys[date], fractions=True).values.sort_values().index
    except InputError:
        return None  # Such as days of the week, which have no first.
    series = keys.groupby(list(keys.columns.drop(times)), dropna=False).ngroup()[order]
    before = order.to_series().groupby(series).shift(fill_value=-1)
    return np.asarray(before.reindex(range(len(copies)), fill_value=-1), np.int64)


def _require_like_sizes(
    numbers: list["pd.Series[Any]"], metric: "pd.Series[Any]", arm: Ints
) -> None:
    """Totals of arms of unlike size would credit the split to the treatment."""
    for column in filter(sample_sizes.may_count_units, numbers):
        if column.median() >= _FEWEST_IN_A_TOTAL and _is_unlike(column, arm):
            raise InputError(
                f"The rows look like totals, and “{column.name}” is far larger in one arm than in "
                f"another. Say whether it counts those who were tested, so that “{metric.name}” is "
                "a rate out of it, or whether a row is one unit.",
                setting="size",
            )


def _parts(
    table: pd.DataFrame, size: str | None, settings: ExperimentSettings
) -> tuple[dict[str, "pd.Series[Any]"], list["pd.Series[Any]"], list["pd.Series[Any]"]]:
    """The columns that label a row, the numbers without a role, and the metrics."""
    metrics = [
        pd.Series(columns.numbers(table, name), table.index, name=find_column(table, name))
        for name in settings.metrics
    ]
    roles = (settings.arm, size, *settings.before, *settings.metrics)
    taken = {find_column(table, name) for name in roles if name}
    given = {find_column(table, name) for name in (settings.period, settings.unit) if name}
    free = [hashable(column) for name, column in table.items() if name not in taken]
    for place, column in enumerate(free):
        if column.dtype.kind == "O" and sample_sizes.counts_units(name := str(column.name)):
            with suppress(InputError):
                free[place] = pd.Series(columns.headcounts(table, name), table.index, name=name)
    labels = {str(each.name): each for each in free if each.name in given or _is_label(each)}
    return labels, [each for each in free if each.name not in labels], metrics


def _unnamed_size(numbers: list["pd.Series[Any]"], metric: "pd.Series[Any]") -> str | None:
    size = sample_sizes.sample_size_above(numbers, metric)
    if size and sample_sizes.counts_failures(size):
        raise InputError(
            f"The rows look like totals, but “{size}” seems to leave out those in “{metric.name}”. "
            "Add a column that counts both, or say which column counts each row's units.",
            setting="size",
        )
    return size


def _has_rates(size: "pd.Series[Any]", metric: "pd.Series[Any]", arm: Ints) -> bool:
    """Whether stores' totals are of conversions, or their sizes too unlike to compare totals."""
    is_count = metric.max() > 1 and sample_sizes.counts_part_of(metric, size)
    return bool(is_count or _is_unlike(size, arm))


def _is_unlike(size: "pd.Series[Any]", arm: Ints) -> bool:
    sizes = size[arm >= 0].groupby(arm[arm >= 0]).median()
    return bool(sizes.max() > _UNLIKE * sizes.min())


def _is_label(column: "pd.Series[Any]") -> bool:
    name = str(column.name)
    is_identifier = names_identifiers(name) or looks_like_users(name)
    return column.dtype.kind not in "iuf" or is_identifier or holds_times(column)


def _arms_meet_in(column: "pd.Series[Any]", arm: Ints) -> bool:
    """Whether it has several values, and many are found in several arms, as dates are."""
    met = pd.Series(arm[arm >= 0]).groupby(pd.factorize(column)[0][arm >= 0]).nunique()
    return len(met) > 1 and bool((met > 1).mean() >= 1 / 3)


def _varies(column: "pd.Series[Any]", arm: Ints) -> bool:
    return bool(column.groupby(arm).nunique().max() >= FEWEST_IN_AN_ARM)


def _is_crowd(size: "pd.Series[Any]") -> bool:
    return sample_sizes.counts_units(str(size.name)) and size.median() >= _FEWEST_IN_A_TOTAL


def _guess(size: str | None, numbers: list["pd.Series[Any]"]) -> Guess:
    options = {"": "A row is one unit"} | {str(n.name): f"Out of {n.name}" for n in numbers}
    if size is None:
        sentence = "Each row is taken for one unit, however many people it holds."
    else:
        sentence = f"The rows are taken for totals, so the metrics are rates out of “{size}”."
    return Guess(sentence, ("size",), size or "", options)
