"""Fits that run apart from the page, so that a click or a refresh does not start them again."""

import threading
from typing import Any

from apportion.analyses import Analysis
from apportion.errors import InputError
from apportion.projects.project import Project

_lock = threading.Lock()


class _UnwantedError(BaseException):
    """Ends a fit whose data or settings have changed. No analysis should catch it."""


class Fit:
    def __init__(self, project: Project, analysis: Analysis[Any, Any], fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self.progress = (0.0, "Starting")
        self.error: Exception | None = None
        self.finished = threading.Event()
        self.wanted = True
        threading.Thread(target=self._run, args=(project, analysis), daemon=True).start()

    def _run(self, project: Project, analysis: Analysis[Any, Any]) -> None:
        try:
            project.result(analysis, self._report)
        except _UnwantedError:
            pass
        except Exception as error:
            self.error = error
        finally:
            self.finished.set()

    def _report(self, fraction: float, doing: str) -> None:
        if not self.wanted:
            raise _UnwantedError
        self.progress = (min(max(fraction, 0.0), 1.0), doing)


def fit_of(project: Project, analysis: Analysis[Any, Any]) -> Fit:
    """The fit for today's data and settings: one under way, one that was refused, or a new one."""
    fingerprint = project.fingerprint(analysis)
    with _lock:
        fits: dict[str, Fit] = project.fits
        fit = fits.get(analysis.key)
        if fit and fit.fingerprint == fingerprint:
            if not fit.finished.is_set() or isinstance(fit.error, InputError):
                return fit
        elif fit:
            fit.wanted = False
        fits[analysis.key] = Fit(project, analysis, fingerprint)
        return fits[analysis.key]
