"""The choices of a survey analysis."""

from typing import Self

from pydantic import model_validator

from apportion.settings import LabelledSettings

MOST_SURVEY_DRIVERS = 40


class SurveySettings(LabelledSettings):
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
