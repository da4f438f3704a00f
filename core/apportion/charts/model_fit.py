"""Pictures of a driver model: its network, and how near its predictions come."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers import DriverResult

MODEL_NAMES = {"smooth": "Smooth model", "network": "Network"}


def network_graph(result: DriverResult) -> go.Figure:
    """The target in the middle of a ring. Its own arcs are faint, so that the others show."""
    network, settings = result.network, result.settings
    ring = [name for name in (*settings.columns[1:], network.time) if name and name in network.kept]
    turn = np.exp(1j * (np.pi / 2 - 2 * np.pi * np.arange(len(ring)) / max(len(ring), 1)))
    place = {settings.target: 0j} | dict(zip(ring, turn, strict=True))
    traces = []
    for of_target, colour in ((True, style.translucent(style.MUTED, 0.45)), (False, style.MUTED)):
        arcs = [arc for arc in network.arcs if (settings.target in arc) == of_target]
        path = np.array([(place[a], place[b], complex(np.nan, np.nan)) for a, b in arcs]).ravel()
        heads = {"symbol": "arrow", "angleref": "previous", "standoff": 14, "color": colour}
        traces.append(
            go.Scatter(
                x=path.real,
                y=path.imag,
                mode="lines+markers",
                line={"color": colour, "width": 1.3},
                marker=heads | {"size": [0, 11, 0] * len(arcs)},
                hoverinfo="skip",
                showlegend=False,
            )
        )
    roles = {
        "Target": ([settings.target], "star"),
        "Driver": (settings.drivers, "circle"),
        "Confounder": ([*settings.confounders, settings.group, network.time], "square"),
        "Non-confounder": (settings.non_confounders, "diamond"),
    }
    labels = dict(zip(place, style.short_names(place, 30), strict=True))
    for role, (members, symbol) in roles.items():
        names = [name for name in members if name in place]
        spots = np.array([place[name] for name in names])
        colours = [driver_colours(result).get(name, style.BASE) for name in names]
        traces.append(
            go.Scatter(
                x=spots.real,
                y=spots.imag,
                name=role,
                mode="markers+text",
                marker={"symbol": symbol, "color": colours, "size": 24 if len(ring) < 30 else 14},
                text=[labels[name] for name in names],
                textposition=[_outward(spot) for spot in spots],
                hovertext=[style.literal(name) for name in names],
                hoverinfo="text",
            )
        )
    figure = style.figure(*traces, height=int(np.clip(380 + 12 * len(ring), 420, 900)))
    reach = 1.3 + max(map(len, labels.values())) / 24
    return figure.update_layout(
        xaxis={"visible": False, "range": [-reach, reach]},
        yaxis={"visible": False, "range": [-1.2, 1.2]},
    )


def actual_against_predicted(result: DriverResult) -> go.Figure:
    """Over time where there are dates; else on the held-out records, against the diagonal."""
    return _over_time(result) if result.settings.date else _against_diagonal(result)


def _outward(spot: complex) -> str:
    if abs(spot.real) < 0.01:
        return "bottom center" if spot.imag <= 0 else "top center"
    return "middle right" if spot.real > 0 else "middle left"


def _over_time(result: DriverResult) -> go.Figure:
    records, contest = result.records, result.contest
    dates = records.times.to_numpy()
    lines = {
        "Actual": (dates, records.target, {"color": style.BASE}),
        "Fitted on all records": (dates, result.model.predict([{}])[0], {"color": style.ACCENT}),
    }
    for (name, predicted), colour in zip(
        contest.predicted.items(), style.PALETTE[1:], strict=False
    ):
        lines[f"{MODEL_NAMES[name]}, held out"] = (
            dates[contest.held_out],
            predicted,
            {"color": colour},
        )
    traces = []
    for name, (when, values, line) in lines.items():
        series = pd.Series(values).groupby(when).mean()
        step = -(-len(np.unique(dates)) // style.MOST_POINTS)
        thinned = series.groupby(np.arange(len(series)) // step).mean()
        traces.append(
            go.Scatter(x=series.index[::step], y=thinned, name=name, mode="lines", line=line)
        )
    mean = ", mean of the groups" if result.settings.group else ""
    figure = style.figure(*traces, y=result.settings.target + mean).update_traces(line_width=1.4)
    return style.amounts(figure, y="outcome")


def _against_diagonal(result: DriverResult) -> go.Figure:
    contest, traces = result.contest, []
    for (name, predicted), colour in zip(contest.predicted.items(), style.PALETTE, strict=False):
        points = pd.DataFrame({"x": predicted, "y": contest.actual})
        if result.records.kinds[result.settings.target] == "yes_no":
            # Single outcomes are 0 or 1, so records of like chance are pooled.
            points = points.groupby(np.ceil(points["x"].rank(pct=True) * 15)).mean()
        points = points.iloc[:: -(-len(points) // (style.MOST_POINTS // 2))]
        marker = {"color": style.translucent(colour, 0.6), "size": 6 if len(points) > 20 else 11}
        traces.append(
            go.Scatter(
                points.to_dict("list"), name=MODEL_NAMES[name], mode="markers", marker=marker
            )
        )
    ends = [min(min(t.y) for t in traces), max(max(t.y) for t in traces)]
    line = {"color": style.MUTED, "dash": "dash", "width": 1}
    diagonal = go.Scatter(x=ends, y=ends, mode="lines", line=line, name="A perfect prediction")
    figure = style.figure(
        *traces[::-1], diagonal, x="Predicted", y=f"Actual {result.settings.target}"
    )
    return style.amounts(figure, x="outcome", y="outcome")
