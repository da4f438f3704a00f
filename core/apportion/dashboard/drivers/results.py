"""What the driver pages share: their records, their result, and a sample's truth."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from apportion.analyses import budget
from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.drivers import roles
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show, truth
from apportion.drivers import DriverResult
from apportion.drivers.records import Records, prepare
from apportion.errors import InputError
from apportion.projects.aside import UNFIT, Aside
from apportion.report.blocks import Table
from apportion.report.breakdown import Breakdown
from apportion.results import Measure, Result
from apportion.samples.sample import Simulation
from apportion.samples.true_curves import TrueCurves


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
    table, aside = project.datasets[ANALYSIS.key].table, Aside(project.choices, ANALYSIS.key)
    drivers = project.choices.get(ANALYSIS.key, {}).get("drivers") or ()

    def applies(name: str, cost: float | str) -> bool:
        return name in drivers and (not isinstance(cost, str) or cost in table)

    Aside(project.choices, budget.ANALYSIS.key).narrow(("costs",), applies, {})
    # What rests on the records waits while it does not apply, so they are found without it.
    is_panel = all(project.choices.get(ANALYSIS.key, {}).get(role) for role in ("group", "date"))
    aside.narrow(("national",), lambda *_: is_panel, {})
    plain = project.settings(ANALYSIS).model_copy(update={"roi_priors": {}})
    found = workspace.remembered(
        "records",
        project.fingerprint(ANALYSIS),
        lambda: prepare(table, plain),
    )
    aside.keep_only(("roi_priors",), [*found.unit_costs, *found.costs.unclear], {})
    aside.keep_only(("only",), found.groups, [])
    for end in (("window_from",), ("window_to",)):
        aside.settle(end, lambda at: at if at is None or _is_a_time_of(found, at) else UNFIT, None)
    return found


def _is_a_time_of(records: Records, moment: object) -> bool:
    return bool(records.calendar) and isinstance(moment, int) == bool(records.numbering)


def result() -> DriverResult:
    require_roles()
    workspace.uses_data_of(
        budget.ANALYSIS
    )  # A guess at a cost is changed where the costs are kept.
    with suppress(InputError):  # The fit says what is wrong.
        records()
    return workspace.result(ANALYSIS)


def beside_truth(
    found: DriverResult,
    measures: Sequence[Measure],
    estimates: Result | None = None,
    shown: Breakdown | None = None,
) -> tuple[Table, ...]:
    """A sample's truth holds for its own drivers, each against its own neutral level.

    The `estimates` are those of `found`, unless a result that builds on it is given. Amounts are
    per record, or as `shown`.
    """
    if found.window or not _simulation_behind(found):
        return ()
    titles = {measure.key: measure.title for measure in measures}
    shown = shown or Breakdown(per_record=True)
    factors = {each.key: shown.factor(found) for each in measures if each.unit == "outcome"}
    note = f" Amounts are {shown.scope(found)}." * bool(factors and found.records.calendar)
    return truth.beside(ANALYSIS, estimates or found, measures=titles, factors=factors, note=note)


def true_curves(found: DriverResult) -> TrueCurves | None:
    simulation = _simulation_behind(found)
    return TrueCurves(simulation, found) if simulation and simulation.expected else None


def _simulation_behind(found: DriverResult) -> Simulation | None:
    """The sample, while its rows, its target and its drivers' neutral levels are as simulated."""
    sample = workspace.project().datasets[ANALYSIS.key].sample
    if sample is None or found.records.neutral != _neutral_levels(sample):
        return None
    simulation = workspace.simulation(sample)
    is_alike = found.settings.target == simulation.choices["target"]
    return simulation if is_alike and len(found.source) == len(simulation.table) else None


@cache
def _neutral_levels(sample: str) -> Mapping[str, float | str]:
    simulation = workspace.simulation(sample)
    return prepare(simulation.table, ANALYSIS.settings.parse(simulation.choices)).neutral
