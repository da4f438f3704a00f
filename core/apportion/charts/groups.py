"""A figure for each group and driver."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.wording import interval

_MOST_WITH_INTERVALS, _MOST_LABELLED = 6, 14  # Columns: as many as fit across a printed page.


def heat_map(cells: pd.DataFrame, write: Callable[[float], str], centre: float) -> go.Figure:
    """`cells` has group, driver, estimate, lower and upper. Blue is above the `centre`."""
    groups, drivers = (list(cells[axis].unique()) for axis in ("group", "driver"))
    shape = len(groups), len(drivers)
    values = cells["estimate"].to_numpy().reshape(shape)
    figures = [write(value) if np.isfinite(value) else "" for value in cells["estimate"]]
    bounds = [interval(*ends, write) for ends in zip(cells["lower"], cells["upper"], strict=True)]
    names = map(style.literal, cells["driver"] + " in " + cells["group"])
    full = [f"{at} ({ends})" if ends else at for at, ends in zip(figures, bounds, strict=True)]
    # A few wild cells must not wash out the rest, nor a map of near ties look dramatic.
    reach = max(np.quantile(np.nan_to_num(np.abs(values - centre)), 0.98), abs(centre) / 2) or 1
    heat = go.Heatmap(
        z=values,
        # Only the paler half of the scale is used, so that dark text can be read on every cell.
        zmin=centre - 2 * reach,
        zmax=centre + 2 * reach,
        colorscale=style.DIVERGING,
        showscale=False,
        xgap=2,
        ygap=2,
        text=np.reshape(full if len(drivers) <= _MOST_WITH_INTERVALS else figures, shape).tolist(),
        texttemplate="%{text}" if len(drivers) <= _MOST_LABELLED else None,
        textfont={"size": 12, "color": "#1f2933"},
        hovertext=np.reshape(list(map("{}: {}".format, names, full)), shape).tolist(),
        hovertemplate="%{hovertext}<extra></extra>",
        hoverongaps=False,
    )
    return style.figure(heat, height=110 + 30 * len(groups)).update_layout(
        xaxis=style.named_ticks(drivers, 22) | {"side": "top"},
        yaxis=style.named_ticks(groups) | {"autorange": "reversed"},
    )
