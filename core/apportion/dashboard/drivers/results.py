"""What the driver pages share: their records, their result, and a sample's truth."""

from collections.abc import Iterable, Mapping
from functools import cache

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.drivers import roles
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.drivers import DriverResult
from apportion.drivers.records import Records, prepare
from apportion.report.blocks import Table
from apportion.results import Measure, Result


def heading(title: str, question: str) -> None:
    show.heading(title, question, workspace.source(ANALYSIS.key))
    data = workspace.project().datasets.get(ANALYSIS.key)
    if data and roles.announce_new(data.table):
        show.onward(ANALYSIS.start_page)


def require_roles() -> None:
    """Stop the page unless there is a table whose roles the user has confirmed."""
    dataset = workspace.project().datasets.get(workspace.uses_data_of(ANALYSIS).key)
    if dataset is None:
        show.first_step("First upload a table, or open a sample.", ANALYSIS.start_page)
    if not roles.are_confirmed(dataset.table):
        show.first_step("First confirm the role of each column.", ANALYSIS.start_page)


def records() -> Records:
    """The checked table, without fitting anything. Raises `InputError` where there is none."""
    project = workspace.project()
    return workspace.remembered(
        "records",
        project.fingerprint(ANALYSIS),
        lambda: prepare(project.datasets[ANALYSIS.key].table, project.settings(ANALYSIS)),
    )


def result() -> DriverResult:
    require_roles()
    return workspace.result(ANALYSIS)


def beside_truth(
    found: DriverResult, measures: Iterable[Measure], estimates: Result | None = None
) -> tuple[Table, ...]:
    """A sample's truth holds for its own drivers, each against its own neutral level.

    The `estimates` are those of `found`, unless a result that builds on it is given.
    """
    sample = workspace.project().datasets[ANALYSIS.key].sample
    if sample is None or found.records.neutral != _neutral_levels(sample):
        return ()
    titles = {measure.key: measure.title for measure in measures}
    return truth.beside(ANALYSIS, estimates or found, "target", measures=titles)


@cache
def _neutral_levels(sample: str) -> Mapping[str, float | str]:
    simulation = workspace.simulation(sample)
    return prepare(simulation.table, ANALYSIS.settings.parse(simulation.choices)).neutral
