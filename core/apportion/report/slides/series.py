"""Plotly's traces as the series of a PowerPoint chart."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from apportion.arrays import Floats
from apportion.charts import style
from apportion.report.slides.canvas import red_green_blue
from apportion.report.slides.native import Series
from apportion.report.slides.traces import Subplot, Trace

_SYMBOLS = {"cross": "plus", **{s: s for s in ("square", "diamond", "triangle", "star", "x")}}
_LABEL_PLACES = {"right": "r", "left": "l", "top": "t", "bottom": "b"}
_POINTS_A_PIXEL = 0.75


class Slots:
    """The categories of a panel, and where each trace's points fall among them."""

    def __init__(self, panel: Subplot, positions: Floats) -> None:
        self.panel, self.positions = panel, positions

    def __len__(self) -> int:
        return len(self.positions)

    def of(self, trace: Trace, values: Sequence[Any] | Floats, blank: Any = np.nan) -> list[Any]:
        """A value for each of a trace's points, as one for each category."""
        spread = [blank] * len(self)
        reach = 0.5 if self.panel.along.names else 1e-9  # Dots are dodged about their name.
        for at, height, value in zip(trace.at, trace.value, values, strict=False):
            nearest = int(np.abs(self.positions - at).argmin())
            if abs(self.positions[nearest] - at) < reach and np.isfinite(height):
                spread[nearest] = value
        return spread

    def numbers(self, trace: Trace, values: Floats) -> Floats:
        return np.array(self.of(trace, values), float)

    def whiskers(self, trace: Trace) -> dict[str, tuple[Floats, Floats]]:
        if not (reach := trace.whiskers(self.panel.measured_letter)):
            return {}
        below, above = (np.nan_to_num(self.numbers(trace, each)) for each in reach)
        return {"y": (below, above)}


def scatter(trace: Trace, name: str, length: int) -> Series:
    """All of a chart's series get one `length`: LibreOffice loses those of another."""
    x, y = (np.r_[each, np.full(length - len(each), np.nan)] for each in (trace.at, trace.value))
    whiskers = {axis: reach for axis in "xy" if (reach := trace.whiskers(axis))}
    return Series(
        "scatter",
        trace.name or name,
        y,
        trace.colours,
        trace.line if trace.draws("lines") else None,
        _markers(trace),
        x,
        whiskers,
        trace.texts,
        label_places=_label_places(trace),
        in_legend=trace.in_legend,
    )


def line(trace: Trace, slots: Slots, name: str) -> Series:
    values = slots.numbers(trace, trace.value)
    if trace.draws("lines") and not slots.panel.along.names:
        known = np.isfinite(trace.value) | (not trace.given.get("connectgaps"))
        values = _between(slots.positions, trace.at[known], trace.value[known], outside=np.nan)
    return Series(
        "line",
        trace.name or name,
        values,
        slots.of(trace, trace.colours, trace.colours[0]),
        trace.line if trace.draws("lines") else None,
        slots.of(trace, _markers(trace), ("none", 0)) if trace.draws("markers") else (),
        whiskers=slots.whiskers(trace),
        labels=slots.of(trace, trace.texts, ""),
        label_places=slots.of(trace, _label_places(trace), "t"),
        in_legend=trace.in_legend,
    )


def areas(traces: Sequence[Trace], slots: Slots) -> Iterator[Series]:
    """Bands and stacked layers as one stack, in which an unseen series leads to each one's edge."""
    reached = np.zeros(len(slots))
    stacks = [trace.given.get("stackgroup", "") for trace in traces]
    tops: dict[str, Floats] = {}
    for place in sorted(range(len(traces)), key=lambda place: stacks.index(stacks[place])):
        trace, stack = traces[place], stacks[place]
        if stack:
            start = tops.get(stack, np.zeros(len(slots)))
            end = tops[stack] = start + np.nan_to_num(slots.numbers(trace, trace.value))
        else:
            start, end = _edges(trace, slots.positions)
        if not np.allclose(start, reached, atol=0):
            yield Series("area", "Offset", start - reached)
        name, colour = trace.name or "Interval", trace.given.get("fillcolor", trace.colours[0])
        yield Series("area", name, end - start, [colour], in_legend=trace.in_legend)
        reached = end


def bars(trace: Trace, slots: Slots, name: str) -> Series:
    """Dots in a row for each name become bars too, faint enough for their whiskers."""
    colours, whiskers = trace.colours, slots.whiskers(trace)
    if whiskers and not trace.is_bar:
        colours = [style.translucent(red_green_blue(colour)[0], 0.6) for colour in colours]
    return Series(
        "bar",
        trace.name or name,
        slots.numbers(trace, trace.value),
        slots.of(trace, colours, colours[0]),
        whiskers=whiskers,
        labels=slots.of(trace, trace.texts, ""),
        in_legend=trace.in_legend,
    )


def floating_bars(traces: Sequence[Trace], slots: Slots, name: str) -> Iterator[Series]:
    """An unseen bar lifts each from zero. A bar that crosses zero is drawn in two parts."""
    lows, highs = (
        np.array([slots.numbers(trace, end(trace.base, trace.value)) for trace in traces])
        for end in (np.minimum, np.maximum)
    )
    nearest = np.fmin.reduce(lows).clip(min=0) + np.fmax.reduce(highs).clip(max=0)
    yield Series("bar", "Offset", nearest)
    for trace, low, high in zip(traces, lows, highs, strict=True):
        fills, title = slots.of(trace, trace.colours, trace.colours[0]), trace.name or name
        above, below = high.clip(min=0) - low.clip(min=0), low.clip(max=0) - high.clip(max=0)
        yield Series("bar", title, above, fills, in_legend=trace.in_legend)
        if np.nan_to_num(below).any():
            yield Series("bar", f"{title}, below zero", below, fills)


def _edges(band: Trace, positions: Floats) -> tuple[Floats, Floats]:
    """A band goes out along one edge and back along the other. Beyond its ends it has no width."""
    half = len(band.at) // 2
    at, one, other = band.at[:half], band.value[:half], band.value[::-1][:half]
    known = np.isfinite(one + other)
    if not known.any():
        return np.zeros(len(positions)), np.zeros(len(positions))
    middle = _between(positions, at[known], (one + other)[known] / 2)
    reach = _between(positions, at[known], (one - other)[known] / 2, outside=0)
    return middle - reach, middle + reach


def _between(positions: Floats, at: Floats, values: Floats, outside: float | None = None) -> Floats:
    order = np.argsort(at)[: np.isfinite(at).sum()]
    return np.asarray(np.interp(positions, at[order], values[order], outside, outside))


def _markers(trace: Trace) -> list[tuple[str, float]]:
    if not trace.draws("markers"):
        return []
    return [
        (
            _SYMBOLS.get(str(symbol).partition("-")[0], "circle")
            + "-open" * ("open" in str(symbol)),
            _POINTS_A_PIXEL * size,
        )
        for symbol, size in zip(trace.marker("symbol"), trace.marker("size", 6), strict=True)
    ]


def _label_places(trace: Trace) -> list[str]:
    return [
        next((place for word, place in _LABEL_PLACES.items() if word in position), "ctr")
        for position in trace.each(trace.given.get("textposition"), "")
    ]
