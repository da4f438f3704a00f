"""One panel of a figure as a native chart, with a map from its data to points on the slide."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats
from apportion.report.slides import series as as_series
from apportion.report.slides.canvas import LINE_HEIGHT, Box, Point, text_height, text_width
from apportion.report.slides.native import CategoryAxis, NativeChart, Series
from apportion.report.slides.scales import Scale
from apportion.report.slides.series import Slots
from apportion.report.slides.traces import EXCEL_DAY_ZERO, Attributes, Subplot, Trace, lines_of
from apportion.report.words import with_unit

MOST_LABELLED_BARS = 44
"""As many as can be read on one slide."""
_MOST_STEPS = 500
_MOST_ENTRIES_ABOVE = 8


@dataclass(eq=False)
class Plot:
    panel: Subplot
    box: Box
    along: Callable[[float], float]
    measured: Callable[[float], float]
    """Each gives the fraction of the box at which a position or a value lies."""
    chart: NativeChart | None = None
    leftovers: list[Trace] = field(default_factory=list)
    """What no series can draw, and is drawn as shapes."""

    def point(self, at: float, value: float) -> Point:
        fractions = self.along(at), self.measured(value)
        return self.box.at(*(fractions[::-1] if self.panel.is_horizontal else fractions))


@dataclass(frozen=True)
class Room:
    frame: Box
    size: float
    """Of its text."""
    marked: Sequence[tuple[str, Any]] = ()
    """The axis ("x" or "y") and value of each reference line, which must be in sight."""
    is_small: bool = False
    """Whether it is one of many, which have no titles on their axes."""
    least_left: float = 0


def has_categories(panel: Subplot) -> bool:
    """Otherwise it is an XY chart, which has numbers on both axes but no bars or areas."""
    traces, at = panel.traces, slot_positions(panel)
    if panel.is_horizontal or panel.along.names or panel.along.is_dated:
        return True
    if all(t.is_bar for t in traces) or any("stackgroup" in t.given for t in traces):
        return True
    are_steps = not (at % 1).any() and np.ptp(at) <= min(_MOST_STEPS, 2 * len(at))
    return bool(are_steps) and any(t.is_bar or t.is_band for t in traces)


def slot_positions(panel: Subplot) -> Floats:
    if panel.along.names:
        return np.array(sorted(panel.along.names))
    at = np.unique(np.concatenate([trace.at for trace in panel.traces]))
    return at[np.isfinite(at)]


def bar_traces(panel: Subplot) -> list[Trace]:
    """PowerPoint has no horizontal line chart, so dots in named rows are drawn as bars."""
    bars = [trace for trace in panel.traces if trace.is_bar]
    if not panel.is_horizontal or any(trace.base.any() for trace in bars):
        return bars
    return [
        trace
        for trace in panel.traces
        if trace.is_bar or (trace.draws("markers") and not trace.draws("lines"))
    ]


def are_side_by_side(panel: Subplot, layout: Attributes) -> bool:
    bars, slots = bar_traces(panel), Slots(panel, slot_positions(panel))
    if layout.get("barmode") in ("stack", "relative") or any(bar.base.any() for bar in bars):
        return False
    return bool(np.max(sum(np.isfinite(slots.numbers(bar, bar.value)) for bar in bars)) > 1)


def xy_plot(panel: Subplot, layout: Attributes, room: Room) -> Plot:
    ticks = 3.5 if room.is_small else 6
    drawn = [t for t in panel.traces if not (t.is_bar or t.is_band)]
    along = Scale.around(_extent(panel, room, "x"), panel.x, ticks)
    measured = Scale.around(_extent(panel, room, "y"), panel.y, ticks)
    series = [as_series.scatter(trace, _series_name(panel)) for trace in drawn]
    chart = _framed(series, along, measured, layout, room)
    shaded = [trace for trace in panel.traces if trace not in drawn]
    return Plot(panel, chart.plot, along.fraction, measured.fraction, chart, shaded)


def category_plot(panel: Subplot, layout: Attributes, room: Room, positions: Floats) -> Plot:
    slots, name, bars = Slots(panel, positions), _series_name(panel), bar_traces(panel)
    rest = [trace for trace in panel.traces if trace not in bars]
    filled = [t for t in rest if not panel.is_horizontal and (t.is_band or "stackgroup" in t.given)]
    is_floating = any(bar.base.any() for bar in bars)
    is_stacked = is_floating or (layout.get("barmode") in ("stack", "relative") and len(bars) > 1)
    series = list(as_series.areas(filled, slots))
    heights = [np.cumsum([each.values for each in series], axis=0)] if series else []
    if is_floating:
        bar_series = list(as_series.floating_bars(bars, slots, name))
    else:
        bar_series = [as_series.bars(bar, slots, name) for bar in bars]
    sizes = np.nan_to_num([each.values for each in bar_series]).reshape(-1, len(slots))
    tops = sizes.clip(min=0).sum(axis=0)
    heights += [tops, sizes.clip(max=0).sum(axis=0)] if is_stacked else [0.0] * bool(bars)
    heights += _extent(panel, room, panel.measured_letter)
    measured = Scale.around(heights, panel.measured, 3.5 if room.is_small else 6)
    side_by_side = are_side_by_side(panel, layout)
    rows = len(slots) * (len(bars) if side_by_side else 1)
    if panel.is_horizontal:
        room = replace(room, size=min(room.size, max(0.62 * room.frame.height / rows, 8)))
    leftovers = [trace for trace in rest if panel.is_horizontal or not _is_native(trace)]
    if is_floating:
        leftovers += bars
        bar_series += _labels_past_the_ends(panel, slots, tops, measured)
        leftovers = [replace(trace, given={**trace.given, "text": ""}) for trace in leftovers]
    elif is_stacked:
        for each in bar_series:
            each.label_places = ["ctr"]
    elif rows <= (MOST_LABELLED_BARS if panel.is_horizontal else MOST_LABELLED_BARS / 2):
        leftovers += _label_bars(bar_series, slots, measured, side_by_side=side_by_side)
    if any(any(t.texts) for t in (*panel.traces, *leftovers)) or any(
        s.label_format for s in bar_series
    ):
        measured = _with_room_for_labels(measured, heights, panel, room)
    series += bar_series
    series += [
        as_series.line(t, slots, name)
        for t in rest
        if t not in (*filled, *leftovers) and not panel.is_horizontal and _is_native(t)
    ]
    categories = _categories(panel, positions, room, has_bars=bool(bars))
    chart = _framed(series, categories, measured, layout, room, is_horizontal=panel.is_horizontal)
    chart.is_stacked, chart.overlap = is_stacked, 0 if side_by_side else 100
    chart.gap = _GAP if len(slots) <= MOST_LABELLED_BARS else 10

    def along(at: float) -> float:
        if categories.date_format:
            return float((at - positions[0]) / (np.ptp(positions) or 1))
        steps = np.r_[positions[0] - 1, positions, positions[-1] + 1]
        place = float(np.interp(at, steps, np.arange(-1, len(slots) + 1)))
        share = (place + 0.5) / len(slots) if categories.has_slots else place / (len(slots) - 1)
        return 1 - share if categories.is_reversed else share

    return Plot(panel, chart.plot, along, measured.fraction, chart, leftovers)


_GAP = 50  # Between the bars of two categories, in percent of a bar's width.


def _is_native(trace: Trace) -> bool:
    """A line that turns back on itself, as connectors do, has no single value a category."""
    at = trace.at[np.isfinite(trace.at)]
    return trace.is_band or (len(np.unique(at)) == len(at) and trace.given.get("mode") != "text")


def _series_name(panel: Subplot) -> str:
    return panel.measured.title or "Value"


def _extent(panel: Subplot, room: Room, letter: str) -> list[Any]:
    """All that an axis must reach. The caller adds the height of what is stacked."""
    axis = panel.x if letter == "x" else panel.y
    values: list[Any] = [axis.position(value) for on, value in room.marked if on == letter]
    for trace in panel.traces:
        own = trace.value if letter == panel.measured_letter else trace.at
        below, above = trace.whiskers(letter) or (0, 0)
        values += [own - below, own + above]
        values += [trace.base] if trace.is_bar and letter == panel.measured_letter else []
    return values


def _with_room_for_labels(scale: Scale, heights: list[Any], panel: Subplot, room: Room) -> Scale:
    every = np.concatenate([np.ravel(each) for each in heights])
    low, high = np.nanmin(every), np.nanmax(every)
    texts = [text for trace in panel.traces for text in trace.texts]
    share = 1.6 * text_width(max([*texts, "00,000"], key=len), room.size) / room.frame.width
    margin = (high - low) * (min(share, 0.5) if panel.is_horizontal else 0.08)
    is_below = low < -0.05 * high and not any(trace.base.any() for trace in panel.traces)
    return Scale.around([low - margin * is_below, high + margin], scale.axis, 8)


def _labels_past_the_ends(
    panel: Subplot, slots: Slots, tops: Floats, scale: Scale
) -> Iterator[Series]:
    """Stacked bars have no label outside, so two unseen bars carry it there."""
    labels, ends = [""] * len(slots), tops
    for trace in panel.traces:
        own = slots.of(trace, trace.texts, "")
        labels = [new or old for old, new in zip(labels, own, strict=True)]
        if reach := trace.whiskers(panel.measured_letter):
            ends = np.fmax(ends, slots.numbers(trace, trace.value + reach[1]))
    if any(labels):
        yield Series("bar", "Offset of the label", ends - tops)
        room = np.full(len(slots), scale.step / 100)
        yield Series("bar", "Label", room, labels=labels, label_places=["inBase"])


def _label_bars(
    bars: Sequence[Series], slots: Slots, scale: Scale, *, side_by_side: bool
) -> Iterator[Trace]:
    """A bar is labelled with its value. Where a whisker is in the way, the label follows that."""
    count = len(bars) if side_by_side else 1
    given = scale.axis.given
    for place, bar in enumerate(bars):
        if not bar.whiskers:
            largest = np.nanmax(np.abs(bar.values), initial=0) or 1
            bar.label_format = "" if any(bar.labels) else scale.number_format(largest / 100)
            continue
        texts = [
            label or _written(value, given)
            for label, value in zip(bar.labels, bar.values, strict=True)
        ]
        shift = (place + 0.5 - count / 2) / (count + _GAP / 100) if side_by_side else 0
        position = "middle right" if slots.panel.is_horizontal else "top center"
        text = {"type": "scatter", "mode": "text", "text": texts, "textposition": position}
        ends = np.maximum(bar.values + bar.whiskers["y"][1], 0)
        bar.labels = ()
        yield Trace(text, slots.positions + shift, ends, np.zeros(len(slots)))


def _written(value: float, axis: Attributes) -> str:
    if "%" in axis.get("tickformat", ""):
        return wording.percent(value)
    return with_unit(
        wording.number(value), lines_of(axis.get("tickprefix") or axis.get("ticksuffix"))
    )


def _categories(panel: Subplot, positions: Floats, room: Room, *, has_bars: bool) -> CategoryAxis:
    axis, width = panel.along, 0.85 * room.frame.width
    most_labels = max(2, int(width / text_width("28 May 2026  ", room.size)))
    are_days = axis.is_dated and not (positions % 1).any()
    if are_days and not has_bars and not axis.names and len(positions) > 1:
        days = np.ptp(positions)
        if days < 20 * most_labels:
            skip = math.ceil(days / most_labels)
            return CategoryAxis(positions, axis.title, "d mmm yyyy", skip, "days", has_slots=False)
        months = days / 30.4 / most_labels
        skip = next((n for n in (1, 2, 3, 6) if n >= months), 12 * math.ceil(months / 12))
        return CategoryAxis(positions, axis.title, "mmm yyyy", skip, "months", has_slots=False)
    if axis.names:
        labels = [axis.names[at] for at in positions]
    elif axis.is_dated:
        times = (EXCEL_DAY_ZERO + pd.to_timedelta(positions, "D")).round("s")
        labels = [f"{t.day} {t:%b %Y}" if are_days else f"{t.day} {t:%b %H:%M}" for t in times]
    else:
        labels = [f"{at:.0f}" if at % 1 == 0 else wording.number(at) for at in positions]
    slot = width / len(labels)
    words = [word for label in labels for word in (label.split() if axis.names else [label])]
    widest = max(text_width(f"{word} ", room.size) for word in [*words, ""])
    is_crowded = not panel.is_horizontal and widest > slot
    is_slanted = is_crowded and bool(axis.names) and slot > LINE_HEIGHT * room.size
    return CategoryAxis(
        labels,
        axis.title,
        skip=math.ceil(1.3 * widest / slot) if is_crowded and not is_slanted else 1,
        is_slanted=is_slanted,
        is_reversed=panel.is_horizontal and axis.is_reversed,
        has_slots=has_bars or bool(axis.names) or len(labels) == 1,
    )


def _framed(
    series: list[Series],
    along: CategoryAxis | Scale,
    measured: Scale,
    layout: Attributes,
    room: Room,
    *,
    is_horizontal: bool = False,
) -> NativeChart:
    """Leave room around the plot for its legend, its ticks and the titles of its axes."""
    size, frame = room.size, room.frame
    line, legend, inner = LINE_HEIGHT * size, None, frame
    entries = [text_width(each.name, size) + 4 * size for each in series if each.in_legend]
    if entries and layout.get("showlegend", len(entries) > 1):
        if len(entries) > _MOST_ENTRIES_ABOVE:
            width = min(max(entries), frame.width / 3)
            legend, inner = frame.inset(left=frame.width - width), frame.inset(right=width)
        else:
            width = min(len(entries) * max(entries), frame.width)
            lines = math.ceil(len(entries) / max(1, width // max(entries)))
            legend = Box(
                frame.left + (frame.width - width) / 2, frame.top, width, 1.4 * line * lines
            )
            inner = frame.inset(top=legend.height)
    titles = [measured.axis.title, along.axis.title if isinstance(along, Scale) else along.title]
    beside, under = (
        1.8 * line * bool(title and not room.is_small)
        for title in (titles[::-1] if is_horizontal else titles)
    )
    ticks, below = text_width("0" * measured.longest_tick, size), line
    if isinstance(along, CategoryAxis) and not along.date_format:
        longest = max(map(str, along.labels), key=len)
        if is_horizontal:
            ticks = min(1.1 * text_width(longest, size), 0.4 * frame.width)
        elif along.is_slanted:
            below = min(0.75 * text_width(longest, size) + size, 0.35 * frame.height)
        elif along.skip == 1:
            slot = 0.85 * inner.width / len(along.labels)
            below = max(text_height(str(label), size, slot) for label in along.labels)
    left = max(beside + ticks + size, room.least_left)
    plot = inner.inset(left, 1.3 * line, 2.6 * size, under + below + 0.8 * size)
    return NativeChart(
        series,
        along,
        measured,
        frame,
        plot,
        size,
        is_horizontal,
        legend=legend,
        has_titles=not room.is_small,
    )
