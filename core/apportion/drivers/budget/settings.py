"""What a user can say about costs and about a plan. Every amount is per record."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from apportion.drivers.settings import Cost, checked_costs
from apportion.errors import InputError
from apportion.settings import Column, Settings


class ReturnsSettings(Settings):
    """What the drivers cost. Unless `level` is given, intervals have the driver analysis's level.

    >>> ReturnsSettings(costs={"Views": "Video spend", "Emails": 0.01}, value=35).named_columns
    ['Views', 'Video spend', 'Emails']
    """

    costs: dict[Column, Cost] = {}
    """As in `DriverSettings`, whose costs these override. Other costs than the fit's refit it."""
    fixed_spend: tuple[Column, ...] = ()
    """Columns of spend that the model leaves out. They count in the total, and never move."""
    value: float | None = Field(default=None, gt=0)
    """What one unit of the target is worth, in the currency of the costs."""
    value_column: Column | None = None
    """Or the column that gives that worth in each record, such as revenue per conversion."""

    @field_validator("costs")
    @classmethod
    def _checked_costs(cls, costs: dict[str, Cost]) -> dict[str, Cost]:
        return checked_costs(costs)

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if self.value and self.value_column:
            raise InputError("Give a value or a column of values, not both.", setting="value")
        return self


class BudgetSettings(ReturnsSettings):
    """Without a total, a goal or `most_profit`, the plan splits today's total.

    >>> BudgetSettings(total=40_000, bounds={"TV": (5000, None)}, locked=["Radio"]).reach
    0.5
    """

    total: float | None = Field(default=None, ge=0)
    goal: float | None = None
    """The target to reach with the least spend."""
    most_profit: bool = False
    """Choose the total too, so that the target's value less the spend is greatest."""

    bounds: dict[Column, tuple[float | None, float | None]] = {}
    """The least and the most to spend on a driver. An end that is None keeps its default."""
    locked: tuple[Column, ...] = ()
    reach: float = Field(default=0.5, gt=0, le=100)
    """How far default bounds lie from today's spend, as a fraction, where the data allow it."""

    @model_validator(mode="after")
    def _asks_for_one_plan(self) -> Self:
        if (self.total is not None) + (self.goal is not None) + self.most_profit > 1:
            raise ValueError("Ask for one of a total, a goal and the most profit.")
        if self.most_profit and self.value is None and self.value_column is None:
            raise InputError(
                "Profit needs the value of one unit of the target: 1 if it is profit already.",
                setting="value",
            )
        for name, (low, high) in self.bounds.items():
            if min(low or 0, high or 0) < 0:
                raise ValueError(f"The bounds of “{name}” cannot be negative.")
            if low is not None and high is not None and low > high:
                raise ValueError(f"The lower bound of “{name}” is above its upper bound.")
        return self
