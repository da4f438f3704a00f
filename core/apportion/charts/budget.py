"""Charts of returns, plans and scenarios."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers import DriverResult
from apportion.drivers.budget import BudgetResult, Projection, ReturnsResult
from apportion.drivers.budget.measures import TARGET
from apportion.wording import interval, money, number, percent

_FIGURES = ",.4~r"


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
                hovertemplate=f"%{{y:{_FIGURES}}}",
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


def spend_curves(
    returns: ReturnsResult, names: Sequence[str], planned: Mapping[str, float]
) -> go.Figure:
    traces, colours = [], driver_colours(returns.drivers)
    for name, label in zip(names, style.short_names(names), strict=True):
        channel, colour = returns.channels[name], colours[name]
        marked = [channel.spend, *([planned[name]] if planned else [])]
        spends, gains = returns.spend_curve(name, max(2 * channel.spend, *marked))
        floor, ceiling = (factor * channel.spend for factor in channel.supported)
        seen = np.unique(spends.clip(floor, ceiling))
        common = {"name": label, "legendgroup": name}
        hover = {"hovertemplate": f"%{{x:{_FIGURES}}} brings %{{y:{_FIGURES}}}"}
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
    target = returns.drivers.settings.target
    figure = style.figure(*traces, x=f"Spend {returns.each}", y=f"Added {target}", height=440)
    return style.legend_beside(style.amounts(figure, x="money", y="outcome"), len(names))


def frontier(result: BudgetResult) -> go.Figure:
    returns, points = result.returns, result.frontier
    now = result.row(TARGET, "expected_now").estimate
    line = {"color": style.ACCENT, "width": 2.5}
    traces = [go.Scatter(x=points["total"], y=points["expected"], name="Best split", line=line)]
    if points["gain_lower"].notna().all():
        lower, upper = (now + points[end] for end in ("gain_lower", "gain_upper"))
        traces.insert(0, style.band(points["total"], lower, upper, style.ACCENT))
    planned = result.row(TARGET, "expected_planned").estimate
    for name, x, y, colour, symbol in (
        ("Today", returns.spend, now, style.MUTED, "circle"),
        ("This plan", result.total, planned, style.CONTRAST, "diamond"),
    ):
        marker = {"color": colour, "size": 14, "symbol": symbol}
        traces.append(go.Scatter(x=[x], y=[y], name=name, mode="markers", marker=marker))
    target = returns.drivers.settings.target
    figure = style.figure(*traces, x=f"Total spend {returns.each}", y=f"Expected {target}")
    style.amounts(figure, x="money", y="outcome")
    return figure.update_layout(xaxis_hoverformat=_FIGURES, yaxis_hoverformat=_FIGURES)


def projection(drivers: DriverResult, found: Projection, *, changed: bool) -> go.Figure:
    settings, coming = drivers.settings, found.table
    is_rate = drivers.records.kinds[settings.target] == "yes_no"
    records = drivers.whole.records
    by_date = records.table[settings.target].groupby(records.times)
    past = by_date.agg("mean" if is_rate else "sum").tail(min(2 * len(coming), style.MOST_POINTS))
    lines: list[tuple[str, object, object, object]] = [
        ("Actual", past.index, past, {"color": style.MUTED, "width": 1.5})
    ]
    lines.append(("As things are", coming["date"], coming["expected_now"], {"color": style.ACCENT}))
    if changed:
        lines.append(
            ("This scenario", coming["date"], coming["expected_changed"], {"color": style.CONTRAST})
        )
    traces = [
        go.Scatter(x=x, y=y, name=name, mode="lines", line=look) for name, x, y, look in lines
    ]
    if coming["lower"].notna().all():
        colour = style.CONTRAST if changed else style.ACCENT
        traces.insert(0, style.band(coming["date"], coming["lower"], coming["upper"], colour))
    figure = style.figure(*traces, y=settings.target + ", all groups" * bool(settings.group))
    style.amounts(figure, y="outcome")
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=_FIGURES)


def curves_compared(results: Mapping[str, DriverResult], name: str) -> go.Figure:
    """One driver's response curve in each of two analyses."""
    traces = []
    for (label, result), colour in zip(results.items(), style.PALETTE, strict=False):
        curve = result.curve(name)
        lower, upper = curve.change.interval(result.settings.level)
        if not np.isnan(lower).all():
            traces.append(style.band(curve.levels, lower, upper, colour))
        line = {"color": colour, "width": 2.5}
        traces.append(
            go.Scatter(x=curve.levels, y=curve.change.value, name=label, mode="lines", line=line)
        )
    figure = style.figure(*traces, x=name, y=f"Change in {result.settings.target}")
    style.amounts(figure, y="outcome")
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=_FIGURES)


def _rows(names: Sequence[str], traces: Sequence[object], x: str) -> go.Figure:
    figure = style.figure(*traces, x=x, height=130 + (48 if len(names) <= 15 else 38) * len(names))
    return figure.update_layout(
        yaxis=style.named_ticks(names) | {"range": [len(names) - 0.4, -0.6]}
    )
