"""Fitting a funnel: an equation for each fed variable, and then the target."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from apportion.drivers.data.causal_graph import CausalGraph
from apportion.drivers.funnel.equation import Equation, equation_records
from apportion.drivers.funnel.model import FunnelModel
from apportion.drivers.funnel.paths import proxies_in
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.model import DriverModel
from apportion.drivers.records import Records
from apportion.results import Progress, no_progress

_LEAST_RANGE = 0.1  # Of a range for ROI, where what flows through other drivers fills it alone.


def fit_funnel(
    records: Records,
    fit: Callable[..., DriverModel],
    progress: Progress = no_progress,
    *,
    equations: Mapping[str, Mapping[str, Any]] | None = None,
    **options: Any,
) -> FunnelModel:
    """`fit` fits one model to records without links. A refit has options for `equations`."""
    settings, graph = records.settings, CausalGraph.of(records.settings)
    is_refit = equations is not None
    fitted = []
    for name in (n for n in graph.fed if not is_refit or n not in settings.non_confounders):
        progress(0.0, f"Fitting what feeds {name}")
        own = equation_records(records, name, graph.feeders(name))
        chosen = options | dict(equations[name]) if equations else {}
        fitted.append(Equation(own, fit(own, **chosen), records.ranked.index(name)))

    def holding(chain: list[Equation]) -> FunnelModel:
        held = _target_records(records, chain)
        feeders = _with_known_totals(held, graph)
        target = fit(_without_totals(held, feeders), progress=progress, **options)
        funnel = FunnelModel(target, tuple(chain), records, np.arange(len(records)))
        if not feeders:
            return funnel
        direct = _less_what_flows_on(held, funnel, feeders)
        return replace(funnel, target_model=fit(direct, progress=progress, **options))

    needed = [equation for equation in fitted if equation.name not in settings.non_confounders]
    funnel, opened = holding(needed), holding(fitted) if needed != fitted else None
    if is_refit:
        return funnel
    return replace(funnel, opened=opened, proxies=proxies_in(opened or funnel))


def _target_records(records: Records, equations: list[Equation]) -> Records:
    """Each fed variable that is no driver is held, by the part that its feeders do not explain."""
    settings = records.settings
    parts = {e.name: e.unexplained for e in equations if e.name not in settings.drivers}
    update = {
        "confounders": tuple(dict.fromkeys([*settings.confounders, *parts])),
        "non_confounders": tuple(name for name in settings.non_confounders if name not in parts),
        "feeds": (),
    }
    return replace(
        records,
        table=records.table.assign(**parts),
        settings=settings.model_copy(update=update),
        kinds={**records.kinds, **dict.fromkeys(parts, "numeric")},
        followers=frozenset(e.name for e in equations if e.name not in parts),
    )


def _with_known_totals(held: Records, graph: CausalGraph) -> list[str]:
    """The drivers that feed another, and that have a lift test or a range for ROI.

    Those speak of a total effect, and the target's model does not. So it is fitted without them
    first, to learn what flows on through the other drivers.
    """
    known = {*held.roi_ranges, *(test.driver for test in held.settings.lift_tests)}
    return [
        name
        for name in held.settings.drivers
        if name in known and held.kinds[name] != "category" and held.table[name].mean()
        if held.followers.intersection(graph.followers(name))
    ]


def _without_totals(held: Records, feeders: list[str]) -> Records:
    tests = tuple(test for test in held.settings.lift_tests if test.driver not in feeders)
    ranges = {name: ends for name, ends in held.roi_ranges.items() if name not in feeders}
    return _knowing(held, tests, ranges)


def _less_what_flows_on(held: Records, funnel: FunnelModel, feeders: list[str]) -> Records:
    """What each feeder brings by way of other drivers is taken off its tests and range."""

    def per_record(name: str) -> float:
        without = [{name: 0.0}]
        direct, total = (
            funnel.expect(without, draws=False, held=names).value[0]
            for names in (held.followers, ())
        )
        return float(direct - total)

    flows = {name: per_record(name) for name in feeders}

    def direct_test(test: LiftTest) -> LiftTest:
        if test.driver not in flows:
            return test
        # A test counts a national amount once, though each group's record repeats it.
        usual = held.national.counted(held.table[test.driver]).mean()
        indirect = flows[test.driver] * test.spend_change / usual
        ends = {end: getattr(test, end) - indirect for end in ("lift", "lower", "upper")}
        return test.model_copy(update=ends)

    def direct_range(name: str, low: float, high: float) -> tuple[float, float]:
        indirect = flows.get(name, 0.0) / (held.unit_costs[name] * held.table[name].mean())
        return max(low - indirect, 0.0), max(high - indirect, _LEAST_RANGE * (high - low))

    ranges = {name: direct_range(name, *ends) for name, ends in held.roi_ranges.items()}
    return _knowing(held, tuple(map(direct_test, held.settings.lift_tests)), ranges)


def _knowing(
    held: Records, tests: tuple[LiftTest, ...], ranges: Mapping[str, tuple[float, float]]
) -> Records:
    settings = held.settings.model_copy(update={"lift_tests": tests})
    return replace(held, settings=settings, roi_ranges=ranges)
