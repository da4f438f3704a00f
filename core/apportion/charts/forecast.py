"""Pictures of what a driver model foresees: the future, and the backtest."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.drivers import DriverResult
from apportion.drivers.forecast import ForecastResult
from apportion.drivers.forecast.analysis import EXPECTED
from apportion.drivers.records import Records

_PAST_SHOWN = 4
"""Times the forecast's length, but at least a year of weeks."""


def forecast_after_records(result: ForecastResult) -> go.Figure:
    records, table = result.records, result.measure(EXPECTED.key)
    past = _summed(records.target, records.times.to_numpy())
    past = past.tail(min(max(_PAST_SHOWN * len(table), 52), style.MOST_POINTS))
    traces = [_line(past, "Actual", color=style.MUTED)]
    expected = pd.Series(table["estimate"].to_numpy(), result.times.to_numpy())
    line = _line(expected, "Forecast", color=style.ACCENT, width=2.5)
    if len(table) == 1:
        reach = {"array": table["upper"] - table["estimate"]}
        reach["arrayminus"] = table["estimate"] - table["lower"]
        line.update(mode="markers", marker_color=style.ACCENT, error_y=reach)
    elif table["lower"].notna().any():
        traces.append(style.band(result.times, table["lower"], table["upper"], style.ACCENT))
    return style.amounts(style.figure(*traces, line, y=_axis(records)), y="outcome")


def backtest(result: DriverResult) -> go.Figure:
    """Each forecast is a line of its own, from the mark where its refit's records end."""
    records, contest = result.records, result.contest
    assert contest.naive
    times = records.times.to_numpy()[contest.held_out]
    rival = _summed(contest.naive.values, times)
    traces = [
        _line(_summed(contest.actual, times), "Actual", color=style.MUTED, width=2.5),
        _line(rival, contest.naive.name.capitalize(), color=style.CONTRAST, dash="dot"),
    ]
    ends = np.cumsum([len(fold.held_out) for fold in contest.folds])
    for number, rows in enumerate(np.split(np.arange(len(times)), ends[:-1])):
        foreseen = _summed(contest.predicted[contest.chosen][rows], times[rows])
        line = _line(foreseen, "The model, from each dot on", color=style.ACCENT, width=2.5)
        marker = {"size": [9] + [0] * (len(line.x) - 1), "color": style.ACCENT, "opacity": 1}
        traces.append(
            line.update(
                mode="lines+markers", marker=marker, legendgroup="model", showlegend=not number
            )
        )
    return style.amounts(style.figure(*traces, y=_axis(records)), y="outcome")


def _summed(values: Any, times: Any) -> "pd.Series[float]":
    return pd.Series(values, dtype=float).groupby(times).sum()


def _line(series: "pd.Series[float]", name: str, **look: Any) -> go.Scatter:
    return go.Scatter(
        x=series.index, y=series.to_numpy(), name=name, mode="lines", line={"width": 1.6} | look
    )


def _axis(records: Records) -> str:
    return records.settings.target + (", summed over groups" if records.settings.group else "")
