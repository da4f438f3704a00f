"""The choices of every analysis that forecasts a baseline."""

from typing import Literal, TypeAlias

from pydantic import Field

from apportion.settings import LabelledSettings
from apportion.tables.kinds.missing_values import Blank

ForecasterKey: TypeAlias = Literal["line", "proportional", "growth", "curve", "alone", "flat"]


class BaselineSettings(LabelledSettings):
    """What cohorts and programmes have in common."""

    period: str
    metric: str
    forecaster: ForecasterKey | None = None
    """By default, the winner of the contest."""
    season: float | None = Field(default=None, ge=2)
    """The length of a season in periods. By default, what the calendar suggests."""
    gaps: Blank | None = None
    """What it means that a unit has no row for a period after its first. By default, a guess."""
    blanks: Blank | None = None
    """What a blank metric means. By default unknown, but many blank sales are asked about."""
