"""The pieces that pages, the HTML report and the workbook are all built from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import pandas as pd
import plotly.graph_objects as go

from apportion import wording
from apportion.caching import cached_property
from apportion.report.worded_figures import worded_figure
from apportion.report.words import Words, with_currency
from apportion.results import Check, Claim, Result
from apportion.tables.kinds.units import is_currency

INDENT = "\u2003"  # An em space, which neither a page nor a spreadsheet collapses.

Format: TypeAlias = Literal["number", "percent", "probability", "plain", "money", "outcome"]
"""How a column of numbers is written; "plain" is for years and identifiers.

"money" and "outcome" get the user's currency or unit, in a column of intervals too.
"""


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    figure: go.Figure
    caption: str = ""
    finding: str = ""
    """What it shows, in one short sentence: the title of its slide."""
    leads: bool = False
    """Whether its slide belongs to the story, and not to the appendix."""
    has_slide: bool = True
    """False where it shows nothing that the section's findings do not say."""

    def in_words(self, words: Words) -> "Chart":
        figure = worded_figure(self.figure, words)
        return replace(self, figure=figure, **_texts(self, words))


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
    finding: str = ""
    leads: bool = False
    has_slide: bool = True
    """All three as for a chart."""
    outcome_rows: Sequence[int] = ()
    """Where each row is another measure, the places of those that are amounts of the outcome."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The currency or unit of each column of amounts, which `in_words` fills in."""

    @property
    def subtotal_rows(self) -> list[int]:
        """The places of the rows that have their members indented beneath them."""
        labels = map(str, self.frame.iloc[:, :1].to_numpy().ravel())
        depths = [len(label) - len(label.lstrip(INDENT)) for label in labels]
        return [place for place, (own, below) in enumerate(pairwise(depths)) if below > own]

    def in_words(self, words: Words) -> "Table":
        units = {column: words.unit(form) for column, form in self.formats.items()}
        headers = {
            column: _header(words.text(str(column)), units.get(column, ""))
            for column in self.frame.columns
        }
        if len(set(headers.values())) < len(headers):  # A display name may be a header already.
            headers = {column: column for column in headers}
        frame = self.frame.copy(deep=False)
        for column in frame.select_dtypes(["object", "str", "category"]):
            texts = {text for text in frame[column].unique() if isinstance(text, str)}
            if worded := {old: new for old in texts if (new := words.text(old)) != old}:
                frame[column] = [worded.get(cell, cell) for cell in frame[column]]
        if self.outcome_rows and (unit := words.unit("outcome")):
            frame[frame.columns[0]] = [
                f"{name} ({unit})" if place in self.outcome_rows else name
                for place, name in enumerate(frame.iloc[:, 0])
            ]

        def by_header(values: Mapping[str, Any]) -> dict[str, Any]:
            return {headers[column]: values[column] for column in headers if values.get(column)}

        return replace(
            self,
            frame=frame.rename(columns=headers),
            formats=by_header(self.formats),
            terms={term: words.text(meaning) for term, meaning in by_header(self.terms).items()},
            units=by_header(units),
            **_texts(self, words),
        )

    def written(self, value: Any, column: str) -> str:
        """One cell, as it is written for people."""
        text = written(value, self._numeric_formats.get(column))
        return with_currency(text, self.units.get(column, ""))

    @cached_property
    def _numeric_formats(self) -> dict[str, Format]:
        return self.numeric_formats()

    def numeric_formats(self) -> dict[str, Format]:
        numeric = self.frame.select_dtypes("number").columns
        return {column: self.formats.get(column, "number") for column in numeric}

    def cells(self, rows: int) -> list[list[str]]:
        """The first rows, as they are written for people."""
        shown = self.frame.head(rows).itertuples(index=False)
        return [list(map(self.written, row, self.frame.columns)) for row in shown]


Block = TypeVar("Block", Chart, Table)


def titled(block: Block, finding: str, *, leads: bool = False) -> Block:
    """With the title of its slide, which only a report needs worked out."""
    return replace(block, finding=finding, leads=leads)


def first_sentence(text: str) -> str:
    """With the marks of its amounts."""
    return re.split(r"(?<=[^\s.]{2}\.) (?![a-z(])", wording.Sentence(text).marked)[0]


def _texts(block: Chart | Table, words: Words) -> dict[str, Any]:
    return {part: words.text(getattr(block, part)) for part in ("title", "caption", "finding")}


def _header(title: str, unit: str) -> str:
    needs_unit = unit and not is_currency(unit) and unit.casefold() not in title.casefold()
    return f"{title} ({unit})" if needs_unit else title


def written(value: Any, form: Format | None) -> str:
    if pd.isna(value):
        return wording.MISSING
    if form is None:
        text = str(value)
        return text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    if form == "plain":
        return f"{value:.15g}"
    if form == "probability":
        return wording.probability(value)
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
    """First the one that the answer rests on most. Definitions and settings come after it."""
    channels: tuple[ChannelShare, ...] = ()
    analysis: str = ""
    """In a project's report, the key of the analysis."""
    words: Words = field(default_factory=Words)
    scope: str = ""
    """The words that open each sentence about a part of the records. A slide says them apart."""

    @property
    def guesses(self) -> list[str]:
        return wording.said_together(guess.sentence for guess in self.result.guesses)

    @cached_property
    def shown(self) -> "Section":
        """As a reader sees it: all in the user's words, with a result that is only for reading."""
        say, result = self.words.text, self.result
        read = Result(
            table=result.table,
            checks=tuple(check_in_words(check, self.words) for check in result.checks),
            summary=say(result.summary),
            claim=result.claim,
            guesses=tuple(replace(each, sentence=say(each.sentence)) for each in result.guesses),
        )
        return replace(
            self,
            result=read,
            blocks=tuple(block.in_words(self.words) for block in self.blocks),
            scope=say(self.scope),
            findings=tuple(map(say, self.findings)),
            assumptions=tuple(map(say, self.assumptions)),
            channels=tuple(view._replace(channel=say(view.channel)) for view in self.channels),
        )


def check_in_words(check: Check, words: Words) -> Check:
    name, seen, next_step = map(words.text, (check.name, check.seen, check.next_step))
    return replace(check, name=name, seen=seen, next_step=next_step)
