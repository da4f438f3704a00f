"""Cutting a variable into the states of the network."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.network.optimal_cuts import SortedValues
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_CHOSEN_STATES, MOST_STATES, Level, StateOptions
from apportion.errors import InputError
from apportion.tables import as_numbers
from apportion.tables.options import AmbiguousColumnError
from apportion.tables.parse.numbers import read_number
from apportion.wording import in_full, number

Column: TypeAlias = "pd.Series[float] | Floats | list[Level]"

SMALLEST_SHARE = 0.01  # A judgement: a rarer state's probabilities are mostly noise.


@dataclass(frozen=True, eq=False)
class Intervals:
    """States of a number, in rising order of value. A value on a cut falls below it."""

    cuts: Floats
    values: Floats
    """The mean of each state's records."""
    zero: int | None
    """The state that holds 0 alone, if there is one."""
    labels: tuple[str, ...]

    @property
    def levels(self) -> list[Level]:
        return list(self.values.tolist())

    def codes(self, column: Column) -> Ints:
        numbers = np.asarray(column, float)
        codes = np.searchsorted(self.cuts, numbers)
        if self.zero is None:
            return codes
        return np.where(numbers == 0, self.zero, codes + (codes >= self.zero))

    def spans(self, column: Column) -> list[tuple[float, float]]:
        """Each state's least and greatest value in a column, or its own value if it has none."""
        numbers, codes = np.asarray(column, float), self.codes(column)
        members = (np.append(numbers[codes == k], value) for k, value in enumerate(self.values))
        return [(float(each.min()), float(each.max())) for each in members]


@dataclass(frozen=True, eq=False)
class Categories:
    """States of a category or a yes/no column: one for each level."""

    levels: list[Level]
    labels: tuple[str, ...]

    def codes(self, column: Column) -> Ints:
        codes = pd.Index(self.levels).get_indexer(pd.Index(column)).astype(np.int64)
        if (codes < 0).any():
            unknown = np.asarray(column)[codes < 0][0]
            raise InputError(f"The network has no state “{unknown}”; it has {self.labels}.")
        return codes


States = Intervals | Categories


def states_of(records: Records, name: str, table: pd.DataFrame, *, tied: bool) -> States:
    """`table` holds the records' values as they are to be cut.

    Where neighbouring states are `tied`, one more costs next to nothing, and an empty one has a
    value all the same.
    """
    settings, column = records.settings, table[name]
    if records.kinds[name] == "category":
        return Categories(list(column.cat.categories), tuple(map(str, column.cat.categories)))
    if records.kinds[name] == "yes_no" and column.isin([0, 1]).all():
        return Categories([0.0, 1.0], ("No", "Yes"))
    options = settings.states.get(name, StateOptions())
    if tied and options.count is None:
        options = options.model_copy(update={"count": MOST_CHOSEN_STATES})
    values, target = column.to_numpy(float), table[settings.target].to_numpy(float)
    level = records.neutral.get(name) if tied else None
    is_lumped = level == 0 and not options.isolate_zeros
    if level is None or is_lumped or values.min() <= float(level) <= values.max():
        return discretize(values, options, target)
    fewer = options.model_copy(update={"count": options.count and options.count - 1})
    return _reaching(discretize(values, fewer, target), float(level), values)


def _reaching(states: Intervals, level: float, values: Floats) -> Intervals:
    """With one more state, for a neutral level that lies beyond all the values."""
    is_below = level < values.min()
    place, cut = (
        (0, (level + values.min()) / 2)
        if is_below
        else (len(states.values), (level + values.max()) / 2)
    )
    labels = (*states.labels[:place], f"{in_full(level)} (no records)", *states.labels[place:])
    zero = None if states.zero is None else states.zero + is_below
    return Intervals(
        np.union1d(states.cuts, [cut]), np.insert(states.values, place, level), zero, labels
    )


def nearest_level(states: States, level: Level) -> Level:
    """The value of the state that stands in for a level."""
    if isinstance(states, Categories):
        return level
    return float(states.values[np.abs(states.values - float(level)).argmin()])


def read_cuts(text: str) -> list[float]:
    """Numbers parted by spaces or semicolons, read as a file's column is."""
    advice = "Put a space between cuts, or a semicolon if they have spaces in them."
    parts = text.split(";") if ";" in text else re.split(r",?[ \t]+", text.strip(", "))
    cells = [part.strip() for part in parts if part.strip()]
    if len(cells) >= MOST_STATES:
        raise InputError(f"There can be at most {MOST_STATES - 1} cuts.")
    if any(re.match(r"0\d\d", cell) for cell in cells):  # The second half of “2 000”.
        raise InputError(advice)
    try:
        cuts = [read_number(cell) for cell in cells]
        # Together they may show a decimal mark that one alone does not.
        with suppress(AmbiguousColumnError):
            cuts = as_numbers(pd.Series(cells, name="Cuts", dtype="string")).tolist()
    except InputError as error:
        raise InputError(f"{error} {advice}") from error
    return sorted(set(cuts))


def discretize(values: Floats, options: StateOptions, target: Floats | None = None) -> Intervals:
    """Cut `values` into states. Only the tree needs the `target` of each value."""
    is_zero = values == 0
    isolated = options.isolate_zeros and bool(is_zero.any()) and not is_zero.all()
    rest = values[~is_zero] if isolated else values
    ordered = SortedValues(rest, smallest=ceil(SMALLEST_SHARE * len(values)))
    wanted = options.count and options.count - isolated

    if options.method == "manual":
        cuts = np.unique(options.cuts)
    elif options.method == "optimal":
        cuts = ordered.optimal_cuts(wanted or MOST_CHOSEN_STATES - isolated, choose=not wanted)
    else:
        wanted = wanted or len(ordered.optimal_cuts(MOST_CHOSEN_STATES - isolated, choose=True)) + 1
        if options.method == "equal_width":
            cuts = np.linspace(ordered.values[0], ordered.values[-1], wanted + 1)[1:-1]
        elif options.method == "equal_frequency":
            cuts = ordered.cuts_near(np.arange(1, wanted) * len(rest) // wanted)
        else:
            assert target is not None
            cuts = _tree_cuts(rest, target[~is_zero] if isolated else target, wanted, ordered)
    parted = isolated and bool(ordered.values[0] < 0 < ordered.values[-1])
    if parted:
        # No state may reach across the state of zero, so the nearest cut that was not typed moves.
        if len(cuts) and options.method != "manual":
            cuts = np.delete(cuts, np.abs(cuts).argmin())
        cuts = np.union1d(cuts, [0.0])
    return _intervals(ordered, _without_small_states(cuts, ordered, parted), isolated)


def _tree_cuts(values: Floats, target: Floats, states: int, ordered: SortedValues) -> Floats:
    from sklearn.tree import DecisionTreeRegressor

    if states < 2:
        return np.empty(0)
    # The tree works in single precision, so it splits ranks and not the values themselves.
    ranks = np.searchsorted(ordered.values, values, side="right")
    tree = DecisionTreeRegressor(
        max_leaf_nodes=states, min_samples_leaf=ordered.smallest, random_state=0
    ).fit(ranks[:, None], (target - target.mean()) / (target.std() or 1))
    below = np.unique(ranks)
    splits = tree.tree_.threshold[tree.tree_.feature >= 0]
    return ordered.cuts_near(below[np.searchsorted(below, splits) - 1])


def _without_small_states(cuts: Floats, ordered: SortedValues, parted: bool) -> Floats:
    """Merge each state that is too small into its smaller neighbour, never across a `parted` 0."""
    while len(cuts):
        sizes = np.diff(ordered.edges(cuts)).astype(float)
        barrier = np.where(parted & (cuts == 0), np.inf, 0)
        below, above = np.r_[np.inf, sizes[:-1] + barrier], np.r_[sizes[1:] + barrier, np.inf]
        sizes[np.isinf(np.minimum(below, above))] = np.inf
        state = int(sizes.argmin())
        if sizes[state] >= ordered.smallest:
            break
        cuts = np.delete(cuts, state - int(below[state] < above[state]))
    return cuts


def _intervals(ordered: SortedValues, cuts: Floats, isolated: bool) -> Intervals:
    members = [ordered.values[start:end] for start, end in pairwise(ordered.edges(cuts))]
    means = [float(np.clip(state.mean(), state[0], state[-1])) for state in members]
    labels = _labels([(state[0], state[-1]) for state in members])
    zero = int(np.searchsorted(means, 0)) if isolated else None
    if zero is not None:
        means.insert(zero, 0.0)
        labels.insert(zero, "0")
    return Intervals(cuts, np.array(means), zero, tuple(labels))


def _labels(ranges: list[tuple[float, float]]) -> list[str]:
    for write in (number, lambda end: in_full(float(f"{end:.6g}")), in_full, repr):
        ends = [(write(float(low)), write(float(high))) for low, high in ranges]
        labels = [low if low == high else f"{low} to {high}" for low, high in ends]
        if len(set(labels)) == len(labels):
            break
    return labels
