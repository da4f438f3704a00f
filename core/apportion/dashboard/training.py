"""Training that runs apart from the page, so that it outlasts a page switch or a refresh."""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress

from apportion.analyses.sequences import ANALYSIS
from apportion.journeys import Journeys
from apportion.journeys.neural import SequenceSettings, train_networks
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import PREFIX, Curve, weight_names
from apportion.projects.project import Project

WEIGHTS_KEPT = 15
"""The latest networks, so that going back to earlier settings needs no training."""

_trainings: "weakref.WeakKeyDictionary[Project, Training]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()


class _StoppedError(Exception):
    pass


class Training:
    """Each network goes into the project as it finishes. Stopping drops only the one under way."""

    def __init__(self, journeys: Journeys, settings: SequenceSettings) -> None:
        self.names = weight_names(journeys, settings)
        self.progress = (0.0, "Starting")
        self.curves: dict[Kind, Curve] = {}
        self.error: Exception | None = None
        self.stopping, self.finished = threading.Event(), threading.Event()

    def run(
        self,
        project: Project,
        journeys: Journeys,
        settings: SequenceSettings,
        save: Callable[[Project], None],
    ) -> None:
        choices = project.choices.setdefault(ANALYSIS.key, {})
        try:
            networks = train_networks(journeys, settings, self._report, self._watch)
            for kind, (name, weights) in zip(settings.networks, networks, strict=True):
                project.weights[name] = weights
                ours = [name for name in list(project.weights) if name.startswith(PREFIX)]
                for old in ours[:-WEIGHTS_KEPT]:
                    del project.weights[old]
                choices["trained"] = [*choices.get("trained", ()), kind]
                with suppress(OSError):  # The next page to be drawn says so.
                    save(project)
        except _StoppedError:
            pass
        except Exception as error:
            self.error = error
        finally:
            self.finished.set()

    def _report(self, fraction: float, doing: str) -> None:
        if self.stopping.is_set():
            raise _StoppedError
        self.progress = fraction, doing

    def _watch(self, kind: Kind, curve: Curve) -> None:
        self.curves = self.curves | {kind: curve}


def start(
    project: Project,
    journeys: Journeys,
    settings: SequenceSettings,
    save: Callable[[Project], None],
) -> Training:
    """A project has one training at a time, however many tabs show it."""
    with _lock:
        if training := under_way(project):
            return training
        training = _trainings[project] = Training(journeys, settings)
    work = project, journeys, settings, save
    threading.Thread(target=training.run, args=work, daemon=True).start()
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
