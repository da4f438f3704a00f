"""The amounts that are written beside bars."""

from collections.abc import Iterator, Sequence

import numpy as np

from apportion import wording
from apportion.arrays import Floats
from apportion.report.slides.native import Series
from apportion.report.slides.scales import Scale
from apportion.report.slides.series import Slots
from apportion.report.slides.traces import Attributes, Trace, lines_of
from apportion.report.words import with_unit


def past_the_ends(slots: Slots, tops: Floats, scale: Scale) -> Iterator[Series]:
    """Stacked bars have no label outside, so two unseen bars carry it there."""
    labels, ends = [""] * len(slots), tops
    for trace in slots.panel.traces:
        own = slots.of(trace, trace.texts, "")
        labels = [new or old for old, new in zip(labels, own, strict=True)]
        if reach := trace.whiskers(slots.panel.measured_letter):
            ends = np.fmax(ends, slots.numbers(trace, trace.value + reach[1]))
    if any(labels):
        yield Series("bar", "Offset of the label", ends - tops)
        room = np.full(len(slots), scale.step / 100)
        yield Series("bar", "Label", room, labels=labels, label_places=["inBase"])


def label_with_values(bars: Sequence[Series], scale: Scale) -> None:
    """Such labels follow the data when those are edited."""
    largest = np.nanmax(np.abs([bar.values for bar in bars]), initial=0) or 1
    for bar in bars:
        if not any(bar.labels):
            bar.label_format = scale.number_format(largest / 100)


def in_a_column(bars: Sequence[Series], slots: Slots, scale: Scale, gap: float) -> Iterator[Trace]:
    """Estimates and intervals, right of the plot: at a whisker's end they would seem to be its."""
    for place, bar in enumerate(bars):
        below, above = bar.whiskers.get("y", np.zeros((2, len(slots))))
        texts = [
            _written(value, less, more, scale.axis.given)
            for value, less, more in zip(bar.values, below, above, strict=True)
        ]
        bar.labels = ()
        shift = (place + 0.5 - len(bars) / 2) / (len(bars) + gap) if gap else 0
        text = {"type": "scatter", "mode": "text", "text": texts, "textposition": "middle right"}
        edge = np.full(len(slots), scale.high)
        yield Trace(text, slots.positions + shift, edge, np.zeros(len(slots)))


def _written(value: float, below: float, above: float, axis: Attributes) -> str:
    def write(number: float) -> str:
        if "%" in axis.get("tickformat", ""):
            return wording.percent(number)
        unit = lines_of(axis.get("tickprefix") or axis.get("ticksuffix"))
        return with_unit(wording.number(number), unit)

    if np.isnan(value):
        return ""
    bounds = f"  ({wording.interval(value - below, value + above, write)})"
    return write(value) + bounds * bool(below and above)
