"""Whether a column repeats one national amount in the row of every group."""

import numpy as np

from apportion.arrays import Floats, Ints

_MOSTLY = 0.8
"""Of the periods. In the others, a test may have switched a national channel off in some groups."""
SCOPES = {True: "National: count it once", False: "Each group's own"}


def is_repeated(values: Floats, periods: Ints) -> bool:
    """`periods` numbers each value's period from 0."""
    known = ~np.isnan(values)
    values, periods, count = values[known], periods[known], periods.max() + 1
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, periods, values)
    np.maximum.at(most, periods, values)
    telling = (np.bincount(periods, minlength=count) > 1) & (most > 0)
    return bool(telling.any() and np.mean((least == most)[telling]) >= _MOSTLY)


def national_sentence(name: str, group: str | None) -> str:
    return (
        f"“{name}” is the same in every {group}, so it is taken as national. "
        "Its money is counted once, and shared out by size."
    )
