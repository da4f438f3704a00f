"""The choices of an experiment, of its planning and of its assignment."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from apportion.settings import Column, LabelledSettings, Settings
from apportion.tables.kinds.missing_values import Blank
from apportion.tables.screening import Repeats, Robots

Test: TypeAlias = Literal["auto", "welch", "student", "paired", "mann_whitney", "proportions"]
Correction: TypeAlias = Literal["holm", "bonferroni", "fdr_bh", "none"]

MOST_ARMS = 50


class ExperimentSettings(LabelledSettings):
    """Which column holds the arm, which hold the metrics, and how arms are compared.

    >>> ExperimentSettings(arm="offer", metrics=["spend"], before=["last spend"]).correction
    'holm'
    """

    arm: Column
    control: str | None = None
    """By default, the arm whose name says so."""
    metrics: tuple[Column, ...] = Field(max_length=100)
    size: Column | None = None
    """Where rows are totals, the column that counts their units. "" says that a row is one unit."""
    running_totals: bool | None = None
    """Whether each date's totals include those of earlier dates. By default, a guess."""
    denominators: dict[Column, Column | None] = {}
    """By metric, the column whose sum divides its sum, as orders do in revenue per order."""
    blanks: dict[Column, Blank | None] = {}
    """By metric, what a blank means, where that is not to be guessed."""
    test: Test = "auto"
    correction: Correction = "holm"
    unit: Column | None = None
    """Who was randomised. By default, any column whose values repeat and keep to one arm."""
    per: Literal["row", "unit_mean", "unit_total"] = "row"
    """What the lift is a mean of, where units have several rows."""
    independent_rows: bool = False
    """Take each row for one unit: look for no users, totals, repeats or robots."""
    repeats: Repeats = "once"
    """How a row counts that was saved twice."""
    robots: Robots = "set_aside"
    before: tuple[Column, ...] = ()
    """Columns measured before the test, which take noise out of the metrics."""
    confounders: tuple[Column, ...] = ()
    """Columns that should be balanced between the arms."""
    split: dict[str, PositiveFloat] = {}
    """The planned size of each arm, in any unit. By default, equal."""
    period: Column | None = None
    start: str | None = None
    """The first treated period. By default, the first of all."""
    lower_is_better: bool = False
    cost: NonNegativeFloat | None = None
    """The total cost of each treated arm."""
    costs: dict[str, NonNegativeFloat | None] = {}
    """Total costs by arm, where they differ from `cost`."""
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
    """The lift that a test should find, and how much the metric varies.

    >>> SampleSizeSettings(rate=0.05, lift=0.01).power
    0.8
    """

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


class AssignmentSettings(LabelledSettings):
    """The arms with their shares, and the columns that should be balanced between them.

    >>> AssignmentSettings(split={"Control": 80, "Offer": 20}, balance=["age"]).seed
    0
    """

    split: dict[str, PositiveFloat] = {"Control": 1.0, "Treatment": 1.0}
    unit: Column | None = None
    """Rows of one unit stay together."""
    balance: tuple[Column, ...] = ()
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _has_arms(self) -> Self:
        if not 2 <= len(self.split) <= MOST_ARMS:
            raise ValueError(f"Name from 2 to {MOST_ARMS} arms.")
        return self
