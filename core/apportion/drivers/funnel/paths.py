"""A driver's total effect, split into what it does by itself and what it does through others."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.data.causal_graph import CausalGraph, Feed
from apportion.drivers.funnel.model import FunnelModel
from apportion.drivers.model import DriverModel, interval_of

_CLEAR_HARM = 0.25
"""Of a driver's effect. A judgement: a misjudged curve can take a true zero some way below it."""


@dataclass(frozen=True, eq=False)
class EffectPaths:
    """Amounts are per record. Rows are as in `Estimates`, and columns follow the drivers."""

    graph: CausalGraph
    direct: Floats
    indirect: Floats
    """With `direct`, it adds up to Type 1 on the data basis."""
    through: dict[Feed, float]
    """A driver's indirect part, by the first driver or other cause of the target on its way."""
    induced: dict[Feed, Floats]
    """How much of a fed variable would go without a driver."""

    @classmethod
    def of(cls, model: DriverModel, type1: Floats) -> "EffectPaths | None":
        """None without links."""
        if not isinstance(model, FunnelModel):
            return None
        graph = CausalGraph.of(model.fitted.settings)
        indirect, through, induced = np.zeros_like(type1), {}, dict[Feed, Floats]()
        for j, driver in enumerate(graph.settings.drivers):
            if not (followers := graph.followers(driver)):
                continue
            causes = [name for name in followers if name not in model.proxies]
            is_open = model.opened and set(causes) & set(graph.settings.non_confounders)
            splitter = model.opened if model.opened and is_open else model
            indirect[:, j] = _lost(model, driver) - _lost(splitter, driver, causes)
            for name, share in _shares(splitter, graph, driver, causes).items():
                through[driver, name] = share * float(indirect[0, j])
            moves = (model.opened or model).moves({driver: model.neutral[driver]}, len(type1))
            induced |= {(driver, name): -rows for name, rows in moves.items()}
        return cls(graph, type1 - indirect, indirect, through, induced)


def proxies_in(model: FunnelModel) -> frozenset[str]:
    """The fed variables whose slope cannot be what they cause, as they stand for demand too.

    They give themselves away: with one of them held, an activity that does good seems to do harm.
    """
    settings, found = model.fitted.settings, set()
    graph = CausalGraph.of(settings)
    for driver in (name for name, kind in settings.kinds.items() if kind == "activity"):
        followers = graph.followers(driver)
        credited = [name for name in followers if name in settings.drivers]
        for name in (name for name in followers if name not in credited):
            free, held = (_lost(model, driver, names) for names in (credited, [*credited, name]))
            _, upper = interval_of(held, 0.95)
            size = _CLEAR_HARM * abs(free[0])
            if not upper >= 0 and held[0] < min(free[0], 0) - size:
                found.add(name)
    return frozenset(found)


def held_answer(model: FunnelModel, driver: str) -> float:
    """The Type 1 that a driver would seem to have if all that it feeds were held."""
    return float(_lost(model, driver, [e.name for e in model.equations], draws=False)[0])


def _lost(
    model: FunnelModel, driver: str, held: Collection[str] = (), *, draws: bool = True
) -> Floats:
    rows = model.expect([{}, {driver: model.neutral[driver]}], held=held, draws=draws).rows
    return rows[:, 0] - rows[:, 1]


def _shares(
    model: FunnelModel, graph: CausalGraph, driver: str, causes: list[str]
) -> dict[str, float]:
    """Each cause is let go in turn, from the top. A driver takes along what it alone moves."""
    held, parts = set(causes), {}
    before = _lost(model, driver, held, draws=False)[0]
    for name in causes:
        if name in held:
            below = graph.followers(name) if name in graph.settings.drivers else []
            held -= {name, *(n for n in below if not _bypasses(graph, driver, name, n))}
            after = _lost(model, driver, held, draws=False)[0]
            parts[name], before = after - before, after
    total = sum(parts.values())
    return {name: float(part / total) for name, part in parts.items()} if total else {}


def _bypasses(graph: CausalGraph, driver: str, avoided: str, name: str) -> bool:
    """Whether the driver reaches a variable without passing another."""
    feeders = set(graph.feeders(name)) - {avoided}
    return driver in feeders or any(_bypasses(graph, driver, avoided, each) for each in feeders)
