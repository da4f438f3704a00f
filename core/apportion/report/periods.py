"""Contribution and ROI by period, as charts and tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.charts import budget as budget_charts
from apportion.charts.change import stacked_bars
from apportion.charts.contributions import driver_colours
from apportion.drivers.budget.value import Valuation
from apportion.drivers.change import PeriodsResult
from apportion.drivers.change.by_period import LENGTHS, PeriodTotals
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.subtotals import with_all_paid
from apportion.drivers.model import Estimates
from apportion.report.blocks import Chart, Format, Section, Table
from apportion.report.breakdown import USUAL, Breakdown, about_overlap, indented, itemised, label_of
from apportion.wording import bracketed, listing, number, outcome


def period_blocks(result: PeriodsResult, breakdown: Breakdown = USUAL) -> tuple[Chart, Table]:
    drivers, periods = result.drivers, result.periods
    groups, in_totals = drivers.channel_groups, breakdown.in_totals(drivers)
    records = np.array([len(period.positions) for period in periods])
    factors = records if in_totals else np.ones_like(records)

    def amounts_of(rows: Sequence[OutlineRow]) -> Floats:
        means = [period.increments.of(rows)[0] for period in periods]
        return np.array(factors[:, None] * means, float)

    sizes = drivers.increments.each[0]
    together = factors * [period.increments.together[0] for period in periods]
    labels, title = _labels(result), f"Contributions by {result.grain}"
    unit = drivers.settings.target + f" {drivers.records.each}" * (not in_totals)

    series = {label_of(row): part for row, part in breakdown.portions(groups, sizes, amounts_of)}
    # By their means, or a month would lead for having five weeks.
    compared = _whole_periods(result)
    best = max(compared, key=lambda j: together[j] / factors[j])
    each, target = drivers.records.each, drivers.settings.target
    finding = f"The drivers brought most in {labels[best]}: "
    finding += f"{outcome(together[best] / factors[best])} in {target} {each}"
    figure = stacked_bars(labels, series, driver_colours(drivers), unit)
    chart = Chart(title, figure, f"Without the base. {_lengths(result)}".rstrip(), finding)

    portions = itemised(groups.outline(sizes), amounts_of)
    outline, parts = [row for row, _ in portions], np.column_stack([part for _, part in portions])
    parts[:, [row.name in drivers.model.left_out for row in outline]] = np.nan
    base = factors * [period.increments.base[0] for period in periods]
    actual = factors / records * [period.actual for period in periods]
    cells = np.column_stack([parts, base, actual - base - together, actual])
    names = [*map(indented, outline), "Base", "Residual", "Actual"]
    frame = pd.DataFrame({"Driver": names, **dict(zip(labels, cells, strict=True))})
    formats: dict[str, Format] = dict.fromkeys(labels, "outcome")
    caption = f"In {unit}{drivers.in_window}.{about_overlap(portions)} {_lengths(result)}".rstrip()
    top = max(compared, key=lambda j: actual[j] / factors[j])
    finding = f"{target} averaged most in {labels[top]}: "
    finding += f"{outcome(actual[top] / factors[top])} {each}"
    return chart, Table(f"Each {result.grain}", frame, caption, formats, {}, len(frame), finding)


def roi_blocks(
    result: PeriodsResult,
    valuation: Valuation,
    level: float,
    unit: str,
    breakdown: Breakdown = USUAL,
) -> tuple[Chart | Table, ...]:
    drivers, periods, labels = result.drivers, result.periods, _labels(result)
    groups = drivers.channel_groups
    spends = pd.DataFrame([period.spends for period in periods]).sum(min_count=1).to_numpy()
    if not (rows := with_all_paid(groups, groups.outline(spends), spends)):
        return ()

    def rois(shown: Sequence[OutlineRow], period: PeriodTotals) -> Floats:
        unknown = np.full(len(period.increments.base), np.nan)
        values = [valuation.of_drivers(list(row.drivers), period.positions) for row in shown]
        found = Estimates(
            np.column_stack([period.rois.get(r.name, unknown) for r in shown]) * values
        )
        return np.column_stack([found.value, *found.interval(level)])

    drifting = set(drivers.model.drifting)
    effects = ["" if r.is_group else "Changes" if r.name in drifting else "Steady" for r in rows]
    cells = [[_written(*figures) for figures in rois(rows, period)] for period in periods]
    frame = pd.DataFrame(
        {"Driver": list(map(indented, rows)), "Effect": effects}
        | dict(zip(labels, cells, strict=True))
    )
    caption = (
        f"In {unit}{drivers.in_window}. A steady channel's ROI still varies with how much was "
        "spent, and when. What a spend brings after the end of a period counts in the next."
    )
    compared = _whole_periods(result)
    first, last = (
        f"{number(rois(rows[-1:], periods[j])[0, 0])} in {labels[j]}"
        for j in (compared[0], compared[-1])
    )
    finding = f"{label_of(rows[-1])}: ROI was {first}, and {last}"
    title = f"ROI by {result.grain}"
    changing = [row.name for row in rows if row.name in drifting]
    about_drift = "The data show no channel's effect changing over time"
    if changing:
        about_drift = f"The effect of {listing(changing, most=4)} changes over time"
    table = Table(title, frame, caption, most_printed=len(frame), finding=about_drift)

    # A line for every channel would hide the ones that matter: the whole, and those that change.
    is_asked = breakdown.every_driver or breakdown.opened
    asked = {row.name for row in breakdown.rows(groups) if is_asked or row.is_group}
    drawn = [row for row in rows[:-1] if row.name in drifting | asked] + rows[-1:]
    names, bounds = list(map(label_of, drawn)), ["estimate", "lower", "upper"]
    frames = {
        label: pd.DataFrame(rois(drawn, period), names, bounds)
        for label, period in zip(labels, periods, strict=True)
    }
    figure = budget_charts.by_period(drivers, names, frames, unit)
    caption = f"Lines are {level:.0%} intervals."
    caption += " Every channel whose effect changes is drawn." * bool(drifting)
    return Chart("ROI over time", figure, caption, finding), table


def section(result: PeriodsResult) -> Section:
    settings = result.drivers.settings
    unit = f"{settings.target} for each 1 spent"
    blocks = (
        *period_blocks(result),
        *roi_blocks(result, Valuation(result.drivers), settings.level, unit),
    )
    return Section(f"By {result.grain}", result, blocks)


def _whole_periods(result: PeriodsResult) -> list[int]:
    """Their places, if there are two: part of a year would lead for holding its high season."""
    whole = [place for place, period in enumerate(result.periods) if not period.is_part]
    return whole if whole[1:] else list(range(len(result.periods)))


def _labels(result: PeriodsResult) -> list[str]:
    return [period.label + " (part)" * period.is_part for period in result.periods]


def _lengths(result: PeriodsResult) -> str:
    return " ".join(check.seen for check in result.checks if check.name == LENGTHS)


def _written(estimate: float, lower: float, upper: float) -> str:
    return number(estimate) + bracketed(lower, upper)
