"""Response curves, and the states behind them."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from apportion.arrays import Floats, Ints
from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers import DriverResult
from apportion.drivers.records import Records
from apportion.drivers.states import Intervals, States

_COLUMNS = 3


def panels(result: DriverResult, names: Sequence[str], *, change: bool) -> go.Figure:
    """One panel a variable, on its own scale, above a histogram of its records."""
    shown = {name: _heights(result, name, change) for name in names}
    heights = np.concatenate([np.concatenate(parts) for parts in shown.values()])
    low, high = np.nanmin(heights), np.nanmax(heights)
    span = (high - low) or 1.0
    columns = min(_COLUMNS, len(names))
    rows = -(-len(names) // columns)
    figure = style.figure(height=60 + (270 if rows > 1 else 320) * rows)
    titles = style.short_names(names)
    make_subplots(rows, columns, figure=figure, subplot_titles=titles, vertical_spacing=0.28 / rows)
    axes: dict[str, object] = {}
    for place, (name, (value, lower, upper)) in enumerate(shown.items()):
        colour, levels = driver_colours(result).get(name, style.MUTED), result.curve(name).levels
        column, suffix = result.records.table[name], str(place + 1) if place else ""
        if result.records.kinds[name] == "numeric":
            counts, edges = np.histogram(column, bins=30)
            at, width = (edges[1:] + edges[:-1]) / 2, (edges[1] - edges[0]) * 0.9
            mode = "lines" if len(levels) > 10 else "lines+markers"
            curve = [go.Scatter(x=levels, y=value, mode=mode, line={"color": colour, "width": 2.5})]
            curve += [] if np.isnan(lower).all() else [style.band(levels, lower, upper, colour)]
            axes[f"xaxis{suffix}"] = {"zeroline": False}
        else:
            counts = column.value_counts().reindex(levels, fill_value=0).to_numpy()
            at, width = np.arange(len(levels), dtype=float), 0.4
            bars = {"array": upper - value, "arrayminus": value - lower, "color": colour}
            marker = {"color": colour, "size": 11}
            curve = [go.Scatter(x=at, y=value, mode="markers", marker=marker, error_y=bars)]
            labels = levels if result.records.kinds[name] == "category" else ["No", "Yes"]
            axes[f"xaxis{suffix}"] = style.named_ticks(labels) | {"range": [-0.6, len(at) - 0.4]}
        curve[0].hovertemplate = "%{x}: %{y:,.4~r}<extra></extra>"
        where = go.Bar(
            x=at,
            y=0.16 * span * np.minimum(counts / _tallest(counts), 1),
            base=low - 0.2 * span,
            width=width,
            marker_color=style.translucent(style.MUTED, 0.4),
            customdata=counts,
            hovertemplate="%{customdata:,} records<extra></extra>",
        )
        traces = [where, *curve[::-1]]
        figure.add_traces(
            [trace.update(xaxis=f"x{suffix}", yaxis=f"y{suffix}") for trace in traces]
        )
        axes[f"yaxis{suffix}"] = {
            "range": [low - 0.2 * span, high + 0.05 * span],
            "title": {"text": style.short(_title(result, change)) if place % columns == 0 else ""},
        }
    return figure.update_layout(axes, showlegend=False).update_annotations(font_size=14)


def overlaid(result: DriverResult, names: Sequence[str], *, change: bool) -> go.Figure:
    """Numeric variables on one scale. A line is dotted beyond the middle 90% of the records."""
    traces = []
    for name, label in zip(names, style.short_names(names), strict=True):
        value, lower, upper = _heights(result, name, change)
        column, levels = result.records.table[name], np.array(result.curve(name).levels, float)
        x = 100 * (levels - column.min()) / (column.max() - column.min())
        usual = (levels >= column.quantile(0.05)) & (levels <= column.quantile(0.95))
        colour = driver_colours(result).get(name, style.MUTED)
        common = {"mode": "lines", "name": label, "legendgroup": name}
        if not np.isnan(lower).all():
            traces.append(style.band(x, lower, upper, colour).update(legendgroup=name, opacity=0.6))
        thin, thick = {"color": colour, "dash": "dot", "width": 1.5}, {"color": colour, "width": 3}
        hover = {"customdata": levels, "hovertemplate": "%{customdata:,.4~r}: %{y:,.4~r}"}
        traces += [
            go.Scatter(x=x, y=value, line=thin, showlegend=False, **hover, **common),
            go.Scatter(x=x[usual], y=value[usual], line=thick, hoverinfo="skip", **common),
        ]
    axis = "From each variable's lowest value (0) to its highest (100)"
    return style.figure(*traces, x=axis, y=_title(result, change), height=480)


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
