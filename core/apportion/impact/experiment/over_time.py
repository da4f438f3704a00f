"""The arms' curves, and the area between them."""

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.impact.estimates import Estimate, from_influence, mean_of
from apportion.impact.experiment.design import Design


def curves(values: Floats, design: Design, period: Ints) -> pd.DataFrame:
    """The mean of each arm (columns, by place) in each period (rows, by place)."""
    means = [pd.Series(values[rows]).groupby(period[rows]).mean() for rows in design.members]
    return pd.concat(means, axis=1, ignore_index=True).sort_index()


def area(values: Floats, design: Design, period: Ints, arm: int) -> Estimate:
    """The gap between an arm's mean and the control's, added up over the periods of the test."""
    gaps = _gaps(values, design, period, arm)
    if design.holds_totals or gaps.empty:
        return mean_of(np.asarray(gaps)).times(len(gaps))
    return _weighted(gaps, np.ones(period.max() + 1), values, design, period, arm)


def lift_within_periods(values: Floats, design: Design, period: Ints, arm: int) -> Estimate:
    """The mean of the periods' gaps, each weighed by the arm's rows in it."""
    gaps, rows = _gaps(values, design, period, arm), design.tested[arm]
    sizes = np.bincount(period[rows], ~np.isnan(values[rows]), period.max() + 1)
    if gaps.empty:
        raise design.never_beside_control(arm)
    return _weighted(gaps, sizes / sizes[gaps.index].sum(), values, design, period, arm)


def _gaps(values: Floats, design: Design, period: Ints, arm: int) -> "pd.Series[float]":
    means = curves(values, design, period).loc[design.start :]
    return (means[arm] - means[design.control]).dropna()


def _weighted(
    gaps: "pd.Series[float]",
    weights: Floats,
    values: Floats,
    design: Design,
    period: Ints,
    arm: int,
) -> Estimate:
    parts, owners = [], []
    for side, sign in ((arm, 1), (design.control, -1)):
        rows = design.tested[side]
        rows = rows[~np.isnan(values[rows]) & np.isin(period[rows], gaps.index)]
        when = period[rows]
        size = np.bincount(when)[when]
        deviation = values[rows] - np.bincount(when, values[rows])[when] / size
        parts.append(sign * weights[when] * deviation / np.sqrt(size * np.maximum(size - 1, 1)))
        owners.append(rows if design.unit is None else design.unit[rows])
    influence = np.bincount(np.concatenate(owners), np.concatenate(parts))
    return from_influence(float(gaps @ weights[gaps.index]), influence.astype(float))
