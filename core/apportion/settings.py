"""What the settings of every analysis have in common."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from apportion.errors import InputError


class Options(BaseModel):
    """A frozen group of choices that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, choices: Mapping[str, Any]) -> Self:
        """Validate a user's choices, with errors in the user's terms."""
        try:
            return cls.model_validate(choices)
        except ValidationError as error:
            raise InputError(" ".join(map(_sentence, error.errors()))) from error


class Settings(Options):
    """All the choices of one analysis."""

    level: float = Field(default=0.95, gt=0, lt=1)


class LabelledSettings(Settings, coerce_numbers_to_str=True):
    """Settings whose arms, periods or answers may be given as numbers."""


def _sentence(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    setting = " ".join(map(str, problem["loc"])).replace("_", " ")
    if problem["type"] == "missing" or problem["input"] is None:
        return f"Choose the {setting}."
    return f"Setting “{setting}”: {problem['msg']}."
