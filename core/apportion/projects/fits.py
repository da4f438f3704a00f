"""Fits that run apart from the page, so that a click or a refresh does not start them again."""

import threading
import time
from typing import Any

from apportion.analyses import Analysis
from apportion.errors import InputError
from apportion.projects.jobs import Job
from apportion.projects.project import Project

_lock = threading.Lock()


class Fit(Job):
    def __init__(self, project: Project, analysis: Analysis[Any, Any], fingerprint: str) -> None:
        self.fingerprint, self.started = fingerprint, time.monotonic()
        super().__init__(lambda progress: project.result(analysis, progress))


def fit_of(project: Project, analysis: Analysis[Any, Any]) -> Fit:
    """The fit for today's data and settings: under way, refused, stopped by the user, or new."""
    fingerprint = project.fingerprint(analysis)
    with _lock:
        fits: dict[str, Fit] = project.fits
        fit = fits.get(analysis.key)
        if fit and fit.fingerprint == fingerprint:
            is_settled = fit.stopping.is_set() or isinstance(fit.error, InputError)
            if is_settled or not fit.finished.is_set():
                return fit
        elif fit:
            fit.stopping.set()
        fits[analysis.key] = Fit(project, analysis, fingerprint)
        return fits[analysis.key]
