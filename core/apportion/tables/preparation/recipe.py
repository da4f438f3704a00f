"""The steps that turn one or more exports into one table, as choices that can be stored."""

import datetime as dt
from typing import Any, Literal, Self, TypeAlias

import pandas as pd
from pydantic import model_validator

from apportion.settings import Column, Options
from apportion.tables.columns import matching
from apportion.tables.kinds import exports
from apportion.tables.kinds.date_columns import date_columns
from apportion.tables.kinds.period_names import Edge, Period, WeekNumbering
from apportion.tables.kinds.quantities import adds_up
from apportion.tables.preparation import format_1
from apportion.tables.screening import Repeats

Weekday: TypeAlias = Literal[
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
]
Summary: TypeAlias = Literal["sum", "mean"]
Gaps: TypeAlias = Literal["unknown", "zero-without-row", "zero", "always-zero"]
Role: TypeAlias = Literal["date", "campaign", "columns", "totals"]

GAPS: dict[Gaps, str] = {
    "unknown": "Unknown",
    "zero-without-row": "Zero where there is no row",
    "zero": "Zero, within this file's dates",
    "always-zero": "Zero, before and after them too",
}
EDGES: dict[Edge, str] = {"start": "First day", "end": "Last day"}


class FileSteps(Options):
    """How one file becomes one row a date. A choice of None is guessed, unless it is a column.

    >>> FileSteps(date="Day", campaign="Campaign", channels={"Brand": "Search"}).roles
    ['Day', 'Campaign']
    """

    label: str = ""
    """Goes before a column's name where another file has the same one."""
    date: Column | None = None
    dated_by: Edge | None = None
    """Whether the date of a week is its first day or its last."""
    week_numbering: WeekNumbering | None = None
    """For weeks that are written as a year and a number."""
    first_day: dt.date | None = None
    """That of the file's first period, for retail weeks and numbered periods."""
    period_length: Period | None = None
    """For numbered periods. By default their label or heading says it."""
    group: Column | None = None
    """A column of regions or stores, each of which keeps rows of its own."""
    columns: tuple[Column, ...] = ()
    """The columns to keep; by default all. With a campaign column, each is kept by channel."""
    totals: tuple[Column, ...] = ()
    """Columns to keep as one total over all campaigns, such as revenue."""
    summaries: dict[Column, Summary] = {}  # noqa: RUF012
    """How a column's rows are combined. Guessed where not given."""
    campaign: Column | None = None
    """A column whose values each get a column of their own."""
    channels: dict[str, str] = {}  # noqa: RUF012
    """The channel of each campaign. One that is not listed is a channel of its own."""
    gaps: Gaps | None = None
    """What no value means in a summed column. "zero-without-row" leaves blank cells unknown and
    "zero" does not. Both hold within the file's dates; "always-zero" on other files' dates too."""
    repeats: Repeats | None = None
    """Whether rows that repeat exactly count once."""
    guessed: tuple[Role, ...] = ()
    """The fields above that nobody chose, and that are guessed from the file."""
    first_release: bool = False
    """Whether these steps were stored by the first release, whose rules then hold."""

    @model_validator(mode="before")
    @classmethod
    def _as_first_released(cls, fields: Any) -> Any:
        is_old = isinstance(fields, dict) and set(fields) == format_1.FIELDS
        return fields | format_1.UNSAID if is_old else fields

    @property
    def roles(self) -> list[str]:
        return [name for name in (self.date, self.group, self.campaign) if name]

    def choosing(self, **choices: Any) -> Self:
        """These steps with the user's word in place of any guess."""
        said = {*choices, *(["campaign"] if choices.get("channels") else [])}
        guessed = [role for role in self.guessed if role not in said]
        return self.parse(self.model_dump() | choices | {"guessed": guessed})

    def summary(self, column: "pd.Series[Any]") -> Summary:
        if said := matching(list(self.summaries), str(column.name)):
            return self.summaries[said[0]]
        if self.first_release:
            return format_1.summary(column)
        return "sum" if adds_up(column) else "mean"


class Recipe(Options):
    """The steps for each file, in order, and the period and dates of the one table that they make.

    >>> Recipe(period="week", week_start="Sunday", start="2026-01-04").start
    datetime.date(2026, 1, 4)
    """

    files: tuple[FileSteps, ...] = ()
    period: Period | None = None
    """By default the longest period that any file has."""
    week_start: Weekday | None = None
    """By default that of a weekly file, or Monday."""
    keep_partial: bool = False
    """Whether to keep a first or last period that the data covers only in part."""
    start: dt.date | None = None
    end: dt.date | None = None

    @model_validator(mode="after")
    def _range_runs_forwards(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("The date range ends before it starts.")
        return self


def guess_steps(table: pd.DataFrame, label: str = "") -> FileSteps:
    """A first guess for a file: its date and, for an advertising export, campaign and cost."""
    unsaid = FileSteps(label=label, guessed=("date", "campaign", "columns", "totals"))
    return with_guesses(unsaid, table)


def with_guesses(steps: FileSteps, table: pd.DataFrame) -> FileSteps:
    """The steps with each guessed role worked out from the table and from the chosen roles."""
    table = table.rename(columns=str)
    date, campaign, columns, totals = steps.date, steps.campaign, steps.columns, steps.totals
    if "date" in steps.guessed:
        date = next(iter(date_columns(table)), None)
    if "campaign" in steps.guessed:
        campaign = exports.campaign_column(table, date, steps.group) if date else None
    roles = [name for name in (date, steps.group, campaign) if name]
    has_totals = "totals" not in steps.guessed
    if "columns" in steps.guessed:
        taken = [*roles, *(totals if has_totals else ())]
        measure = exports.campaign_measure(table, taken) if campaign else None
        columns = (measure,) if measure else ()
    if not has_totals:
        by_guess = "columns" in steps.guessed and columns
        totals = tuple(exports.results(table, roles)) if by_guess else ()
    found = {"date": date, "campaign": campaign, "columns": columns, "totals": totals}
    return steps.model_copy(update=found)
