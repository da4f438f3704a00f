"""An experiment's arms over time."""

import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import line, mark_start
from apportion.impact import ExperimentResult

MOST_ARMS_DRAWN = 5


def arms_over_time(result: ExperimentResult, metric: str) -> go.Figure:
    curves = result.curves[metric]
    during = curves.loc[curves.index >= result.start]
    apart = during.drop(columns=result.control).sub(during[result.control], axis=0).mean().abs()
    treated = sorted(apart.fillna(0).nlargest(MOST_ARMS_DRAWN).index)
    figure = style.figure(x=result.settings.period or "", y=f"Mean {result.labels[metric]}")
    colours = style.colours(treated)
    for arm in treated:
        both = during[[result.control, arm]].dropna()
        figure.add_trace(style.band(both.index, both[result.control], both[arm], colours[arm]))
    colours = {result.control: style.MUTED} | colours
    for (arm, colour), name in zip(colours.items(), style.short_names(colours), strict=True):
        figure.add_trace(
            line(curves.index, curves[arm], "", colour, connectgaps=True).update(name=name)
        )
    if curves.index[0] == result.start:
        return figure.update_layout(hovermode="x unified")
    start = result.start.isoformat() if isinstance(result.start, pd.Timestamp) else result.start
    return mark_start(figure, start, "Test starts ")
