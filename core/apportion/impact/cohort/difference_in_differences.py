"""Difference in differences for staggered starts, after Callaway and Sant'Anna (2021).

Each treated unit's change since its last untreated period is set against the mean change of the
never treated over the same dates.
"""

from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.impact.estimates import Estimate, centred, from_influence
from apportion.impact.panel.data import Panel


@dataclass(frozen=True, eq=False)
class DifferenceInDifferences:
    overall: Estimate
    """The mean per treated unit and period."""
    by_age: dict[int, Estimate]
    """By periods since treatment; before it they should be zero."""
    pre_trend_p: float
    """Small where the two groups were already moving apart; NaN where that cannot be tested."""


def difference_in_differences(panel: Panel, ramp_up: int = 0) -> DifferenceInDifferences | None:
    """None where no treated unit can be compared with a never treated one."""
    periods = len(panel.timeline)
    never = np.flatnonzero(~panel.treated & panel.seen.any(axis=1))
    if not len(never):
        return None
    seen = panel.seen[never].astype(float)
    values = np.nan_to_num(panel.values[never])
    pairs = seen.T @ seen
    sums = seen.T @ values
    usual = np.divide(sums - sums.T, pairs, out=np.full(pairs.shape, nan), where=pairs > 0)

    treated = np.flatnonzero(panel.treated & panel.before.any(axis=1))
    start = panel.start[treated]
    base = periods - 1 - panel.before[treated, ::-1].argmax(axis=1)
    gaps = panel.values[treated] - panel.values[treated, base][:, None] - usual[base]
    gaps[np.arange(len(treated)), base] = nan
    unit, period = np.nonzero(~np.isnan(gaps))
    age = period - start[unit]
    if not (age >= ramp_up).any():
        return None

    gap = gaps[unit, period]
    place, ages = pd.factorize(age, sort=True)
    scatter = centred(gap, pd.factorize(place * periods + period)[0], place.astype(np.int64))
    pair, used_pairs = pd.factorize(base[unit] * periods + period)
    # A never treated unit's influence, by pair of dates, is its deviation from the usual change.
    first, then = np.divmod(used_pairs, periods)
    shown = pairs[first, then]
    per_pair = (shown > 1) / np.sqrt((shown * (shown - 1)).clip(1))
    complete = bool(seen.all())

    def combined(weights: Floats) -> Estimate:
        used = np.flatnonzero(weights)
        weights = weights[used]
        value = float(weights @ gap[used])
        own = np.bincount(unit[used], weights * scatter[used])
        if len(never) < 2 or unit[used].min() == unit[used].max():
            return Estimate(value)
        reach = np.bincount(pair[used], weights, len(first)) * per_pair
        if complete:
            moved = np.bincount(then, reach, periods) - np.bincount(first, reach, periods)
            others = values @ moved - reach @ usual[first, then]
        else:
            others = np.zeros(len(never))
            for date in np.unique(first[reach != 0]):
                mine = (first == date) & (reach != 0)
                dates = then[mine]
                change = values[:, dates] - values[:, [date]] - usual[date, dates]
                others += seen[:, date] * ((change * seen[:, dates]) @ reach[mine])
        return from_influence(value, np.concatenate([own, others])).widened(panel.rounding)

    cells = np.bincount(place)
    by_age = {int(each): combined((place == at) / cells[at]) for at, each in enumerate(ages)}
    leads = [estimate.p_value for each, estimate in by_age.items() if each < 0][-4:]
    pre_trend_p = nan
    if leads:
        lead_time = np.where(age < 0, base[unit] - period, 0.0)
        drift = combined(lead_time / (lead_time @ lead_time)).p_value
        pre_trend_p = float(np.minimum(1, 2 * np.minimum(drift, len(leads) * np.min(leads))))
    return DifferenceInDifferences(
        combined((age >= ramp_up) / (age >= ramp_up).sum()), by_age, pre_trend_p
    )
