"""Taking out of a metric what was predictable before the test (CUPED; Deng and others, 2013)."""

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.impact.experiment.design import Design


def own_history(values: Floats, design: Design) -> list[Floats]:
    """For each row, its unit's mean before the start, where the table goes back that far."""
    if design.unit is None or design.period is None or not design.start or design.crossed:
        return []
    earlier = (design.period < design.start) & (design.arm >= 0) & ~np.isnan(values)
    unit, units = design.unit[earlier], design.unit.max() + 1
    rows = np.bincount(unit, minlength=units)
    totals = np.bincount(unit, values[earlier], units)
    return [(totals / np.where(rows, rows, np.nan))[design.unit]]


def adjusted(values: Floats, earlier: list[Floats], arms: list[Ints]) -> Floats:
    """The metric less the part that the earlier columns predict within arms. Its mean is kept."""
    filled = [rows[~np.isnan(values[rows])] for rows in arms]
    used = np.concatenate(filled)
    if not earlier or len(used) < 10 * (len(earlier) + 1):
        return values
    predictors = np.zeros((len(values), len(earlier)))
    for place, column in enumerate(earlier):
        known = column[used][~np.isnan(column[used])]
        if len(known) and known.std() > 0:
            # A blank predicts nothing, which cannot favour an arm.
            predictors[:, place] = np.nan_to_num((column - known.mean()) / known.std())
    squares, products = np.zeros((len(earlier), len(earlier))), np.zeros(len(earlier))
    for rows in filter(len, filled):
        within = predictors[rows] - predictors[rows].mean(axis=0)
        squares += within.T @ within
        products += within.T @ values[rows]
    return values - predictors @ np.linalg.lstsq(squares, products, rcond=1e-10)[0]
