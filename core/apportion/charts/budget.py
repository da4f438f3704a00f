"""Charts of returns, which plans and scenarios use too."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.arrays import Floats
from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.charts.curves import true_line, unobserved
from apportion.drivers import DriverResult
from apportion.wording import interval, money, number, percent


def dots(
    names: Sequence[str], series: Mapping[str, pd.DataFrame], x: str, *, mark: float | None = None
) -> go.Figure:
    """For each name, a dot and its interval from each frame of estimate, lower and upper."""
    traces = []
    for place, (label, frame) in enumerate(series.items()):
        estimate, lower, upper = frame[["estimate", "lower", "upper"]].to_numpy(float).T
        colour = style.PALETTE[place]
        bars = {"array": upper - estimate, "arrayminus": estimate - lower, "color": colour}
        notes = zip(names, map(number, estimate), map(interval, lower, upper), strict=True)
        traces.append(
            go.Scatter(
                x=estimate,
                y=np.arange(len(names)) + 0.28 * (place - (len(series) - 1) / 2),
                name=label,
                mode="markers",
                marker={"color": colour, "size": 11, "symbol": ("circle", "diamond")[place]},
                error_x=bars | {"width": 0, "thickness": 2},
                hovertext=[f"{style.literal(name)}: {at}<br>{ends}" for name, at, ends in notes],
                hoverinfo="text",
            )
        )
    figure = _rows(names, traces, x).update_layout(showlegend=len(series) > 1)
    if mark is not None:
        line = {"color": style.MUTED, "dash": "dash", "width": 1.5}
        figure.add_vline(mark, line=line, annotation_text="break-even")
    return figure.update_xaxes(rangemode="tozero", zeroline=True, zerolinecolor=style.MUTED)


def by_period(
    drivers: DriverResult, names: Sequence[str], frames: Mapping[str, pd.DataFrame], y: str
) -> go.Figure:
    """A line for each name, through a frame of estimate, lower and upper for each period."""
    traces, colours = [], driver_colours(drivers)
    for place, (name, label) in enumerate(zip(names, style.short_names(names), strict=True)):
        estimate, lower, upper = np.array([frame.loc[name] for frame in frames.values()]).T
        bars = {"array": upper - estimate, "arrayminus": estimate - lower, "width": 0}
        traces.append(
            go.Scatter(
                x=np.arange(len(frames)) + 0.3 * ((place + 0.5) / len(names) - 0.5),
                y=estimate,
                name=label,
                mode="lines+markers",
                line={"color": colours.get(name, style.MUTED), "width": 2},
                marker={"size": 9},
                error_y=bars,
                hovertemplate=f"%{{y:{style.HOVER_DIGITS}}}",
            )
        )
    figure = style.figure(*traces, y=y).update_yaxes(rangemode="tozero")
    figure.update_layout(xaxis=style.named_ticks(frames), showlegend=True)
    return style.legend_beside(figure, len(names))


def paired_bars(
    names: Sequence[str], series: Mapping[str, Sequence[float]], x: str, *, shares: bool = False
) -> go.Figure:
    """Two bars for each name: the first is the grey one that the second is compared with."""
    write = percent if shares else money
    traces = [
        go.Bar(
            x=list(values),
            y=np.arange(len(names)),
            name=label,
            orientation="h",
            marker_color=colour,
            text=[write(value) for value in values],
            textposition="outside",
            cliponaxis=False,
            hovertext=[style.literal(name) for name in names],
            hovertemplate="%{hovertext}: %{text}",
        )
        for (label, values), colour in zip(series.items(), (style.BASE, style.ACCENT), strict=True)
    ]
    ends = np.nan_to_num([0, *np.concatenate([list(values) for values in series.values()])])
    margin = 0.12 * np.ptp(ends)
    axis = {"range": [ends.min() - margin * (ends.min() < 0), ends.max() + margin]}
    axis_format = {"tickformat": ".0%"} if shares else {}
    figure = _rows(names, traces, x).update_layout(bargap=0.3, xaxis=axis | axis_format)
    return figure if shares else style.amounts(figure, x="money")


class SpendCurve(NamedTuple):
    name: str
    spends: Floats
    gains: Floats
    marked: Sequence[float]
    """The spend as it is and, if there is a plan, in it."""
    covered: tuple[float, float]
    """The spends between which the data speak."""
    truth: Floats | None = None


def spend_curves(drivers: DriverResult, curves: Sequence[SpendCurve], each: str) -> go.Figure:
    traces, colours = [], driver_colours(drivers)
    labels = style.short_names(curve.name for curve in curves)
    for (name, spends, gains, marked, covered, truth), label in zip(curves, labels, strict=True):
        seen, colour = np.unique(spends.clip(*covered)), colours[name]
        common = {"name": label, "legendgroup": name}
        hover = {"hovertemplate": f"%{{x:{style.HOVER_DIGITS}}} brings %{{y:{style.HOVER_DIGITS}}}"}
        traces += [
            go.Scatter(
                x=spends,
                y=gains,
                mode="lines",
                line={"color": colour, "width": 1.5, "dash": "dot"},
                showlegend=False,
                **common | hover,
            ),
            go.Scatter(
                x=seen,
                y=np.interp(seen, spends, gains),
                mode="lines",
                line={"color": colour, "width": 2.5},
                hoverinfo="skip",
                **common,
            ),
            go.Scatter(
                x=marked,
                y=np.interp(marked, spends, gains),
                mode="markers",
                marker={"color": colour, "size": 11, "symbol": ["circle-open", "diamond"]},
                marker_line={"width": 2, "color": colour},
                showlegend=False,
                **common | hover,
            ),
        ]
        if truth is not None:
            traces.append(true_line(spends, truth, colour).update(legendgroup=name))
    added = f"Added {drivers.settings.target}"
    figure = style.figure(*traces, x=f"Spend {each}", y=added, height=440)
    return style.legend_beside(style.amounts(figure, x="money", y="outcome"), len(curves))


def curves_compared(
    results: Mapping[str, DriverResult], name: str, truth: Floats | None = None
) -> go.Figure:
    """One driver's response curve in each of two analyses."""
    traces = []
    for (label, result), colour in zip(results.items(), style.PALETTE, strict=False):
        curve = result.curve(name)
        lower, upper = curve.change.interval(result.settings.level)
        if not np.isnan(lower).all():
            traces.append(style.band(curve.levels, lower, upper, colour))
        line = {"color": colour, "width": 2.5}
        x, y = np.array(curve.levels)[curve.observed], curve.change.value[curve.observed]
        traces.append(go.Scatter(x=x, y=y, name=label, mode="lines", line=line))
        traces += unobserved(curve, curve.change.value, colour)
    if truth is not None:
        traces.append(true_line(curve.levels, truth).update(showlegend=True))
    figure = style.figure(*traces, x=name, y=f"Change in {result.settings.target}")
    style.amounts(figure, y="outcome")
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=style.HOVER_DIGITS)


def _rows(names: Sequence[str], traces: Sequence[object], x: str) -> go.Figure:
    figure = style.figure(*traces, x=x, height=130 + (48 if len(names) <= 15 else 38) * len(names))
    return figure.update_layout(
        yaxis=style.named_ticks(names) | {"range": [len(names) - 0.4, -0.6]}
    )
