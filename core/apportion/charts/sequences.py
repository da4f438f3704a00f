"""Charts of the sequence networks: how they learned, how they score, and what they credit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.arrays import Floats
from apportion.charts import style
from apportion.journeys.neural import NETWORKS, SequenceResult
from apportion.journeys.neural.comparison import RANDOM
from apportion.journeys.neural.result import INNER, TITLES
from apportion.journeys.neural.settings import Kind
from apportion.journeys.neural.trained import LearningCurve
from apportion.journeys.result import as_shares
from apportion.wording import number, percent

MOST_CHANNELS = 12
MOST_TOUCHES = 16
_POINTS = 200
_SHADES = (style.DIVERGING[0], (0.5, "#f1f5f9"), style.DIVERGING[-1])
"""Opaque, as Plotly picks the colour of a cell's text without looking at the page behind it."""
_COLOURS = style.colours([*NETWORKS, "last_touch", "shapley"]) | {
    "markov": style.PALETTE[12],
    "incremental": style.MUTED,
    RANDOM: style.BASE,
}


def learning_curves(curves: Mapping[Kind, LearningCurve]) -> go.Figure:
    traces = []
    for kind, curve in curves.items():
        rounds = np.arange(len(curve.validation)) + 1
        line = {"x": rounds, "legendgroup": kind, "line": {"color": _COLOURS[kind]}}
        kept = {"size": np.where(rounds == curve.kept, 11, 4), "opacity": 1, "line_width": 0}
        traces += [
            go.Scatter(
                y=curve.validation, name=TITLES[kind], mode="lines+markers", marker=kept, **line
            ),
            go.Scatter(
                y=curve.training, name=f"{TITLES[kind]}, training", mode="lines", **line
            ).update(showlegend=False, line_dash="dot", line_width=1),
        ]
    longest = max((len(curve.validation) for curve in curves.values()), default=1)
    figure = style.figure(*traces, x="Round", y="Log loss").update_layout(showlegend=True)
    return figure.update_xaxes(dtick=1 + longest // 12).update_yaxes(hoverformat=".4f")


def roc_curves(result: SequenceResult) -> go.Figure:
    lines = [
        _line(name, *_thinned(ranked.nulls / ranked.nulls[-1], found / found[-1]))
        for name, ranked in result.rankings.items()
        for found in [ranked.conversions]
    ]
    luck = _line(RANDOM, np.array([0.0, 1]), np.array([0.0, 1]))
    return _in_percent(*lines, luck, x="Non-converters picked", y="Converters found")


def precision_curves(result: SequenceResult) -> go.Figure:
    lines = []
    for name, ranked in result.rankings.items():
        recall = ranked.conversions[1:] / ranked.conversions[-1]
        # The first few conversions would only draw noise.
        steady = recall >= 0.02
        lines.append(_line(name, *_thinned(recall[steady], ranked.precision[steady])))
    rate = result.held_out.conversions.sum() / result.held_out.weights.sum()
    luck = _line(RANDOM, np.array([0.0, 1]), np.full(2, rate))
    figure = _in_percent(*lines, luck, x="Converters found", y="Converters among those picked")
    return figure.update_yaxes(rangemode="tozero")


def removal_curves(result: SequenceResult) -> go.Figure:
    """The networks' other credits start hidden, as so many lines could not be told apart."""
    lines = []
    for name, curve in result.curves.items():
        line = _line(name, np.r_[0.0, curve.deleted], np.r_[0, curve.fall])
        lines.append(line.update(visible=name in _COLOURS or "legendonly"))
    figure = style.figure(*lines, x="Channels deleted", y="Predicted conversions lost", height=440)
    style.legend_beside(figure, len(lines))
    figure.update_xaxes(dtick=1 if len(result.held_out.channels) <= 20 else None)
    return figure.update_yaxes(tickformat=".0%", hoverformat=".1%")


def credit_bars(result: SequenceResult) -> go.Figure:
    shares = result.shares()
    shown = shares.loc[shares[result.best].abs().nlargest(MOST_CHANNELS).index]
    bars = [
        go.Bar(
            x=np.arange(len(shown)),
            y=shown[method],
            name=TITLES[method],
            marker_color=_COLOURS[method],
            hovertext=[
                f"{style.literal(channel)}<br>{TITLES[method]}: {percent(share)}"
                for channel, share in shown[method].items()
            ],
            hoverinfo="text",
        )
        for method in (*result.entrants, "incremental", "last_touch")
    ]
    figure = style.figure(*bars, y="Share of the credit", height=420)
    figure.update_xaxes(style.named_ticks(shown.index, 20)).update_yaxes(tickformat=".0%")
    return figure.update_layout(bargap=0.25)


def shaded_journey(touches: Mapping[Kind, pd.DataFrame]) -> go.Figure:
    """One journey's `by_touch` under each network: a column a touch, and a row a credit."""
    rows = {TITLES[kind]: table["removal"] for kind, table in touches.items()}
    rows |= {TITLES[f"{k}_{INNER[k]}"]: table[INNER[k]] for k, table in touches.items()}
    shares = as_shares(pd.DataFrame(rows)).tail(MOST_TOUCHES).T.to_numpy()
    shown = next(iter(touches.values())).tail(MOST_TOUCHES)
    ages = map(_age, shown["age_days"]) if "age_days" in shown else [""] * len(shown)
    names = style.short_names(shown["channel"], 18)
    labels = [
        f"{n}. {name}<br>{age}" for n, name, age in zip(shown["touch"], names, ages, strict=True)
    ]
    cells = go.Heatmap(
        z=shares,
        text=[[percent(share) for share in row] for row in shares],
        texttemplate="%{text}",
        hovertext=[list(map(style.literal, shown["channel"]))] * len(shares),
        hoverinfo="text",
        colorscale=_SHADES,
        zmid=0,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    figure = style.figure(cells, height=110 + 34 * len(shares))
    figure.update_xaxes(style.named_ticks(labels) | {"ticktext": labels, "side": "top"})
    return figure.update_yaxes(
        style.named_ticks(rows) | {"ticktext": [*rows]}, autorange="reversed"
    )


def _age(days: float) -> str:
    if not days:
        return "at the end"
    units = ((1, "d"), (24, "h"), (1440, "min"), (86400, "s"))
    per_day, unit = next((each for each in units if days * each[0] >= 1), units[-1])
    return f"{number(float(f'{days * per_day:.2g}'))} {unit} earlier"


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    along = np.cumsum(np.abs(np.diff(x, prepend=x[0])) + 1 / len(x))
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _POINTS)))
    return x[kept], y[kept]


def _line(method: str, x: Floats, y: Floats) -> go.Scatter:
    is_inner = method not in _COLOURS
    colour = _COLOURS[method.rsplit("_", 1)[0] if is_inner else method]
    dash = "dot" if is_inner or method == RANDOM else "solid" if method in NETWORKS else "dash"
    line = {"color": colour, "dash": dash, "width": 2}
    return go.Scatter(x=x, y=y, name=TITLES[method], mode="lines", line=line)


def _in_percent(*traces: Any, x: str, y: str) -> go.Figure:
    figure = style.figure(*traces, x=x, y=y, height=440)
    written = {"tickformat": ".0%", "hoverformat": ".1%"}
    return figure.update_xaxes(written).update_yaxes(written)
