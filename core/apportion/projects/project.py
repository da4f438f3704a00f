"""A project in memory."""

import copy
import hashlib
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pandas import DataFrame

from apportion import __version__, analyses
from apportion.analyses import Analysis, R, S, budget
from apportion.column_fields import columns_read
from apportion.errors import DoesNotApplyError, InputError
from apportion.projects.contents import Contents
from apportion.projects.datasets import DataFile, Dataset, refuse_ambiguous
from apportion.projects.fitted import Fitted
from apportion.projects.records import Record, bare
from apportion.projects.refresh import rois_to_keep
from apportion.projects.scenarios import Scenarios, holds_multiples
from apportion.projects.sealing import sealed, unsealed
from apportion.projects.storage import project_bytes, read_contents
from apportion.results import Progress, Result, no_progress
from apportion.tables.options import AmbiguousColumnError, ReadOptions
from apportion.tables.preparation.recipe import Recipe
from apportion.tables.read.table import Reading
from apportion.writing import write_atomically

_RESULTS_KEPT = 3  # Of each analysis: enough to try two other settings and go back without a fit.


@dataclass(eq=False)
class Project(Contents):
    """Data, choices and results that are kept together, and can be saved and run on newer files.

    >>> from apportion.samples.survey import satisfaction
    >>> project = Project("Spring survey")
    >>> data = project.load("survey", satisfaction().table)
    >>> project.choices["survey"] = {"outcome": "Satisfaction", "drivers": ["Days active"]}
    >>> [(analysis.key, result.claim) for analysis, result in project.results()]
    [('survey', 'descriptive')]
    """

    changes: dict[str, str] = field(default_factory=dict)
    """How an analysis's result differs from the one that was saved with the project."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    fits: dict[str, Any] = field(default_factory=dict, repr=False, init=False)
    """The latest `Fit` of each analysis. They end with the project."""
    _results: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    _locks: dict[str, threading.Lock] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, path: str | Path | bytes) -> "Project":
        """A project file or its bytes, or a folder in which the dashboard keeps a project."""
        return cls(**vars(read_contents(path)))

    def save(self, path: str | Path) -> None:
        """Write the project as one file. An earlier file there is replaced whole or not at all."""
        try:
            write_atomically(Path(path), project_bytes(self))
        except OSError as error:
            raise InputError(f"Cannot write “{path}”: {error.strerror}.") from error

    def load(
        self,
        key: str,
        *sources: str | Path | DataFrame,
        options: ReadOptions | None = None,
        recipe: Recipe | None = None,
    ) -> Dataset:
        """Give an analysis its data. Newer copies of its files go through the same steps."""
        old = self.datasets.get(key) if recipe is None else None
        files = [
            DataFile(f"table {number}", Reading(source.reset_index(drop=True), ()))
            if isinstance(source, DataFrame)
            else DataFile.read_like(old.files if old else (), Path(source).name, source, options)
            for number, source in enumerate(sources, 1)
        ]
        renewed = old.renewed(files, self.chosen_columns(key)) if old else None
        dataset = renewed or Dataset.of(files, recipe)
        if dataset.problem and dataset.questions:
            raise AmbiguousColumnError(dataset.questions[0])
        if dataset.problem:
            raise InputError(dataset.problem)
        self.fix_scenario_amounts(key)
        self.choices.update(rois_to_keep(self, key, dataset))
        self.set_data(key, dataset)
        return dataset

    def chosen_columns(self, key: str) -> list[str]:
        """The columns of some data that their analysis has been told to read."""
        if key not in analyses.KEYS:
            return []
        return columns_read(analyses.load(key).settings, self.choices.get(key, {}))

    def fix_scenario_amounts(self, key: str) -> None:
        """Turn stored multiples into amounts, before the data that they multiply are replaced."""
        if key == budget.ANALYSIS.root.key and holds_multiples(self):
            with suppress(InputError):
                fitted = self.result(budget.ANALYSIS.root)
                Scenarios(self, budget.returns_for(fitted, self.choices.get("budget", {})))

    def set_data(self, key: str, dataset: Dataset) -> None:
        self.datasets[key] = dataset
        for name, record in list(self.records.items()):
            if record.dataset == key and record.digest != dataset.digest:
                self._results.pop(name, None)
                self.changes.pop(name, None)
                self.fitted.pop(name, None)

    def take_choices(self, key: str) -> dict[str, dict[str, Any]]:
        """Remove and return all the choices that are about an analysis's data."""
        return {name: self.choices.pop(name) for name in self._choices_about(key)}

    def part(self, key: str) -> "Project":
        """A new project with one analysis's data, and the choices and results that rest on it."""
        return Project(
            f"{self.name}: {self.datasets[key].source}"[:80],
            {key: self.datasets[key]},
            {name: copy.deepcopy(self.choices[name]) for name in self._choices_about(key)},
            dict(self.weights),
            {name: record for name, record in self.records.items() if record.dataset == key},
            dict(self.about),
        )

    def _choices_about(self, key: str) -> list[str]:
        # "cohort:aside" and the like go wherever "cohort" does.
        groups = {name: name.partition(":")[0] for name in list(self.choices)}
        return [name for name, group in groups.items() if key in (group, self.about.get(group))]

    def settings(self, analysis: Analysis[S, R]) -> S:
        return analysis.settings.parse(analysis.chosen_in(self.choices))

    def fingerprint(self, analysis: Analysis[S, R]) -> str:
        """Changes whenever the data or settings behind a result do."""
        return self._inputs(analysis).fingerprint

    def is_current(self, analysis: Analysis[S, R]) -> bool:
        return self.fingerprint(analysis) in self._results.get(analysis.key, {})

    def result(self, analysis: Analysis[S, R], progress: Progress = no_progress) -> R:
        """The analysis's result for today's data and settings, computed at most once."""
        result: R = self._result(self._inputs(analysis), progress)
        return result

    def runnable(self) -> Iterator[Analysis[Any, Any]]:
        """Each analysis that has its data and complete settings, in the order of the report."""
        for analysis in (each for each in analyses.every() if each.root.key in self.datasets):
            try:
                parent = self._inputs(analysis).parent
            except InputError:
                continue
            if not (parent and analysis.needs) or getattr(parent.settings, analysis.needs):
                yield analysis

    def results(
        self, progress: Progress = no_progress
    ) -> Iterator[tuple[Analysis[Any, Any], Result]]:
        """Each analysis that can run and applies to its data, with its result."""
        for analysis in self.runnable():
            with suppress(DoesNotApplyError):
                yield analysis, self.result(analysis, progress)

    def _inputs(self, analysis: Analysis[Any, Any]) -> "_Inputs":
        parent = self._inputs(analysis.builds_on) if analysis.builds_on else None
        dataset = parent.dataset if parent else self.datasets.get(analysis.key)
        if dataset is None:
            raise InputError(f"The project has no data for “{analysis.title}”.")
        if dataset.problem:
            raise InputError(dataset.problem)
        settings = self.settings(analysis)
        if dataset.questions:
            refuse_ambiguous(dataset.questions, columns_read(type(settings), settings.model_dump()))
        return _Inputs(analysis, dataset, settings, parent)

    def _result(self, inputs: "_Inputs", progress: Progress) -> Any:
        key, fingerprint = inputs.analysis.key, inputs.fingerprint
        result = self._results.get(key, {}).get(fingerprint)
        if result is None:
            fit = self.fits.get(key)
            if fit and fit.fingerprint == fingerprint and fit.stopping.is_set():
                raise InputError(f"You stopped the fit of “{inputs.analysis.title}”.")
            parent = inputs.parent
            source = self._result(parent, progress) if parent else inputs.dataset.table
            with self._locks.setdefault(key, threading.Lock()):
                kept = self._results.get(key, {})
                result = kept.get(fingerprint)
                if result is None:
                    result = self._reopened(inputs) or self._run(inputs, source, progress)
                    self._record(inputs, result)
                    recent = list(kept.items())[1 - _RESULTS_KEPT :]
                    self._results[key] = dict([*recent, (fingerprint, result)])
        self._record(inputs, result)
        return result

    def _reopened(self, inputs: "_Inputs") -> Any | None:
        fitted = self.fitted.get(inputs.analysis.key)
        if fitted is None or fitted.result is not None:
            return None
        with suppress(OSError):
            if result := unsealed(fitted.content(), inputs.fingerprint, inputs.dataset.table):
                inputs.analysis.implementation.reopened(result)
                self._keep(inputs, result, fitted.saved)
                return result
        return None

    def _keep(self, inputs: "_Inputs", result: Any, saved: Iterable[Path] = ()) -> None:
        read = partial(sealed, result, inputs.fingerprint, inputs.dataset.table)
        revision = partial(inputs.analysis.implementation.later_fits, result)
        fitted = Fitted(read, result, revision, dict.fromkeys(saved, revision()))
        self.fitted[inputs.analysis.key] = fitted

    def _run(self, inputs: "_Inputs", source: Any, progress: Progress) -> Any:
        implementation = inputs.analysis.implementation
        more = {"weights": self.weights} if implementation.takes_weights else {}
        return implementation.run(source, inputs.settings, progress, **more)

    def _record(self, inputs: "_Inputs", result: Result) -> None:
        key, old = inputs.analysis.key, self.records.get(inputs.analysis.key)
        if old and old.result.table is result.table:
            return
        if not inputs.parent and (key not in self.fitted or self.fitted[key].result is not result):
            self._keep(inputs, result)
        self.changes[key] = old.change_to(result) if old and inputs.gave(old) else ""
        settings = tuple(link.settings.model_dump(mode="json") for link in inputs.chain)
        root = inputs.analysis.root.key
        self.records[key] = Record(bare(result), root, inputs.dataset.digest, settings, __version__)
        self.about[key] = root


@dataclass(frozen=True)
class _Inputs:
    """All that a result depends on, fixed at one moment: choices may change during a fit."""

    analysis: Analysis[Any, Any]
    dataset: Dataset
    settings: Any
    parent: "_Inputs | None"

    @property
    def chain(self) -> list["_Inputs"]:
        return [self, *(self.parent.chain if self.parent else ())]

    @property
    def fingerprint(self) -> str:
        source = self.parent.fingerprint if self.parent else self.dataset.digest
        return hashlib.sha256((source + self.settings.model_dump_json()).encode()).hexdigest()

    def gave(self, record: Record) -> bool:
        try:
            return record.digest == self.dataset.digest and all(
                link.analysis.settings.parse(saved) == link.settings
                for link, saved in zip(self.chain, record.settings, strict=True)
            )
        except ValueError:
            return False
