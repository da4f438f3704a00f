"""Charts of what each driver contributed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.drivers import DriverResult
from apportion.drivers.measures.per_record import Layer
from apportion.wording import count, interval, number, percent

MOST_STEPS = 400
MOST_LAYERS = 12


def driver_colours(result: DriverResult) -> dict[str, str]:
    return style.colours(result.settings.drivers)


def waterfall(result: DriverResult) -> go.Figure:
    """From the base, through each driver and the residual, to the actual mean."""
    found, drivers, colours = result.contributions, result.settings.drivers, driver_colours(result)
    actual = float(result.records.target.mean())
    values, shares = found.final.value, found.final_shares.value
    lower, upper = found.final.interval(result.settings.level)
    order = [len(drivers), *np.argsort(-values[:-1], kind="stable")]
    names = [*([*drivers, "Base"][j] for j in order), "Residual", "Actual"]
    sizes = np.r_[values[order], actual - found.factual, actual]
    sizes[np.abs(sizes) < 1e-5 * np.abs(sizes).max()] = 0
    starts = np.r_[0, np.cumsum(sizes[:-2]), 0]
    labels = [number(size, signed=0 < j < len(sizes) - 1) for j, size in enumerate(sizes)]
    notes = [interval(lower[j], upper[j]) for j in order] + ["", ""]
    for place, j in enumerate(order if found.shares_apply else ()):
        labels[place] += f"  ({percent(shares[j])})"
    ends = np.maximum(starts, starts + sizes)
    places = np.arange(len(names))
    bars = go.Bar(
        y=places,
        x=sizes,
        base=starts,
        orientation="h",
        marker_color=[style.BASE, *map(colours.get, names[1:-2]), style.BASE, style.MUTED],
        hovertext=[
            f"{style.literal(name)}: {label}<br>{note}"
            for name, label, note in zip(names, labels, notes, strict=True)
        ],
        hoverinfo="text",
    )
    text = go.Scatter(
        y=places,
        x=ends,
        text=[f"  {label}" for label in labels],
        mode="text",
        textposition="middle right",
        hoverinfo="skip",
        cliponaxis=False,
    )
    title = f"{result.settings.target} {result.records.each}"
    figure = style.figure(bars, text, x=title, height=110 + 32 * len(names))
    low = min(0.0, float(np.minimum(starts, starts + sizes).min()))
    figure.update_layout(
        showlegend=False,
        xaxis_range=[low, ends.max() + 0.2 * (ends.max() - low)],
        yaxis=style.named_ticks(names) | {"range": [len(names) - 0.4, -0.6]},
    )
    return figure


@dataclass(frozen=True)
class Window:
    """The part of the records to draw: a span of its `times`."""

    start: pd.Timestamp | float | None = None
    end: pd.Timestamp | float | None = None


def stacked_values(result: DriverResult, layer: Layer, window: Window) -> tuple[pd.DataFrame, int]:
    """Base, drivers, prediction and actual by position, and how many periods each row averages.

    Groups are added up by date, except that a yes/no target is averaged.
    """
    records, settings, layers = result.records, result.settings, result.layers
    columns = [layers.parts(layer), layers.prediction, records.target]
    values = pd.DataFrame(np.column_stack(columns), index=pd.Index(records.times), copy=False)
    if not values.index.is_unique:
        is_rate = records.kinds[settings.target] == "yes_no"
        values = values.groupby(level=0).agg("mean" if is_rate else "sum")
    values = values.sort_index().loc[window.start : window.end]
    step = max(1, -(-len(values) // MOST_STEPS))
    if step > 1 and records.calendar and records.calendar.unit == "day":
        step = -(-step // 7) * 7  # Whole weeks, or the weekly rhythm would show as a false wave.
    averaged = values.groupby(np.arange(len(values)) // step).mean()
    return averaged.set_axis(values.index[::step]), step


def largest(result: DriverResult) -> list[str]:
    """As many drivers as can be told apart in one chart."""
    sizes = pd.Series(np.abs(result.contributions.final.value[:-1]), result.settings.drivers)
    return list(sizes.nlargest(MOST_LAYERS - (len(sizes) > MOST_LAYERS)).index)


def stacked(
    result: DriverResult, values: pd.DataFrame, names: Sequence[str], *, with_base: bool = True
) -> go.Figure:
    """Gains pile up from zero and losses hang below it, so no layer hides another.

    Drivers that are not named share one layer.
    """
    parts = values.iloc[:, 1:-2].set_axis(result.settings.drivers, axis=1)
    layers = [("Base", style.translucent(style.BASE, 0.55), values[0])] * with_base
    layers += [(n, colour, parts[n]) for n, colour in driver_colours(result).items() if n in names]
    if rest := [name for name in parts if name not in names]:
        layers.append((count(len(rest), "other driver"), style.MUTED, parts[rest].sum(axis=1)))
    traces, labels = [], style.short_names(name for name, _, _ in layers)
    for place, (_, colour, heights) in enumerate(layers):
        layer = heights.to_numpy()
        sides = {"gains": layer.clip(min=0), "losses": layer.clip(max=0)}
        for order, side in enumerate([side for side in sides if sides[side].any()] or ["gains"]):
            traces.append(
                go.Scatter(
                    x=values.index,
                    y=sides[side],
                    customdata=layer,
                    name=labels[place],
                    stackgroup=side,
                    mode="lines",
                    line={"width": 0, "color": colour},
                    fillcolor=colour,
                    legendgroup=str(place),
                    showlegend=order == 0,
                    hovertemplate=None if order else "%{customdata:,.4~r}",
                    hoverinfo="skip" if order else None,
                )
            )
    if with_base:
        line = {"color": style.MUTED, "width": 1.3, "dash": "dot"}
        actual = values.iloc[:, -1]
        traces.append(go.Scatter(x=values.index, y=actual, name="Actual", mode="lines", line=line))
    x = "" if values.index.dtype.kind == "M" else result.settings.date or "Row"
    figure = style.figure(*traces, x=x, y=result.settings.target, height=460)
    figure.update_layout(
        hovermode="x unified", legend_traceorder="normal", yaxis_hoverformat=",.4~r"
    )
    return style.legend_beside(figure, len(layers), order="reversed")


def synergy_matrix(result: DriverResult, values: np.ndarray, *, as_share: bool) -> go.Figure:
    """A heat map of one value a pair, centred on zero."""
    drivers, write = result.settings.drivers, percent if as_share else number
    matrix = np.full((len(drivers), len(drivers)), np.nan)
    matrix[np.triu_indices(len(drivers), 1)] = values
    matrix = np.fmin(matrix, matrix.T)
    # Without a floor on the scale, a matrix of nothing but noise would look dramatic.
    floor = 0.05 * np.abs(result.contributions.final.value[:-1]).sum()
    floor = max(floor / abs(result.contributions.factual), 0.005) if as_share else floor
    reach = max(np.nan_to_num(np.abs(values)).max(), floor) or 1
    labels = [[write(cell) if np.isfinite(cell) else "" for cell in row] for row in matrix]
    heat = go.Heatmap(
        z=matrix,
        zmin=-reach,
        zmax=reach,
        colorscale=style.DIVERGING,
        xgap=2,
        ygap=2,
        text=labels,
        texttemplate="%{text}" if len(drivers) <= 14 else None,
        hovertext=[[style.literal(f"{a} × {b}") for b in drivers] for a in drivers],
        hovertemplate="%{hovertext}: %{text}<extra></extra>",
        hoverongaps=False,
        colorbar={"tickformat": ".1%" if as_share else ",.3~r", "thickness": 12, "outlinewidth": 0},
    )
    figure = style.figure(heat, height=int(np.clip(140 + 48 * len(drivers), 340, 820)))
    across = down = style.named_ticks(drivers)
    if sum(map(len, across["ticktext"])) > 120:  # Too long to read sideways, so they are numbered.
        numbers = [str(place + 1) for place in across["tickvals"]]
        down = down | {"ticktext": list(map("{} · {}".format, down["ticktext"], numbers))}
        across = across | {"ticktext": numbers, "tickangle": 0, "tickfont": {"size": 10}}
    down = down | {"autorange": "reversed"}
    return figure.update_layout(xaxis=across, yaxis=down, modebar_orientation="h")
