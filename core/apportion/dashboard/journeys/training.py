"""Training that runs apart from the page, so that it outlasts a page switch or a refresh."""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress

from apportion.analyses.sequences import ANALYSIS
from apportion.journeys import Journeys
from apportion.journeys.neural import SequenceSettings, train_networks
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import PREFIX, LearningCurve, weight_names
from apportion.projects.jobs import Job
from apportion.projects.project import Project
from apportion.results import Progress

WEIGHTS_KEPT = 15
"""The latest networks, so that going back to earlier settings needs no training."""

_trainings: "weakref.WeakKeyDictionary[Project, Training]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()


class Training(Job):
    """Each network goes into the project as it finishes. Stopping drops only the one under way."""

    def __init__(
        self,
        project: Project,
        journeys: Journeys,
        settings: SequenceSettings,
        save: Callable[[Project], None],
    ) -> None:
        kept = tuple(project.weights)
        self.names = weight_names(journeys, settings, kept)
        self.curves: dict[Kind, LearningCurve] = {}
        choices = project.choices.setdefault(ANALYSIS.key, {})

        def train(progress: Progress) -> None:
            networks = train_networks(journeys, settings, progress, self._watch, kept)
            for kind, (name, weights) in zip(settings.networks, networks, strict=True):
                project.weights[name] = weights
                ours = [name for name in list(project.weights) if name.startswith(PREFIX)]
                for old in ours[:-WEIGHTS_KEPT]:
                    del project.weights[old]
                choices["trained"] = [*choices.get("trained", ()), kind]
                with suppress(OSError):  # The next page to be drawn says so.
                    save(project)

        super().__init__(train)

    def _watch(self, kind: Kind, curve: LearningCurve) -> None:
        self.curves = self.curves | {kind: curve}


def start(
    project: Project,
    journeys: Journeys,
    settings: SequenceSettings,
    save: Callable[[Project], None],
) -> Training:
    """A project has one training at a time, however many tabs show it."""
    with _lock:
        training = under_way(project) or Training(project, journeys, settings, save)
        _trainings[project] = training
        return training


def under_way(project: Project) -> Training | None:
    training = _trainings.get(project)
    return training if training and not training.finished.is_set() else None


def raise_failure(project: Project) -> None:
    """Once, whatever ended the project's last training early."""
    training = _trainings.get(project)
    if training and (error := training.error):
        del _trainings[project]
        raise error
