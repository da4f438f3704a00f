"""The network's steps over the smooth model's curve."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from apportion.charts import style
from apportion.drivers.measures.effects import ResponseCurve
from apportion.drivers.network.states import Intervals, States
from apportion.drivers.records import Records


def steps_over_curve(
    records: Records, states: States, steps: ResponseCurve, smooth: ResponseCurve
) -> go.Figure:
    """`records` hold the values that were cut. Each step is as wide as its state."""
    name, level = steps.name, records.settings.level
    colour = style.colours(records.settings.drivers).get(name, style.ACCENT)
    titles: dict[str, Any] = {"x": name, "y": f"Change in {records.settings.target}", "height": 340}
    if not isinstance(states, Intervals):
        dots = [
            go.Scatter(
                x=np.arange(len(states.labels)) + shift,
                y=curve.change.value,
                name=title,
                mode="markers",
                marker={"color": tint, "size": 12},
            )
            for curve, title, tint, shift in (
                (smooth, "Smooth model", style.MUTED, -0.06),
                (steps, "Network", colour, 0.06),
            )
        ]
        figure = style.figure(*dots, **titles).update_layout(xaxis=style.named_ticks(states.labels))
        return style.amounts(figure, y="outcome")
    spans = np.array(states.spans(records.table[name]))
    gaps = np.full((len(spans), 1), np.nan)
    heights = steps.change.value
    traces = [
        style.band(smooth.levels, *smooth.change.interval(level), style.MUTED),
        go.Scatter(
            x=smooth.levels,
            y=smooth.change.value,
            name="Smooth model",
            mode="lines",
            line={"color": style.MUTED, "width": 2},
        ),
        go.Scatter(
            x=np.hstack([spans, gaps]).ravel(),
            y=np.column_stack([heights, heights, gaps]).ravel(),
            name="Network",
            mode="lines",
            line={"color": colour, "width": 3},
            hoverinfo="skip",
        ),
        go.Scatter(
            x=states.values,
            y=heights,
            mode="markers",
            marker={"color": colour, "size": 7},
            showlegend=False,
            customdata=states.labels,
            hovertemplate="%{customdata}: %{y:,.4~r}<extra></extra>",
        ),
    ]
    return style.amounts(style.figure(*traces, **titles), y="outcome")
