"""Charts of a change between two periods, and of totals by period."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from apportion.arrays import Floats
from apportion.charts import style
from apportion.wording import outcome


def stacked_bars(
    periods: Sequence[str], series: Mapping[str, Floats], colours: Mapping[str, str], y: str
) -> go.Figure:
    """A bar for each period, in which gains pile up from zero and losses hang below it."""
    traces = [
        go.Bar(
            x=np.arange(len(periods)),
            y=values,
            name=label,
            marker_color=colours.get(name, style.MUTED),
            hovertext=[f"{at}: {outcome(v)}" for at, v in zip(periods, values, strict=True)],
            hoverinfo="text+name",
        )
        for (name, values), label in zip(series.items(), style.short_names(series), strict=True)
    ]
    figure = style.figure(*traces, y=y, height=420)
    figure.update_layout(barmode="relative", showlegend=True, xaxis=style.named_ticks(periods))
    return style.legend_beside(style.amounts(figure, y="outcome"), len(series), order="reversed")


def split_bars(names: Sequence[str], series: Mapping[str, Floats], x: str) -> go.Figure:
    """For each name, a bar from each series, on either side of zero."""
    traces = [
        go.Bar(
            x=values,
            y=np.arange(len(names)),
            name=label,
            orientation="h",
            marker_color=colour,
            text=[outcome(value, signed=True) for value in values],
            textposition="outside",
            cliponaxis=False,
            hovertext=[style.literal(name) for name in names],
            hovertemplate="%{hovertext}: %{text}",
        )
        for (label, values), colour in zip(series.items(), style.PALETTE, strict=False)
    ]
    ends = np.r_[0, *series.values()]
    margin = 0.15 * np.ptp(ends)
    figure = style.figure(*traces, x=x, height=130 + 48 * len(names)).update_layout(
        bargap=0.3,
        xaxis={"range": [ends.min() - margin, ends.max() + margin], "zerolinecolor": style.MUTED},
        yaxis=style.named_ticks(names) | {"range": [len(names) - 0.4, -0.6]},
    )
    return style.amounts(figure, x="outcome")
