"""What a native chart cannot hold, as shapes: reference lines, notes, diagrams and shading."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from apportion.charts import style
from apportion.report.slides.canvas import INK, QUIET, Box, Canvas, Point, red_green_blue
from apportion.report.slides.plots import Plot
from apportion.report.slides.traces import Attributes, Trace, lines_of

_POINTS_A_PIXEL = 0.75
_OPPOSITE = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


def shade(slide: Canvas, plot: Plot) -> None:
    """The bands and histograms of an XY chart, which go behind it."""
    for trace in plot.leftovers:
        if trace.is_band:
            known = np.isfinite(trace.at + trace.value)
            slide.polygon(map(plot.point, trace.at[known], trace.value[known]), trace.colours[0])
        elif trace.is_bar:
            corners = [
                plot.point(at + side * width / 2, height)
                for at, width, base, top in zip(
                    trace.at,
                    trace.each(trace.given.get("width"), 0.8),
                    trace.base,
                    np.nan_to_num(trace.value),
                    strict=True,
                )
                for side, height in ((-1, base), (-1, top), (1, top), (1, base))
            ]
            slide.polygon(corners, trace.colours[0])


def draw_traces(slide: Canvas, plot: Plot) -> None:
    for trace in plot.leftovers:
        points = [
            point if np.isfinite(point).all() and 0 <= plot.along(at) <= 1 else None
            for at, point in zip(trace.at, map(plot.point, trace.at, trace.value), strict=True)
        ]
        if trace.draws("lines"):
            has_heads = "arrow" in trace.marker("symbol")
            for run in _runs(points):
                short = _POINTS_A_PIXEL * trace.marker("standoff", 0)[0] * has_heads
                step = np.subtract(run[-1], run[-2])  # An arrow stops short of what it points at.
                x, y = run[-1] - step * short / (np.hypot(*step) or 1)
                slide.line([*run[:-1], (x, y)], *trace.line, arrow=has_heads)
        if reach := trace.whiskers(plot.panel.measured_letter):
            for point, at, value, below, above in zip(
                points, trace.at, trace.value, *reach, strict=True
            ):
                if point and (below or above):
                    slide.line(
                        [plot.point(at, value - below), plot.point(at, value + above)], QUIET
                    )
        _draw_points(slide, trace, points)


def _draw_points(slide: Canvas, trace: Trace, points: Sequence[Point | None]) -> None:
    has_dots = trace.draws("markers") and "arrow" not in trace.marker("symbol")
    positions = trace.each(trace.given.get("textposition"), "middle center")
    for point, size, colour, text, position in zip(
        points, trace.marker("size", 6), trace.colours, trace.texts, positions, strict=True
    ):
        radius = _POINTS_A_PIXEL * size / 2 if has_dots and size > 1 else 0
        if point and radius:
            slide.dot(point, 2 * radius, colour)
        if point and text and not trace.is_bar:
            up, side = position.split()
            x = point[0] + (radius + slide.size / 2) * {"left": -1, "right": 1}.get(side, 0)
            y = point[1] + (radius + 1) * {"top": -1, "bottom": 1}.get(up, 0)
            slide.label((x, y), text, _OPPOSITE.get(side, side), _OPPOSITE.get(up, up))


def _runs(points: Sequence[Point | None]) -> Iterator[list[Point]]:
    """A gap ends a line."""
    run: list[Point] = []
    for point in (*points, None):
        if point:
            run.append(point)
            continue
        if len(run) > 1:
            yield run
        run = []


def reference_values(layout: Attributes, keys: tuple[str, str]) -> list[tuple[str, Any]]:
    return [
        (key[0], shape[end])
        for shape in layout.get("shapes", ())
        for key in keys
        for end in (f"{key[0]}0", f"{key[0]}1")
        if shape.get(f"{key[0]}ref", key[0]) == key and end in shape
    ]


def draw_notes(slide: Canvas, plots: Sequence[Plot], layout: Attributes) -> None:
    """A figure's shapes and annotations."""

    def point(item: Attributes, x: str, y: str) -> Point:
        return _place(plots, item, x, "x"), _place(plots, item, y, "y")

    for shape in (each for each in layout.get("shapes", ()) if "x0" in each):
        start, end, line = point(shape, "x0", "y0"), point(shape, "x1", "y1"), shape.get("line", {})
        if shape.get("type") == "line":
            width = _POINTS_A_PIXEL * line.get("width", 1.5)
            slide.line([start, end], line.get("color", QUIET), width, line.get("dash", ""))
        else:
            box = Box(*np.minimum(start, end), *np.abs(np.subtract(end, start)))
            code, opacity = red_green_blue(shape.get("fillcolor", style.translucent(style.MUTED)))
            slide.rectangle(box, style.translucent(code, opacity * shape.get("opacity", 1)))
    for note in layout.get("annotations", ()):
        x, y = point(note, "x", "y")
        at = (
            x + _POINTS_A_PIXEL * note.get("xshift", 0),
            y - _POINTS_A_PIXEL * note.get("yshift", 0),
        )
        if note.get("showarrow", True):
            head = at
            at = (
                x + _POINTS_A_PIXEL * note.get("ax", -10),
                y + _POINTS_A_PIXEL * note.get("ay", -30),
            )
            if note.get("axref", "pixel") != "pixel":
                at = point(note, "ax", "ay")
            width = _POINTS_A_PIXEL * note.get("arrowwidth", 1.5)
            slide.line([at, head], note.get("arrowcolor", QUIET), width, arrow=True)
        if text := lines_of(note.get("text")):
            side = _anchor(note, "x", ("left", "center", "right"))
            slide.label(
                (at[0] + {"left": 3, "right": -3}.get(side, 0), at[1]),
                text,
                side,
                _anchor(note, "y", ("bottom", "middle", "top")),
                colour=note.get("font", {}).get("color", INK),
                border=note.get("bordercolor"),
                fill=note.get("bgcolor"),
            )


def _anchor(note: Attributes, letter: str, sides: tuple[str, str, str]) -> str:
    """As in Plotly, a note near the edge of the paper is anchored on that side."""
    if (given := note.get(f"{letter}anchor")) in sides:
        return str(given)
    on_paper = note.get(f"{letter}ref") == "paper"
    return sides[min(max(int(3 * note.get(letter, 0.5)), 0), 2) if on_paper else 1]


def _place(plots: Sequence[Plot], item: Attributes, attribute: str, letter: str) -> float:
    """One coordinate on the slide."""
    key, _, domain = item.get(f"{letter}ref", letter).partition(" ")
    plot = next((plot for plot in plots if key in plot.panel.keys), plots[0])
    fraction = item.get(attribute, 0.5)
    if not domain and key != "paper":
        position = (plot.panel.x if letter == "x" else plot.panel.y).position(fraction)
        scale = plot.measured if letter == plot.panel.measured_letter else plot.along
        fraction = min(max(scale(position), 0), 1)
    return plot.box.at(fraction, fraction)[letter == "y"]
