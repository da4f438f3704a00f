"""The steps that turn one or more exports into one table, as choices that can be stored."""

import datetime as dt
import re
from typing import Any, Literal, Self, TypeAlias

import pandas as pd
from pydantic import model_validator

from apportion.errors import InputError
from apportion.settings import Options
from apportion.tables.categories import names_identifiers
from apportion.tables.coercion import as_dates

Period: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
Weekday: TypeAlias = Literal[
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
]
Summary: TypeAlias = Literal["sum", "mean"]
Gaps: TypeAlias = Literal["unknown", "zero", "always-zero"]

_WORD = r"(?i)(?<![a-z])({})s?(?![a-z])".format
_DATE = _WORD("date|day|week|month|quarter|year|period|time|timestamp|datum|jour|fecha|dt")
_LEVEL = "%|" + _WORD(
    "price|prix|preis|rate|ratio|share|index|score|avg|average|mean|temp|temperature|ctr|cp[acmi]"
    "|roas|roi|per|pct|percent|discount|distribution|stores|frequency|position|sentiment"
).removeprefix("(?i)")
_COUNT = _WORD("conversion|order|sale|click|lead|purchase|signup|cost|spend|unit|quantity")
_SPEND = _WORD("cost|spend|spent|coût|kosten|coste")
_CAMPAIGN = _WORD("channel|campaign|campagne|kampagne|platform|source|medium")


class FileSteps(Options):
    """How one file becomes one row a date."""

    label: str = ""
    """Goes before a column's name where another file has the same one."""
    date: str | None = None
    dated_by: Literal["start", "end"] = "start"
    """Whether the date of a week is its first day or its last."""
    group: str | None = None
    """A column of regions or stores, each of which keeps rows of its own."""
    columns: tuple[str, ...] = ()
    """The columns to keep; by default all."""
    summaries: dict[str, Summary] = {}  # noqa: RUF012
    """How a column's rows are combined. Guessed from its name where not given."""
    campaign: str | None = None
    """A column whose values each get a column of their own."""
    channels: dict[str, str] = {}  # noqa: RUF012
    """The channel of each campaign. One that is not listed is a channel of its own."""
    gaps: Gaps = "unknown"
    """What no value means in a summed column: "zero" holds between the file's first and last
    dates, and "always-zero" on the dates of the other files too."""


class Recipe(Options):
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


def guess_summary(column: "pd.Series[Any]") -> Summary:
    """Amounts add up. Prices, rates and yes or no do not."""
    is_level = re.search(_LEVEL, re.sub("(?<=[a-z])(?=[A-Z])", " ", str(column.name)), re.I)
    is_flag = column.dtype.kind == "b" or (
        (column.min(), column.max()) == (0, 1) and not (column % 1).any()
    )
    return "mean" if is_level or (is_flag and not re.search(_COUNT, str(column.name))) else "sum"


def date_columns(table: pd.DataFrame) -> list[str]:
    """The columns that hold dates, the likeliest to date the rows first."""

    def holds_dates(name: str) -> bool:
        try:
            return bool(re.search(_DATE, name) and as_dates(table[name].head(200)).notna().any())
        except InputError:
            return False

    found = [name for name in table if table[name].dtype.kind == "M" or holds_dates(str(name))]
    named = {name: re.fullmatch(_DATE, str(name)) is not None for name in found}
    return sorted(map(str, found), key=lambda n: (-table[n].head(5000).nunique(), not named[n], n))


def guess_steps(table: pd.DataFrame, label: str = "") -> FileSteps:
    """A first guess for a file: its date and, for an advertising export, campaign and cost."""
    date = next(iter(date_columns(table)), None)
    numeric = [str(name) for name in table.select_dtypes("number")]
    texts = [str(name) for name in table.select_dtypes(exclude=["number", "datetime", "bool"])]
    campaigns = [n for n in texts if re.search(_CAMPAIGN, n) and not names_identifiers(n)]
    costs = [n for n in numeric if re.search(_SPEND, n) and guess_summary(table[n]) == "sum"]
    if not (campaigns and costs):
        return FileSteps(label=label, date=date)
    campaign = min(
        campaigns, key=lambda n: (bool(re.search(_WORD("status|state|type"), n)), len(n))
    )
    return FileSteps(label=label, date=date, campaign=campaign, columns=(min(costs, key=len),))
