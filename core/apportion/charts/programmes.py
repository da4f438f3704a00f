"""The gain over the baseline, split between programmes."""

import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import line, mark_start
from apportion.impact import ProgrammesResult


def layers(result: ProgrammesResult) -> go.Figure:
    gap = result.curves["mean"] - result.curves["baseline"]
    colours = style.colours(result.layers.columns)
    bars = [
        go.Bar(
            x=result.layers.index,
            y=result.layers[name],
            name=label,
            marker_color=colour,
            hovertemplate="%{y:,.3~r}",
        )
        for (name, colour), label in zip(colours.items(), style.short_names(colours), strict=True)
    ]
    figure = style.figure(
        *bars,
        line(gap.index, gap, "Actual less baseline", style.MUTED),
        x=f"{result.period_name.capitalize()}s since the first programme",
        y=f"Gain in {result.settings.metric} a unit",
    )
    style.legend_beside(style.amounts(figure, y="outcome"), len(bars))
    return mark_start(figure.update_layout(barmode="relative"), -0.5, "First programme ")
