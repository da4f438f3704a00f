"""Charts of the journeys themselves."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.journeys import patterns
from apportion.journeys.data.journeys import Journeys

_STEPS = 3
_MOST_NODES = 7


def sankey(paths: Journeys, *, converters_only: bool) -> go.Figure:
    shown = patterns.busiest(paths, _MOST_NODES + (len(paths.channels) == _MOST_NODES + 1))
    names = dict(enumerate(paths.channels[code] for code in shown))
    names |= {patterns.OTHER: "Other channels", patterns.MORE: "More touches"}
    colours = dict(enumerate(style.PALETTE[: len(shown)]))
    nodes: dict[tuple[int, int | str], int] = {}
    links = []
    for step, source, target, conversions, nulls in patterns.flows(paths, shown, _STEPS).to_numpy():
        nulls = 0 if converters_only else nulls
        onward = [((int(step) + 1, int(target)), conversions + nulls)]
        ends = [((-1, "Converted"), conversions), ((-1, "Did not convert"), nulls)]
        for node, weight in ends if target == patterns.END else onward:
            if weight > 0:
                pair = (nodes.setdefault(n, len(nodes)) for n in ((int(step), int(source)), node))
                links.append((*pair, weight, colours.get(int(source), style.BASE)))
    sources, targets, weights, tints = zip(*links, strict=True)
    labels = [node if isinstance(node, str) else names[node] for _, node in nodes]
    fills = [colours.get(n, style.BASE) if isinstance(n, int) else style.MUTED for _, n in nodes]
    trace = go.Sankey(
        valueformat=",.0f",
        textfont={"shadow": "none", "size": 12},
        node={
            "label": style.short_names(labels, 22),
            "color": fills,
            "pad": 12,
            "thickness": 14,
            "line": {"width": 0},
        },
        link={
            "source": sources,
            "target": targets,
            "value": weights,
            "color": [style.translucent(tint, 0.22) for tint in tints],
        },
    )
    return style.figure(trace, height=560)


def share_matrix(shares: pd.DataFrame, *, x: str, y: str) -> go.Figure:
    """Rows and columns are names, and cells are fractions."""
    hover = [[f"{style.literal(a)} → {style.literal(b)}" for b in shares] for a in shares.index]
    trace = go.Heatmap(
        z=shares.to_numpy(),
        zmin=0,
        zmax=np.nanmax(shares.to_numpy()) or 1,
        colorscale=[(0, "#f1f5f9"), (1, style.PALETTE[4])],
        showscale=False,
        xgap=2,
        ygap=2,
        texttemplate="%{z:.0%}",
        hovertext=hover,
        hoverongaps=False,
        hovertemplate="%{hovertext}: %{z:.1%}<extra></extra>",
    )
    figure = style.figure(trace, x=x, y=y, height=150 + 36 * len(shares))
    figure.update_xaxes(**style.named_ticks(shares.columns, 20))
    return figure.update_yaxes(autorange="reversed", **style.named_ticks(shares.index))


def share_bars(series: dict[str, "pd.Series[float]"], *, x: str, y: str) -> go.Figure:
    """Bars side by side, for series of fractions with one index."""
    labels = next(iter(series.values())).index
    bars = (
        go.Bar(
            x=np.arange(len(labels)),
            y=values,
            name=name,
            marker_color=colour,
            hovertemplate="%{y:.1%}",
        )
        for (name, values), colour in zip(series.items(), (style.ACCENT, style.BASE), strict=False)
    )
    figure = style.figure(*bars, x=x, y=y, height=320).update_xaxes(**style.named_ticks(labels))
    return figure.update_yaxes(tickformat=".0%")
