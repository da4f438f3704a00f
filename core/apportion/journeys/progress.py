"""Progress over one stage of a longer job."""

from apportion.results import Progress


def stage(progress: Progress, start: float, end: float) -> Progress:
    return lambda done, doing: progress(start + (end - start) * done, doing)
