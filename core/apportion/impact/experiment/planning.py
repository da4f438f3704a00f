"""Before an experiment: how many units it needs, and who goes in which arm."""

from math import ceil, sqrt

import numpy as np
import pandas as pd

from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import critical_value
from apportion.impact.experiment.settings import AssignmentSettings, SampleSizeSettings

_MOST_DRAWS = 200
"""The best of 200 is among the best balanced half percent, and still random."""
_MOST_CELLS_DRAWN = 2e7
"""Units × traits × draws, so that a large table takes no longer than a small one."""


def sample_size(settings: SampleSizeSettings) -> int:
    """Units in each arm, with the error rate shared among the comparisons with the control.

    >>> sample_size(SampleSizeSettings(lift=5, spread=10))
    64
    """
    alpha = (1 - settings.level) / (settings.arms - 1)
    left = 1 - settings.correlation**2
    if settings.rate:
        from statsmodels.stats.proportion import samplesize_proportions_2indep_onetail

        needed = samplesize_proportions_2indep_onetail(
            settings.lift, settings.rate, settings.power, alpha=alpha
        )
        return max(2, ceil(needed * left))
    # Guenther's (1981) formula for a t test.
    z, size = critical_value(1 - alpha), settings.lift / ((settings.spread or 0) * sqrt(left))
    return max(2, ceil(2 * ((z + critical_value(2 * settings.power - 1)) / size) ** 2 + z**2 / 4))


def assign_arms(table: pd.DataFrame, settings: AssignmentSettings) -> pd.DataFrame:
    """The table with a first column of arms: the best balanced of many random assignments.

    After Morgan and Rubin (2012). Analyse it with the balanced columns as `before`.

    >>> users = pd.DataFrame({"age": [23, 31, 38, 45, 52, 67]})
    >>> assign_arms(users, AssignmentSettings(balance=["age"])).groupby("arm").size().to_dict()
    {'Control': 3, 'Treatment': 3}
    """
    columns.require_one_role_each(table, [settings.unit, *settings.balance])
    unit = columns.identifiers(table, settings.unit)[0] if settings.unit else np.arange(len(table))
    if unit.min() < 0:
        raise InputError(f"“{settings.unit}” has blanks, so those rows cannot be assigned.")
    units, shares = int(unit.max()) + 1, np.array(list(settings.split.values()))
    sizes = np.diff(np.rint(np.append(0, shares.cumsum()) / shares.sum() * units)).astype(int)
    if sizes.min() < 1:
        raise InputError(f"Too little data: {units:,} units leave an arm of this split empty.")
    traits = np.zeros((units, 0))
    if settings.balance:
        by_row = pd.concat([columns.regressors(table, name) for name in settings.balance], axis=1)
        by_unit = by_row.groupby(unit).mean()
        traits = ((by_unit - by_unit.mean()) / by_unit.std()).fillna(0).to_numpy(float)

    rng, in_order = np.random.default_rng(settings.seed), np.repeat(np.arange(len(sizes)), sizes)
    draws = int(np.clip(_MOST_CELLS_DRAWN / traits.size, 1, _MOST_DRAWS)) if traits.size else 1
    best = min(
        (rng.permutation(in_order) for _ in range(draws)),
        key=lambda arm: sum((np.bincount(arm, trait) ** 2 / sizes).sum() for trait in traits.T),
    )
    return with_arms(table, pd.Series(np.array(list(settings.split))[best[unit]]))


def with_arms(table: pd.DataFrame, arms: "pd.Series[str]") -> pd.DataFrame:
    name = "arm"
    while name in table.columns:
        name = f"new {name}"
    assigned = table.copy()
    assigned.insert(0, name, arms.to_numpy())
    return assigned
