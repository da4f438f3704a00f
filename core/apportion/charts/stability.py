"""Each driver's estimate as the last periods are dropped."""

import numpy as np
import plotly.graph_objects as go

from apportion.charts import style
from apportion.drivers.records import Records
from apportion.drivers.stability import Stability
from apportion.drivers.trials import the_last

_MOST_DRIVERS = 20
_ROW_SHARE = 0.55
"""Of a driver's row, that its marks take up."""


def titles(found: Stability, records: Records) -> list[str]:
    assert records.calendar
    unit = records.calendar.unit
    return [f"Without {the_last(n, unit)}" if n else f"All {unit}s" for n in found.dropped]


def as_periods_are_dropped(found: Stability, records: Records) -> go.Figure:
    """A row for each of the largest drivers, with a mark and its interval for each fit."""
    sizes = np.nan_to_num(np.abs(found.estimates[0] * found.weights))
    shown = np.argsort(-sizes, kind="stable")[:_MOST_DRIVERS]
    offsets = np.linspace(-_ROW_SHARE / 2, _ROW_SHARE / 2, len(found.dropped))
    traces = []
    for k, title in enumerate(titles(found, records)):
        value, lower, upper = (
            rows[k, shown] for rows in (found.estimates, found.lower, found.upper)
        )
        colour = style.PALETTE[k]
        whiskers = {"array": upper - value, "arrayminus": value - lower, "width": 0}
        traces.append(
            go.Scatter(
                x=value,
                y=np.arange(len(shown)) + offsets[k],
                name=title,
                mode="markers",
                marker={"color": colour, "size": 8 if k else 11},
                error_x=whiskers | {"color": style.translucent(colour, 0.6)},
                hovertemplate="%{x:,.3~r}",
            )
        )
    target = records.settings.target
    axis = f"ROI: {target} for each 1 spent" if found.is_roi else f"{target} {records.each}"
    figure = style.figure(*traces, x=axis, height=130 + 58 * len(shown))
    figure = figure if found.is_roi else style.amounts(figure, x="outcome")
    names = style.named_ticks([found.drivers[j] for j in shown])
    return figure.update_yaxes(**names, range=[len(shown) - 0.5, -0.5])
