"""The choices of every analysis that forecasts a baseline."""

from typing import Literal, TypeAlias

from pydantic import Field

from apportion.impact.timeline import Timeline
from apportion.settings import Column, LabelledSettings
from apportion.tables.kinds.missing_values import Blank
from apportion.tables.kinds.period_names import Edge

ForecasterKey: TypeAlias = Literal["line", "proportional", "growth", "curve", "alone", "flat"]


class PanelSettings(LabelledSettings):
    """How a metric is laid out by period."""

    period: Column
    dated_by: Edge | None = None
    """Whether a week's date is its first day or its last. By default, what the heading says."""
    metric: Column
    gaps: Blank | None = None
    """What it means that a unit has no row for a period after its first. By default, a guess."""
    blanks: Blank | None = None
    """What a blank metric means. By default unknown, but many blank sales are asked about."""


class BaselineSettings(PanelSettings):
    """What cohorts and programmes have in common."""

    forecaster: ForecasterKey | None = None
    """By default, the winner of the contest."""
    season: float | None = Field(default=None, ge=2)
    """The length of a season in periods. By default, what the calendar suggests."""

    def seasons_in(self, timeline: Timeline) -> tuple[float, ...]:
        return (self.season,) if self.season else timeline.seasons
