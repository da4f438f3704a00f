"""Event time: units lined up on their own treatment dates."""

from itertools import pairwise

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.impact.baselines.forecast import Forecast
from apportion.impact.panel.data import Panel


def aligned_curves(panel: Panel) -> pd.DataFrame:
    """Units, mean, median and quartiles of the treated, by periods since treatment.

    Each step of a curve is the change among the units seen on both sides of it, so a unit that
    joins or leaves moves nothing. The curves are exact in the period with the most units.
    """
    values = _aligned(panel, panel.values)
    seen = ~np.isnan(values)
    units = seen.sum(axis=1)
    present = np.flatnonzero(units)
    own = {row: _summary(values[row, seen[row]]) for row in present}
    steps = [np.zeros(4)]
    for earlier, later in pairwise(present):
        both = seen[earlier] & seen[later]
        ends = [
            _summary(values[row, both]) if 0 < both.sum() < units[row] else own[row]
            for row in (earlier, later)
        ]
        steps.append(ends[1] - ends[0])
    chained = np.cumsum(steps, axis=0)
    since = present - len(panel.timeline)
    anchor = np.lexsort((np.abs(since + 1), -units[present]))[0]
    chained += own[present[anchor]] - chained[anchor]
    names = ["mean", "lower_quartile", "median", "upper_quartile"]
    return pd.DataFrame(chained, pd.Index(since, name="since"), names).assign(units=units[present])


def curves_with_baseline(forecast: Forecast) -> pd.DataFrame:
    """The aligned curves, and the mean `baseline` beside them, before treatment too."""
    panel = forecast.task.panel
    gaps = pd.DataFrame(_aligned(panel, panel.values - forecast.baseline))
    mean_gaps = gaps.mean(axis=1).set_axis(gaps.index - len(panel.timeline))
    curves = aligned_curves(panel)
    return curves.assign(baseline=curves["mean"] - mean_gaps)


def _aligned(panel: Panel, values: Floats) -> Floats:
    """Periods since treatment (from −periods) × treated units."""
    periods = len(panel.timeline)
    treated = np.flatnonzero(panel.treated)
    aligned = np.full((2 * periods, len(treated)), np.nan)
    for start in np.unique(panel.start[treated]):
        mine = panel.start[treated] == start
        aligned[periods - start : 2 * periods - start, mine] = values[treated[mine]].T
    return aligned


def _summary(values: Floats) -> Floats:
    # Sorting first is vectorised, and faster than the quantile's own search of unsorted values.
    places = np.array([0.25, 0.5, 0.75]) * (len(values) - 1)
    return np.append(values.mean(), np.interp(places, np.arange(len(values)), np.sort(values)))
