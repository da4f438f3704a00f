"""Response curves, and the direct and total effects that are their slopes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.drivers.model import Averaging, DriverModel, Estimates, Scenario, standard_errors
from apportion.drivers.records import Records
from apportion.drivers.settings import Level

_CURVE_POINTS = 25  # Enough for a line that looks smooth.
_UNSEEN_POINTS = 6  # For the stretch between the neutral level and the records.
_FEW_LEVELS = 10  # As many as a rating scale has.
_DRAWS = 400  # Puts ten draws in each tail of a 95% interval.


@dataclass(frozen=True, eq=False)
class ResponseCurve:
    """The expected target at each level of one variable, with the others held."""

    name: str
    levels: list[Level]
    expected: Estimates
    change: Estimates
    """From the neutral level for a driver, and from the factual mean for a confounder."""
    seen: "pd.Series[Any]"
    """The records' values, on the scale of `levels`."""
    observed: Flags
    """Which levels lie within the records' range. The others lead to the neutral level."""


def response_curve(model: DriverModel, records: Records, name: str) -> ResponseCurve:
    within = _levels(model, records, name)
    levels = _reaching_neutral(model, records, name, within)
    reference = {name: model.neutral[name]} if name in model.neutral else {}
    rows = model.expect([reference, *at_levels(model, records, name, levels)], basis="model").rows
    expected, change = Estimates(rows[:, 1:]), Estimates(rows[:, 1:] - rows[:, :1])
    observed = np.array([level in within for level in levels])
    return ResponseCurve(
        name, levels, expected, change, seen_values(model, records, name), observed
    )


def at_levels(
    model: DriverModel, records: Records, name: str, levels: Iterable[Level]
) -> list[Scenario]:
    """In a panel a level is an average, since a large region's spend is absurd in a small one."""
    averaging = is_averaged(model, records, name)
    return [{name: Averaging(float(level)) if averaging else level} for level in levels]


def seen_values(model: DriverModel, records: Records, name: str) -> "pd.Series[Any]":
    """A variable's records. Where levels are averages, as they would be in an average group."""
    if not is_averaged(model, records, name):
        return records.table[name]
    shares = records.usual_shares(name)
    return records.table[name][shares > 0] / shares[shares > 0]


def is_averaged(model: DriverModel, records: Records, name: str) -> bool:
    """Whether a level stands for a mean over groups.

    A model's own steps do not, nor does what takes few values in a group, such as a rating.
    """
    if model.steps(name) is not None:
        return False
    return records.most_values_in_a_group.get(name, 0) > _FEW_LEVELS


def direct_effect(model: DriverModel, records: Records, name: str) -> Estimates:
    """The response curve's slope at the variable's mean."""
    ends = _slope_ends(model, records, name)
    if ends is None:
        return Estimates(np.full((1, 1), np.nan))
    rows = model.expect(at_levels(model, records, name, ends), basis="model").rows
    return Estimates(np.diff(rows) / _distance(*ends))


def total_effect(model: DriverModel, records: Records, name: str) -> Estimates:
    """The same slope with nothing held."""
    ends = _slope_ends(model, records, name)
    if ends is None:
        return Estimates(np.full((1, 1), np.nan))
    column = records.table[name]
    values = (column == ends[1]) if records.kinds[name] == "category" else column
    slope = _local_slope(np.asarray(values, float), records)
    if (observed := model.observe(name, ends)) is None:
        return slope
    # A model's distribution of the drivers gives the estimate, and the records its interval.
    return Estimates(np.vstack([np.diff(observed) / _distance(*ends), slope.rows[1:]]))


def _levels(model: DriverModel, records: Records, name: str) -> list[Level]:
    if (steps := model.steps(name)) is not None:
        return steps
    column = seen_values(model, records, name)
    if records.kinds[name] == "category":
        return list(column.cat.categories)
    distinct = np.unique(column)
    if len(distinct) > _CURVE_POINTS:
        # Some points follow the records, so that a long tail does not take them all.
        even = np.linspace(distinct[0], distinct[-1], _CURVE_POINTS - 8)
        distinct = np.union1d(even, np.quantile(distinct, np.linspace(0.05, 0.9, 8)))
    return list(distinct.tolist())


def _reaching_neutral(
    model: DriverModel, records: Records, name: str, levels: list[Level]
) -> list[Level]:
    """A spend that never stopped is still compared with zero, so its curve starts there."""
    if name not in model.neutral or records.kinds[name] != "numeric" or model.steps(name):
        return levels
    neutral = float(model.neutral[name])
    nearest = float(np.clip(neutral, float(levels[0]), float(levels[-1])))
    unseen = np.linspace(neutral, nearest, _UNSEEN_POINTS, endpoint=False)
    return levels if nearest == neutral else list(np.union1d(levels, unseen).tolist())


def _slope_ends(model: DriverModel, records: Records, name: str) -> tuple[Level, Level] | None:
    """Two levels around the mean. Three or more categories have no slope."""
    levels = _levels(model, records, name)
    if len(levels) == 2:
        from_second = records.kinds[name] == "category" and model.neutral.get(name) == levels[1]
        return (levels[1], levels[0]) if from_second else (levels[0], levels[1])
    if len(levels) < 2 or records.kinds[name] == "category":
        return None
    values = records.table[name].to_numpy(float)
    mean, reach = float(values.mean()), 0.05 * float(seen_values(model, records, name).std(ddof=0))
    if model.steps(name) is not None or len(np.unique(values)) <= _FEW_LEVELS:
        above = int(np.searchsorted(np.array(levels, float), mean).clip(1, len(levels) - 1))
        return levels[above - 1], levels[above]
    return max(mean - reach, float(levels[0])), min(mean + reach, float(levels[-1]))


def _distance(start: Level, end: Level) -> float:
    return 1.0 if isinstance(start, str) or isinstance(end, str) else end - start


def _local_slope(values: Floats, records: Records) -> Estimates:
    """A kernel-weighted parabola's slope at the mean, with Newey and West's standard error."""
    if (distinct := len(np.unique(values))) < 2:
        return Estimates(np.full((1, 1), np.nan))
    centred = (values - values.mean()) / values.std()
    bandwidth = np.inf if distinct <= 3 else max(3 * len(values) ** (-1 / 7), 5 / distinct)
    design = np.vander(centred, min(distinct, 3), increasing=True)
    weighted = design * np.exp(-0.5 * (centred / bandwidth) ** 2)[:, None]
    influence = np.linalg.pinv(weighted.T @ design) @ weighted.T
    coefficients = influence @ records.target
    scores = influence[1] * (records.target - design @ coefficients)
    window = 1
    if records.periods is not None:
        scores = np.bincount(records.periods, scores)
        window = round(len(scores) ** 0.5)
    error = np.sqrt((np.convolve(scores, np.ones(window)) ** 2).sum() / window)
    slopes = coefficients[1] + error * standard_errors(1 + _DRAWS)
    return Estimates(slopes[:, None] / values.std())
