"""One metric in two arms: the lift, its interval and its test."""

from dataclasses import dataclass
from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.errors import InputError
from apportion.impact.estimates import Estimate, mean_of, sums_by, weighted_mean
from apportion.impact.experiment.settings import Test
from apportion.results import Check

TEST_NAMES: dict[Test, str] = {
    "auto": "Chosen for each metric",
    "welch": "Welch's t",
    "student": "Student's t",
    "paired": "Paired t",
    "mann_whitney": "Mann-Whitney",
    "proportions": "Test of proportions",
}
_DRAWS = 100_000
"""A chance is then off by at most 0.16 percentage points (one standard error)."""
_FEWEST_EXPECTED = 5
"""Cochran's rule for when the normal approximation of a table of counts holds."""


@dataclass(frozen=True, eq=False)
class Group:
    """A metric in one arm."""

    values: Floats
    """One a unit."""
    mean: Estimate
    weight: float
    """What the mean is multiplied by to give the arm's total."""
    units: Ints | None = None
    counted: int | None = None
    """The number of units, where only their count is known and not their values."""

    @classmethod
    def of_counts(cls, successes: float, size: float) -> "Group":
        rate = successes / size if size else nan
        error = sqrt(rate * (1 - rate) / (size - 1)) if size > 1 else nan
        return cls(np.empty(0), Estimate(rate, error, size - 1), size, counted=round(size))

    @property
    def size(self) -> int:
        return len(self.values) if self.counted is None else self.counted

    @cached_property
    def is_yes_no(self) -> bool:
        if self.weight != len(self.values):
            return False
        return all(((part == 0) | (part == 1)).all() for part in (self.values[:99], self.values))

    @property
    def successes(self) -> int:
        return round(self.mean.value * self.size)


class Comparison(NamedTuple):
    lift: Estimate
    bounds: tuple[float, float]
    p_value: float

    @classmethod
    def of(cls, lift: Estimate, level: float) -> "Comparison":
        return cls(lift, lift.interval(level), lift.p_value)

    @property
    def figures(self) -> Floats:
        return np.array([self.lift.value, *self.bounds])


@dataclass(frozen=True, eq=False)
class Compared:
    """One metric in every arm. Arms with too little data have no lift."""

    groups: list[Group]
    test: Test
    is_rate: bool
    lifts: dict[int, Comparison]
    totals: dict[int, Floats]
    """What each arm added in all, with its bounds."""
    within_periods: bool
    checks: list[Check]
    values: Floats | None = None
    """By row, less what was predictable. A ratio has none."""


def group_of(values: Floats, unit: Ints | None, per: str) -> Group:
    if np.isnan(values.sum()):
        filled = ~np.isnan(values)
        values, unit = values[filled], None if unit is None else unit[filled]
    if unit is None or not len(values):
        return Group(values, mean_of(values), len(values))
    rows = np.bincount(unit)
    units = np.flatnonzero(rows)
    rows, totals = rows[units], sums_by(unit, values)[units]
    if per == "unit_total":
        return Group(totals, mean_of(totals), len(units), units)
    means = totals / rows
    if per == "unit_mean" or len(units) < 2:
        return Group(means, mean_of(means), len(values), units)
    return Group(means, weighted_mean(means, rows / len(values)), len(values), units)


def compare(treated: Group, control: Group, test: Test, level: float) -> Comparison:
    lift = treated.mean.minus(control.mean)
    if test == "proportions":
        return _proportions(treated, control, lift, level)
    if test == "student":
        sizes = np.array([treated.size, control.size])
        variances = np.array([treated.mean.error, control.mean.error]) ** 2 * sizes
        pooled = variances @ (sizes - 1) / (sizes.sum() - 2)
        lift = Estimate(lift.value, sqrt(pooled * (1 / sizes).sum()), int(sizes.sum()) - 2)
    if test == "paired":
        lift = mean_of(_paired_differences(treated, control))
    p_value = lift.p_value
    if test == "mann_whitney":
        from scipy.stats import mannwhitneyu

        p_value = float(mannwhitneyu(treated.values, control.values).pvalue)
    return Comparison(lift, lift.interval(level), p_value)


def relative_lift(lift: Estimate, control: Estimate) -> Estimate | None:
    """The lift as a fraction of the control's mean, where that is clearly positive."""
    if not control.value > 4 * control.error:
        return None
    ratio = lift.value / control.value
    variance = lift.error**2 + ratio * (ratio + 2) * min(control.error, lift.error) ** 2
    return Estimate(ratio, sqrt(max(variance, 0)) / control.value, lift.degrees)


def posterior_lifts(
    groups: list[Group], control: int, lifts: dict[int, Estimate], test: Test
) -> dict[int, Floats]:
    """Draws of each arm's lift under flat priors."""
    rng = np.random.default_rng(0)

    def around(estimate: Estimate) -> Floats:
        spread = rng.standard_t(min(estimate.degrees, 1e6), _DRAWS)
        return estimate.value + estimate.error * spread

    def mean(group: Group) -> Floats:
        if test == "proportions":
            return rng.beta(1 + group.successes, 1 + group.size - group.successes, _DRAWS)
        return around(group.mean)

    if test == "paired":
        return {arm: around(lift) for arm, lift in lifts.items()}
    usual = mean(groups[control])
    return {arm: mean(groups[arm]) - usual for arm in lifts}


def _paired_differences(treated: Group, control: Group) -> Floats:
    if treated.units is not None and control.units is not None:
        _, mine, theirs = np.intersect1d(treated.units, control.units, return_indices=True)
        if len(mine) >= 2:
            return treated.values[mine] - control.values[theirs]
    raise InputError(
        "A paired test needs at least two units that were in both arms.", setting="test"
    )


def _proportions(treated: Group, control: Group, lift: Estimate, level: float) -> Comparison:
    """Newcombe's interval, with the pooled z test or, where counts are small, Fisher's."""
    from scipy.stats import fisher_exact
    from statsmodels.stats.proportion import confint_proportions_2indep, proportions_ztest

    counts = treated.successes, treated.size, control.successes, control.size
    lower, upper = confint_proportions_2indep(*counts, method="newcomb", alpha=1 - level)
    successes, sizes = np.array(counts[::2]), np.array(counts[1::2])
    pooled = successes.sum() / sizes.sum()
    if sizes.min() * min(pooled, 1 - pooled) < _FEWEST_EXPECTED:
        p_value = fisher_exact([successes, sizes - successes]).pvalue
    else:
        p_value = proportions_ztest(successes, sizes)[1]
    return Comparison(lift, (float(lower), float(upper)), float(p_value))
