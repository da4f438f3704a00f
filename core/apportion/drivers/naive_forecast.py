"""What a planner would guess without a model: the rival in a backtest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.records import Records
from apportion.drivers.trials import Fold
from apportion.wording import count

_DAYS_A_YEAR = 364  # Whole weeks, so that weekdays match.
_LEAST_COVERED = 0.75
"""A rival is used where it has a value for this share of the records."""


class NaiveForecast(NamedTuple):
    name: str
    """Such as "the same week last year"."""
    values: Floats


def naive_forecast(records: Records, folds: Sequence[Fold]) -> NaiveForecast:
    """Last year's value; failing that the last week's, or the recent average. It fills any gaps."""
    calendar, periods, groups = records.calendar, records.periods, records.group_codes
    assert calendar
    assert periods is not None
    known = pd.Series(records.target, [groups, periods])

    def a_cycle_earlier(fold: Fold, cycle: int) -> Floats:
        """From the latest cycle that the fold's fit could see."""
        ahead = periods[fold.held_out]
        cycles = -(-(ahead - periods[fold.fitted].max()) // cycle)
        earlier = pd.MultiIndex.from_arrays([groups[fold.held_out], ahead - cycles * cycle])
        return np.asarray(known.reindex(earlier), np.float64)

    length = len(np.unique(periods[folds[-1].held_out]))
    recent = np.concatenate([_recent_mean(records, groups, fold, length) for fold in folds])
    for name, days in _cycles(calendar.unit, calendar.step_days).items():
        cycle = max(round(days / calendar.step_days), 1)
        values = np.concatenate([a_cycle_earlier(fold, cycle) for fold in folds])
        if np.isfinite(values).mean() >= _LEAST_COVERED:
            return NaiveForecast(name, np.where(np.isfinite(values), values, recent))
    if length == 1:
        return NaiveForecast(f"the {calendar.unit} before", recent)
    return NaiveForecast(f"the average of the {count(length, calendar.unit)} before", recent)


def _cycles(unit: str, step_days: float) -> dict[str, int]:
    if step_days < 7:
        same = f"the same {'weekday' if unit == 'day' else 'time of the week'}"
        return {f"{same} last year": _DAYS_A_YEAR, f"{same} in the last known week": 7}
    return {"the last known year" if unit == "year" else f"the same {unit} last year": _DAYS_A_YEAR}


def _recent_mean(records: Records, groups: Ints, fold: Fold, length: int) -> Floats:
    fitted = pd.Series(records.target[fold.fitted], groups[fold.fitted])
    means = fitted.groupby(level=0).tail(length).groupby(level=0).mean()
    return np.asarray(means.reindex(groups[fold.held_out]).fillna(means.mean()), np.float64)
