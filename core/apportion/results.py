"""The one shape in which every analysis answers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from math import nan
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

import pandas as pd

from apportion.wording import Sentence

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Verdict: TypeAlias = Literal["pass", "review", "fail"]
Claim: TypeAlias = Literal["causal", "assumed", "descriptive"]
Progress: TypeAlias = Callable[[float, str], None]
"""Told the fraction done, and what is being done."""

CLAIMS: dict[Claim, str] = {
    "causal": "Causal",
    "assumed": "Causal if its assumptions hold",
    "descriptive": "A correlation, not a cause",
}


def no_progress(fraction: float, doing: str) -> None:
    """The progress report of a caller who does not want one."""


@dataclass(frozen=True)
class Check:
    """One reason to trust a result, or not to."""

    name: str
    verdict: Verdict
    seen: str
    next_step: str = ""
    setting: str = ""
    """The setting that the next step changes, if any."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "seen", Sentence(self.seen))


@dataclass(frozen=True)
class Guess:
    """Something that changes the answer, and that was guessed because the user did not say."""

    sentence: str
    setting: tuple[str, ...]
    """Where it would be said, such as ("kinds", "Price")."""
    taken: Any
    options: Mapping[Any, str]
    """The values that the setting can have, `taken` among them, each with its label."""


class Row(NamedTuple):
    """One row of a result's table."""

    item: str
    measure: str
    estimate: float
    lower: float = nan
    upper: float = nan


Unit: TypeAlias = Literal["outcome", "money", "share", "ratio", "count", "probability", "number"]
"""An "outcome" is in the units of the target or metric. A "share" is shown as a percentage."""


@dataclass(frozen=True)
class Measure:
    """What the rows of a table that have this `key` as their measure mean."""

    key: str
    title: str
    unit: Unit = "number"
    meaning: str = ""
    """One plain sentence, where the title does not say enough."""

    def row(self, item: str, estimate: float, lower: float = nan, upper: float = nan) -> Row:
        return Row(item, self.key, estimate, lower, upper)


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=list(Row._fields))
    return table.astype({"item": str, "measure": str} | dict.fromkeys(Row._fields[2:], float))


def worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: ("fail", "review", "pass").index(check.verdict))


def worst_verdict(checks: Iterable[Check]) -> Verdict:
    seen = {check.verdict for check in checks}
    return "fail" if "fail" in seen else "review" if "review" in seen else "pass"


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """A tidy table, its checks and one plain sentence. Subclasses add what their charts need.

    >>> from apportion import SurveySettings, analyse_survey
    >>> from apportion.samples.survey import satisfaction
    >>> settings = SurveySettings(outcome="Satisfaction", drivers=["Days active"])
    >>> result = analyse_survey(satisfaction().table, settings)
    >>> list(result.measure("r2_share").columns)
    ['estimate', 'lower', 'upper']
    >>> figure = result.charts()["What goes with the score"]
    """

    table: pd.DataFrame
    checks: tuple[Check, ...]
    summary: str
    claim: Claim
    guesses: tuple[Guess, ...] = ()

    MEASURES: ClassVar[tuple[Measure, ...]] = ()
    """All that the table of such a result can hold."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "summary", Sentence(self.summary))

    def declared_measures(self) -> Iterable[Measure]:
        """Override this where keys, titles or units depend on the result."""
        return self.MEASURES

    @property
    def measures(self) -> dict[str, Measure]:
        """The title and unit of each measure in the table, by its key."""
        declared = {measure.key: measure for measure in self.declared_measures()}
        return {key: declared[key] for key in self.table["measure"].unique()}

    def measure(self, measure: str) -> pd.DataFrame:
        """Estimate, lower and upper of one measure, by item."""
        rows = self.table[self.table["measure"] == measure]
        return rows.set_index("item").drop(columns="measure")

    def row(self, item: str, measure: str) -> Row:
        return Row(item, measure, *self.measure(measure).loc[item].to_numpy(float).tolist())

    def charts(self) -> "dict[str, Figure]":
        """The Plotly figures of its section of the report, by title."""
        figures: dict[str, Figure] = _notebook().charts(self)
        return figures

    def _repr_html_(self) -> str:
        return str(_notebook().html(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """A notebook also saves a plain text, which would otherwise spell out every field."""
        return {"text/plain": f"{self.summary}\n\n{self.table}"}


def _notebook() -> Any:
    """Found by name when a user asks, as pandas finds its plots: no engine depends on it."""
    return import_module("apportion.notebook")
