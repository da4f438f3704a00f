"""Experiments whose results the smooth model takes as evidence."""

import datetime as dt
from typing import Annotated, Self, TypeAlias

import pandas as pd
from pydantic import Field, model_validator

from apportion.settings import Column, Options
from apportion.tables.periods.calendar import Calendar

GroupName: TypeAlias = Annotated[str, Field(coerce_numbers_to_str=True)]
"""A value of the group column. A store's number may be given as a number."""
EVERYWHERE = "(all)"
"""Among a test's groups, it says that the test ran in every group."""


class LiftTest(Options):
    """Changing a driver by `spend_change` between two dates changed the target by `lift`.

    Both are totals over the test and its groups, and the lift includes the adstock after it.

    >>> LiftTest(
    ...     driver="TV", start="2025-03-03", end="2025-03-30",
    ...     spend_change=20_000, lift=31_000, lower=22_000, upper=40_000,
    ... ).level
    0.95
    """

    driver: Column
    start: dt.date
    end: dt.date
    spend_change: float
    lift: float
    lower: float
    upper: float
    level: float = Field(default=0.95, gt=0, lt=1)
    groups: tuple[GroupName, ...] = ()
    """Where it ran in a panel, or ["(all)"]. If none is named, the records are searched."""

    def periods_in(self, calendar: Calendar) -> tuple[int, int]:
        """Its first period, and the one after its last."""
        after = pd.Timestamp(self.end) + pd.Timedelta(days=1)
        first, stop = calendar.periods(pd.Series([pd.Timestamp(self.start), after])).tolist()
        return first, max(stop, first + 1)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.end < self.start:
            raise ValueError("A lift test cannot end before it starts.")
        if self.spend_change == 0:
            raise ValueError("A lift test needs a change in spend.")
        if not self.lower <= self.lift <= self.upper or self.lower == self.upper:
            raise ValueError("A lift test's interval must lie around its lift.")
        return self
