"""The choices of an analysis of overlapping programmes."""

from typing import Self

from pydantic import model_validator

from apportion.impact.baselines.settings import BaselineSettings
from apportion.settings import Column

MOST_PROGRAMMES = 10
"""Exact Shapley values need every subset, and ten programmes have 1,024."""


class ProgrammesSettings(BaselineSettings):
    """The columns of a panel, with one column of starts for each programme.

    >>> roles = {"unit": "customer", "period": "month", "metric": "usage"}
    >>> ProgrammesSettings(**roles, programmes=["Training", "Newsletter"]).programmes
    ('Training', 'Newsletter')
    """

    unit: Column
    programmes: tuple[Column, ...]
    """Columns of each unit's start in a programme, blank where it took no part."""

    @model_validator(mode="after")
    def _has_programmes(self) -> Self:
        if not 1 <= len(self.programmes) <= MOST_PROGRAMMES:
            raise ValueError(f"Choose from 1 to {MOST_PROGRAMMES} programmes.")
        return self
