"""What did a geo test add to the metric, or take from it?"""

import datetime as dt
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags
from apportion.errors import InputError
from apportion.impact.baselines.checks import failure_text
from apportion.impact.estimates import Estimate, bounds_text, excludes_zero
from apportion.impact.geo import measures, placebos, spend
from apportion.impact.geo.checks import comparison_checks, lasting_lift
from apportion.impact.geo.comparison import GeoComparison, compare
from apportion.impact.geo.measures import TEST
from apportion.impact.geo.regions import (
    by_region,
    left_out_checks,
    named,
    region_names,
    require_apart,
)
from apportion.impact.geo.settings import GeoTestSettings
from apportion.impact.geo.treatment import Treatment, treatment_in
from apportion.impact.panel.data import LongTable, Panel
from apportion.impact.timeline import Timeline
from apportion.results import Check, Progress, Result, Row, no_progress, tidy
from apportion.tables.columns import quoted
from apportion.threads import one_thread

_BOUNDED = ["estimate", "lower", "upper"]


@dataclass(frozen=True, kw_only=True, eq=False)
class GeoTestResult(Result):
    """The lift of a geo test, against a synthetic control."""

    MEASURES = measures.READOUT

    settings: GeoTestSettings
    treated: tuple[str, ...]
    period_name: str
    span: tuple[Any, Any, Any]
    """The test's first and last period, and the last of its cool-down."""
    days: tuple[dt.date, dt.date] | None
    """The first and last day of the test, where periods are dated."""
    curves: pd.DataFrame
    """By period: `actual`, `baseline`, and from the start on the baseline's `margin`."""
    running_total: pd.DataFrame
    """By period from the start on: the lift so far, with its bounds."""
    placebo_dates: pd.DataFrame
    """A row a pretend test: its `first` and `last` period, and its relative lift with bounds."""
    placebo_regions: pd.DataFrame
    """By control region: its relative `gap` during the test, and that gap's standard `error`."""
    relative_gap: tuple[float, float]
    """The same two for the treated regions."""

    def lift_test(self, driver: str, spend_change: float | None = None) -> dict[str, Any]:
        """The fields of a `LiftTest`. `spend_change` is in the driver's unit; by default, money."""
        found = set(self.table["measure"])
        if self.days is None:
            raise InputError("The mix model needs dates, and these periods are only numbered.")
        if spend_change is None and "roi" not in found:
            raise InputError("Give the change in spend.", setting="spend_change")
        lift = self.row(TEST, "lift_with_cooldown" if "lift_with_cooldown" in found else "lift")
        return {
            "driver": driver,
            "groups": self.treated,
            "start": self.days[0],
            "end": self.days[1],
            "spend_change": spend_change or self.row(TEST, "spend_change").estimate,
            "lift": lift.estimate,
            "lower": lift.lower,
            "upper": lift.upper,
            "level": self.settings.level,
        }


@one_thread()
def analyse_geo_test(
    table: pd.DataFrame, settings: GeoTestSettings, progress: Progress = no_progress
) -> GeoTestResult:
    """Measure a test that changed advertising in some regions, against the others.

    >>> from apportion.samples.geo import regional_test
    >>> sample = regional_test(regions=12)
    >>> result = analyse_geo_test(sample.table, GeoTestSettings(**sample.choices))
    >>> result.row("(test)", "lift").lower > 0
    True
    """
    progress(0.0, "Lining up the regions")
    rows = by_region(table, settings, settings.treated_at, settings.spend)
    timeline, level = rows.timeline, settings.level
    treatment = treatment_in(rows, settings)
    panel, kept = _panel(rows, treatment, settings)
    start, stop, periods = treatment.start, treatment.stop, np.arange(len(timeline))
    done = min(stop + settings.cooldown, len(timeline))
    during, counted = ((periods >= start) & (periods < each) for each in (stop, done))

    progress(0.2, "Fitting the synthetic control, and its placebos")
    comparison = compare(panel, stop)
    whole = comparison.total(counted)
    found = _lift_rows(comparison, during, level)
    if done > stop:
        found.append(whole.row(TEST, measures.LIFT_WITH_COOLDOWN, level))
    following = (periods >= done) & (periods < done + max(1, (stop - start) // 2))
    checks = [
        *rows.checks,
        *left_out_checks(region_names(rows.units[~kept])),
        *comparison_checks(comparison, timeline, during),
        *_unfinished(timeline, stop, settings),
        *lasting_lift(comparison, during, following, timeline.unit),
    ]

    guesses = [*treatment.guesses, *rows.guesses]
    change = Estimate(settings.spend_change, 0.0) if settings.spend_change else None
    if settings.spend:
        progress(0.6, "Measuring the change in spend")
        change, about_the_column = spend.measured_change(rows, kept, panel, during, settings)
        guesses += about_the_column
    if change:
        found.append(change.row(TEST, measures.SPEND_CHANGE, level))
        roi, about_spend = spend.incremental_roi(whole.times(settings.value), change)
        found += [roi.row(TEST, measures.ROI, level)] if roi else []
        checks += about_spend

    treated = tuple(panel.units[panel.treated])
    span = f"{wording.count(stop - start, timeline.unit)} from {timeline.name(start)}"
    summary = _summary({row.measure: row for row in found}, settings, treated, span)
    weights = comparison.weights().sort_values(ascending=False)
    curves = comparison.curves(level)
    return GeoTestResult(
        table=tidy([*found, *map(measures.WEIGHT.row, weights.index, weights)]),
        checks=tuple(checks),
        summary=summary + failure_text(checks),
        claim="assumed",
        guesses=tuple(guesses),
        settings=settings,
        treated=treated,
        period_name=timeline.unit,
        span=(timeline.labels[start], timeline.labels[stop - 1], timeline.labels[done - 1]),
        days=timeline.days_of(start, stop - 1),
        curves=curves.set_axis(timeline.labels[curves.index]),
        running_total=_running_total(comparison, timeline, start, level),
        placebo_dates=placebos.described(comparison.placebo_lifts(), timeline, level),
        placebo_regions=comparison.placebo_regions,
        relative_gap=comparison.relative_gap(comparison.seen(during))[:2],
    )


def _panel(rows: LongTable, treatment: Treatment, settings: GeoTestSettings) -> tuple[Panel, Flags]:
    """The regions that take part, and which of the table's they are."""
    names, timeline, treated = region_names(rows.units), rows.timeline, treatment.regions
    kept = ~named(names, settings.left_out, "left_out")
    if settings.treated:
        require_apart(names, treated & ~kept, "treated and left out", "left_out")
    if not (treated & kept).any():
        raise InputError("Every treated region is left out.", setting="left_out")
    if treated[kept].all():
        raise InputError("Every region is treated, so none is a control.", setting="treated")
    starts = np.where(treated, treatment.start, len(timeline))
    panel = Panel(rows.values, starts, timeline, names).only(kept)
    tested = panel.seen[:, treatment.start : treatment.stop]
    lacking = panel.treated & ~(tested.any(axis=1) & panel.before.any(axis=1))
    if treatment.start and lacking.any():
        raise InputError(
            f"There are no figures for {quoted(panel.units[lacking])} before the test, or none "
            "during it. Add them, or leave that out.",
            setting="left_out",
        )
    return panel, kept


def _lift_rows(comparison: GeoComparison, during: Flags, level: float) -> list[Row]:
    lift, baseline = comparison.total(during), comparison.baseline(during)
    found = [lift.row(TEST, measures.LIFT, level)]
    if relative := comparison.relative_lift(during, level):
        found.append(measures.RELATIVE_LIFT.row(TEST, *relative))
    found.append(measures.P_VALUE.row(TEST, lift.p_value))
    return [*found, baseline.row(TEST, measures.BASELINE, level)]


def _unfinished(timeline: Timeline, stop: int, settings: GeoTestSettings) -> list[Check]:
    end = timeline.place(pd.Series([settings.end], name="end"))[0] + 1 if settings.end else stop
    if (missing := int(end) + settings.cooldown - len(timeline)) <= 0:
        return []
    seen = (
        f"The table ends in {timeline.name(-1)}, {wording.count(missing, timeline.unit)} before "
        f"the {'cool-down' if settings.cooldown else 'test'} does. Totals run until then."
    )
    return [Check("Unfinished", "review", seen, "Give only the spend of the periods so far.")]


def _running_total(
    comparison: GeoComparison, timeline: Timeline, start: int, level: float
) -> pd.DataFrame:
    later, periods = comparison.fit.later, np.arange(len(timeline))
    totals = comparison.totals((periods >= start) & (periods <= later[:, None]))
    bounded = [total.with_bounds(level) for total in totals]
    return pd.DataFrame(bounded, timeline.labels[later], _BOUNDED)


def _summary(
    found: dict[str, Row], settings: GeoTestSettings, treated: tuple[str, ...], span: str
) -> str:
    lift, level = found["lift"], settings.level
    amount = wording.outcome(lift.estimate, signed=True)
    if relative := found.get("relative_lift"):
        share = wording.percent(relative.estimate, signed=True)
        amount += f", or {share}{bounds_text(relative, level, wording.percent)}"
    else:
        amount += bounds_text(lift, level, wording.outcome)
    where = treated[0] if len(treated) == 1 else f"{len(treated):,} regions"
    text = f"In {where} over {span}, " + (
        f"the test changed {settings.metric} by {amount}."
        if excludes_zero(lift)
        else f"there is no clear change in {settings.metric}: {amount}."
    )
    if whole := found.get("lift_with_cooldown"):
        text += f" With the cool-down, it is {wording.outcome(whole.estimate, signed=True)}."
    if roi := found.get("roi"):
        text += f" The incremental ROI is {wording.number(roi.estimate)}{bounds_text(roi, level)}."
    return text
