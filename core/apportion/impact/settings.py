"""The choices of cohorts, programmes, instruments and shocks."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from apportion.errors import InputError
from apportion.settings import LabelledSettings, Settings

ForecasterKey: TypeAlias = Literal["line", "proportional", "growth", "curve", "alone", "flat"]
Errors: TypeAlias = Literal["robust", "classical"]
Missing: TypeAlias = Literal["unknown", "zero"]

MOST_PROGRAMMES = 10


class _PanelSettings(LabelledSettings):
    period: str
    metric: str
    forecaster: ForecasterKey | None = None
    """By default, the winner of the contest."""
    season: float | None = Field(default=None, ge=2)
    """The length of a season in periods. By default, what the calendar suggests."""
    gaps: Missing | None = None
    """What it means that a unit has no row for a period after its first. By default, a guess."""
    blanks: Missing | None = None
    """What a blank metric means. By default unknown, but many blank sales are asked about."""


class CohortSettings(_PanelSettings):
    unit: str | None = None
    """Without one, the table is a single series."""
    treated_at: str | None = None
    """The column of each unit's date, blank or 0 for the never treated, or of yes and no."""
    start: str | None = None
    """One date for all the treated: those that `treated_at` marks, or else every unit."""
    all_treated: bool = False
    """With one start for all: every unit was treated, whatever a column marks."""
    controls: tuple[str, ...] = ()
    """For a single series: columns that move with it and were not treated."""
    other_dates: tuple[str, ...] = Field(default=(), max_length=10)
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
        if self.controls and self.unit:
            raise InputError(
                "Control columns are for a single series. With a unit column, the never treated "
                "units are the controls.",
                setting="controls",
            )
        return self


class ProgrammesSettings(_PanelSettings):
    unit: str
    programmes: tuple[str, ...]
    """Columns of each unit's start in a programme, blank where it took no part."""

    @model_validator(mode="after")
    def _has_programmes(self) -> Self:
        if not 1 <= len(self.programmes) <= MOST_PROGRAMMES:
            raise ValueError(f"Choose from 1 to {MOST_PROGRAMMES} programmes.")
        return self


class InstrumentSettings(Settings):
    outcome: str
    treatment: str
    instruments: tuple[str, ...]
    controls: tuple[str, ...] = ()
    errors: Errors = "robust"
    cluster: str | None = None
    """Groups of rows that are not independent. It overrides `errors`."""

    @model_validator(mode="after")
    def _has_an_instrument(self) -> Self:
        if not self.instruments:
            raise ValueError("Choose at least one instrument.")
        return self


class ShocksSettings(Settings):
    period: str
    product: str
    recommended: str
    visits: str
    """All visits to the product."""
    referred: str
    """Visits to the recommended product that came from the product's page."""
    direct: str
    """All other visits to the recommended product."""
    window: int = Field(default=15, ge=6)
    shock_size: float = Field(default=3.0, gt=1)
    """A shock is at least this many times the window's median visits."""
    screen: float = Field(default=0.3, gt=0, lt=1)
    """A shock is set aside when the p-value of its link with direct visits is below this."""
