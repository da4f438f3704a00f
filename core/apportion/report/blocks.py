"""The pieces that pages, the HTML report and the workbook are all built from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import pandas as pd
import plotly.graph_objects as go

from apportion import wording
from apportion.results import Claim, Result

Format: TypeAlias = Literal["number", "percent", "plain"]
"""How a column of numbers is written; "plain" is for years and identifiers."""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    figure: go.Figure
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """Full-precision values under headers for people. The frame's index is not shown."""

    title: str
    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[str, Format] = field(default_factory=dict)
    """Numeric columns that are not named here are written as "number"."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What a header means, where that needs saying."""
    most_printed: int = 30
    """How many rows the HTML report shows."""

    def numeric_formats(self) -> dict[str, Format]:
        numeric = self.frame.select_dtypes("number").columns
        return {column: self.formats.get(column, "number") for column in numeric}

    def cells(self, rows: int) -> list[list[str]]:
        """The first rows, as they are written for people."""
        formats = self.numeric_formats()
        forms = [formats.get(column) for column in self.frame.columns]
        shown = self.frame.head(rows).itertuples(index=False)
        return [list(map(written, row, forms)) for row in shown]


def written(value: Any, form: Format | None) -> str:
    if pd.isna(value):
        return wording.MISSING
    if form is None:
        text = str(value)
        return text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    if form == "plain":
        return f"{value:.15g}"
    return wording.percent(value) if form == "percent" else wording.number(value)


class ChannelShare(NamedTuple):
    """One method's view of one channel, for setting methods side by side."""

    channel: str
    method: str
    share: float
    """Of all that the method credits to channels."""
    claim: Claim


@dataclass(frozen=True, eq=False)
class Section:
    """What one analysis adds to the report."""

    title: str
    result: Result
    blocks: tuple[Chart | Table, ...]
    findings: tuple[str, ...] = ()
    """Plain sentences besides the result's summary, the most important first."""
    assumptions: tuple[str, ...] = ()
    channels: tuple[ChannelShare, ...] = ()
    analysis: str = ""
    """In a project's report, the key of the analysis."""
