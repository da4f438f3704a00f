"""A metric compared between arms, where the rows are units or their visits."""

from dataclasses import replace

import numpy as np

from apportion import wording
from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact.experiment import cuped, over_time, unit_totals
from apportion.impact.experiment.comparisons import Compared, Comparison, Group, compare, group_of
from apportion.impact.experiment.design import Design
from apportion.impact.experiment.metrics import Metric
from apportion.impact.experiment.ratios import linearised, linearised_by_period
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.results import Check
from apportion.tables.read.cells import in_parallel


def compare_means(
    metric: Metric, earlier: list[Floats], design: Design, settings: ExperimentSettings
) -> Compared:
    if metric.denominators is None:
        return _of_values(metric.name, metric.values, earlier, design, settings)
    if design.compares_within_periods(settings):
        values = linearised_by_period(metric, design)
    else:
        values = linearised(metric.values, metric.denominators, design.tested)
    by_row = settings.model_copy(update={"per": "row"})
    ratio = _of_values(metric.name, values, earlier, design, by_row)
    if metric.per in (None, design.size_column):
        sizes = [metric.denominators[rows].sum() for rows in design.tested]
        totals = {arm: lift.figures * sizes[arm] for arm, lift in ratio.lifts.items()}
    else:
        # An arm can change the denominator too, so what it added is read from the numerator.
        totals = _of_values(
            metric.name, np.nan_to_num(metric.values), earlier, design, by_row
        ).totals
    return replace(ratio, totals=totals, is_rate=metric.counts_successes, values=None)


def _of_values(
    name: str, raw: Floats, earlier: list[Floats], design: Design, settings: ExperimentSettings
) -> Compared:
    unit = design.unit

    def grouped(values: Floats, earlier: list[Floats], per: str) -> list[Group]:
        if unit is not None and design.has_repeats and per == "unit_total":
            return unit_totals.unit_totals(raw, earlier, design, unit)
        return in_parallel(
            lambda rows: group_of(values[rows], None if unit is None else unit[rows], per),
            design.tested,
        )

    values, groups, checks = raw, grouped(raw, [], settings.per), []
    is_yes_no = all(group.is_yes_no for group in groups)
    if settings.test == "proportions" and not is_yes_no:
        raise InputError(
            f"A test of proportions needs one yes or no a unit; “{name}” is not that.",
            setting="test",
        )
    earlier = [*earlier, *cuped.own_history(raw, design)] * (settings.test != "proportions")
    if earlier:
        values = cuped.adjusted(raw, earlier, design.tested)
        plain, groups = groups, grouped(values, earlier, settings.per)
        checks = _noise_check(name, plain[design.control], groups[design.control])
    test, within_periods = settings.test, design.compares_within_periods(settings)
    if test == "auto":
        test = "proportions" if is_yes_no and values is raw and not within_periods else "welch"
        test = "paired" if design.crossed else test

    level, control, lifts, totals = settings.level, groups[design.control], {}, {}
    by_unit = None
    if design.has_repeats and not within_periods and settings.per != "unit_total":
        by_unit = grouped(values, earlier, "unit_total")
    for arm, group in enumerate(groups):
        if arm == design.control or min(group.size, control.size) < 2:
            continue
        if within_periods and design.period is not None:
            lift = over_time.lift_within_periods(values, design, design.period, arm)
            lifts[arm] = Comparison.of(lift, level)
        else:
            lifts[arm] = compare(group, control, test, level)
        totals[arm] = lifts[arm].figures * group.weight
        if by_unit:
            gain = by_unit[arm].mean.minus(by_unit[design.control].mean)
            totals[arm] = Comparison.of(gain, level).figures * by_unit[arm].weight
    return Compared(groups, test, is_yes_no, lifts, totals, within_periods, checks, values)


def _noise_check(metric: str, plain: Group, adjusted: Group) -> list[Check]:
    if not plain.mean.error > 0:
        return []
    removed = wording.percent(max(0, 1 - (adjusted.mean.error / plain.mean.error) ** 2))
    seen = f"What was known before the test took out {removed} of the variance of “{metric}”."
    return [Check("Variance reduction", "pass", seen)]
