"""The choices of an instrumental-variable analysis."""

from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from apportion.settings import Settings

Errors: TypeAlias = Literal["robust", "classical"]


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
