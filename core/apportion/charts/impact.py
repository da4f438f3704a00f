"""Shapes that several impact charts share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion import wording
from apportion.charts import style


def intervals(
    series: dict[str, pd.DataFrame], axis: str, *, percent: bool = False, bars: bool = False
) -> go.Figure:
    """Estimates with their bounds, one line a name. Each frame has the same names as its index."""
    names = list(next(iter(series.values())).index)
    write = wording.percent if percent else wording.number
    figure = style.figure(x=axis, height=130 + len(names) * (16 + 22 * len(series)))
    for place, (label, frame) in enumerate(series.items()):
        estimate, lower, upper = frame[["estimate", "lower", "upper"]].to_numpy(float).T
        whiskers = {"array": _finite(upper - estimate), "arrayminus": _finite(estimate - lower)}
        colour = style.PALETTE[place]
        shared = {
            "x": estimate,
            "y": np.arange(len(names)) + (place - (len(series) - 1) / 2) * 0.7 / len(series),
            "name": style.short(label),
            "error_x": whiskers | {"color": colour},
            "hovertext": [
                f"{style.literal(name)}: {write(value)}<br>{wording.interval(low, high, write)}"
                for name, value, low, high in zip(names, estimate, lower, upper, strict=True)
            ],
            "hoverinfo": "text",
            "marker_color": style.under_whiskers(colour) if bars else colour,
        }
        for y in np.asarray(shared["y"])[np.isinf(upper - lower)]:
            # A point without whiskers would look certain.
            figure.add_hline(y, line={"color": colour, "dash": "dot"}, annotation_text="No bounds")
        figure.add_trace(
            go.Bar(orientation="h", width=0.65 / len(series), **shared)
            if bars
            else go.Scatter(mode="markers", marker_size=12, **shared)
        )
    figure.add_vline(0, line={"color": style.MUTED, "width": 1})
    figure.update_yaxes(**style.named_ticks(names), range=[len(names) - 0.5, -0.5])
    figure.update_xaxes(tickformat=".0%" if percent else "", rangemode="tozero", showgrid=True)
    return figure.update_layout(showlegend=len(series) > 1, barmode="overlay")


def line(x: Any, y: Any, name: str, colour: str, dash: str = "solid", **more: Any) -> go.Scatter:
    return go.Scatter(
        x=list(x),
        y=np.asarray(y, dtype=float),
        name=style.short(name),
        mode="lines",
        line={"color": colour, "dash": dash, "width": 2.5},
        hovertemplate="%{y:,.4~r}",
        **more,
    )


def bounded_line(frame: pd.DataFrame, name: str) -> Sequence[go.Scatter]:
    """A frame's estimates along its index, inside their band."""
    bounded = frame.dropna()
    band = style.band(bounded.index, bounded["lower"], bounded["upper"], style.ACCENT)
    return band, line(frame.index, frame["estimate"], name, style.ACCENT)


def mark_start(figure: go.Figure, at: Any, text: str) -> go.Figure:
    edge = {"color": style.MUTED, "dash": "dot", "width": 1.5}
    figure.add_shape(type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line=edge)
    figure.add_annotation(x=at, y=1, yref="paper", text=text, showarrow=False, xanchor="right")
    return figure.update_layout(hovermode="x unified").update_xaxes(zeroline=False)


def _finite(lengths: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(lengths), lengths, np.nan)
