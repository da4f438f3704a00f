"""The waterfall and the stacked curves of contributions, with the base shut or opened."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from apportion.arrays import Floats
from apportion.charts import contributions as charts
from apportion.charts import style
from apportion.charts.waterfall import WaterfallStep, waterfall_of
from apportion.drivers import DriverResult
from apportion.drivers.channel_groups import OutlineRow
from apportion.drivers.measures.base_parts import TIME_LABELS
from apportion.drivers.measures.catalogue import CONTRIBUTION_KINDS, FINAL
from apportion.drivers.measures.per_record import Layer
from apportion.drivers.model import interval_of
from apportion.report.blocks import Chart
from apportion.report.breakdown import (
    USUAL,
    Breakdown,
    about_overlap,
    gathered,
    label_of,
    with_few_confounders,
)
from apportion.wording import count, percent

_OPENED = (
    "Its level is what is left with trend and season flat, no holiday, and each confounder at its "
    "usual value. Over all the records those parts nearly even out; in a window they do not."
)
_SHADES = ("#55606e", "#8a7a6a", "#6a8a86", "#b09aa8", "#8c96b8", "#b8ae8c", "#7f6f8a", "#93a88c")
"""Greys with a tint, so that the parts of the base differ and still read as base."""


def base_rows(result: DriverResult, *, opened: bool) -> list[tuple[str, Floats]]:
    """The base, or its level and parts, each as an estimate and its draws."""
    base = result.increments.base
    if not opened:
        return [("Base", base)]
    return _opened(result, base, result.base_parts, result.base_parts[0])


def waterfall(result: DriverResult, breakdown: Breakdown = USUAL) -> Chart:
    """From the base, through each driver and the residual, to the actual result."""
    found, groups, factor = result.contributions, result.channel_groups, breakdown.factor(result)
    increments, colours = result.increments, charts.driver_colours(result)

    def step(label: str, rows: Floats, colour: str, *, is_total: bool = False) -> WaterfallStep:
        lower, upper = interval_of(factor * rows, result.settings.level)
        share = percent(rows[0] / found.factual) if found.shares_apply else ""
        return WaterfallStep(label, factor * rows[0], colour, lower, upper, is_total, share)

    (first, level), *parts = base_rows(result, opened=breakdown.base_opened)
    portions = breakdown.portions(groups, increments.each[0], increments.of)
    actual = float(result.records.target.mean())
    steps = [
        step(first, level, style.BASE, is_total=True),
        *(step(label, rows, style.BASE) for label, rows in parts),
        *(step(label_of(row), rows, colours.get(row.name, style.MUTED)) for row, rows in portions),
        WaterfallStep("Residual", factor * (actual - found.factual), style.BASE),
        WaterfallStep("Actual", factor * actual, style.MUTED, is_total=True),
    ]
    caption = f"A driver's step is what would be lost without it.{about_overlap(portions)} "
    caption += "The base is what is expected with every driver neutral. "
    caption += f"{_OPENED} " * bool(parts) + "The residual is what the model does not explain."
    caption += f" Lines are {result.settings.level:.0%} intervals."
    figure = waterfall_of(steps, f"{result.settings.target} {breakdown.scope(result)}")
    return Chart("From the base to the actual result", figure, caption)


def stacked(
    result: DriverResult,
    layer: Layer | None = None,
    window: charts.Window | None = None,
    *,
    breakdown: Breakdown = USUAL,
    names: Sequence[str] = (),
    with_base: bool = True,
) -> Chart:
    """With `names`, those drivers are drawn, and all others share one layer.

    A `layer` is one of the normalized measures, to draw in place of the contributions.
    """
    groups, colours = result.channel_groups, charts.driver_colours(result)
    rows, drawn = breakdown.rows(groups), breakdown.drawn(groups, result.increments.each[0])
    if names:
        rows = [OutlineRow(name, 0, (name,)) for name in groups.drivers]
        rest = tuple(name for name in groups.drivers if name not in names)
        drawn = [row for row in rows if row.name in names]
        drawn += [OutlineRow(count(len(rest), "other driver"), 0, rest)] * bool(rest)
    if layer:
        each = result.layers.parts(layer)
        level, portions = each[:, 0], gathered(rows, drawn, partial(groups.summed, each[:, 1:]))
    else:
        increments = result.increments_by_record
        level, portions = increments.base, gathered(rows, drawn, increments.of)
    base = [("Base", level)]
    if breakdown.base_opened:
        parts = result.base_parts_by_record
        base = _opened(result, level, parts, np.abs(parts).mean(axis=0))
    tints = (style.translucent(style.BASE, 0.55), *_SHADES)
    layers = [(name, tint) for (name, _), tint in zip(base, tints, strict=False)]
    # Without its level, an opened base still shows how it moves.
    start = 0 if with_base else 1
    layers = layers[start:]
    layers += [(label_of(row), colours.get(row.name, style.MUTED)) for row, _ in portions]
    columns = [part for _, part in (*base[start:], *portions)]
    columns += [result.records.target] * with_base
    values, step = charts.over_time(result, np.column_stack(columns), window or charts.Window())

    calendar = result.records.calendar
    caption = "Layers above zero add to the target, and layers below zero take from it."
    caption += " The overlap takes off what is in two drivers' layers." * bool(
        about_overlap(portions)
    )
    if layer:
        kind = (FINAL if layer == "final" else CONTRIBUTION_KINDS[layer]).title
        caption += (
            f" They show the measure {kind}, normalized to leave no overlap, so they differ from "
            "the contributions above."
        )
    if calendar and len(result.records.groups) > 1:
        caption += " The groups are combined."
    if step > 1:
        caption += (
            f" Each point is the mean of {count(step, calendar.unit if calendar else 'record')}."
        )
    title = "Contributions over time" if calendar else "Contributions by record"
    return Chart(title, charts.stacked(result, layers, values), caption)


def _opened(
    result: DriverResult, base: Floats, parts: Floats, sizes: Floats
) -> list[tuple[str, Floats]]:
    """The level takes what the parts leave, so that together they are the base."""
    times, held = np.hsplit(parts, [len(TIME_LABELS)])
    named = [(label, part) for label, part in zip(TIME_LABELS, times.T, strict=True) if part.any()]
    named += with_few_confounders(result.settings.confounders, held, sizes[len(TIME_LABELS) :])
    return [("Base level", base - parts.sum(axis=1)), *named]
