"""The choices of a geo test's readout, and of its design."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from apportion.errors import InputError
from apportion.impact.baselines.settings import PanelSettings
from apportion.settings import Column


class RegionSettings(PanelSettings):
    """What a design and a readout have in common."""

    region: Column
    left_out: tuple[str, ...] = ()
    """Regions that are neither treated nor controls, such as neighbours of the treated."""


class GeoTestSettings(RegionSettings):
    """The columns of a table by region and period, and where and when the test ran.

    >>> GeoTestSettings(
    ...     region="city", period="day", metric="sales",
    ...     treated=["Leeds", "York"], start="2026-03-02", end="2026-03-29",
    ... ).cooldown
    0
    """

    treated: tuple[str, ...] = ()
    treated_at: Column | None = None
    """In place of the regions or dates: a column that flags the treated rows or regions, or holds
    their start. By default, a guess."""
    treated_groups: tuple[str, ...] = ()
    """The labels in `treated_at` of the treated, where its labels do not say."""
    start: str | None = None
    end: str | None = None
    """The last treated period. By default the last that `treated_at` flags, or the table's last."""
    cooldown: int = Field(default=0, ge=0)
    """Periods after the end in which the lift may go on. They count towards ROI."""
    spend: Column | None = None
    """What each region spent in each period on the channel that was tested."""
    national_spend: bool | None = None
    """Whether `spend` repeats a national amount in every region's row. By default, a guess."""
    spend_change: float | None = None
    """In place of `spend`: the total that the test added. A cut is negative."""
    value: PositiveFloat = 1.0
    """What one unit of the metric is worth."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.spend_change == 0:
            raise InputError("A change in spend of 0 gives no ROI.", setting="spend_change")
        if self.spend and self.spend_change:
            message = "Give the column of spend, or the change in spend, but not both."
            raise InputError(message, setting="spend_change")
        if self.treated_groups and not self.treated_at:
            raise InputError("Treated groups need their column.", setting="treated_at")
        return self


class GeoDesignSettings(RegionSettings):
    """The columns of a history by region and period, and what a test must keep to.

    >>> GeoDesignSettings(region="city", period="day", metric="sales", count=4).power
    0.8
    """

    periods: int | None = Field(default=None, ge=1)
    """The length of the test. By default 28 days, or 4 of any other period."""
    count: int | None = Field(default=None, ge=1)
    """Of test regions. By default a tenth of all."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    """Regions that must not be treated. They still serve as controls."""
    min_share: float = Field(default=0.0, ge=0, lt=1)
    max_share: float | None = Field(default=None, gt=0, le=1)
    """Of the metric, in all test regions together. By default half, where the rest allows it."""
    budget: PositiveFloat | None = None
    """The most that the test may add to spend, or cut from it."""
    expected_roi: PositiveFloat = 1.0
    value: PositiveFloat = 1.0
    """What one unit of the metric is worth."""
    power: float = Field(default=0.8, ge=0.5, lt=1)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.max_share is not None and self.min_share > self.max_share:
            raise InputError("The least share is above the greatest.", setting="min_share")
        return self
