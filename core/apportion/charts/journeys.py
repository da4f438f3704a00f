"""Charts of the credit that channels get."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion import wording
from apportion.charts import style
from apportion.journeys.measures import METHOD_TITLES

_SYMBOLS = ("circle", "square", "triangle-up", "triangle-down", "x", "pentagon", "star", "cross")


def interval_bars(
    found: pd.DataFrame,
    axis: str,
    truth: Mapping[str, float] | None = None,
    *,
    share: bool = False,
    money: bool = False,
) -> go.Figure:
    """`found` has estimate, lower and upper by channel, in the order to draw."""
    write = wording.percent if share else wording.money if money else wording.number
    estimate, lower, upper = found[["estimate", "lower", "upper"]].to_numpy(float).T
    rows = np.arange(len(found))
    hover = [
        f"{style.literal(name)}: {write(middle)} ({wording.interval(low, high, write)})"
        for name, middle, low, high in zip(found.index, estimate, lower, upper, strict=True)
    ]
    bars = go.Bar(
        x=estimate,
        y=rows,
        orientation="h",
        name="Estimate",
        marker_color=[style.under_whiskers(style.PALETTE[0 if x >= 0 else 5]) for x in estimate],
        error_x={"array": upper - estimate, "arrayminus": estimate - lower, "color": style.ACCENT},
        hovertext=hover,
        hoverinfo="text",
        showlegend=bool(truth),
    )
    true = np.array([(truth or {}).get(name, np.nan) for name in found.index])
    ends = np.nanmax([upper, true, 0 * upper], axis=0)
    labels = go.Scatter(
        x=ends,
        y=rows,
        mode="text",
        text=[f"\u2003{write(x)}" for x in estimate],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )
    figure = _by_channel(found.index, bars, labels, x=axis)
    if truth:
        marker = {"symbol": "diamond", "size": 11, "color": style.CONTRAST}
        figure.add_scatter(x=true, y=rows, mode="markers", name="Truth", marker=marker)
    start = min(lower.min(), 0)
    figure.update_xaxes(
        tickformat=".0%" if share else ",~r",
        range=[1.1 * start, start + 1.1 * (ends.max() - start)],
    )
    return style.amounts(figure, x="money") if money else figure


def methods_side_by_side(shares: pd.DataFrame) -> go.Figure:
    """Channels × methods. The first method is a bar, and each of the others a mark."""
    rows, (headline, *others) = np.arange(len(shares)), list(shares.columns)
    names = [style.literal(name) for name in shares.index]
    common = {"customdata": names, "hovertemplate": "%{customdata}: %{x:.1%}"}
    fill = style.under_whiskers(style.ACCENT)
    title = METHOD_TITLES[headline]
    bar = go.Bar(
        x=shares[headline], y=rows, orientation="h", name=title, marker_color=fill, **common
    )
    figure = _by_channel(shares.index, bar, x="Share of the method's credit", row_height=52)
    colours = style.colours(METHOD_TITLES)
    for place, method in enumerate(others):
        figure.add_scatter(
            x=shares[method],
            y=rows + 0.56 * ((place + 0.5) / len(others) - 0.5),
            mode="markers",
            name=METHOD_TITLES[method],
            marker={"color": colours[method], "size": 9, "symbol": _SYMBOLS[place]},
            **common,
        )
    return figure.update_xaxes(tickformat=".0%")


def decay_curves(lifts: Mapping[str, "pd.Series[float]"], axis: str) -> go.Figure:
    """For each channel, the relative rise that one touch gives, by its age in days."""
    colours = style.colours(lifts)
    lines = [
        go.Scatter(
            x=lift.index,
            y=lift,
            mode="lines",
            name=label,
            line_color=colours[name],
            hovertemplate="%{y:+.0%} after %{x:.2~r} days",
        )
        for (name, lift), label in zip(lifts.items(), style.short_names(lifts), strict=True)
    ]
    figure = style.figure(*lines, x="Days since the touch", y=axis).update_layout(showlegend=True)
    return style.legend_beside(figure.update_yaxes(tickformat="+.0%"), len(lines))


def _by_channel(names: pd.Index, *traces: object, x: str, row_height: int = 38) -> go.Figure:
    figure = style.figure(*traces, x=x, height=120 + row_height * len(names))
    return figure.update_yaxes(range=[len(names) - 0.5, -0.5], **style.named_ticks(names))
