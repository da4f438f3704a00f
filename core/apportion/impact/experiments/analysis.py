"""Did any arm of an experiment beat the control?"""

from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import Estimate, bounds_text, p_text
from apportion.impact.experiments import over_time, totals, variance
from apportion.impact.experiments.checks import balance, balance_check, rollout_check, split_check
from apportion.impact.experiments.comparisons import (
    Group,
    compare,
    group_of,
    posterior_lifts,
    relative_lift,
)
from apportion.impact.experiments.design import Design, design_of
from apportion.impact.experiments.settings import ExperimentSettings, Test
from apportion.results import Check, Progress, Result, Row, no_progress, tidy
from apportion.tables.cells import in_parallel


@dataclass(frozen=True, kw_only=True, eq=False)
class ExperimentResult(Result):
    settings: ExperimentSettings
    control: str
    items: dict[tuple[str, str], str]
    """The table's item for each arm and metric."""
    tests: dict[str, Test]
    """The test used for each metric."""
    yes_no: frozenset[str]
    """The metrics that are rates."""
    arms: pd.DataFrame
    """One row a metric and arm: units, and the mean with its bounds."""
    balance: pd.DataFrame
    curves: dict[str, pd.DataFrame]
    """For each metric, the arms' means by period."""
    start: object
    """The first treated period, where there are periods."""


@dataclass(eq=False)
class _Reading:
    """What one metric says."""

    metric: str
    groups: list[Group]
    test: Test
    is_yes_no: bool
    measures: dict[int, dict[str, tuple[float, ...]]] = field(default_factory=dict)
    """By arm and measure: the estimate and any bounds."""
    checks: list[Check] = field(default_factory=list)
    curves: pd.DataFrame | None = None


def analyse_experiment(
    table: pd.DataFrame, settings: ExperimentSettings, progress: Progress = no_progress
) -> ExperimentResult:
    traits = tuple(dict.fromkeys((*settings.before, *settings.confounders)))
    roles = [settings.arm, settings.unit, settings.period, *settings.metrics, *traits]
    columns.require_one_role_each(table, roles)
    design = design_of(table, settings)
    earlier = [columns.numbers(table, name) for name in settings.before]
    readings = []
    for done, metric in enumerate(settings.metrics):
        progress(done / len(settings.metrics), f"Comparing {metric}")
        readings.append(_read(metric, columns.numbers(table, metric), earlier, design, settings))
    _correct(readings, settings)

    items, found = {}, []
    for reading in readings:
        for arm, measures in reading.measures.items():
            name = design.arms[arm]
            item = name if len(readings) == 1 else f"{name}: {reading.metric}"
            items[name, reading.metric] = item
            found += [Row(item, measure, *values) for measure, values in measures.items()]
    differences = balance(table, design, traits)
    fairness = [] if design.holds_totals else [split_check(design, settings)]
    fairness += [balance_check(differences)] if len(differences) else []
    fairness += (
        [rollout_check(_compares_within_periods(design, settings))] if design.split_changes else []
    )
    if design.unit is not None and design.has_repeats and settings.per != "unit_total":
        fairness += totals.rows_checks(design, design.unit)
    at_random = not design.holds_totals and all(check.verdict != "fail" for check in fairness)
    means = [
        (each.metric, name, len(group.values), *group.mean.row("", "", settings.level)[2:])
        for each in readings
        for name, group in zip(design.arms, each.groups, strict=True)
    ]
    return ExperimentResult(
        table=tidy(found),
        checks=(*design.checks, *fairness, *(c for each in readings for c in each.checks)),
        summary=_summary(readings[0], design, settings),
        claim="causal" if at_random else "assumed",
        settings=settings,
        control=design.arms[design.control],
        items=items,
        tests={each.metric: each.test for each in readings},
        yes_no=frozenset(each.metric for each in readings if each.is_yes_no),
        arms=pd.DataFrame(means, columns=["metric", "arm", "units", "mean", "lower", "upper"]),
        balance=differences,
        curves={each.metric: each.curves for each in readings if each.curves is not None},
        start=design.timeline.labels[design.start] if design.timeline else None,
    )


def _read(
    metric: str, raw: Floats, earlier: list[Floats], design: Design, settings: ExperimentSettings
) -> _Reading:
    unit = design.unit

    def grouped(values: Floats, earlier: list[Floats], per: str) -> list[Group]:
        if unit is not None and design.has_repeats and per == "unit_total":
            return totals.unit_totals(raw, earlier, design, unit)
        return in_parallel(
            lambda rows: group_of(values[rows], None if unit is None else unit[rows], per),
            design.tested,
        )

    values, groups = raw, grouped(raw, [], settings.per)
    is_yes_no = all(group.is_yes_no for group in groups)
    if settings.test == "proportions" and not is_yes_no:
        raise InputError(
            f"A test of proportions needs one yes or no a unit; “{metric}” is not that."
        )
    checks = _data_checks(metric, raw, groups, design)
    earlier = [*earlier, *variance.own_history(raw, design)] * (settings.test != "proportions")
    if earlier:
        values = variance.adjusted(raw, earlier, design.tested)
        plain, groups = groups, grouped(values, earlier, settings.per)
        checks += _noise_check(metric, plain[design.control], groups[design.control])
    test, within_periods = settings.test, _compares_within_periods(design, settings)
    if test == "auto":
        test = "proportions" if is_yes_no and values is raw and not within_periods else "welch"
        test = "paired" if design.crossed else test
    reading = _Reading(metric, groups, test, is_yes_no, checks=checks)

    level, control, lifts = settings.level, groups[design.control], {}
    by_unit = None
    if design.has_repeats and not within_periods and settings.per != "unit_total":
        by_unit = grouped(values, earlier, "unit_total")
    for arm, group in enumerate(groups):
        if arm == design.control:
            continue
        reading.measures[arm] = dict.fromkeys(("lift", "p_value", "p_corrected"), (nan,))
        measures = reading.measures[arm]
        if min(len(group.values), len(control.values)) < 2:
            continue
        if within_periods and design.period is not None:
            lifts[arm] = over_time.lift_within_periods(values, design, design.period, arm)
            bounds, p_value = lifts[arm].interval(level), lifts[arm].p_value
        else:
            lifts[arm], bounds, p_value = compare(group, control, test, level)
        measures |= {"lift": (lifts[arm].value, *bounds), "p_value": (p_value,)}
        total = np.multiply(measures["lift"], group.weight)
        if by_unit:
            gain = by_unit[arm].mean.minus(by_unit[design.control].mean).times(by_unit[arm].weight)
            total = np.array([gain.value, *gain.interval(level)])
        measures["incremental"] = tuple(total)
        more: dict[str, Estimate | None] = {
            "relative_lift": relative_lift(lifts[arm], control.mean)
        }
        if design.period is not None:
            more["area"] = over_time.area(values, design, design.period, arm)
        measures |= {name: each.row("", "", level)[2:] for name, each in more.items() if each}
        if metric == settings.metrics[0] and (cost := _cost(design.arms[arm], settings)):
            roi = total * settings.value / cost * (-1 if settings.lower_is_better else 1)
            measures["roi"] = (roi[0], *sorted(roi[1:]))
    if lifts:
        draws = posterior_lifts(groups, design.control, lifts, "paired" if within_periods else test)
        _add_chances(reading, draws, settings)
    if design.timeline and design.period is not None:
        curves = over_time.curves(raw, design, design.period).set_axis(design.arms, axis=1)
        reading.curves = curves.set_axis(design.timeline.labels[curves.index])
    return reading


def _compares_within_periods(design: Design, settings: ExperimentSettings) -> bool:
    return design.split_changes and settings.test in ("auto", "welch") and settings.per == "row"


def _cost(arm: str, settings: ExperimentSettings) -> float | None:
    costs = {columns.plain_label(name): cost for name, cost in settings.costs.items()}
    return costs.get(columns.plain_label(arm), settings.cost)


def _add_chances(reading: _Reading, draws: dict[int, Floats], settings: ExperimentSettings) -> None:
    gains = np.array(list(draws.values())) * (-1 if settings.lower_is_better else 1)
    best = gains.max(axis=0).clip(0)
    for arm, gain in zip(draws, gains, strict=True):
        reading.measures[arm] |= {
            "chance_to_win": (float(np.mean(gain > 0) + np.mean(gain == 0) / 2),),
            "chance_best": (float(np.mean((gain == best) & (gain > 0))),),
            "expected_loss": (float(np.mean(best - gain)),),
        }


def _correct(readings: list[_Reading], settings: ExperimentSettings) -> None:
    """Correct the p-values as one family, across arms and metrics."""
    every = (measures for each in readings for measures in each.measures.values())
    tested = [measures for measures in every if not np.isnan(measures["p_value"][0])]
    p_values = [measures["p_value"][0] for measures in tested]
    if len(tested) > 1 and settings.correction != "none":
        from statsmodels.stats.multitest import multipletests

        p_values = multipletests(p_values, method=settings.correction)[1]
    for measures, p_value in zip(tested, p_values, strict=True):
        measures["p_corrected"] = (float(p_value),)


def _data_checks(metric: str, values: Floats, groups: list[Group], design: Design) -> list[Check]:
    checks = []
    if np.isnan(values.sum()):
        blanks = [int(np.isnan(values[rows]).sum()) for rows in design.tested]
        where = wording.listing(
            f"{n:,} in {arm}" for arm, n in zip(design.arms, blanks, strict=True) if n
        )
        if where:
            seen = f"Left out the rows with a blank “{metric}”: {where}."
            checks.append(Check("Blanks", "review", seen, "If a blank means 0, fill it in."))
    for arm, group in zip(design.arms, groups, strict=True):
        if len(group.values) < 2:
            seen = (
                f"{arm} has {wording.count(len(group.values), 'unit')} with a value of “{metric}”."
            )
            checks.append(
                Check("Too little data", "fail", seen, "A comparison needs at least two.")
            )
    return checks


def _noise_check(metric: str, plain: Group, adjusted: Group) -> list[Check]:
    if not plain.mean.error > 0:
        return []
    removed = wording.percent(max(0, 1 - (adjusted.mean.error / plain.mean.error) ** 2))
    seen = f"What was known before the test took out {removed} of the variance of “{metric}”."
    return [Check("Variance reduction", "pass", seen)]


def _summary(reading: _Reading, design: Design, settings: ExperimentSettings) -> str:
    """The best arm on the first metric."""
    lifts = {arm: each["lift"] for arm, each in reading.measures.items() if len(each["lift"]) > 1}
    if not lifts:
        return "Too little data: a comparison needs at least two units in each arm."
    sign, alpha = -1 if settings.lower_is_better else 1, 1 - settings.level
    p_values = {arm: reading.measures[arm]["p_corrected"][0] for arm in lifts}
    clear = [arm for arm in lifts if p_values[arm] < alpha]
    arm = max(clear or lifts, key=lambda arm: sign * lifts[arm][0])
    row, unit = Row("", "", *lifts[arm]), ""
    if reading.is_yes_no:
        row, unit = Row("", "", *np.multiply(lifts[arm], 100)), " percentage points"
    amount = f"{wording.number(row.estimate, signed=True)}{unit}{bounds_text(row, settings.level)}"
    name, control, p_value = design.arms[arm], design.arms[design.control], p_text(p_values[arm])
    if clear:
        return f"Against {control}, {name} changed {reading.metric} by {amount}, with {p_value}."
    return (
        f"No arm clearly changed {reading.metric} against {control}: {name} differs by {amount}, "
        f"with {p_value}."
    )
