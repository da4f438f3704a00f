"""The choices of an instrumental-variable analysis."""

from typing import Literal, Self, TypeAlias

from pydantic import model_validator

from apportion.settings import Column, Settings

Errors: TypeAlias = Literal["robust", "classical"]


class InstrumentSettings(Settings):
    """The outcome, the treatment, and the instruments that moved the treatment by chance.

    >>> InstrumentSettings(outcome="clicks", treatment="visits", instruments=["homepage"]).errors
    'robust'
    """

    outcome: Column
    treatment: Column
    instruments: tuple[Column, ...]
    controls: tuple[Column, ...] = ()
    errors: Errors = "robust"
    cluster: Column | None = None
    """Groups of rows that are not independent. It overrides `errors`."""

    @model_validator(mode="after")
    def _has_an_instrument(self) -> Self:
        if not self.instruments:
            raise ValueError("Choose at least one instrument.")
        return self
