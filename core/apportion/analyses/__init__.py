"""Each analysis as one record: its title, its pages, its settings, function and report section.

Projects, commands, the navigation and the report know analyses only through these records. A
record imports its engine at first use, so that listing them all costs nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Generic, TypeVar

from apportion.analyses.navigation import Page, Topic
from apportion.caching import cached_property
from apportion.report.blocks import Section
from apportion.results import Result
from apportion.settings import Settings

S = TypeVar("S", bound=Settings)
R = TypeVar("R", bound=Result)

KEYS = (
    "drivers",
    "change",
    "budget",
    "journeys",
    "sequences",
    "experiment",
    "geo_test",
    "geo_design",
    "cohort",
    "programmes",
    "instrument",
    "shocks",
    "survey",
)
"""The modules that hold an `ANALYSIS`, in the order of the navigation and of the report."""


@dataclass(frozen=True)
class Implementation(Generic[S, R]):
    """The parts of an analysis that are slow to import."""

    settings: type[S]
    run: Callable[..., R]
    """Takes the table (or the result that it builds on), the settings and a `Progress`."""
    result: type[R]
    section: Callable[[R], Section]
    takes_weights: bool = False
    """Whether `run` is also given the project's trained `weights`."""
    part_section: Callable[[Any, Mapping[str, Any]], Section] | None = None
    """What can still be reported when it is refused, from its parent's result and its choices."""
    other_sections: Mapping[type[Result], Callable[[Any], Section]] = field(default_factory=dict)
    """For the results of its steps, which Python users can ask for on their own."""
    reopened: Callable[[R], None] = lambda result: None
    """Is told of a result that was read from a saved project."""
    later_fits: Callable[[R], int] = lambda result: 0
    """How many fits a result has gained since it was made. They are saved with it."""


@dataclass(frozen=True)
class Analysis(Generic[S, R]):
    key: str
    title: str
    topic: Topic
    pages: tuple[Page, ...]
    import_implementation: Callable[[], Implementation[S, R]]
    builds_on: "Analysis[Any, Any] | None" = None
    borrows: tuple[tuple[str, str], ...] = ()
    """Another analysis's key, and a mapping among its settings whose entries count here too."""
    needs: str = ""
    """A setting of the analysis that it builds on, without which a project does not offer it."""

    def chosen_in(self, choices: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """Its settings, from all of a project's choices."""
        own = dict(choices.get(self.key, {}))
        for key, setting in self.borrows:
            if entries := choices.get(key, {}).get(setting):
                own[setting] = {**own.get(setting, {}), **entries}
        return own

    @cached_property
    def implementation(self) -> Implementation[S, R]:
        return self.import_implementation()

    @property
    def settings(self) -> type[S]:
        return self.implementation.settings

    @property
    def run(self) -> Callable[..., R]:
        return self.implementation.run

    @property
    def section(self) -> Callable[[R], Section]:
        return self.implementation.section

    @property
    def root(self) -> "Analysis[Any, Any]":
        """The analysis whose data this one rests on: itself, unless it builds on another."""
        return self.builds_on.root if self.builds_on else self

    @property
    def start_page(self) -> str:
        """Where the user gives it data and most settings: its first page that lists none."""
        return next(page.path for page in self.pages if not page.settings)

    def page_of(self, setting: str) -> str:
        """The page that holds a setting's control."""
        pages = (page for analysis in resting_on(self.root.key) for page in analysis.pages)
        return next((page.path for page in pages if setting in page.settings), self.start_page)


def load(key: str) -> Analysis[Any, Any]:
    analysis: Analysis[Any, Any] = import_module(f"{__name__}.{key}").ANALYSIS
    return analysis


def every() -> Iterator[Analysis[Any, Any]]:
    return map(load, KEYS)


def resting_on(key: str) -> list[Analysis[Any, Any]]:
    """The analyses that use the data kept under this key."""
    return [analysis for analysis in every() if analysis.root.key == key]


def pages_by_topic() -> dict[Topic, list[Page]]:
    """The navigation. A page that two analyses share is listed once."""
    found: dict[Topic, list[Page]] = {}
    for analysis in every():
        pages = found.setdefault(analysis.topic, list(analysis.topic.guides))
        pages += [page for page in analysis.pages if page not in pages]
    return found
