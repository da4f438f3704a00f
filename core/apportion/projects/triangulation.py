"""The ROIs that a project's analyses give for the same channels."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from apportion.analyses import Analysis, budget
from apportion.errors import InputError
from apportion.projects.project import Project

if TYPE_CHECKING:
    from apportion.drivers.budget import ReturnsResult
    from apportion.triangulation import TriangulationResult

CHOICES = f"{budget.ANALYSIS.key}:triangulation"
_SOURCES = ("journeys", "experiment", "geo_test")


def other_sources(project: Project) -> list[Analysis[Any, Any]]:
    """Each sample is a business of its own, whose channels are not those of any other data."""
    business = project.datasets[budget.ANALYSIS.root.key].sample
    return [
        analysis
        for analysis in project.runnable()
        if analysis.key in _SOURCES and project.datasets[analysis.key].sample == business
    ]


def triangulation_of(
    project: Project, returns: "ReturnsResult", sources: list[Analysis[Any, Any]] | None = None
) -> "TriangulationResult | None":
    """None without a lift test or another source. By default they all count, and are run."""
    from apportion.triangulation import TriangulationSettings, triangulate

    others = []
    for analysis in other_sources(project) if sources is None else sources:
        with suppress(InputError):  # Its own page, and the report, say why it has no result.
            others.append(project.result(analysis))
    if not others and not returns.drivers.settings.lift_tests:
        return None
    settings = TriangulationSettings.parse(project.choices.get(CHOICES, {}))
    # A choice of a driver that has since gone, or lost its cost, waits for its return.
    offered = {"", *returns.measure("roi")["estimate"].dropna().index}
    channels = {name: driver for name, driver in settings.channels.items() if driver in offered}
    return triangulate(returns, others, settings.model_copy(update={"channels": channels}))
