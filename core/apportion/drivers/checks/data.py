"""What can be seen to be wrong before any model is fitted."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.data.causal_graph import are_linked
from apportion.drivers.data.neutral import reaches_zero
from apportion.drivers.data.totals import signs_of_parts
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_VARIABLES
from apportion.results import Check
from apportion.wording import listing, number

COPY_CORRELATION = 0.95  # About a variance inflation factor of 10, the usual alarm.
_MOST_ROWS = 20_000  # They fix a correlation to within about 0.01.
_FEW_TELLING_RECORDS = 10  # The rule of thumb of ten records for each parameter.
_OUTLIER_FACTOR = 20  # A judgement: above any burst of spend, and below cents taken for dollars.


def data_checks(records: Records) -> list[Check]:
    found = [*records.checks, _leaks(records), _neutral_levels(records), *_outliers(records)]
    if records.unused:
        seen = f"The model does not use {listing(records.unused, most=MOST_VARIABLES)}."
        found.append(Check("Columns without a role", "pass", seen))
    return found


def wild_above(values: Floats) -> float:
    """The amount past which a spend is likelier to be a slip than a burst."""
    return _OUTLIER_FACTOR * float(np.quantile(values[values > 0], 0.95, method="lower"))


def inseparable(records: Records) -> list[list[str]]:
    """Sets of drivers so alike that only a few records' worth of data tell them apart.

    That is a matter of all the records: in a short window, any two may look alike by chance.
    """
    records = records.whole
    above = max(COPY_CORRELATION, np.sqrt(max(1 - _FEW_TELLING_RECORDS / len(records), 0)))
    drivers = [name for name in records.ranked if name in records.settings.drivers]
    sets = ([name for name in drivers if name in found] for found in copies(records, above))
    return sorted((names for names in sets if names[1:]), key=lambda names: drivers.index(names[0]))


def copies(records: Records, above: float = COPY_CORRELATION) -> list[list[str]]:
    """Sets of variables that nearly copy each other, each with a driver in it.

    A variable may copy what feeds it: the link says whose the effect is.
    """
    numbers = _numbers(records)
    units = (numbers / numbers.std(ddof=0)).fillna(0).to_numpy()
    names, matrix = list(numbers.columns), np.abs(units.T @ units) / len(units)
    sets: list[set[str]] = []
    for first, second in combinations(range(len(names)), 2):
        pair = {names[first], names[second]}
        is_alike = matrix[first, second] > above and pair & set(records.settings.drivers)
        if is_alike and not are_linked(records.settings, *pair):
            joined = pair.union(*(found for found in sets if found & pair))
            sets = [*(found for found in sets if not found & pair), joined]
    return [[name for name in names if name in found] for found in sets]


def _numbers(records: Records) -> pd.DataFrame:
    """The numeric drivers and confounders, each less its group's mean where there are groups."""
    settings, sample = records.settings, _sample(records)
    held = (*settings.drivers, *settings.confounders)
    return _within_groups(sample, [n for n in held if records.kinds[n] != "category"], records)


def _sample(records: Records) -> pd.DataFrame:
    return records.table.iloc[:: -(-len(records) // _MOST_ROWS)]


def _within_groups(table: pd.DataFrame, names: list[str], records: Records) -> pd.DataFrame:
    # Everything is large in a large region, which is neither a copy nor a leak.
    if group := records.settings.group:
        return table[names] - table.groupby(group, observed=True)[names].transform("mean")
    return table[names] - table[names].mean()


def _leaks(records: Records) -> Check:
    name, numbers = records.settings.target, _numbers(records)
    numbers = numbers.loc[:, numbers.std() > 0]
    target = _within_groups(_sample(records), [name], records)[name]
    advice = "If it is made from the target or follows from it, make it a non-confounder."
    if numbers.shape[1] and target.std() > 0:
        if parts := list(signs_of_parts(target.to_numpy(), numbers).index):
            seen = f"“{name}” is the sum or difference of {listing(parts)}: that is no cause."
            return Check("Target leak", "fail", seen, advice)
        likeness = numbers.corrwith(target).abs()
        if likeness.max() > 0.98:
            seen = f"“{likeness.idxmax()}” has a correlation of {likeness.max():.3f} with “{name}”."
            return Check(
                "Target leak", "fail" if likeness.max() > 0.998 else "review", seen, advice
            )
    return Check("Target leak", "pass", f"No driver or confounder contains “{name}”.")


def _neutral_levels(records: Records) -> Check:
    outside, never_off, always_on = [], [], []
    for name, level in records.neutral.items():
        if isinstance(level, str):
            continue
        shares = records.neutral_shares(name)
        low, high = (records.table[name][shares > 0] / shares[shares > 0]).agg(["min", "max"])
        if name in records.unit_costs and level == 0:
            always_on += [] if _is_near(level, *records.group_ranges(name)) else [name]
        elif not _is_near(level, low, high):
            outside.append(f"{name} ({number(level)}, seen from {number(low)} to {number(high)})")
        elif records.settings.group and not _is_near(level * shares, *records.group_ranges(name)):
            outside.append(f"{name} ({number(level)}, in most groups)")
        elif (
            np.isclose(level, low, atol=0)
            and not reaches_zero(low, high)
            and name not in records.settings.neutral
        ):
            never_off.append(f"{name} ({number(low)})")
    if outside:
        seen = f"An extrapolation: the neutral level is outside the data for {listing(outside)}."
        advice = "Read these contributions as rough, or choose a level that has been seen."
        return Check("Neutral levels", "review", seen, advice, setting="neutral")
    if never_off:
        seen = f"Compared with their lowest level, which is not zero: {listing(never_off)}."
        advice = (
            "To credit all of it, set its neutral level to 0, or say that it is your own spend."
        )
        return Check("Neutral levels", "review", seen, advice, setting="neutral")
    if always_on:
        seen = (
            f"Always on, and compared with zero like all own spend: {listing(always_on, most=20)}. "
            "Below the lowest spend, the curve follows its fitted shape."
        )
        return Check("Neutral levels", "pass", seen)
    return Check("Neutral levels", "pass", "Every neutral level lies within the data.")


def _is_near(level: Floats | float, low: Floats, high: Floats) -> bool:
    """Within the range of most records, or a whisker outside it."""
    whisker = 0.05 * (high - low)
    return bool(np.mean((low - whisker <= level) & (level <= high + whisker)) >= 0.5)


def _outliers(records: Records) -> Iterator[Check]:
    """Only a driver's lone extreme, since a long tail is usual among customers and regions."""
    cases = []
    for name in records.settings.kinds:
        column = records.table[name]
        top, second = column.nlargest(2)
        if second > 0 and top > _OUTLIER_FACTOR * second:
            cases.append(
                f"{name} ({number(top)} in row {column.index[int(column.argmax())] + 1:,})"
            )
    if cases:
        seen = f"One value is over {_OUTLIER_FACTOR} times any other for {listing(cases)}."
        yield Check(
            "Wild values", "review", seen, "Correct it if it is a slip: it counts as spent."
        )
