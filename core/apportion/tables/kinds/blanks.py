"""What a blank in a metric means: that nothing happened, or that nobody knows."""

from typing import Literal, TypeAlias

import numpy as np

from apportion.arrays import Floats
from apportion.tables.kinds.names import says
from apportion.tables.kinds.quantities import quantity_named

Blank: TypeAlias = Literal["zero", "unknown"]

_EVENTS = (
    r"conver\w*|orders|purchas\w*|transactions|bookings|sign ?ups|leads|installs|items|units"
    r"|quantity|qty|amount|paid|payments?|donations?|bestellungen|commandes|pedidos"
)
_MEASURED = r"age|time|duration|seconds|minutes|days|latency|satisfaction|csat|weight|height"
_MANY = 0.1
"""Fewer blanks than this can be values that were lost. More are how the file writes something."""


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
