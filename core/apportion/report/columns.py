"""Columns that many tables have in common."""

from collections.abc import Callable
from math import isnan

import pandas as pd

from apportion.wording import interval, number


def written_intervals(frame: pd.DataFrame, write: Callable[[float], str] = number) -> list[str]:
    """One for each row's `lower` and `upper`. The latter may be unknown."""
    return [
        f"{write(lower)} or more"
        if isnan(upper) and not isnan(lower)
        else interval(lower, upper, write)
        for lower, upper in zip(frame["lower"], frame["upper"], strict=True)
    ]


def without_blanks(frame: pd.DataFrame) -> pd.DataFrame:
    """Less the columns whose every text is empty."""
    return frame.loc[:, (frame != "").any()]
