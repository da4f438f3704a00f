"""One panel of a figure as a native chart, with a map from its data to points on the slide."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from apportion.arrays import Floats
from apportion.report.slides import bar_labels
from apportion.report.slides import series as as_series
from apportion.report.slides.canvas import Box, Point, text_width
from apportion.report.slides.frames import Room, category_axis, framed
from apportion.report.slides.native import CategoryAxis, NativeChart, Series
from apportion.report.slides.scales import Scale
from apportion.report.slides.series import Slots
from apportion.report.slides.traces import Attributes, Subplot, Trace

MOST_LABELLED_BARS = 44
"""As many as can be read on one slide."""
_MOST_STEPS = 500  # Of whole numbers that are taken as categories.
_MOST_INTERVALS_WRITTEN = 30
_LEAST_TEXT = 8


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
    known: Floats = at[np.isfinite(at)]
    return known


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
    drawn = [t for t in panel.traces if not (t.is_bar or t.is_band)]
    along, measured = (
        Scale.around(
            [*_extent(panel, room, letter), axis.positions(axis.given.get("range", ()))],
            axis,
            room.ticks if letter == "x" else 6,
        )
        for letter, axis in (("x", panel.x), ("y", panel.y))
    )
    longest = max((len(trace.at) for trace in drawn), default=0)
    series = [as_series.scatter(trace, _series_name(panel), longest) for trace in drawn]
    chart = framed(series, along, measured, layout, room)
    shaded = [trace for trace in panel.traces if trace not in drawn]
    return Plot(panel, chart.plot, along.fraction, measured.fraction, chart, shaded)


def category_plot(panel: Subplot, layout: Attributes, room: Room, positions: Floats) -> Plot:
    bars = bar_traces(panel)
    rest = [trace for trace in panel.traces if trace not in bars]
    native = [trace for trace in rest if not panel.is_horizontal and _has_one_value_a_slot(trace)]
    filled = [trace for trace in native if trace.is_band or "stackgroup" in trace.given]
    if panel.along.is_dated and not (bars or any("stackgroup" in t.given for t in filled)):
        positions = _with_days_beside(filled, positions)
    slots = Slots(panel, positions)
    group = _Bars(slots, bars, layout, [trace for trace in rest if trace not in native])
    if panel.is_horizontal:
        fitting = max(0.58 * room.frame.height / group.count, _LEAST_TEXT)
        room = replace(room, size=min(room.size, fitting))
    areas = list(as_series.areas(filled, slots))
    heights = [np.cumsum([each.values for each in areas], axis=0), *group.heights]
    measured = group.labelled_scale([*heights, *_extent(panel, room, panel.measured_letter)], room)
    lines = [as_series.line(t, slots, _series_name(panel)) for t in native if t not in filled]
    axis = category_axis(panel, positions, room, has_bars=bool(bars))
    room = replace(room, least_right=text_width(group.longest_in_column, room.size))
    series = [*areas, *group.series, *lines]
    chart = framed(series, axis, measured, layout, room, is_horizontal=panel.is_horizontal)
    chart.is_stacked, chart.gap = group.is_stacked, round(100 * group.gap)
    chart.overlap = 0 if group.are_side_by_side else 100
    along = partial(_fraction_along, axis, positions)
    return Plot(panel, chart.plot, along, measured.fraction, chart, group.leftovers)


class _Bars:
    """A panel's bars, which float, pile up or stand side by side."""

    def __init__(
        self, slots: Slots, bars: list[Trace], layout: Attributes, leftovers: list[Trace]
    ) -> None:
        self._slots, self._bars, self.leftovers = slots, bars, leftovers
        self._float, name = any(bar.base.any() for bar in bars), _series_name(slots.panel)
        piled = layout.get("barmode") in ("stack", "relative") and len(bars) > 1
        self.is_stacked = self._float or piled
        self.are_side_by_side = are_side_by_side(slots.panel, layout)
        self.count = len(slots) * (len(bars) if self.are_side_by_side else 1)
        self.gap = 1.5 if self.count < 5 else 0.5 if len(slots) <= MOST_LABELLED_BARS else 0.1
        """Between two categories, in widths of a bar."""
        self.series: list[Series] = [as_series.bars(bar, slots, name) for bar in bars]
        if self._float:
            self.series = list(as_series.floating_bars(bars, slots, name))
        sizes = np.nan_to_num([each.values for each in self.series]).reshape(-1, len(slots))
        self._tops = sizes.clip(min=0).sum(axis=0)
        stacked = [self._tops, sizes.clip(max=0).sum(axis=0)]
        self.heights: list[Any] = stacked if self.is_stacked else [0.0] * bool(bars)
        self.longest_in_column = ""

    def labelled_scale(self, heights: list[Any], room: Room) -> Scale:
        """Label the bars, and give a scale that has room for the labels."""
        panel, slots = self._slots.panel, self._slots
        every = np.concatenate([np.ravel(each) for each in heights])
        low, high = np.nanmin(every), np.nanmax(every)
        if self._float:  # Its axis may be cut, so that small steps can be seen.
            low = max(low, min(panel.measured.given.get("range", [low])))
        scale = Scale.around([low, high], panel.measured, room.ticks)
        most = MOST_LABELLED_BARS if panel.is_horizontal else MOST_LABELLED_BARS / 2
        if self._float:
            self.series += bar_labels.past_the_ends(slots, self._tops, scale)
            self.leftovers = [t.without_text() for t in (*self.leftovers, *self._bars)]
        elif self.is_stacked or self.count > most or not self.series:
            for each in self.series:
                each.label_places = ["ctr"]
            return scale
        elif any(each.whiskers for each in self.series):
            if panel.is_horizontal and self.count <= _MOST_INTERVALS_WRITTEN:
                gap = self.gap * self.are_side_by_side
                column = list(bar_labels.in_a_column(self.series, slots, scale, gap))
                self.leftovers = [*(trace.without_text() for trace in self.leftovers), *column]
                self.longest_in_column = max((text for t in column for text in t.texts), key=len)
            return scale
        elif not any(any(trace.texts) for trace in self.leftovers):
            bar_labels.label_with_values(self.series, scale)
        longest = max(["00,000", *(text for t in panel.traces for text in t.texts)], key=len)
        share = min(1.3 * text_width(longest, room.size) / room.frame.width, 0.5)
        margin = (high - low) * (share if panel.is_horizontal else 0.08)
        is_labelled_below = low < 0 and not self._float
        return Scale.around([low - margin * is_labelled_below, high + margin], scale.axis, 8)


def _fraction_along(axis: CategoryAxis, positions: Floats, at: float) -> float:
    if axis.date_format:
        return float((at - positions[0]) / np.ptp(positions))
    steps, count = np.r_[positions[0] - 1, positions, positions[-1] + 1], len(positions)
    place = float(np.interp(at, steps, np.arange(-1, count + 1)))
    share = (place + 0.5) / count if axis.has_slots else place / (count - 1)
    return 1 - share if axis.is_reversed else share


def _with_days_beside(bands: list[Trace], days: Floats) -> Floats:
    """An area narrows to nothing by the next date, so that date is put one day from its end."""
    beside = np.array([(np.nanmin(band.at) - 1, np.nanmax(band.at) + 1) for band in bands]).ravel()
    return np.union1d(days, beside[(days[0] < beside) & (beside < days[-1])])


def _has_one_value_a_slot(trace: Trace) -> bool:
    """A line that turns back on itself, as connectors do, has not."""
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
