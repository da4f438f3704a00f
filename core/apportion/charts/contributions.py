"""Charts of what each driver contributed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.arrays import Floats
from apportion.charts import style
from apportion.drivers import DriverResult
from apportion.wording import number, percent

MOST_STEPS = 400


def driver_colours(result: DriverResult) -> dict[str, str]:
    """Channel groups are what most charts draw, so they get the clearest."""
    return style.colours((*result.settings.channel_groups, *result.settings.drivers))


@dataclass(frozen=True)
class Window:
    """The part of the records to draw: a span of its `times`."""

    start: pd.Timestamp | float | None = None
    end: pd.Timestamp | float | None = None


def over_time(result: DriverResult, columns: Floats, window: Window) -> tuple[pd.DataFrame, int]:
    """Some values of each record by their time, and how many periods each row averages.

    Groups are added up by date, except that a yes/no target is averaged.
    """
    records, settings = result.records, result.settings
    values = pd.DataFrame(columns, index=pd.Index(records.times), copy=False)
    if not values.index.is_unique:
        is_rate = records.kinds[settings.target] == "yes_no"
        values = values.groupby(level=0).agg("mean" if is_rate else "sum")
    values = values.sort_index().loc[window.start : window.end]
    step = max(1, -(-len(values) // MOST_STEPS))
    if step > 1 and records.calendar and records.calendar.unit == "day":
        step = -(-step // 7) * 7  # Whole weeks, or the weekly rhythm would show as a false wave.
    averaged = values.groupby(np.arange(len(values)) // step).mean()
    return averaged.set_axis(values.index[::step]), step


def stacked(
    result: DriverResult, layers: Sequence[tuple[str, str]], values: pd.DataFrame
) -> go.Figure:
    """Gains pile up from zero and losses hang below it, so no layer hides another.

    `values` has a column for each layer's name and colour. One column more is the actual target.
    """
    traces, labels = [], style.short_names(name for name, _ in layers)
    for place, (_, colour) in enumerate(layers):
        layer = values[place].to_numpy()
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
    if values.shape[1] > len(layers):
        line = {"color": style.MUTED, "width": 1.3, "dash": "dot"}
        actual = values.iloc[:, -1]
        traces.append(go.Scatter(x=values.index, y=actual, name="Actual", mode="lines", line=line))
    x = "" if values.index.dtype.kind == "M" else result.settings.date or "Row"
    figure = style.figure(*traces, x=x, y=result.settings.target, height=460)
    figure.update_layout(
        hovermode="x unified", legend_traceorder="normal", yaxis_hoverformat=style.HOVER_DIGITS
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
