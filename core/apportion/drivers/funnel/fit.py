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
        target = fit(held, progress=progress, **options)
        funnel = FunnelModel(target, tuple(chain), records, np.arange(len(records)))
        if (direct := _less_what_flows_on(held, funnel)) is not held:
            return replace(funnel, target_model=fit(direct, progress=progress, **options))
        return funnel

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


def _less_what_flows_on(held: Records, funnel: FunnelModel) -> Records:
    """A lift test or a range for ROI speaks of a total effect, and the target's model does not.

    So what a unit of the driver brings by way of other drivers is taken off them first.
    """
    settings, per_unit = held.settings, {}
    fed = [equation.name for equation in funnel.equations if equation.name in settings.drivers]
    for name in {*held.roi_ranges, *(test.driver for test in settings.lift_tests)}:
        if held.kinds.get(name) != "category" and (mean := held.table[name].mean()):
            without = [{name: 0.0}]
            direct, total = (funnel.expect(without, draws=False, held=h).value for h in (fed, ()))
            per_unit[name] = float((direct - total)[0] / mean)
    if not any(per_unit.values()):
        return held

    def direct_test(test: LiftTest) -> LiftTest:
        flows = per_unit.get(test.driver, 0.0) * test.spend_change
        ends = {end: getattr(test, end) - flows for end in ("lift", "lower", "upper")}
        return test.model_copy(update=ends)

    def direct_range(name: str, low: float, high: float) -> tuple[float, float]:
        flows = per_unit.get(name, 0.0) / held.unit_costs[name]
        return max(low - flows, 0.0), max(high - flows, _LEAST_RANGE * (high - low))

    tests = tuple(map(direct_test, settings.lift_tests))
    return replace(
        held,
        settings=settings.model_copy(update={"lift_tests": tests}),
        roi_ranges={name: direct_range(name, *ends) for name, ends in held.roi_ranges.items()},
    )
