"""What one run of a page has used and drawn so far."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from apportion.analyses import KEYS, Analysis
from apportion.projects.project import Project
from apportion.projects.words import words_of
from apportion.report.words import Words


@dataclass
class Visit:
    """Once Streamlit is stopping a run, session state cannot be read, but this can."""

    project: Project
    analyses: dict[str, Analysis[Any, Any]] = field(default_factory=dict)
    """By key, each after the one that it builds on."""
    choices: set[str] = field(default_factory=set)
    warned: set[str] = field(default_factory=set)
    controls: dict[tuple[str, str], list[Callable[[], object]]] = field(default_factory=dict)
    """By analysis and setting, what draws a second copy of each of its controls."""
    has_drawn_guesses: bool = False
    _words: dict[object, Words] = field(default_factory=dict)

    @property
    def words(self) -> Words:
        """Those of the data that the page has used last."""
        if not (used := self._listed_analyses()):
            return Words()
        key = used[-1].root.key
        state = key, self.project.datasets.get(key), repr(self.project.choices)
        if state not in self._words:  # Every label of a page asks.
            self._words[state] = words_of(self.project, key)
        return self._words[state]

    def owner_of(self, setting: str) -> Analysis[Any, Any] | None:
        """The page's analysis that has this setting."""
        latest_first = reversed(self._listed_analyses())
        return next((each for each in latest_first if setting in each.settings.model_fields), None)

    def tie_choices_to_data(self) -> None:
        """A page's own choices go when its data do, if it has used only one analysis's data."""
        if len(data := {each.root.key for each in self._listed_analyses()}) == 1:
            self.project.about.update(dict.fromkeys(self.choices - set(KEYS), min(data)))

    def _listed_analyses(self) -> list[Analysis[Any, Any]]:
        """A page may also keep data that no analysis reads, such as users to assign to arms."""
        return [each for each in self.analyses.values() if each.key in KEYS]


running: ContextVar[Visit | None] = ContextVar("visit", default=None)


def current() -> Visit:
    """In a callback or a fragment no page is running, and what is noted here is dropped."""
    return running.get() or Visit(Project())
