"""Whether a period without a value had nothing to report, or was lost.

Values are units × periods, NaN where there is none.
"""

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.tables.kinds.quantities import adds_up, quantity_named

# Shares of all periods. Faulty exports lose a few rows; none loses a third of them.
_FEW, MANY, _MOST = 0.02, 0.1, 1 / 3
_UNSTEADY = 0.2
"""The mean change between periods, as a share of the level, that puts zero within six of them."""
_REFUNDS = 0.05
"""The share of negative values that a table of sales may hold."""


def may_omit_zeros(name: str, values: Floats) -> bool:
    """A table that lists some zeros does not leave others out, and a price is never zero."""
    known = values[~np.isnan(values)]
    is_amount = adds_up(pd.Series(known, name=name)) and np.mean(known < 0) <= _REFUNDS
    return bool(is_amount and known.all())


def is_tally(name: str, values: Floats) -> bool:
    """Money or a count, by its name or by being whole numbers."""
    return quantity_named(name) is not None or not np.nan_to_num(values % 1).any()


def share_of(holes: Flags, values: Floats) -> float:
    """A period that every unit lacks, such as a Sunday, says nothing about any of them."""
    seen = ~np.isnan(values)
    count = holes[:, seen.any(axis=0)].sum() if len(values) > 1 else holes.sum()
    return float(count / (count + seen.sum()))


def holes_are_zeros(name: str, values: Floats, holes: Flags) -> bool:
    """Whether there are too many holes for faults, among values that could well have been zero."""
    share = share_of(holes, values)
    if share < _FEW or not may_omit_zeros(name, values):
        return False
    tally = is_tally(name, values)
    if len(values) > 1 and share > MANY and (_unsteady(values) or (tally and share > _MOST)):
        return True
    return tally and _share_near_zero(values) > share / 2


def _unsteady(values: Floats) -> bool:
    sizes = np.abs(values)
    changes = 2 * np.abs(np.diff(values)) / (sizes[:, 1:] + sizes[:, :-1])
    known = changes[~np.isnan(changes)]
    return not len(known) or bool(known.mean() > _UNSTEADY)


def _share_near_zero(values: Floats) -> float:
    """Counts of one, and amounts below a quarter of the unit's mean."""
    seen = ~np.isnan(values)
    usual = np.nansum(values, axis=1) / seen.sum(axis=1).clip(1)
    return float(((values == 1) | (values < usual[:, None] / 4)).sum() / seen.sum())
