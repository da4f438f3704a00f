"""Contribution and ROI by month, quarter or year."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.analysis import DriverResult
from apportion.drivers.change.measures import (
    OF_PERIODS,
    PERIOD_CONTRIBUTION,
    PERIOD_ROI,
    PERIOD_SPEND,
)
from apportion.drivers.change.period_answers import PeriodAnswers
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.checks.overall import model_check
from apportion.drivers.measures.increments import OVERLAP, Increments
from apportion.drivers.measures.subtotals import with_all_paid
from apportion.drivers.model import Estimates
from apportion.drivers.records import BASE, Records
from apportion.errors import DoesNotApplyError
from apportion.results import Check, Result, Row, tidy
from apportion.tables.periods.calendar import DAYS_A_MONTH
from apportion.wording import count, listing

Grain: TypeAlias = Literal["year", "quarter", "month"]
LENGTHS = "Length of the periods"
_MONTHS: dict[Grain, int] = {"year": 12, "quarter": 3, "month": 1}
_MOST_PERIODS = 240  # Twenty years of months. Each is worked out with all the draws.
_READABLE = 12  # As many columns as a table shows at a glance.


class PeriodTotals(NamedTuple):
    """Totals, a column a driver. Rows are as in `Estimates`."""

    label: str
    is_part: bool
    """Whether the records stop short of either of its ends."""
    steps: int
    """How many of the table's own periods, such as weeks, are dated in it."""
    positions: Ints
    """Of its records among those that the answers are about."""
    actual: float
    increments: Increments
    """Of its records. These are means."""
    spends: Floats
    rois: dict[str, Floats]
    """By driver or channel group, in the target's unit."""

    def contributions(self, rows: Sequence[OutlineRow]) -> Floats:
        return len(self.positions) * self.increments.of(rows)


@dataclass(frozen=True, kw_only=True, eq=False)
class PeriodsResult(Result):
    """Each driver's and channel group's totals in each month, quarter or year."""

    MEASURES = OF_PERIODS

    drivers: DriverResult
    grain: Grain
    periods: tuple[PeriodTotals, ...]


def grains_of(records: Records) -> list[Grain]:
    """Those that cut the records in two or more, the one to show first."""
    if records.calendar is None:
        return []
    step = records.calendar.step_days
    fitting = (grain for grain, months in _MONTHS.items() if months * DAYS_A_MONTH >= 0.99 * step)
    counts = {grain: len(np.unique(_codes(records, grain))) for grain in fitting}
    offered = [grain for grain, periods in counts.items() if 1 < periods <= _MOST_PERIODS]
    readable = [grain for grain in offered if counts[grain] <= _READABLE]
    first = readable[-1:] or offered[:1]
    return [*first, *(grain for grain in offered if grain not in first)]


def by_period(drivers: DriverResult, grain: Grain | None = None) -> PeriodsResult:
    """Total the records that the answers are about by "month", "quarter" or "year".

    A record counts whole in the period of its date, so each total is that of a window of the same
    dates. By default the grain is the finest that gives at most 12 periods.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> years = by_period(analyse_drivers(sample.table, DriverSettings(**sample.choices)), "year")
    >>> years.measure("period_roi").index[0]
    'TV in 20...'
    """
    records = drivers.records
    if records.calendar is None:
        raise DoesNotApplyError("Periods need dates. Say which column holds them.", setting="date")
    offered, unit = grains_of(records), records.calendar.unit
    if not offered or (grain and grain not in offered):
        raise DoesNotApplyError(
            f"These {unit}s do not make from 2 to {_MOST_PERIODS} {grain or 'month'}s."
            + f" They can be totalled by {listing(offered)}." * bool(offered)
        )
    grain = grain or offered[0]
    periods = tuple(_totals(drivers, grain))
    checks = [model_check(drivers.checks), *_length_checks(periods, records, grain)]
    return PeriodsResult(
        table=tidy(row for period in periods for row in _rows(drivers, period)),
        checks=tuple(checks),
        summary=drivers.about_window(
            f"Totals for {count(len(periods), grain)}, {periods[0].label} to {periods[-1].label}."
        ),
        claim=drivers.claim,
        guesses=drivers.guesses,
        drivers=drivers,
        grain=grain,
        periods=periods,
    )


def _codes(records: Records, grain: Grain, steps_on: int = 0) -> Ints:
    """A number for the period of each record, or of the date that is some steps later."""
    assert records.calendar
    calendar, months = records.calendar, _MONTHS[grain]
    if records.numbering:
        assert records.periods is not None
        return (records.periods + steps_on) // round(months * DAYS_A_MONTH / calendar.step_days)
    step = pd.Timedelta(days=calendar.step_days * steps_on)
    by_months = pd.DateOffset(months=calendar.step_months * steps_on)
    dates = (records.times + (by_months if calendar.step_months else step)).dt
    return np.asarray((12 * dates.year + dates.month - 1) // months, np.int64)


def _totals(drivers: DriverResult, grain: Grain) -> Iterator[PeriodTotals]:
    records, groups = drivers.records, drivers.channel_groups
    codes = _codes(records, grain)
    earlier, later = _codes(records, grain, -1), _codes(records, grain, 1)
    for code in np.unique(codes):
        positions = np.flatnonzero(codes == code)
        answers, size = PeriodAnswers.of(drivers, positions), len(positions)
        times = records.times.iloc[positions]
        paid = with_all_paid(groups, groups.outline(), answers.spends)
        yield PeriodTotals(
            f"{times.min()} to {times.max()}" if records.numbering else _label(times.min(), grain),
            bool((earlier[positions] == code).all() or (later[positions] == code).all()),
            times.nunique(),
            positions,
            float(answers.records.target.sum()),
            answers.increments,
            size * answers.spends,
            {row.name: roi for row, roi in zip(paid, answers.rois(paid).T, strict=True)},
        )


def _label(date: pd.Timestamp, grain: Grain) -> str:
    return (
        f"{date.year}" + {"year": "", "quarter": f" Q{date.quarter}", "month": f"-{date:%m}"}[grain]
    )


def _rows(drivers: DriverResult, period: PeriodTotals) -> Iterator[Row]:
    groups, level = drivers.channel_groups, drivers.settings.level

    def items(rows: Sequence[OutlineRow]) -> list[str]:
        return [f"{row.name} in {period.label}" for row in rows]

    known = [row for row in groups.outline() if row.name not in drivers.model.left_out]
    rest = np.column_stack([period.increments.overlap, period.increments.base])
    parts = Estimates(np.hstack([period.contributions(known), len(period.positions) * rest]))
    names = [*items(known), *(f"{name} in {period.label}" for name in (OVERLAP, BASE))]
    yield from parts.tabulate(PERIOD_CONTRIBUTION, names, level)
    paid = with_all_paid(groups, known, period.spends)
    yield from map(PERIOD_SPEND.row, items(paid), groups.summed(np.nan_to_num(period.spends), paid))
    for row in paid:
        roi = Estimates(period.rois[row.name][:, None])
        yield from roi.tabulate(PERIOD_ROI, items([row]), level)


def _length_checks(
    periods: Sequence[PeriodTotals], records: Records, grain: Grain
) -> Iterator[Check]:
    assert records.calendar
    unit = records.calendar.unit
    if parts := [period.label for period in periods if period.is_part]:
        seen = f"The records cover only part of {listing(parts)}."
        yield Check(LENGTHS, "review", seen, "Compare means, not totals, with those.")
    if len(lengths := {period.steps for period in periods if not period.is_part}) > 1:
        seen = (
            f"Each {unit} counts in the {grain} of its date, so a {grain} has from "
            f"{min(lengths)} to {count(max(lengths), unit)}."
        )
        yield Check(LENGTHS, "pass", seen)
