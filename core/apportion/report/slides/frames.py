"""Where a chart's plot, legend and labels go within its frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats
from apportion.report.slides.canvas import LINE_HEIGHT, Box, text_height, text_width
from apportion.report.slides.native import CategoryAxis, NativeChart, Series
from apportion.report.slides.scales import Scale
from apportion.report.slides.traces import EXCEL_DAY_ZERO, Attributes, Subplot

_MOST_ENTRIES_ABOVE = 8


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
    least_right: float = 0

    @property
    def ticks(self) -> float:
        return 3 if self.is_small else 6


def category_axis(panel: Subplot, positions: Floats, room: Room, *, has_bars: bool) -> CategoryAxis:
    axis, width = panel.along, 0.85 * room.frame.width
    most_labels = max(2, int(width / text_width("28 May 2026  ", room.size)))
    are_days = axis.is_dated and not (positions % 1).any()
    if are_days and not has_bars and not axis.names and len(positions) > 1:
        days = np.ptp(positions)
        if days < 20 * most_labels:
            step = int(np.median(np.diff(positions)))  # So that weekly ticks fall on the weeks.
            skip = step * math.ceil(days / most_labels / step)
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


def framed(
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
    plot = inner.inset(
        left, 1.3 * line, max(2.6 * size, room.least_right), under + below + 0.8 * size
    )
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
