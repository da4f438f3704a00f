"""Did a treatment change the path that its units were already on?"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact import columns
from apportion.impact.baselines.checks import (
    baseline_checks,
    coverage_text,
    failure_text,
    placebo,
    short_histories,
)
from apportion.impact.baselines.contest import Baseline, best_baseline, task_for
from apportion.impact.baselines.event_time import aligned_curves, curves_with_baseline
from apportion.impact.baselines.forecast import Forecast, ForecastTask
from apportion.impact.cohort import measures
from apportion.impact.cohort.difference_in_differences import (
    DifferenceInDifferences,
    difference_in_differences,
)
from apportion.impact.cohort.settings import CohortSettings
from apportion.impact.cohort.synthetic import SyntheticBaseline
from apportion.impact.cohort.treated_units import has_chosen_groups, treated_units
from apportion.impact.estimates import Estimate, bounds_text, excludes_zero, p_text
from apportion.impact.panel.data import LongTable, Panel
from apportion.results import Check, Progress, Result, Row, no_progress, tidy
from apportion.threads import one_thread

TREATMENT = "(treatment)"
_BOUNDED = ["estimate", "lower", "upper"]
_CANDIDATES = ["date", "ramp_up", *_BOUNDED, "first_gap"]
_LONGEST_DELAY = 3
"""Ramp-ups up to this long are always compared: a quarter, where periods are months."""
_BAND_POINTS = 60
"""The drawn band is exact at up to this many periods, and straight between them."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CohortResult(Result):
    """The impact of a treatment, against the forecast and against the never treated."""

    MEASURES = measures.MEASURES

    settings: CohortSettings
    period_name: str
    curves: pd.DataFrame
    """By periods since treatment: units, mean, median, quartiles, and the baseline with bounds."""
    contest: pd.DataFrame | None
    """By forecaster: SMAPE, plausibility and verdict. None where no forecaster was used."""
    candidates: pd.DataFrame | None
    """The impact under each candidate date and ramp-up."""
    event_study: pd.DataFrame | None
    """Difference in differences by periods since treatment, where some were never treated."""

    @property
    def has_baseline(self) -> bool:
        return "baseline" in self.curves


class _Measurement(NamedTuple):
    """What one way of finding the baseline gives."""

    panel: Panel
    area: Estimate
    rows: list[Row]
    checks: list[Check]
    curves: pd.DataFrame
    contest: pd.DataFrame | None = None
    candidates: pd.DataFrame | None = None


@one_thread()
def analyse_cohort(
    table: pd.DataFrame, settings: CohortSettings, progress: Progress = no_progress
) -> CohortResult:
    """Measure a treatment that was not random, against a forecast from each unit's history.

    >>> from apportion.samples.cohort import adoption
    >>> sample = adoption(200)
    >>> result = analyse_cohort(sample.table, CohortSettings(**sample.choices))
    >>> result.row("(treatment)", "impact").lower > 0
    True
    """
    progress(0.0, "Lining up the units")
    roles = [settings.unit, settings.period, settings.metric, settings.treated_at]
    columns.require_one_role_each(table, [*roles, *settings.controls])
    # A missing row cannot be a day without sales if it would have held the controls too.
    gaps = settings.gaps or ("unknown" if settings.controls else None)
    laid_by = settings.unit, settings.period, settings.metric
    rows = LongTable(table, *laid_by, gaps, settings.blanks, settings.dated_by)
    event = settings.start or settings.treated_at or ""
    panel = _panel(rows, event, settings)
    treated, guesses = treated_units(rows, panel, settings)
    whole = panel.treating(treated)
    stops = _stops(rows, settings)
    panel = whole.until(stops)
    if settings.end and not panel.after.any():
        raise InputError("The treatment cannot end before it starts.", setting="end")
    if not (panel.after & (panel.since_start >= settings.ramp_up)).any():
        raise InputError(
            f"The ramp-up of {settings.ramp_up} leaves no period to measure.", setting="ramp_up"
        )
    level, differences = settings.level, difference_in_differences(panel, settings.ramp_up)
    others = {
        each: _panel(rows, each, settings).treating(treated).until(stops)
        for each in settings.other_dates
    }
    measured = _by_synthetic_control({event: panel} | others, settings) or _by_forecast(
        rows, {event: panel} | others, differences, settings, progress
    )

    area, checks = measured.area, [*rows.checks, *measured.checks]
    found = [*measured.rows, area.row(TREATMENT, measures.TOTAL_IMPACT, level)]
    if settings.cost:
        found.append(area.times(settings.value / settings.cost).row(TREATMENT, measures.ROI, level))
    event_study = None
    if differences:
        found.append(differences.overall.row(TREATMENT, measures.IMPACT_VS_UNTREATED, level))
        checks.append(_pre_trend_check(differences, is_the_answer=not measured.rows))
        bounded = {age: each.with_bounds(level) for age, each in differences.by_age.items()}
        event_study = pd.DataFrame(list(bounded.values()), list(bounded), _BOUNDED)
    summary = _summary({row.measure: row for row in found}, settings, rows.timeline.unit)
    summary += _ending_text(whole, panel) + coverage_text(panel, measured.panel)
    return CohortResult(
        table=tidy(found),
        checks=tuple(checks),
        summary=summary + failure_text(checks),
        claim="assumed",
        guesses=(*guesses, *rows.guesses),
        settings=settings,
        period_name=rows.timeline.unit,
        curves=measured.curves,
        contest=measured.contest,
        candidates=measured.candidates,
        event_study=event_study,
    )


def _by_synthetic_control(dates: dict[str, Panel], settings: CohortSettings) -> _Measurement | None:
    """`dates` has the panel under each candidate date, the chosen one first."""
    level, panel = settings.level, next(iter(dates.values()))
    baseline = None if settings.forecaster or settings.season else SyntheticBaseline.of(panel)
    if baseline is None or not (counted := baseline.since(settings.ramp_up)).any():
        return None
    found = [baseline.impact(counted).row(TREATMENT, measures.IMPACT, level)]
    if relative := baseline.comparison.relative_lift(counted, level):
        found.append(measures.RELATIVE_IMPACT.row(TREATMENT, *relative))
    if pretend := baseline.placebo(settings.placebo):
        found.append(pretend.row(TREATMENT, measures.PLACEBO_IMPACT, level))
    compared = []
    for name, other in dates.items():
        if (each := baseline if other is panel else SyntheticBaseline.of(other)) is None:
            return None  # The dates are compared by one method.
        compared += [(name, *row) for row in each.candidates(_delays(settings), level)]
    area, candidates = (
        baseline.comparison.total(counted),
        pd.DataFrame(compared, columns=_CANDIDATES),
    )
    return _Measurement(
        panel, area, found, baseline.checks(), baseline.curves(level), None, candidates
    )


def _by_forecast(
    rows: LongTable,
    dates: dict[str, Panel],
    differences: DifferenceInDifferences | None,
    settings: CohortSettings,
    progress: Progress,
) -> _Measurement:
    """Or, where the history is too short to forecast, by the difference in differences alone."""
    (event, panel), *others = dates.items()
    try:
        task = _task(rows, panel, settings)
    except DoesNotApplyError as error:
        if differences is None:
            message = f"{error} Add earlier periods, or units that were never treated."
            raise InputError(message) from error
        measured = panel.only(panel.before.sum(axis=1) > 0)
        curves = aligned_curves(measured)
        area = differences.overall.times(curves["units"].loc[settings.ramp_up :].sum())
        check = Check("Forecast", "review", str(error), "Only the untreated are compared.")
        return _Measurement(
            measured, area, [], [check, *short_histories(panel, measured, 1)], curves
        )
    baseline, level = best_baseline(task, settings.forecaster, progress), settings.level
    progress(0.85, "Trying other dates")
    counted = baseline.forecast.task.since_start >= settings.ramp_up
    area = baseline.total(counted.astype(float))
    found = _impact_rows(baseline.forecast, area, counted, level)
    pretend, placebo_check = placebo(baseline, settings.placebo)
    found += [pretend.row(TREATMENT, measures.PLACEBO_IMPACT, level)] if pretend else []
    checks = [*baseline_checks(baseline, panel), placebo_check]
    candidates = _candidates(baseline, rows, event, dict(others), settings)
    curves = _curves(baseline, level)
    return _Measurement(
        task.panel, area, found, checks, curves, baseline.scores_by_name, candidates
    )


def _stops(rows: LongTable, settings: CohortSettings) -> Ints:
    """Each unit's first period after its treatment."""
    if settings.treated_at and not (settings.end or settings.all_treated):
        return rows.stops(settings.treated_at)
    return np.full(len(rows.units), rows.stop_after(settings.end))


def _ending_text(whole: Panel, until_the_end: Panel) -> str:
    ended = (whole.after & ~until_the_end.after).any(axis=1)
    if not ended.any():
        return ""
    lengths, unit = until_the_end.after[whole.treated].sum(axis=1), whole.timeline.unit
    if np.ptp(lengths):
        units = wording.count(int(ended.sum()), "unit")
        return f" It ended for {units}, whose later {unit}s are left out."
    return f" That is for the {wording.count(int(lengths[0]), unit)} that it lasted."


def _panel(rows: LongTable, event: str, settings: CohortSettings) -> Panel:
    """`event` is one date for all that `treated_at` marks, or a column of each unit's own."""
    if not settings.start:
        start = rows.starts(event, may_end=True)
    elif settings.treated_at and not (settings.all_treated or has_chosen_groups(rows, settings)):
        start = rows.starts(settings.treated_at, common=rows.period_of(event), may_end=True)
    else:
        start = np.full(len(rows.units), rows.period_of(event))
    panel = rows.panel(start)
    if not panel.after.any():
        last = rows.timeline.name(-1)
        raise InputError(f"By “{event}”, no unit was treated while it was seen (up to {last}).")
    return panel


def _task(rows: LongTable, panel: Panel, settings: CohortSettings) -> ForecastTask:
    series = [rows.laid_out(columns.numbers(rows.table, name))[0] for name in settings.controls]
    controls = pd.DataFrame(series, list(settings.controls)) if series else None
    task = task_for(panel, settings.seasons_in(rows.timeline), settings.level, controls)
    if not (task.since_start >= settings.ramp_up).any():
        raise DoesNotApplyError("No unit with enough history is seen after the ramp-up.")
    return task


def _impact_rows(forecast: Forecast, area: Estimate, counted: Flags, level: float) -> list[Row]:
    found = [area.times(1 / counted.sum()).row(TREATMENT, measures.IMPACT, level)]
    expected = forecast.baseline[forecast.task.wanted][counted].sum()
    if expected > 10 * area.error:  # A share of a baseline near zero would mean nothing.
        found.append(area.times(1 / expected).row(TREATMENT, measures.RELATIVE_IMPACT, level))
    return found


def _curves(baseline: Baseline, level: float) -> pd.DataFrame:
    forecast = baseline.forecast
    curves = curves_with_baseline(forecast)
    since = forecast.task.since_start
    ages, units = np.unique(since, return_counts=True)
    some = np.unique(np.linspace(0, len(ages) - 1, _BAND_POINTS).round().astype(int))
    exact = [baseline.total((since == ages[at]) / units[at]).margin(level) for at in some]
    margins = pd.Series(np.interp(ages, ages[some], exact), ages)
    curves["baseline_lower"] = curves["baseline"] - margins
    curves["baseline_upper"] = curves["baseline"] + margins
    return curves


def _candidates(
    baseline: Baseline,
    rows: LongTable,
    event: str,
    others: dict[str, Panel],
    settings: CohortSettings,
) -> pd.DataFrame:
    """For each date and delay: the mean impact from then on, and the gap in that first period."""
    dates: dict[str, Baseline] = {event: baseline}
    for other, panel in others.items():
        try:
            task = _task(rows, panel, settings)
        except DoesNotApplyError as error:
            message = f"With “{other}” as the date: {error}"
            raise InputError(message, setting="other_dates") from error
        forecast = Forecast(baseline.forecast.forecaster, task)
        dates[other] = replace(baseline, forecast=forecast, rivals=[])
    found = []
    for name, each in dates.items():
        since = each.forecast.task.since_start
        for delay in _delays(settings):
            if (since == delay).any():
                impact = each.total((since >= delay) / (since >= delay).sum())
                first = each.forecast.gaps[since == delay].mean()
                found.append((name, delay, *impact.with_bounds(settings.level), first))
    return pd.DataFrame(found, columns=_CANDIDATES)


def _delays(settings: CohortSettings) -> list[int]:
    return sorted({*range(_LONGEST_DELAY + 1), settings.ramp_up})


def _pre_trend_check(differences: DifferenceInDifferences, *, is_the_answer: bool) -> Check:
    name, p_value = "Parallel trends", differences.pre_trend_p
    if np.isnan(p_value):
        seen = (
            "There are too few units or earlier periods to test the comparison with the untreated."
        )
        return Check(name, "review", seen, "It holds only if both would have moved alike.")
    if p_value >= 0.05:
        seen = f"Treated and untreated units moved alike before treatment ({p_text(p_value)})."
        return Check(name, "pass", seen)
    seen = f"Treated units were already moving apart from the untreated ({p_text(p_value)})."
    if is_the_answer:
        return Check(name, "fail", seen, "Add history, so that their own trend can be forecast.")
    return Check(name, "review", seen, "Use the impact against the forecast, which allows for it.")


def _summary(found: dict[str, Row], settings: CohortSettings, period: str) -> str:
    row = found.get("impact") or found["impact_vs_untreated"]
    against = "the forecast baseline" if "impact" in found else "the never treated"
    per = f"a treated unit and {period}" if settings.unit else f"a {period}"
    size = wording.outcome(row.estimate, signed=True)
    amount = f"{size} {per}{bounds_text(row, settings.level, wording.outcome)}"
    if not excludes_zero(row):
        return f"Against {against}, there is no clear change in {settings.metric}: {amount}."
    total = wording.outcome(found["total_impact"].estimate, signed=True)
    return (
        f"Against {against}, the treatment changed {settings.metric} by {amount}, "
        f"or {total} in all."
    )
