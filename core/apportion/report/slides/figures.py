"""A Plotly figure on slides. It is translated by the kinds of its traces, whatever it is about."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from apportion.arrays import Floats
from apportion.report.blocks import Chart
from apportion.report.slides import overlays, plots
from apportion.report.slides.canvas import LINE_HEIGHT, QUIET, Box, Canvas
from apportion.report.slides.frames import Room
from apportion.report.slides.plots import Plot
from apportion.report.slides.sankey import draw_sankey
from apportion.report.slides.scales import Scale
from apportion.report.slides.tables import heat_map_cells, table_parts
from apportion.report.slides.traces import Attributes, PlotlyAxis, Subplot, panels, shown_traces

Drawing: TypeAlias = Callable[[Canvas, Box], None]
"""What goes on one slide."""

_PLOTTED = {"scatter", "scattergl", "bar", "waterfall"}
_MOST_DOTS_AS_BARS = 3
_MOST_ROWS = 32  # Of names, at the smallest text that can be read.


def drawings(chart: Chart, box: Box, size: float) -> Sequence[Drawing]:
    """One for each slide that a chart needs; none, if it is of a kind that slides cannot show."""
    traces, layout = shown_traces(chart.figure), chart.figure.layout.to_plotly_json()
    by_kind = {trace["type"]: trace for trace in traces}
    if "sankey" in by_kind:
        return [partial(draw_sankey, trace=by_kind["sankey"])]
    if "heatmap" in by_kind:
        return table_parts(heat_map_cells(by_kind["heatmap"], layout), box, size)
    if not _PLOTTED.issuperset(by_kind):
        return []
    found = panels(traces, layout)
    if found[0].x.given.get("visible") is False and found[0].y.given.get("visible") is False:
        return [partial(_draw_diagram, panel=found[0], layout=layout)]
    if not (found := [panel for panel in found if panel.traces]):
        return []
    if _is_better_upright(found[0], layout):
        found = [replace(found[0], x=found[0].y, y=found[0].x, is_horizontal=False)]
    draw = partial(_draw_panels, found=found, layout=layout, description=chart.title)
    return [partial(draw, rows=rows) for rows in _rows_by_slide(found[0], layout)]


def _is_better_upright(panel: Subplot, layout: Attributes) -> bool:
    """Many dots a name would be a thicket of bars. Upright, they can stay dots."""
    dots = [trace for trace in plots.bar_traces(panel) if not trace.is_bar]
    has_lines = layout.get("shapes") or any(dot.whiskers("x") for dot in dots)
    return len(dots) > _MOST_DOTS_AS_BARS and not has_lines


def _rows_by_slide(panel: Subplot, layout: Attributes) -> Sequence[Floats | None]:
    if not panel.is_horizontal:
        return [None]
    rows = plots.slot_positions(panel)
    bars = len(plots.bar_traces(panel)) if plots.are_side_by_side(panel, layout) else 1
    most = min(_MOST_ROWS, max(1, plots.MOST_LABELLED_BARS // bars))
    parts = np.array_split(rows, math.ceil(len(rows) / most))
    return parts if panel.y.is_reversed else parts[::-1]


def _draw_panels(
    slide: Canvas,
    box: Box,
    *,
    found: Sequence[Subplot],
    layout: Attributes,
    description: str,
    rows: Floats | None,
) -> None:
    drawn = []
    for panel, room in zip(found, _rooms(slide, box, found), strict=True):
        room = replace(room, marked=overlays.reference_values(layout, panel.keys))
        if plots.has_categories(panel):
            own = plots.slot_positions(panel) if rows is None or not panel.is_horizontal else rows
            plot = plots.category_plot(panel, layout, room, own)
        else:
            plot = plots.xy_plot(panel, layout, room)
            overlays.shade(slide, plot)
        assert plot.chart
        if plot.chart.series:
            plot.chart.add_to(slide, description)
        slide = replace(slide, size=plot.chart.size)
        overlays.draw_traces(slide, plot)
        drawn.append(plot)
    overlays.draw_notes(slide, drawn, layout)


def _rooms(slide: Canvas, box: Box, found: Sequence[Subplot]) -> Iterator[Room]:
    """Panels that share their x axis stand one above another, and others in a grid."""
    size = slide.size
    if len({panel.keys[0] for panel in found}) == 1:
        shares = np.array([max(np.ptp(p.y.given.get("domain", (0, 1))), 0.35) for p in found])
        heights = box.height * shares / shares.sum()
        for top, height in zip(np.cumsum(heights) - heights, heights, strict=True):
            frame = Box(box.left, box.top + top, box.width, height)
            yield Room(frame, size, least_left=8 * size * (len(found) > 1))
        return
    titles = dict.fromkeys(panel.y.title for panel in found if panel.y.title)
    across = dict.fromkeys(panel.x.title for panel in found if panel.x.title)
    axes = (
        f"{way}: {'; '.join(named)}"
        for way, named in (("Vertical axis", titles), ("Horizontal axis", across))
        if named
    )
    slide.text(box._replace(height=LINE_HEIGHT * size), ". ".join(axes), colour=QUIET)
    box = box.inset(top=1.5 * size)
    down = max(1, round(math.sqrt(1.6 * len(found) * box.height / box.width)))
    columns = math.ceil(len(found) / down)
    width, height = box.width / columns, box.height / math.ceil(len(found) / columns)
    for place in range(len(found)):
        row, column = divmod(place, columns)
        frame = Box(box.left + column * width, box.top + row * height, width, height)
        yield Room(frame, size * (0.75 if len(found) > 4 else 1), is_small=True)


def _draw_diagram(slide: Canvas, box: Box, *, panel: Subplot, layout: Attributes) -> None:
    """A figure without axes is a picture, and all of it is drawn as shapes."""

    def fractions(axis: PlotlyAxis, values: list[Floats]) -> Callable[[float], float]:
        ends = axis.given.get("range")
        return (Scale(ends[0], ends[1], 1, axis) if ends else Scale.around(values, axis)).fraction

    along = fractions(panel.along, [trace.at for trace in panel.traces])
    measured = fractions(panel.measured, [trace.value for trace in panel.traces])
    plot = Plot(panel, box, along, measured, leftovers=panel.traces)
    overlays.shade(slide, plot)
    overlays.draw_traces(slide, plot)
    overlays.draw_notes(slide, [plot], layout)
