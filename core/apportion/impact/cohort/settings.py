"""The choices of a cohort analysis."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from apportion.errors import InputError
from apportion.impact.baselines.settings import BaselineSettings
from apportion.settings import Column


class CohortSettings(BaselineSettings):
    """The columns of a panel or of a single series, and when the treatment began.

    >>> CohortSettings(unit="store", period="week", metric="sales", treated_at="opened").ramp_up
    0
    >>> CohortSettings(period="month", metric="North", start="2026-04", controls=["South"]).controls
    ('South',)
    """

    unit: Column | None = None
    """Without one, the table is a single series."""
    treated_at: Column | None = None
    """The column of each unit's date, blank or 0 for the never treated, or of yes and no."""
    start: str | None = None
    """One date for all the treated: those that `treated_at` marks, or else every unit."""
    end: str | None = None
    """The last treated period. By default each unit's last yes in `treated_at`, if it has one."""
    treated_groups: tuple[str, ...] = ()
    """With one start for all: the labels in `treated_at` of the treated. By default, a guess."""
    all_treated: bool = False
    """With one start for all: every unit was treated, whatever a column marks."""
    controls: tuple[Column, ...] = ()
    """For a single series: columns that move with it and were not treated."""
    other_dates: tuple[Column, ...] = Field(default=(), max_length=10)
    """Other candidates for the event: columns like `treated_at`, or dates like `start`."""
    ramp_up: int = Field(default=0, ge=0)
    """Periods after the date that are left out while the treatment takes hold."""
    placebo: int | None = Field(default=None, ge=1)
    """How many periods early the placebo date is. By default, a quarter of the history."""
    cost: NonNegativeFloat | None = None
    value: PositiveFloat = 1.0
    """What one unit of the metric is worth."""

    @model_validator(mode="after")
    def _has_one_date(self) -> Self:
        if not (self.treated_at or self.start):
            raise InputError(
                "Give the column of treatment dates, or one start for all.", setting="start"
            )
        if self.treated_groups and not (self.treated_at and self.start):
            raise InputError(
                "Treated groups need their column, and one start for all.", setting="treated_groups"
            )
        if self.controls and self.unit:
            raise InputError(
                "Control columns are for a single series. With a unit column, the never treated "
                "units are the controls.",
                setting="controls",
            )
        return self
