"""What each analysis found that some spend brought, in that analysis's own names and units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isclose, nan
from statistics import NormalDist
from typing import Literal, TypeAlias

import numpy as np

from apportion.arrays import Floats
from apportion.drivers import DriverResult, LiftTest
from apportion.impact import ExperimentResult, GeoTestResult
from apportion.impact.experiment.analysis import cost_of
from apportion.impact.geo import measures as geo
from apportion.journeys import JourneyResult
from apportion.journeys.data.names import costs_by_channel
from apportion.journeys.holdouts import tested_conversions
from apportion.journeys.measures import METHOD_TITLES
from apportion.tables.columns import plain
from apportion.wording import listing

Design: TypeAlias = Literal["mix", "calibration", "spend_test", "user_test", "journeys", "rule"]
"""A "calibration" is a test that the mix model was fitted to. A "spend_test" moved some spend, and
a "user_test" kept people from a channel. A "rule" shares out conversions without claiming a cause.
"""
OtherResult: TypeAlias = JourneyResult | GeoTestResult | ExperimentResult


@dataclass(frozen=True, eq=False)
class Lift:
    """`spend` brought so much of `outcome`."""

    source: str
    design: Design
    name: str
    """What the user's choice of a driver is kept under."""
    outcome: str
    amounts: Floats
    """The estimate, and the ends of its interval at `level`."""
    level: float
    spend: float
    """NaN where none was given."""
    covers: str
    clues: tuple[str, ...] = ()
    """Other names that may give its channel away."""
    in_money: float | None = None
    """The worth of a unit of the outcome, where its own analysis has one."""
    is_calibrated: bool = False
    """Whether a holdout test moved it."""


def lift_tests(drivers: DriverResult) -> Iterator[Lift]:
    records = drivers.whole.records
    for test in records.settings.lift_tests:
        if test.driver not in records.unit_costs:
            continue
        # A test gives real amounts, where the table repeats a national one in every group.
        column = records.table[test.driver]
        counted = records.national.counted(column).sum() / column.sum()
        is_regional = (
            0 < len(test.groups) < len(records.groups) and test.groups[0] in records.groups
        )
        yield Lift(
            "Lift test",
            "calibration" if _was_used(test, drivers) else "spend_test",
            test.driver,
            records.settings.target,
            np.array([test.lift, test.lower, test.upper]),
            test.level,
            test.spend_change * records.unit_costs[test.driver] / counted,
            f"{test.start} to {test.end}" + f" in {listing(test.groups, most=3)}" * is_regional,
        )


def lifts_of(
    others: Sequence[OtherResult], drivers: DriverResult, *, by_count: bool
) -> Iterator[Lift]:
    """Less the tests that were sent to the mix model. `by_count` prefers conversions to value."""
    sent, geo_tests = drivers.settings.lift_tests, 0
    for result in others:
        if isinstance(result, JourneyResult):
            yield from _of_journeys(result, by_count=by_count)
        elif isinstance(result, ExperimentResult):
            found = _of_experiment(result, drivers.settings.target)
            yield from (lift for lift in found if not _is_among(lift, sent))
        else:
            geo_tests += 1
            lift = _of_geo_test(result, "Geo test" + f" {geo_tests}" * (geo_tests > 1))
            # Another reading of a test, with another cool-down say, is still that test.
            is_sent = any(
                (test.start, test.end) == result.days
                and {*test.groups} in (set(), {*result.treated})
                for test in sent
            )
            yield from () if is_sent or _is_among(lift, sent) else (lift,)


def _was_used(test: LiftTest, drivers: DriverResult) -> bool:
    name = f"Lift test of {test.driver} from {test.start}"
    return any(c.name == name and not c.seen.startswith("Not used") for c in drivers.checks)


def _is_among(lift: Lift, tests: Sequence[LiftTest]) -> bool:
    return any(isclose(abs(lift.amounts[0]), abs(test.lift)) for test in tests)


def _of_geo_test(result: GeoTestResult, name: str) -> Lift:
    settings, found = result.settings, result.measures
    lift = geo.LIFT_WITH_COOLDOWN if geo.LIFT_WITH_COOLDOWN.key in found else geo.LIFT
    amounts, spend = np.array(result.row(geo.TEST, lift.key)[2:]), nan
    if geo.ROI.key in found:  # Its interval also holds the doubt about the change in spend.
        spend = abs(result.row(geo.TEST, geo.SPEND_CHANGE.key).estimate)
        amounts = np.array(result.row(geo.TEST, geo.ROI.key)[2:]) * spend / settings.value
    first, last = result.days or result.span[:2]
    return Lift(
        name,
        "spend_test",
        name,
        settings.metric,
        amounts,
        settings.level,
        spend,
        f"{first} to {last} in {listing(result.treated, most=3)}",
        (settings.spend or "",),
        None if settings.value == 1 else settings.value,
    )


def _of_experiment(result: ExperimentResult, target: str) -> Iterator[Lift]:
    settings, totals = result.settings, result.measure("incremental")
    metrics = list(result.labels)
    metric = next((name for name in metrics if plain(name) == plain(target)), metrics[0])
    for (arm, measured), item in result.items.items():
        if measured == metric and item in totals.index:
            yield Lift(
                f"Experiment ({arm})",
                "user_test",
                arm,
                metric,
                totals.loc[item].to_numpy(float) * (-1 if settings.lower_is_better else 1),
                settings.level,
                cost_of(arm, settings) or nan,
                "The people in the test",
                (settings.arm,),
                settings.value if settings.value != 1 and metric == metrics[0] else None,
            )


def _of_journeys(result: JourneyResult, *, by_count: bool) -> Iterator[Lift]:
    settings, prepared, method = result.settings, result.prepared, result.methods[0]
    channels, level = prepared.paths.channels, settings.level
    outcome, each, in_money = str(settings.converted or settings.conversions), 1.0, None
    credit = result.measure(method)
    if prepared.value and not by_count:
        outcome, each = settings.value or outcome, prepared.value / prepared.conversions
        credit, in_money = result.measure(f"{method}_value"), 1.0
    tested = tested_conversions(prepared, settings)
    reach = NormalDist().inv_cdf((1 + level) / 2) * np.array([0, -1, 1])
    for channel, cost in zip(channels, costs_by_channel(channels, settings), strict=True):
        lift = Lift(
            f"Journeys ({METHOD_TITLES[method]})",
            "journeys" if result.leads_with_incremental else "rule",
            channel,
            outcome,
            credit.reindex([channel]).to_numpy(float)[0],
            level,
            cost,
            "Tracked journeys",
            in_money=in_money,
            is_calibrated=channel in tested and method == "incremental",
        )
        yield lift
        if channel in tested:
            amounts = each * (tested[channel][0] + reach * tested[channel][1])
            yield replace(
                lift,
                source="Holdout test",
                design="user_test",
                amounts=amounts,
                is_calibrated=False,
            )
