"""Each analysis as one record: its settings, its function and its section of the report.

Projects, the dashboard and the report know analyses only through these records.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Generic, TypeVar

from apportion.report.blocks import Section
from apportion.results import Progress, Result
from apportion.settings import Settings

S = TypeVar("S", bound=Settings)
R = TypeVar("R", bound=Result)

DATA_OF = {
    "drivers": "drivers",
    "budget": "drivers",
    "journeys": "journeys",
    "sequences": "journeys",
    "experiment": "experiment",
    "cohort": "cohort",
    "programmes": "programmes",
    "instrument": "instrument",
    "shocks": "shocks",
    "survey": "survey",
}
"""The modules of this package in the order of the report, each with the one whose data it uses."""
KEYS = tuple(DATA_OF)


@dataclass(frozen=True)
class Analysis(Generic[S, R]):
    key: str
    title: str
    start_page: str
    """Where the user gives it data and settings."""
    settings: type[S]
    run: Callable[[Any, S, Progress], R]
    """Takes the analysis's own table or, if it builds on another analysis, that one's result."""
    section: Callable[[R], Section]
    builds_on: "Analysis[Any, Any] | None" = None
    pages: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The page of each setting whose control is not on the start page."""
    part_section: Callable[[Any, Mapping[str, Any]], Section] | None = None
    """What can still be reported when it is refused, from its parent's result and its choices."""
    takes_weights: bool = False
    """Whether `run` is also given the project's trained `weights`."""


def load(key: str) -> Analysis[Any, Any]:
    analysis: Analysis[Any, Any] = import_module(f"{__name__}.{key}").ANALYSIS
    return analysis
