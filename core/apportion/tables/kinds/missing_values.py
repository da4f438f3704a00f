"""Whether a blank or a missing row means that nothing happened, or that nobody knows."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.tables.kinds.quantities import adds_up, quantity_named
from apportion.tables.kinds.vocabulary import says

Blank: TypeAlias = Literal["zero", "unknown"]

_EVENTS = (
    r"conver\w*|orders|purchas\w*|transactions|bookings|sign ?ups|leads|installs|items|units"
    r"|quantity|qty|amount|paid|payments?|donations?|bestellungen|commandes|pedidos"
)
_MEASURED = r"age|time|duration|seconds|minutes|days|latency|satisfaction|csat|weight|height"
_MANY = 0.1
"""Fewer blanks than this can be values that were lost. More are how the file writes something."""

# Shares of all periods. Faulty exports lose a few rows; none loses a third of them.
_FEW, MANY, _MOST = 0.02, 0.1, 1 / 3
_UNSTEADY = 0.2
"""The mean change between periods, as a share of the level, that puts zero within six of them."""
_REFUNDS = 0.05
"""The share of negative values that a table of sales may hold."""


def blank_means(name: str, values: Floats, *, is_patterned: bool) -> Blank | None:
    """None where the column does not settle it.

    `is_patterned` says that there is reason to think that even a few blanks are no accident.
    """
    blank = np.isnan(values)
    known, quantity = values[~blank], quantity_named(name)
    if len(known) and (known == 1).all():
        return "zero"  # Only yes is written.
    # A file that writes its zeros means something else by a blank. A few free orders are no proof.
    writes_zeros = (known == 0).sum() > _MANY * blank.sum()
    if writes_zeros or not len(known) or quantity in ("rate", "price") or says(name, _MEASURED):
        return "unknown"
    is_many = blank.mean() >= _MANY
    if quantity or says(name, _EVENTS):
        return "zero" if is_many or is_patterned else "unknown"
    return None if is_many else "unknown"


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
