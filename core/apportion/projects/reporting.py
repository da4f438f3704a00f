"""A project's report."""

from collections.abc import Collection, Iterator

from apportion.analyses import KEYS, load
from apportion.errors import InputError
from apportion.projects.project import UNTITLED, Dataset, Project
from apportion.report.overview import DEFAULT_TITLE, Report
from apportion.results import Progress, no_progress


def project_report(
    project: Project,
    progress: Progress = no_progress,
    *,
    title: str = "",
    keys: Collection[str] = KEYS,
) -> Report:
    """A section for each of these analyses that has a result, and a note on each that has none."""
    sections, notes = [], []
    runnable = {analysis.key for analysis in project.runnable()}
    for key in (key for key in KEYS if key in keys and key in {*runnable, *project.datasets}):
        analysis = load(key)
        try:
            sections.append(analysis.section(project.result(analysis, progress)))
        except InputError as error:
            notes.append(f"“{analysis.title}” is not in this report. {error}")
        else:
            if analysis.key in project.datasets:
                notes += _provenance(analysis.title, project.datasets[analysis.key])
    if not sections:
        raise InputError(" ".join(["There is no finished analysis to report.", *notes]))
    named = DEFAULT_TITLE if project.name == UNTITLED else project.name
    return Report(title.strip() or named, sections, notes)


def _provenance(title: str, dataset: Dataset) -> Iterator[str]:
    kind = "the simulated sample " if dataset.sample else ""
    yield f"“{title}” rests on {kind}{dataset.source}, with {len(dataset.table):,} rows."
    yield from dataset.notes
    yield from map(str, dataset.steps)
