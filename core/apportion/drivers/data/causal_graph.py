"""The roles and the links between variables as one graph, which says what is held for a driver."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from apportion.drivers.data.column_types import Kind
from apportion.drivers.settings import DriverSettings
from apportion.errors import InputError
from apportion.results import Check
from apportion.wording import listing

Feed: TypeAlias = tuple[str, str]
"""A feeder, and the variable that it moves."""


@dataclass(frozen=True, eq=False)
class CausalGraph:
    """Drivers and confounders move the target, and each feeder moves what it feeds."""

    settings: DriverSettings
    dag: Any
    """A pgmpy `DAG`."""

    @classmethod
    def of(cls, settings: DriverSettings) -> "CausalGraph":
        from pgmpy.base import DAG

        causes = (*settings.drivers, *settings.confounders)
        arrows = [*((name, settings.target) for name in causes), *settings.feeds]
        try:
            dag = DAG(arrows)
        except ValueError as error:
            raise InputError(_loop_among(arrows, settings), setting="feeds") from error
        dag.add_nodes_from(settings.non_confounders)
        return cls(settings, dag)

    @property
    def fed(self) -> list[str]:
        """The variables that have a feeder, each after all that move it."""
        names = dict.fromkeys(fed for _, fed in self.settings.feeds)
        return sorted(names, key=lambda name: len(self.causes(name)))

    def feeders(self, name: str) -> list[str]:
        return list(self.dag.get_parents(name))

    def causes(self, name: str) -> set[str]:
        """All that move it, at any remove."""
        return set(self.dag.get_ancestors(name)) - {name}

    def followers(self, name: str) -> list[str]:
        """The variables that move when it does. To hold one would hide part of its effect."""
        return [other for other in self.fed if name in self.causes(other)]

    def held_for(self, driver: str) -> list[str]:
        moving = {driver, *self.followers(driver)}
        return [n for n in (*self.settings.drivers, *self.settings.confounders) if n not in moving]


def are_linked(settings: DriverSettings, one: str, other: str) -> bool:
    """Whether either moves the other."""
    if not settings.feeds:
        return False
    graph = CausalGraph.of(settings)
    return one in graph.causes(other) or other in graph.causes(one)


def with_links_settled(settings: DriverSettings) -> tuple[DriverSettings, list[Check]]:
    """The roles that the links imply, and only the links that add to the roles."""
    if not settings.feeds:
        return settings, []
    target = settings.target
    named = dict.fromkeys(name for link in settings.feeds for name in link)
    if strays := [f"“{name}”" for name in named if name not in (target, *settings.explanatory)]:
        raise InputError(
            f"A link names {listing(strays)}, which must then be a driver, a confounder or a "
            "non-confounder. Give it one of those roles, or remove the link.",
            setting="feeds",
        )
    graph, checks = CausalGraph.of(settings), []
    upstream = set().union(*map(graph.causes, (*settings.drivers, *settings.confounders)))
    if opening := [name for name in settings.non_confounders if name in upstream]:
        seen = (
            f"Taken as a confounder, for it feeds a driver or a confounder: {listing(opening)}. "
            f"Whatever moves it may move {target} too, and would otherwise get no credit."
        )
        checks.append(Check("Roles from links", "pass", seen))
    if outcomes := [name for name in settings.non_confounders if target in graph.causes(name)]:
        seen = f"Never held, as {target} itself moves it: {listing(outcomes)}. Nothing flows by it."
        checks.append(Check("Bad controls", "pass", seen))
    links = (link for link in settings.feeds if not {target, *outcomes} & set(link))
    update = {
        "confounders": (*settings.confounders, *opening),
        "non_confounders": tuple(n for n in settings.non_confounders if n not in opening),
        "feeds": tuple(dict.fromkeys(links)),
    }
    return settings.model_copy(update=update), checks


def _loop_among(arrows: list[Feed], settings: DriverSettings) -> str:
    import networkx as nx

    loop, target = dict(nx.find_cycle(nx.DiGraph(arrows))), settings.target
    if target in loop:
        return (
            f"{target} cannot feed “{loop[target]}”, which leads back to {target}. What the target "
            "causes is a bad control: holding it hides the drivers' effects. Make it a "
            "non-confounder that feeds nothing, or remove the link."
        )
    steps = listing((f"“{feeder}” feeds “{fed}”" for feeder, fed in loop.items()), most=12)
    return f"The links make a loop: {steps}. Keep only the direction that matters most."


def link_checks(
    asked: DriverSettings, kept: DriverSettings, kinds: Mapping[str, Kind]
) -> list[Check]:
    """Of the links that are left once some variables have been set aside."""
    if labels := [f"“{fed}”" for _, fed in kept.feeds if kinds[fed] == "category"]:
        raise InputError(
            f"Only a number or a yes/no column can be fed, and {labels[0]} holds categories. "
            "Remove the link, or make a yes/no column of the category that matters.",
            setting="feeds",
        )
    if lost := [f"{a} feeds {b}" for a, b in asked.feeds if (a, b) not in kept.feeds]:
        seen = f"A variable in them was set aside, so these links are not used: {listing(lost)}."
        advice = "Mend that column, or link its neighbours to each other."
        return [Check("Links set aside", "review", seen, advice, setting="feeds")]
    return []
