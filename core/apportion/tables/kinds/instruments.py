"""What the columns of an instrument's table, and of a recommender's log, tend to be called."""

from apportion.tables.kinds.panels import PERIODS
from apportion.tables.kinds.unassigned import Unassigned

_NAMES = {
    "outcome": ("outcome|^y$",),
    "treatment": ("treat|^x$",),
    "instruments": (r"instr|^z\d*$",),
    "period": ("^date$", PERIODS),
    "product": ("^product|item|treatment.*id",),
    "recommended": ("recommend|outcome.*id",),
    "direct": ("direct|aux",),
    "referred": ("refer|click|outcome",),
    "visits": ("visit|view|treatment_val",),
}


def named_like(columns: Unassigned, role: str) -> list[str]:
    return next(filter(None, map(columns.free, _NAMES[role])), [])
