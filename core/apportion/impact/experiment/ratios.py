"""Metrics that are one sum divided by another, such as revenue per order."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.impact.experiment.design import Design
from apportion.impact.experiment.metrics import Metric


def linearised(values: Floats, denominators: Floats, cells: Iterable[Ints]) -> Floats:
    """Values whose mean in each cell is its ratio of sums, with that ratio's standard error.

    This is the delta method, in a form that any test of means can take.
    """
    result = np.full(len(values), np.nan)
    for cell in cells:
        rows = cell[~np.isnan(values[cell])]
        above, below = values[rows], denominators[rows]
        if below.sum() > 0:
            ratio = above.sum() / below.sum()
            result[rows] = ratio + (above - ratio * below) / below.mean()
    return result


def linearised_by_period(metric: Metric, design: Design) -> Floats:
    """With a cell for each arm and period. A metric that is no ratio stays as it is."""
    if metric.denominators is None:
        return metric.values
    cells = pd.DataFrame({"arm": design.arm, "period": design.period}).groupby(["arm", "period"])
    return linearised(metric.values, metric.denominators, map(np.asarray, cells.indices.values()))
