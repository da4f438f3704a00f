"""The arms' curves, and the area between them."""

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.impact.estimates import Estimate, from_influence, mean_of
from apportion.impact.experiments.design import Design


def curves(values: Floats, design: Design, period: Ints) -> pd.DataFrame:
    """The mean of each arm (columns, by place) in each period (rows, by place)."""
    means = [pd.Series(values[rows]).groupby(period[rows]).mean() for rows in design.members]
    return pd.concat(means, axis=1, ignore_index=True).sort_index()


def area(values: Floats, design: Design, period: Ints, arm: int) -> Estimate:
    """The gap between an arm's mean and the control's, added up over the periods of the test."""
    means = curves(values, design, period).loc[design.start :]
    gaps = (means[arm] - means[design.control]).dropna()
    if design.holds_totals or gaps.empty:
        return mean_of(gaps.to_numpy(float)).times(len(gaps))
    parts, owners = [], []
    for side, sign in ((arm, 1), (design.control, -1)):
        rows = design.tested[side]
        rows = rows[~np.isnan(values[rows]) & np.isin(period[rows], gaps.index)]
        size = np.bincount(period[rows])[period[rows]]
        deviation = values[rows] - np.bincount(period[rows], values[rows])[period[rows]] / size
        parts.append(sign * deviation / np.sqrt(size * np.maximum(size - 1, 1)))
        owners.append(rows if design.unit is None else design.unit[rows])
    influence = np.bincount(np.concatenate(owners), np.concatenate(parts))
    return from_influence(float(gaps.sum()), influence.astype(float))
