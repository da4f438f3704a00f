"""Response curves, and the states behind them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from apportion.arrays import Floats, Ints
from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers import DriverResult
from apportion.drivers.measures.effects import ResponseCurve
from apportion.drivers.network.states import Intervals, States
from apportion.drivers.records import Records

_COLUMNS = 3
_MOST_BANDS = 8


def panels(
    result: DriverResult, names: Sequence[str], truths: Mapping[str, Floats], *, change: bool
) -> go.Figure:
    """One panel a variable, on its own scale, above a histogram of its records."""
    estimated = [part for name in names for part in _heights(result, name, change)]
    heights = np.concatenate([*estimated, *truths.values()])
    low, high = np.nanmin(heights), np.nanmax(heights)
    span = (high - low) or 1.0
    columns = min(_COLUMNS, len(names))
    rows = -(-len(names) // columns)
    grid = {"rows": rows, "columns": columns, "pattern": "independent", "ygap": 0.32}
    layout: dict[str, Any] = {"grid": grid, "showlegend": False, "annotations": []}
    traces = []
    for place, name in enumerate(names):
        suffix = str(place + 1) if place else ""
        drawn, layout[f"xaxis{suffix}"] = _panel(
            result, name, change, low - 0.2 * span, 0.16 * span
        )
        if name in truths:
            drawn.append(true_line(result.curve(name).levels, truths[name]).to_plotly_json())
        traces += [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in drawn]
        layout[f"yaxis{suffix}"] = {
            "range": [low - 0.2 * span, high + 0.05 * span],
            "title": {"text": style.wrapped(_title(result, change), 28) * (place % columns == 0)},
        }
        layout["annotations"].append(
            {"text": style.wrapped(name, 96 // columns), "showarrow": False, "font": {"size": 13}}
            | {"xref": f"x{suffix} domain", "x": 0.5, "yref": f"y{suffix} domain", "y": 1}
            | {"xanchor": "center", "yanchor": "bottom"}
        )
    figure = style.amounts(style.figure(height=60 + (270 if rows > 1 else 320) * rows), y="outcome")
    return go.Figure(traces, figure.layout.to_plotly_json() | layout).update_layout(margin_t=54)


def _panel(
    result: DriverResult, name: str, change: bool, floor: float, room: float
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A panel's traces and its x axis. The histogram stands on `floor`, at most `room` tall."""
    value, lower, upper = _heights(result, name, change)
    colour, kind = driver_colours(result).get(name, style.MUTED), result.records.kinds[name]
    levels, seen = result.curve(name).levels, result.curve(name).seen
    line: dict[str, Any] = {"y": value, "hovertemplate": "%{x}: %{y:,.4~r}<extra></extra>"}
    bands = []
    if kind == "numeric":
        counts, edges = np.histogram(seen, bins=30)
        at, width = (edges[1:] + edges[:-1]) / 2, (edges[1] - edges[0]) * 0.9
        observed = result.curve(name).observed
        mode = "lines" if observed.sum() > 10 else "lines+markers"
        line |= {"x": np.array(levels)[observed], "y": value[observed], "mode": mode}
        line["line"] = {"color": colour, "width": 2.5}
        if not np.isnan(lower).all():
            bands.append(style.band(levels, lower, upper, colour).to_plotly_json())
        bands += [each.to_plotly_json() for each in unobserved(result.curve(name), value, colour)]
        axis: dict[str, Any] = {"zeroline": False}
    else:
        counts = seen.value_counts().reindex(levels, fill_value=0).to_numpy()
        at, width = np.arange(len(levels), dtype=float), 0.4
        line |= {"x": at, "mode": "markers", "marker": {"color": colour, "size": 11}}
        line["error_y"] = {"array": upper - value, "arrayminus": value - lower, "color": colour}
        labels = levels if kind == "category" else ["No", "Yes"]
        axis = style.named_ticks(labels, 14) | {"range": [-0.6, len(at) - 0.4], "automargin": True}
    bars = {
        "type": "bar",
        "x": at,
        "y": room * np.minimum(counts / _tallest(counts), 1),
        "base": floor,
        "width": width,
        "marker": {"color": style.translucent(style.MUTED, 0.4)},
        "customdata": counts,
        "hovertemplate": "%{customdata:,} records<extra></extra>",
    }
    return [bars, *bands, line], axis


def unobserved(curve: ResponseCurve, heights: Floats, colour: str) -> list[go.Scatter]:
    """The dotted line from the neutral level to the records, if they never reach it."""
    if curve.observed.all():
        return []
    drawn = np.convolve(~curve.observed, np.ones(3), "same") > 0
    return [
        go.Scatter(
            x=np.array(curve.levels)[drawn],
            y=heights[drawn],
            mode="lines",
            line={"color": colour, "width": 2, "dash": "dot"},
            showlegend=False,
            hovertemplate="%{x:,.4~r}: %{y:,.4~r}<extra>never observed</extra>",
        )
    ]


def true_line(x: Any, y: Floats, colour: str = style.MUTED) -> go.Scatter:
    return go.Scatter(
        x=x,
        y=y,
        name="Truth",
        mode="lines",
        line={"color": colour, "width": 1.5, "dash": "longdash"},
        showlegend=False,
        hovertemplate="%{x:,.4~r}: %{y:,.4~r}<extra>the truth</extra>",
    )


def overlaid(
    result: DriverResult, names: Sequence[str], truths: Mapping[str, Floats], *, change: bool
) -> go.Figure:
    """Numeric variables on one scale. A line is dotted beyond the middle 90% of the records."""
    names = sorted(names, key=lambda name: -_heights(result, name, change)[0][-1])
    traces = []
    for name, label in zip(names, style.short_names(names), strict=True):
        value, lower, upper = _heights(result, name, change)
        seen, levels = result.curve(name).seen, np.array(result.curve(name).levels, float)
        low, high = min(seen.min(), levels[0]), max(seen.max(), levels[-1])
        x = 100 * (levels - low) / (high - low)
        usual = (levels >= seen.quantile(0.05)) & (levels <= seen.quantile(0.95))
        colour = driver_colours(result).get(name, style.MUTED)
        common = {"mode": "lines", "name": label, "legendgroup": name}
        if len(names) <= _MOST_BANDS and not np.isnan(lower).all():
            traces.append(style.band(x, lower, upper, colour).update(legendgroup=name, opacity=0.6))
        thin, thick = {"color": colour, "dash": "dot", "width": 1.5}, {"color": colour, "width": 3}
        hover = {"customdata": levels, "hovertemplate": "%{customdata:,.4~r}: %{y:,.4~r}"}
        traces += [
            go.Scatter(x=x, y=value, line=thin, showlegend=False, **hover, **common),
            go.Scatter(x=x[usual], y=value[usual], line=thick, hoverinfo="skip", **common),
        ]
        if name in truths:
            traces.append(true_line(x, truths[name], colour).update(legendgroup=name))
    axis = "From each variable's lowest level (0) to its highest (100)"
    height = int(np.clip(100 + 20 * len(names), 480, 800))
    figure = style.figure(*traces, x=axis, y=_title(result, change), height=height)
    return style.legend_beside(style.amounts(figure, y="outcome"), len(names))


def histogram(records: Records, name: str, states: States) -> go.Figure:
    """A variable's records, with its cuts and its neutral level."""
    column = records.table[name]
    colour = style.colours(records.settings.drivers).get(name, style.MUTED)
    if not isinstance(states, Intervals):
        counts = np.bincount(states.codes(column), minlength=len(states.labels))
        figure = style.figure(go.Bar(y=counts, marker_color=colour), x=name, y="Records")
        return figure.update_layout(xaxis=style.named_ticks(states.labels))
    apart = (column == 0) & (states.zero is not None)
    edges = np.histogram_bin_edges(column, bins=60)
    counts, width = np.histogram(column[~apart], edges)[0], edges[1] - edges[0]
    bars = [go.Bar(x=edges[:-1] + width / 2, y=counts, width=width * 0.92, marker_color=colour)]
    if apart.any():
        height = min(apart.sum(), _tallest(np.r_[counts, apart.sum()]))
        zeros = {"x": [0], "y": [height], "width": width / 2, "marker_color": style.BASE}
        bars.append(go.Bar(**zeros, hovertext=f"{apart.sum():,} zeros", hoverinfo="text"))
    figure = style.figure(*bars, x=name, y="Records")
    if apart.any():
        label = {"text": f"{apart.sum():,} zeros", "xanchor": "left", "xshift": 6, "yshift": -10}
        figure.add_annotation(x=0, y=height, showarrow=False, **label)
    line = {"color": style.MUTED, "dash": "dash", "width": 1.5}
    across = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": line}
    shapes = [across | {"x0": cut, "x1": cut} for cut in states.cuts]
    if name in records.neutral:
        figure.add_annotation(
            x=records.neutral[name], y=1, yref="paper", text="neutral", ax=0, ay=-20
        )
    return figure.update_layout(shapes=shapes, barmode="overlay", showlegend=False)


def _tallest(counts: Ints) -> float:
    """The top of a histogram's scale. One towering bar, as of zeros, must not flatten the rest."""
    second, first = np.sort(counts)[-2:]
    return float(min(first, 3 * second) or first)


def _heights(result: DriverResult, name: str, change: bool) -> tuple[Floats, Floats, Floats]:
    estimates = result.curve(name).change if change else result.curve(name).expected
    return (estimates.value, *estimates.interval(result.settings.level))


def _title(result: DriverResult, change: bool) -> str:
    return f"{'Change in' if change else 'Expected'} {result.settings.target}"
