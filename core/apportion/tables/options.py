"""What a user can tell the reader, and what the reader may have to ask."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pydantic import Field

from apportion.errors import InputError
from apportion.settings import Column, Options

DecimalMark: TypeAlias = Literal["point", "comma"]
DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]


class ReadOptions(Options):
    """What the reader is told, where a file does not show it.

    >>> from apportion.tables import read_table
    >>> read_table(b"Day;Sales\\n03/04/2026;12", ReadOptions(date_order="day-first")).table
             Day  Sales
    0 2026-04-03     12
    """

    sheet: str | None = None
    """A sheet, one of several stacked tables, or a file in a zip: by name or number from 1."""
    header_row: int | None = Field(default=None, ge=1)
    """The row that holds the column names, counted from 1."""
    decimal: DecimalMark | None = None
    """For columns whose own values do not show it."""
    date_order: DateOrder | None = None
    """For columns whose own values do not show it."""
    columns: tuple[Column, ...] = ()
    """If any are named, only these and `text_columns` are returned, and no other can stop it."""
    text_columns: tuple[Column, ...] = ()
    """Columns of names or identifiers, which are never read as numbers, dates or gaps."""
    as_written: bool = False
    """Whether every column is exactly the text that it was, for handing the table back."""
    keep_totals: bool = False
    keep_case: bool = False
    """Whether values that differ only in letter case stay apart."""


@dataclass(frozen=True)
class Question:
    """A column that can be read in more than one way."""

    column: str
    option: Literal["decimal", "date_order"]
    """The field of `ReadOptions` that settles it."""
    example: str
    answers: dict[str, str]
    """What the example means under each value of the option."""

    @property
    def ambiguity(self) -> str:
        meanings = " or ".join(self.answers.values())
        return f"In column “{self.column}”, “{self.example}” could mean {meanings}."


class AmbiguousColumnError(InputError):
    def __init__(self, question: Question) -> None:
        what = "decimal mark" if question.option == "decimal" else "date order"
        choices = " or ".join(question.answers)
        super().__init__(
            f"{question.ambiguity} Set the {what} to {choices}.", setting=question.option
        )
        self.question = question
