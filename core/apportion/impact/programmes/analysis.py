"""Which of several overlapping programmes earned the gain?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats, Ints
from apportion.errors import DoesNotApplyError, InputError
from apportion.impact import columns
from apportion.impact.baselines.checks import baseline_checks, coverage_text, failure_text, placebo
from apportion.impact.baselines.contest import best_baseline, task_for
from apportion.impact.baselines.event_time import curves_with_baseline
from apportion.impact.baselines.forecast import Forecast
from apportion.impact.estimates import bounds_text, excludes_zero
from apportion.impact.panel.data import LongTable
from apportion.impact.programmes import measures
from apportion.impact.programmes.early_starts import early_checks, early_text, measurable
from apportion.impact.programmes.settings import ProgrammesSettings
from apportion.impact.programmes.splits import markov_parts, shapley_credit
from apportion.results import Check, Progress, Result, Row, no_progress, tidy
from apportion.stats import shapley

ALL = "(all programmes)"
SAFE_OVERLAP = 0.1
"""A rule of thumb: up to about this share of a gain is then counted twice."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ProgrammesResult(Result):
    """The total gain, and each programme's part of it."""

    MEASURES = measures.MEASURES

    settings: ProgrammesSettings
    period_name: str
    overlap: pd.DataFrame
    """Of the units in each programme (rows), the share also in each other."""
    reach: pd.DataFrame
    """By programme: `units`, the share `in_any_other`, and the area found `one_at_a_time`."""
    combinations: pd.DataFrame
    """For each set of programmes seen together: its `cells` and its mean `gain`."""
    curves: pd.DataFrame
    """By periods since the first programme: mean, baseline and units."""
    layers: pd.DataFrame
    """The gap between those two curves, split between the programmes."""
    units: pd.DataFrame
    """Each treated unit's actual, baseline and gain since its first programme."""
    contest: pd.DataFrame


def analyse_programmes(
    table: pd.DataFrame, settings: ProgrammesSettings, progress: Progress = no_progress
) -> ProgrammesResult:
    """Split the gain over a forecast baseline between programmes that reach the same units.

    >>> from apportion.samples.programmes import overlapping
    >>> sample = overlapping()
    >>> result = analyse_programmes(sample.table, ProgrammesSettings(**sample.choices))
    >>> result.measure("shapley")["estimate"].idxmax()
    'Training'
    """
    progress(0.0, "Lining up the units")
    names, level = sorted(settings.programmes), settings.level
    roles = settings.unit, settings.period, settings.metric
    columns.require_one_role_each(table, [*roles, *names])
    rows = LongTable(table, *roles, settings.gaps, settings.blanks, settings.dated_by)
    timeline = rows.timeline
    zero_is_never = timeline.calendar is not None or 0 not in timeline.labels
    given = np.column_stack([_starts(rows, name, zero_is_never=zero_is_never) for name in names])
    whole = rows.panel(given.min(axis=1))
    if not whole.after.any():
        raise InputError("No unit starts a programme while it is seen. Check the start dates.")
    panel, starts, early = measurable(whole, given)
    try:
        task = task_for(panel, settings.seasons_in(timeline), level)
    except DoesNotApplyError as error:
        raise InputError(f"{error} Add periods from before the first programme.") from error
    baseline = best_baseline(task, settings.forecaster, progress)

    progress(0.9, "Splitting the gain")
    forecast = baseline.forecast
    unit, since = forecast.task.cells[0], forecast.task.since_start
    own_starts = starts[panel.units.get_indexer(forecast.task.panel.units)]
    delays = own_starts - own_starts.min(axis=1, keepdims=True)
    active = np.zeros(len(unit), dtype=np.int64)
    for bit in range(len(names)):
        active |= (delays[unit, bit] <= since).astype(np.int64) << bit
    kind, sets = pd.factorize(active, sort=True)
    kind, cells = kind.astype(np.int64), np.bincount(kind)
    worth = np.bincount(kind, forecast.gaps) / cells
    members = shapley.all_coalitions(len(names))[sets]
    credit = shapley_credit(sets, cells, len(names))
    scatter = forecast.scatter(kind)
    area = baseline.total(np.ones(len(kind)), scatter)
    shares = np.tensordot(cells, credit, 1) / cells
    parts = {
        measures.SHAPLEY: [baseline.total(share[kind], scatter) for share in shares],
        measures.MARKOV: markov_parts(forecast, own_starts, active, area),
    }
    order = list(settings.programmes)
    found = [
        part[names.index(name)].row(name, measure, level)
        for measure, part in parts.items()
        for name in order
    ]
    found.append(area.row(ALL, measures.TOTAL_IMPACT, level))

    joined = pd.DataFrame(given < len(timeline), columns=names)[order]
    both = joined.T.astype(float) @ joined.astype(float)
    reach = pd.DataFrame(
        {
            "units": joined.sum(),
            "in_any_other": joined[joined.sum(axis=1) > 1].sum() / joined.sum(),
            "one_at_a_time": pd.Series((cells * worth) @ members, names),
        }
    ).loc[order]
    curves = curves_with_baseline(forecast)[["units", "mean", "baseline"]]
    checks = [
        *rows.checks,
        _overlap_check(reach),
        *_separation_checks(members, names),
        *early_checks(early, timeline.unit),
        *baseline_checks(baseline, panel),
        replace(placebo(baseline, None)[1], setting=""),
    ]
    together = [" + ".join(np.array(names)[row]) for row in members]
    left_out = early_text(early, names) or coverage_text(panel, task.panel)
    return ProgrammesResult(
        table=tidy(found),
        checks=tuple(checks),
        summary=_summary(found, settings) + left_out + failure_text(checks),
        claim="assumed",
        guesses=tuple(rows.guesses),
        settings=settings,
        period_name=timeline.unit,
        overlap=both.div(joined.sum(), axis=0),
        reach=reach,
        combinations=pd.DataFrame({"cells": cells, "gain": worth}, together),
        curves=curves,
        layers=_layers(forecast, kind, credit @ worth, members).set_axis(names, axis=1)[order],
        units=_unit_totals(forecast),
        contest=baseline.scores_by_name,
    )


def _starts(rows: LongTable, name: str, *, zero_is_never: bool) -> Ints:
    try:
        return rows.starts(name, zero_is_never=zero_is_never)
    except InputError as error:
        if error.setting != "start":
            raise
        raise InputError(
            f"“{name}” says whether each unit took part, not when. Put each unit's start in it.",
            setting="programmes",
        ) from error


def _layers(forecast: Forecast, kind: Ints, values: Floats, members: np.ndarray) -> pd.DataFrame:
    """Mean gain by programme and age; a cell's departure from its set's mean is shared evenly."""
    since = forecast.task.since_start
    surplus = (forecast.gaps - values.sum(axis=1)[kind]) / members.sum(axis=1)[kind]
    sums = [
        np.bincount(since, value[kind] + surplus * member[kind])
        for value, member in zip(values.T, members.T, strict=True)
    ]
    units = pd.Series(np.bincount(since))
    return pd.DataFrame(np.column_stack(sums)).div(units, axis=0)[units > 0]


def _unit_totals(forecast: Forecast) -> pd.DataFrame:
    task = forecast.task
    cells = pd.DataFrame(
        {"actual": task.panel.values[task.wanted], "baseline": forecast.baseline[task.wanted]}
    )
    totals = cells.assign(periods=1, gain=forecast.gaps).groupby(task.cells[0]).sum()
    return totals.set_axis(task.panel.units[totals.index])


def _overlap_check(reach: pd.DataFrame) -> Check:
    name = reach["in_any_other"].idxmax()
    share = reach["in_any_other"].max()
    seen = f"Up to {wording.percent(share)} of a programme's units (“{name}”) are in another too."
    if share <= SAFE_OVERLAP:
        return Check("Overlap", "pass", f"{seen} Studying them one at a time is safe.")
    advice = "Studying them one at a time is not safe, as it counts gains twice. Use this split."
    return Check("Overlap", "review", seen, advice)


def _separation_checks(members: np.ndarray, names: list[str]) -> list[Check]:
    """Word of programmes that are never measured, or whose gains cannot be told apart."""
    checks = []
    absent = ~members.any(axis=0)
    if absent.any():
        listed = wording.listing(f"“{name}”" for name in np.array(names)[absent])
        seen = f"No unit with enough history was seen in {listed}, so it gets no credit."
        checks.append(Check("Reach", "review", seen, "Check the start dates."))
    design = members.astype(float)
    tangled = ~absent & ((np.linalg.pinv(design) @ design).diagonal() < 0.999)
    if tangled.any():
        listed = wording.listing(f"“{name}”" for name in np.array(names)[tangled])
        seen = f"{listed} never run apart, so the split between them is a convention."
        checks.append(Check("Separation", "fail", seen, "Quote their sum, not their parts."))
    return checks


def _summary(found: list[Row], settings: ProgrammesSettings) -> str:
    area, level = found[-1], settings.level
    amount = wording.outcome(area.estimate, signed=True) + bounds_text(area, level, wording.outcome)
    if not excludes_zero(area):
        return f"Together the programmes made no clear change to {settings.metric}: {amount}."
    top = max((row for row in found if row.measure == "shapley"), key=lambda row: abs(row.estimate))
    return (
        f"Together the programmes changed {settings.metric} by {amount}; the largest part is "
        f"{top.item}, with {wording.outcome(top.estimate, signed=True)}"
        f"{bounds_text(top, level, wording.outcome)}."
    )
