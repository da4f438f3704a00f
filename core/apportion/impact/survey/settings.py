"""The choices of a survey analysis."""

from typing import Self

from pydantic import Field, model_validator

from apportion.settings import Column, LabelledSettings
from apportion.tables.screening import Repeats

MOST_SURVEY_DRIVERS = 40


class SurveySettings(LabelledSettings):
    """The score, its drivers, and how answers in words are read.

    >>> tiers = {"Tier": ["Bronze", "Silver", "Gold"]}
    >>> SurveySettings(outcome="Satisfaction", drivers=["Logins", "Tier"], orders=tiers).drivers
    ('Logins', 'Tier')
    """

    outcome: Column
    drivers: tuple[Column, ...]
    order: tuple[str, ...] = ()
    """Words from lowest to highest, for every column whose answers are all among them."""
    orders: dict[Column, tuple[str, ...]] = Field(default_factory=dict)
    """The same for single columns."""
    non_answers: dict[str, bool] = Field(default_factory=dict)
    """Whether a word or a code means no answer, where that is not to be guessed."""
    repeats: Repeats = "once"
    """How a respondent's row counts that was saved twice."""
    high_from: float | None = None
    """The lowest score of a high scorer. By default, about the top third."""
    low_to: float | None = None

    @model_validator(mode="after")
    def _has_drivers(self) -> Self:
        if not 1 <= len(self.drivers) <= MOST_SURVEY_DRIVERS:
            raise ValueError(f"Choose from 1 to {MOST_SURVEY_DRIVERS} drivers.")
        return self
