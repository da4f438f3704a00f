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


def states_of(records: Records, name: str) -> States:
    column = records.table[name]
    if records.kinds[name] == "yes_no":
        return Categories([0.0, 1.0], ("No", "Yes"))
    if records.kinds[name] == "category":
        return Categories(list(column.cat.categories), tuple(map(str, column.cat.categories)))
    options = records.settings.states.get(name, StateOptions())
    return discretize(column.to_numpy(float), options, records.target)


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
    return _intervals(ordered, _without_small_states(cuts, ordered), isolated)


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


def _without_small_states(cuts: Floats, ordered: SortedValues) -> Floats:
    """Merge each state that is too small into the smaller of its neighbours."""
    while len(cuts):
        sizes = np.diff(ordered.edges(cuts))
        state = int(sizes.argmin())
        if sizes[state] >= ordered.smallest:
            break
        downward = state == len(cuts) or (state > 0 and sizes[state - 1] < sizes[state + 1])
        cuts = np.delete(cuts, state - downward)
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
