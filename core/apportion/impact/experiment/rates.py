"""A metric compared between arms, where the rows are totals and a column counts their units."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact.estimates import Estimate, sums_by, weighted_mean
from apportion.impact.experiment.comparisons import Compared, Comparison, Group, compare, group_of
from apportion.impact.experiment.design import Design
from apportion.impact.experiment.metrics import Metric
from apportion.impact.experiment.ratios import linearised
from apportion.impact.experiment.settings import ExperimentSettings, Test
from apportion.results import Check

_OVERDISPERSION_P = 0.2
"""At the usual 0.05, mild overdispersion is missed so often that 95% intervals hold 91%."""
_FEWEST_DEGREES = 4
"""Fewer rows are segments, such as devices, whose lifts may differ without adding uncertainty."""


def compare_rates(
    metric: Metric, denominators: Floats, design: Design, settings: ExperimentSettings
) -> Compared:
    found = _Rates(metric.values, denominators, design, settings).compared(metric)
    if design.size is None or metric.per in (None, design.size_column):
        return found
    # An arm can change the number of orders too, so what it added is read from the rate a unit.
    per_unit = _Rates(metric.values, np.nan_to_num(design.size), design, settings)
    return replace(found, totals=per_unit.compared(metric).totals)


class _Rates:
    """Each arm's totals, by stratum where the arms share dates or segments, or else by row."""

    def __init__(
        self, values: Floats, denominators: Floats, design: Design, settings: ExperimentSettings
    ) -> None:
        self.design, self.settings, strata = design, settings, design.unit
        self.within_strata = design.compares_within_periods(settings)
        kept = [rows[~np.isnan(values[rows])] for rows in design.tested]
        self.above, self.below = (
            [
                each[rows]
                if strata is None
                else sums_by(strata[rows], each[rows], strata.max() + 1)
                for rows in kept
            ]
            for each in (values, denominators)
        )

    def compared(self, metric: Metric) -> Compared:
        test, control = self.settings.test, self.design.control
        is_count = metric.counts_successes or test == "proportions"
        pairs = list(zip(self.above, self.below, strict=True))
        if test == "proportions" and not all(0 <= a.sum() <= b.sum() for a, b in pairs):
            message = f"A test of proportions needs “{metric.name}” to be a part of the row's size."
            raise InputError(message, setting="test")
        if test in ("auto", "proportions"):
            test = "paired" if self.design.crossed else "welch"
        groups = [self._scattered(above, below) for above, below in pairs]
        scatter = {
            arm: self._by_scatter(groups, arm, test)
            for arm, group in enumerate(groups)
            if arm != control and min(group.size, groups[control].size) >= 2
        }
        lifts, checks = scatter, []
        if is_count and self.settings.test in ("auto", "proportions"):
            counted = [Group.of_counts(above.sum(), below.sum()) for above, below in pairs]
            binomial = {
                arm: self._by_counts(counted, arm)
                for arm, group in enumerate(counted)
                if arm != control and min(group.size, counted[control].size) >= 2
            }
            exceeds = (_exceeds(scatter[arm].lift, binomial[arm].lift) for arm in scatter)
            if self.settings.test == "auto" and binomial.keys() == scatter.keys() and any(exceeds):
                seen = (
                    f"The lift in “{metric.name}” varies between rows more than its counts "
                    "suggest, so its interval comes from that variation."
                )
                checks.append(Check("Overdispersion", "pass", seen))
            else:
                groups, lifts, test = counted, binomial, "proportions"
        totals = {arm: lift.figures * self.below[arm].sum() for arm, lift in lifts.items()}
        return Compared(groups, test, is_count, lifts, totals, self.within_strata, checks)

    def _scattered(self, above: Floats, below: Floats) -> Group:
        places = np.flatnonzero((below > 0) | (above != 0))
        return group_of(linearised(above, below, [places])[places], places, "unit_mean")

    def _by_scatter(self, groups: list[Group], arm: int, test: Test) -> Comparison:
        level, control = self.settings.level, groups[self.design.control]
        if self.within_strata:
            shares, rates, _ = self._side_by_side(arm)
            return Comparison.of(weighted_mean(rates[0] - rates[1], shares), level)
        error = compare(groups[arm], control, test, level).lift
        return Comparison.of(
            error._replace(value=groups[arm].mean.minus(control.mean).value), level
        )

    def _by_counts(self, groups: list[Group], arm: int) -> Comparison:
        level = self.settings.level
        if not self.within_strata:
            return compare(groups[arm], groups[self.design.control], "proportions", level)
        shares, rates, sizes = self._side_by_side(arm)
        variances = (rates * (1 - rates) / np.maximum(sizes - 1, 1)).sum(axis=0)
        lift = Estimate(float(shares @ (rates[0] - rates[1])), float(shares**2 @ variances) ** 0.5)
        return Comparison.of(lift, level)

    def _side_by_side(self, arm: int) -> tuple[Floats, Floats, Floats]:
        """In the strata that hold both: the arm's share of its units, and both rates and sizes."""
        sides = arm, self.design.control
        above, below = (np.array([each[s] for s in sides]) for each in (self.above, self.below))
        both = (below > 0).all(axis=0)
        if not both.any():
            raise self.design.never_beside_control(arm)
        sizes = below[:, both]
        return sizes[0] / sizes[0].sum(), above[:, both] / sizes, sizes


def _exceeds(scatter: Estimate, binomial: Estimate) -> bool:
    if not (scatter.degrees >= _FEWEST_DEGREES and binomial.error > 0):
        return False
    statistic = scatter.degrees * (scatter.error / binomial.error) ** 2
    return bool(chdtrc(scatter.degrees, statistic) < _OVERDISPERSION_P)
