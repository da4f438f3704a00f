"""A project in memory."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from apportion.analyses import Analysis, R, S
from apportion.results import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pd.DataFrame
    source: str
    notes: tuple[str, ...] = ()
    sample: str | None = None

    @cached_property
    def digest(self) -> str:
        content = pd.util.hash_pandas_object(self.table, index=False).to_numpy().tobytes()
        return hashlib.sha256(repr(list(self.table.dtypes.items())).encode() + content).hexdigest()


@dataclass(eq=False)
class Project:
    name: str = "Untitled"
    datasets: dict[str, Dataset] = field(default_factory=dict)
    """By the key of the analysis that reads them."""
    choices: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As JSON: under an analysis's key its settings, which may be unfinished; else a page's."""
    weights: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What was trained and is too slow to train again."""
    _results: dict[str, tuple[str, Any]] = field(default_factory=dict)

    def settings(self, analysis: Analysis[S, R]) -> S:
        return analysis.settings.parse(self.choices.get(analysis.key, {}))

    def fingerprint(self, analysis: Analysis[S, R]) -> str:
        """Changes whenever the data or settings behind a result do."""
        parent = analysis.builds_on
        source = self.fingerprint(parent) if parent else self.datasets[analysis.key].digest
        settings = self.settings(analysis).model_dump_json()
        return hashlib.sha256((source + settings).encode()).hexdigest()

    def is_current(self, analysis: Analysis[S, R]) -> bool:
        return self._results.get(analysis.key, ("",))[0] == self.fingerprint(analysis)

    def result(self, analysis: Analysis[S, R], progress: Progress = no_progress) -> R:
        """The analysis's result for today's data and settings, computed at most once."""
        if not self.is_current(analysis):
            fingerprint, settings = self.fingerprint(analysis), self.settings(analysis)
            parent = analysis.builds_on
            source = self.result(parent, progress) if parent else self.datasets[analysis.key].table
            self._results[analysis.key] = fingerprint, analysis.run(source, settings, progress)
        result: R = self._results[analysis.key][1]
        return result
