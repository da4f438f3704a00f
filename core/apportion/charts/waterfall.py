"""A waterfall: totals that stand on zero, and the steps between them."""

from collections.abc import Sequence
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from apportion.charts import style
from apportion.wording import interval, outcome

_DUST = 1e-5  # Of the largest step. Less than this is rounding error, and is written as 0.
_ROOM_FOR_LABELS = 0.2
_STUB = 0.25  # How far a total's bar reaches below the steps, where the axis is cut.


class WaterfallStep(NamedTuple):
    label: str
    size: float
    colour: str
    lower: float = nan
    upper: float = nan
    is_total: bool = False
    note: str = ""
    """Follows the amount, in brackets."""


def waterfall_of(
    steps: Sequence[WaterfallStep], title: str, *, from_zero: bool = True
) -> go.Figure:
    """Without `from_zero`, the axis starts near the totals, so that small steps can be seen."""
    sizes = np.array([step.size for step in steps])
    are_totals = np.array([step.is_total for step in steps])
    sizes[np.abs(sizes) < _DUST * np.abs(sizes[from_zero | ~are_totals]).max()] = 0
    starts, reached = np.zeros(len(steps)), 0.0
    for place, size in enumerate(sizes):
        starts[place] = 0.0 if are_totals[place] else reached
        reached = starts[place] + size
    ends, places = starts + sizes, np.arange(len(steps))
    below = np.nan_to_num([step.size - step.lower for step in steps])
    above = np.nan_to_num([step.upper - step.size for step in steps])
    labels = [
        outcome(size, signed=not step.is_total) + f"  ({step.note})" * bool(step.note)
        for step, size in zip(steps, sizes, strict=True)
    ]
    bars = go.Bar(
        y=places,
        x=sizes,
        base=starts,
        orientation="h",
        marker_color=[step.colour for step in steps],
        hovertext=[
            f"{style.literal(step.label)}: {label}<br>{interval(step.lower, step.upper, outcome)}"
            for step, label in zip(steps, labels, strict=True)
        ],
        hoverinfo="text",
    )
    known = [not isnan(step.lower) for step in steps]
    whiskers = go.Scatter(
        y=places[known],
        x=ends[known],
        mode="markers",
        marker={"size": 1, "color": style.MUTED},
        error_x={"array": above[known], "arrayminus": below[known], "color": style.MUTED}
        | {"width": 3, "thickness": 1.5},
        hoverinfo="skip",
    )
    lows, highs = ends - below, np.maximum(np.where(are_totals, ends, starts), ends + above)
    low, high = float(lows.min()), float(highs.max())
    if from_zero or low <= 0:
        low, high, highs = min(low, 0.0), max(high, 0.0), np.maximum(highs, starts)
    else:
        low = max(low - _STUB * (high - low), 0.0)
    text = go.Scatter(
        y=places,
        x=highs,
        text=[f"  {label}" for label in labels],
        mode="text",
        textposition="middle right",
        hoverinfo="skip",
        cliponaxis=False,
    )
    traces = (bars, whiskers, text) if any(known) else (bars, text)
    figure = style.figure(*traces, x=title, height=110 + 32 * len(steps))
    figure.update_layout(
        showlegend=False,
        xaxis_range=[low, high + _ROOM_FOR_LABELS * (high - low)],
        yaxis=style.named_ticks(step.label for step in steps) | {"range": [len(steps) - 0.4, -0.6]},
    )
    return style.amounts(figure, x="outcome")
