"""The choices of each impact analysis."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, PositiveFloat, model_validator

from apportion.settings import Settings

Test: TypeAlias = Literal["auto", "welch", "student", "paired", "mann_whitney", "proportions"]
Correction: TypeAlias = Literal["holm", "bonferroni", "fdr_bh", "none"]
ForecasterKey: TypeAlias = Literal["line", "proportional", "growth", "curve", "alone", "flat"]
Errors: TypeAlias = Literal["robust", "classical"]

MOST_ARMS = 50
MOST_PROGRAMMES = 10
MOST_SURVEY_DRIVERS = 40


class _Named(Settings, coerce_numbers_to_str=True):
    """Arms and periods may be given as numbers."""


class ExperimentSettings(_Named):
    arm: str
    control: str
    metrics: tuple[str, ...] = Field(max_length=100)
    test: Test = "auto"
    correction: Correction = "holm"
    unit: str | None = None
    """Who was randomised. By default, any column whose values repeat and keep to one arm."""
    per: Literal["row", "unit_mean", "unit_total"] = "row"
    """What the lift is a mean of, where units have several rows."""
    independent_rows: bool = False
    """Do not look for a column of users."""
    before: tuple[str, ...] = ()
    """Columns measured before the test, which take noise out of the metrics."""
    confounders: tuple[str, ...] = ()
    """Columns that should be balanced between the arms."""
    split: dict[str, PositiveFloat] = {}
    """The planned size of each arm, in any unit. By default, equal."""
    period: str | None = None
    start: str | None = None
    """The first treated period. By default, the first of all."""
    lower_is_better: bool = False
    cost: PositiveFloat | None = None
    """The total cost of each treated arm."""
    costs: dict[str, PositiveFloat] = {}
    """Total costs by arm, where they differ."""
    value: PositiveFloat = 1.0
    """What one unit of the first metric is worth."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.metrics:
            raise ValueError("Choose at least one metric.")
        if self.start and not self.period:
            raise ValueError("A start needs the column of periods.")
        if self.test == "paired" and not (self.unit or self.period):
            raise ValueError("A paired test needs the unit column, which says what is paired.")
        return self


class SampleSizeSettings(Settings):
    lift: PositiveFloat
    """The smallest difference in means, or in rates, that the test should find."""
    spread: PositiveFloat | None = None
    """For a number: its standard deviation."""
    rate: float | None = Field(default=None, gt=0, lt=1)
    """For a yes or no: today's rate."""
    arms: int = Field(default=2, ge=2, le=MOST_ARMS)
    power: float = Field(default=0.8, ge=0.5, lt=1)
    correlation: float = Field(default=0.0, gt=-1, lt=1)
    """Of the metric with a column measured before the test."""

    @model_validator(mode="after")
    def _describes_one_metric(self) -> Self:
        if (self.spread is None) == (self.rate is None):
            raise ValueError("Give either the spread of a number, or the rate of a yes or no.")
        if self.lift < 1e-7 * (self.spread or 1):
            raise ValueError("The lift is too small for any test to find.")
        if self.rate and self.rate + self.lift >= 1:
            raise ValueError("The rate and the lift must add up to less than 100%.")
        return self


class AssignmentSettings(_Named):
    split: dict[str, PositiveFloat] = {"Control": 1.0, "Treatment": 1.0}
    unit: str | None = None
    """Rows of one unit stay together."""
    balance: tuple[str, ...] = ()
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _has_arms(self) -> Self:
        if not 2 <= len(self.split) <= MOST_ARMS:
            raise ValueError(f"Name from 2 to {MOST_ARMS} arms.")
        return self


class _PanelSettings(_Named):
    period: str
    metric: str
    forecaster: ForecasterKey | None = None
    """By default, the winner of the contest."""
    season: float | None = Field(default=None, ge=2)
    """The length of a season in periods. By default, what the calendar suggests."""
    gaps: Literal["unknown", "zero"] = "unknown"
    """What it means that a unit has no row for a period after its first."""


class CohortSettings(_PanelSettings):
    unit: str | None = None
    """Without one, the table is a single series."""
    treated_at: str | None = None
    """The column of each unit's date, blank or 0 for the never treated."""
    start: str | None = None
    """In place of `treated_at`: one date for all."""
    controls: tuple[str, ...] = ()
    """For a single series: columns that move with it and were not treated."""
    other_dates: tuple[str, ...] = Field(default=(), max_length=10)
    """Other candidates for the event: columns like `treated_at`, or dates like `start`."""
    ramp_up: int = Field(default=0, ge=0)
    """Periods after the date that are left out while the treatment takes hold."""
    placebo: int | None = Field(default=None, ge=1)
    """How many periods early the placebo date is. By default, a quarter of the history."""
    cost: PositiveFloat | None = None
    value: PositiveFloat = 1.0
    """What one unit of the metric is worth."""

    @model_validator(mode="after")
    def _has_one_date(self) -> Self:
        if bool(self.treated_at) == bool(self.start):
            raise ValueError("Give either the column of treatment dates, or one start for all.")
        if self.controls and self.unit:
            raise ValueError(
                "Control columns are for a single series. With a unit column, the never treated "
                "units are the controls."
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


class SurveySettings(_Named):
    outcome: str
    drivers: tuple[str, ...]
    order: tuple[str, ...] = ()
    """Words from lowest to highest, for a scale that is not a usual one."""
    high_from: float | None = None
    """The lowest score of a high scorer. By default, about the top third."""
    low_to: float | None = None

    @model_validator(mode="after")
    def _has_drivers(self) -> Self:
        if not 1 <= len(self.drivers) <= MOST_SURVEY_DRIVERS:
            raise ValueError(f"Choose from 1 to {MOST_SURVEY_DRIVERS} drivers.")
        return self
