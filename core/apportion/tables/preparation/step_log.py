"""What preparing did and guessed, to be told to the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apportion.results import Guess


class LoggedStep(NamedTuple):
    """What one step did."""

    step: str
    file: str
    did: str

    def __str__(self) -> str:
        return f"{self.step}{f' ({self.file})' if self.file else ''}: {self.did}"


@dataclass(frozen=True, eq=False)
class StepLog:
    """That of one file."""

    label: str
    place: int
    """Among the recipe's files."""
    done: list[LoggedStep] = field(default_factory=list)
    guesses: list[Guess] = field(default_factory=list)

    def did(self, step: str, sentence: str) -> None:
        self.done.append(LoggedStep(step, self.label, sentence))

    def guessed(self, setting: str, taken: Any, options: Mapping[Any, str], sentence: str) -> None:
        """`setting` is a field of the file's steps."""
        where = ("files", str(self.place), setting)
        self.guesses.append(Guess(f"{self.label}: {sentence}", where, taken, options))
