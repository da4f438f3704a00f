"""An experiment's arms over time."""

import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import line, mark_start
from apportion.impact import ExperimentResult


def arms_over_time(result: ExperimentResult, metric: str) -> go.Figure:
    curves = result.curves[metric]
    treated = [arm for arm in curves.columns if arm != result.control]
    figure = style.figure(x=result.settings.period or "", y=f"Mean {metric}")
    colours = style.colours(treated)
    for arm in treated:
        during = curves.loc[curves.index >= result.start, [result.control, arm]].dropna()
        figure.add_trace(
            style.band(during.index, during[result.control], during[arm], colours[arm])
        )
    for arm, colour in ({result.control: style.MUTED} | colours).items():
        figure.add_trace(line(curves.index, curves[arm], arm, colour, connectgaps=True))
    start = result.start.isoformat() if isinstance(result.start, pd.Timestamp) else result.start
    return mark_start(figure, start, "Test starts ")
