"""Work on a thread of its own, so that a click or a refresh does not start it again."""

import threading
from collections.abc import Callable

from apportion.results import Progress


class _StoppedError(BaseException):
    """Ends a job that is no longer wanted. No analysis should catch it."""


class Job:
    """Starts at once. After `stopping` is set, it ends at its next report of progress."""

    def __init__(self, work: Callable[[Progress], object]) -> None:
        self.progress = (0.0, "Starting")
        self.error: Exception | None = None
        self.stopping, self.finished = threading.Event(), threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            work(self._report)
        except _StoppedError:
            pass
        except Exception as error:
            self.error = error
        finally:
            self.finished.set()

    def _report(self, fraction: float, doing: str) -> None:
        if self.stopping.is_set():
            raise _StoppedError
        self.progress = (min(max(fraction, 0.0), 1.0), doing)
