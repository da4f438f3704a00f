"""What a user can say about costs and about a plan."""

from numbers import Real
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import Field, field_validator, model_validator

from apportion.drivers.settings import Cost, Moment, checked_costs
from apportion.errors import InputError
from apportion.settings import Column, Options, Settings

ALL = "(all)"
"""What a limit on every channel is on."""
_Positive = Annotated[float, Field(gt=0)]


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


class SpendLimit(Options):
    """The least and the most to spend on something, in all or between two dates.

    >>> SpendLimit(on="TV", start="2027-01-04", end="2027-01-17", high=0).is_dated
    True
    """

    on: str = ALL
    """A channel, a channel group, a group such as a region, or one in the other: "TV @ North"."""
    low: float | None = Field(default=None, ge=0)
    high: float | None = Field(default=None, ge=0)
    start: Moment | None = None
    end: Moment | None = None
    each_week: bool = False
    """Whether it holds in each week, or longer period, and not for their sum."""

    @property
    def is_dated(self) -> bool:
        return self.each_week or self.start is not None or self.end is not None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError(f"The limit on “{self.on}” needs a least or a most.")
        _check_ends(self.on, self.low, self.high)
        return self


class BudgetSettings(ReturnsSettings):
    """For a coming period, every amount is a total over it. Otherwise amounts are per record.

    Without an aim, the plan splits the total of its reference.

    >>> BudgetSettings(horizon=13, total=500_000, bounds={"TV": (90_000, None)}).is_coming
    True
    """

    horizon: Annotated[int, Field(ge=1)] | Literal["month", "quarter", "year"] | None = None
    """The length of the coming period, as a number of the records' periods or by name."""
    start: Moment | None = None
    """By default it follows the last record."""
    end: Moment | None = None
    reference: Literal["last_year", "run_rate", "uploaded"] | None = None
    """By default: the spend in `future`, or else last year's, or else the run rate."""
    future: dict[str, tuple[float | str | None, ...]] = {}
    """A table of later rows: the date, and any of the group, drivers, confounders and costs."""
    media_costs: dict[Column, _Positive] = {}
    """The factor on the price of a channel's media: 1.1 if money will buy 1/1.1 as much."""

    total: float | None = Field(default=None, ge=0)
    goal: float | None = None
    """The target to reach with the least spend."""
    most_profit: bool = False
    """Choose the total too, so that the target's value less the spend is greatest."""
    least_marginal_roi: float | None = Field(default=None, gt=0)
    """Choose the total too, and spend while the next 1 brings this much."""
    cautious: bool = False
    """Give up some gain for a lower chance of doing worse than the reference."""

    bounds: dict[Column, tuple[float | None, float | None]] = {}
    """The least and the most to spend on a driver. An end that is None keeps its default."""
    locked: tuple[Column, ...] = ()
    limits: tuple[SpendLimit, ...] = ()
    minimum_buys: dict[Column, _Positive] = {}
    """In each week, a channel gets nothing or at least this."""
    move_weeks: bool = False
    """Whether money may move between weeks. If not, each channel keeps the reference's pattern."""
    reach: float = Field(default=0.5, gt=0, le=100)
    """How far default bounds lie from the reference, as a fraction, where the data allow it."""

    @property
    def is_coming(self) -> bool:
        return bool(self.future) or (self.horizon, self.start, self.end) != (None, None, None)

    @property
    def splits_a_total(self) -> bool:
        return self.goal is None and not self.most_profit and self.least_marginal_roi is None

    @field_validator("future", mode="before")
    @classmethod
    def _table_as_columns(cls, given: Any) -> Any:
        if isinstance(given, pd.DataFrame) and given.empty:
            raise InputError("There are no future rows.", setting="future")
        return stored_columns(given) if isinstance(given, pd.DataFrame) else given

    @model_validator(mode="after")
    def _asks_for_one_plan(self) -> Self:
        aims = (self.total, self.goal, self.most_profit or None, self.least_marginal_roi)
        if sum(aim is not None for aim in aims) > 1:
            raise ValueError("Ask for one of a total, a goal, the most profit and a marginal ROI.")
        if self.most_profit and self.value is None and self.value_column is None:
            raise InputError(
                "Profit needs the value of one unit of the target: 1 if it is profit already.",
                setting="value",
            )
        for name, (low, high) in self.bounds.items():
            _check_ends(name, low, high)
        return self

    @model_validator(mode="after")
    def _has_one_period(self) -> Self:
        if self.horizon is not None and self.end is not None:
            raise InputError("Give the period's length or its end, not both.", setting="end")
        of_a_period = {
            "A reference": self.reference,
            "A change in media costs": self.media_costs,
            "A minimum buy": self.minimum_buys,
            "Moving money between weeks": self.move_weeks,
            "A limit on dates or weeks": any(limit.is_dated for limit in self.limits),
        }
        if not self.is_coming and (asked := [what for what, given in of_a_period.items() if given]):
            raise InputError(f"{asked[0]} needs a coming period.", setting="horizon")
        return self


def stored_columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    """A table as JSON holds it: numbers, and text for all else."""

    def stored(value: Any) -> float | str | None:
        if pd.isna(value):
            return None
        if isinstance(value, pd.Timestamp):
            return value.isoformat(sep=" ").removesuffix(" 00:00:00")
        return (
            float(value) if isinstance(value, Real) and not isinstance(value, bool) else str(value)
        )

    return {str(name): list(map(stored, column.tolist())) for name, column in table.items()}


def _check_ends(name: str, low: float | None, high: float | None) -> None:
    if min(low or 0, high or 0) < 0:
        raise ValueError(f"The bounds of “{name}” cannot be negative.")
    if low is not None and high is not None and low > high:
        raise ValueError(f"The lower bound of “{name}” is above its upper bound.")
