"""Did any arm of an experiment beat the control?"""

from dataclasses import dataclass
from math import nan
from typing import TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.experiment import checks, measures, over_time, unit_totals
from apportion.impact.experiment.comparisons import Compared, posterior_lifts, relative_lift
from apportion.impact.experiment.design import Design, design_of
from apportion.impact.experiment.headline import headline
from apportion.impact.experiment.means import compare_means
from apportion.impact.experiment.metrics import Metric, metric_of
from apportion.impact.experiment.rates import compare_rates
from apportion.impact.experiment.ratios import linearised_by_period
from apportion.impact.experiment.running_totals import without_running_totals
from apportion.impact.experiment.settings import ExperimentSettings, Test
from apportion.results import Check, Guess, Measure, Progress, Result, no_progress, tidy
from apportion.tables.columns import quoted

_Figures: TypeAlias = dict[Measure, tuple[float, ...]]
"""By measure: the estimate and any bounds."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ExperimentResult(Result):
    """Each arm's lift over the control, for each metric."""

    MEASURES = measures.MEASURES

    settings: ExperimentSettings
    control: str
    items: dict[tuple[str, str], str]
    """The table's item for each arm and metric."""
    labels: dict[str, str]
    """Each metric's name, with its denominator if it has one."""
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


@dataclass(frozen=True, eq=False)
class _MetricResult:
    """What one metric says."""

    metric: str
    label: str
    compared: Compared
    figures: dict[int, _Figures]
    """By arm."""
    checks: list[Check]
    guesses: list[Guess]
    curves: pd.DataFrame | None


def analyse_experiment(
    table: pd.DataFrame, settings: ExperimentSettings, progress: Progress = no_progress
) -> ExperimentResult:
    """Compare each arm of a randomised experiment with the control.

    >>> table = pd.DataFrame({"arm": ["Control", "Offer"] * 3, "spend": [10, 14, 12, 15, 11, 13]})
    >>> result = analyse_experiment(table, ExperimentSettings(arm="arm", metrics=["spend"]))
    >>> result.row("Offer", "lift").estimate
    3.0
    """
    traits = tuple(dict.fromkeys((*settings.before, *settings.confounders)))
    roles = [settings.arm, settings.unit, settings.period, *settings.metrics, *traits]
    columns.require_one_role_each(table, roles)
    table, design = without_running_totals(table, design_of(table, settings), settings)
    earlier = [columns.numbers(table, name) for name in settings.before]
    readings = []
    for done, name in enumerate(settings.metrics):
        progress(done / len(settings.metrics), f"Comparing {name}")
        readings.append(_read(metric_of(table, name, design, settings), earlier, design, settings))
    _correct(readings, settings)

    items, found = {}, []
    for reading in readings:
        for arm, figures in reading.figures.items():
            name = design.arms[arm]
            item = name if len(readings) == 1 else f"{name}: {reading.metric}"
            items[name, reading.metric] = item
            found += [measure.row(item, *values) for measure, values in figures.items()]
    randomisation, differences = _randomisation_checks(table, traits, design, settings)
    is_counted = design.size is not None or not design.holds_totals
    at_random = is_counted and all(check.verdict != "fail" for check in randomisation)
    means = [
        (
            each.metric,
            design.arms[arm],
            design.headcounts[arm] if design.holds_totals else group.size,
            *group.mean.with_bounds(settings.level),
        )
        for each in readings
        for arm, group in enumerate(each.compared.groups)
    ]
    first = readings[0]
    p_values = {arm: figures[measures.P_CORRECTED][0] for arm, figures in first.figures.items()}
    return ExperimentResult(
        table=tidy(found),
        checks=(*design.checks, *randomisation, *(c for each in readings for c in each.checks)),
        summary=headline(first.label, first.compared, p_values, design, settings),
        claim="causal" if at_random else "assumed",
        guesses=(*design.guesses, *(guess for each in readings for guess in each.guesses)),
        settings=settings,
        control=design.arms[design.control],
        items=items,
        labels={each.metric: each.label for each in readings},
        tests={each.metric: each.compared.test for each in readings},
        yes_no=frozenset(each.metric for each in readings if each.compared.is_rate),
        arms=pd.DataFrame(means, columns=["metric", "arm", "units", "mean", "lower", "upper"]),
        balance=differences,
        curves={each.metric: each.curves for each in readings if each.curves is not None},
        start=design.timeline.labels[design.start] if design.timeline else None,
    )


def _randomisation_checks(
    table: pd.DataFrame, traits: tuple[str, ...], design: Design, settings: ExperimentSettings
) -> tuple[list[Check], pd.DataFrame]:
    """Whether the arms look randomly assigned, and how far their traits differ."""
    has_rates = design.holds_totals and design.size is not None
    found = [checks.split_check(design, settings)] if has_rates or not design.holds_totals else []
    differences = checks.balance(table, design, () if has_rates else traits)
    if len(differences):
        found.append(checks.balance_check(differences))
    elif has_rates and traits:
        seen = f"The rows are totals, so {quoted(traits)} cannot show balance or take out noise."
        found.append(Check("Balance", "review", seen, "That needs a row for each unit."))
    if design.split_changes:
        found.append(checks.rollout_check(design, settings))
    if design.unit is not None and design.has_repeats and settings.per != "unit_total":
        found += unit_totals.rows_checks(design, design.unit)
    return found, differences


def _read(
    metric: Metric, earlier: list[Floats], design: Design, settings: ExperimentSettings
) -> _MetricResult:
    if metric.denominators is not None and settings.test == "mann_whitney":
        message = f"Mann-Whitney ranks single values, and {metric.label} is a ratio of sums."
        raise InputError(message, setting="test")
    if design.holds_totals and metric.denominators is not None:
        compared = compare_rates(metric, metric.denominators, design, settings)
    else:
        compared = compare_means(metric, earlier, design, settings)
    figures: dict[int, _Figures] = {
        arm: dict.fromkeys((measures.LIFT, measures.P_VALUE, measures.P_CORRECTED), (nan,))
        for arm in range(len(design.arms))
        if arm != design.control
    }
    curves = by_period = None
    if design.timeline and design.period is not None:
        by_period = linearised_by_period(metric, design)
        curves = over_time.curves(by_period, design, design.period).set_axis(design.arms, axis=1)
        curves = curves.set_axis(design.timeline.labels[curves.index])
    for arm, comparison in compared.lifts.items():
        total = compared.totals[arm]
        figures[arm] |= {
            measures.LIFT: tuple(comparison.figures),
            measures.P_VALUE: (comparison.p_value,),
            measures.INCREMENTAL: tuple(total),
        }
        more = {
            measures.RELATIVE_LIFT: relative_lift(
                comparison.lift, compared.groups[design.control].mean
            )
        }
        if by_period is not None and design.period is not None:
            values = by_period if compared.values is None else compared.values
            more[measures.AREA] = over_time.area(values, design, design.period, arm)
        figures[arm] |= {n: each.with_bounds(settings.level) for n, each in more.items() if each}
        if metric.name == settings.metrics[0] and (cost := cost_of(design.arms[arm], settings)):
            roi = total * settings.value / cost * (-1 if settings.lower_is_better else 1)
            figures[arm][measures.ROI] = (roi[0], *sorted(roi[1:]))
    for arm, chances in _chances(compared, design.control, settings).items():
        figures[arm] |= chances
    sizes = checks.size_checks(metric.name, compared.groups, design)
    found = [*metric.checks, *sizes, *compared.checks]
    return _MetricResult(
        metric.name, metric.label, compared, figures, found, metric.guesses, curves
    )


def cost_of(arm: str, settings: ExperimentSettings) -> float | None:
    costs = {columns.plain_label(name): cost for name, cost in settings.costs.items()}
    own = costs.get(columns.plain_label(arm))
    return settings.cost if own is None else own


def _chances(found: Compared, control: int, settings: ExperimentSettings) -> dict[int, _Figures]:
    if not found.lifts:
        return {}
    lifts = {arm: each.lift for arm, each in found.lifts.items()}
    test = "paired" if found.within_periods else found.test
    draws = posterior_lifts(found.groups, control, lifts, test)
    gains = np.array(list(draws.values())) * (-1 if settings.lower_is_better else 1)
    best = gains.max(axis=0).clip(0)
    return {
        arm: {
            measures.CHANCE_TO_WIN: (float(np.mean(gain > 0) + np.mean(gain == 0) / 2),),
            measures.CHANCE_BEST: (float(np.mean((gain == best) & (gain > 0))),),
            measures.EXPECTED_LOSS: (float(np.mean(best - gain)),),
        }
        for arm, gain in zip(draws, gains, strict=True)
    }


def _correct(readings: list[_MetricResult], settings: ExperimentSettings) -> None:
    """Correct the p-values as one family, across arms and metrics."""
    every = (figures for each in readings for figures in each.figures.values())
    tested = [figures for figures in every if not np.isnan(figures[measures.P_VALUE][0])]
    p_values = [figures[measures.P_VALUE][0] for figures in tested]
    if len(tested) > 1 and settings.correction != "none":
        from statsmodels.stats.multitest import multipletests

        p_values = multipletests(p_values, method=settings.correction)[1]
    for figures, p_value in zip(tested, p_values, strict=True):
        figures[measures.P_CORRECTED] = (float(p_value),)
