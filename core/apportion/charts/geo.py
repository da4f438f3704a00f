"""A geo test against its synthetic control, and what a design can detect."""

import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import bounded_line, line, mark_start
from apportion.impact import GeoDesignResult, GeoTestResult

_HISTORY_SHOWN = 3
"""Times the length of what follows it. More would squeeze the test into a corner."""
_FEWEST_SHOWN = 30


def against_control(result: GeoTestResult) -> go.Figure:
    curves = _recent(result)
    after = curves.dropna()
    low, high = (after["baseline"] + sign * after["margin"] for sign in (-1, 1))
    figure = _over_time(
        result,
        result.settings.metric,
        style.band(after.index, low, high, style.MUTED),
        line(curves.index, curves["baseline"], "Synthetic control", style.CONTRAST, "dash"),
        line(curves.index, curves["actual"], "Treated regions", style.ACCENT),
    )
    return figure.update_traces(line_width=1.8)


def lift_by_period(result: GeoTestResult) -> go.Figure:
    curves = _recent(result)
    lift, margin = curves["actual"] - curves["baseline"], curves["margin"]
    bounded = pd.DataFrame({"estimate": lift, "lower": lift - margin, "upper": lift + margin})
    return _lift(result, bounded, f"Lift each {result.period_name}")


def running_total(result: GeoTestResult) -> go.Figure:
    return _lift(result, result.running_total, "Lift so far")


def placebo_regions(result: GeoTestResult) -> go.Figure:
    regions = result.placebo_regions.sort_values("gap")
    controls = go.Scatter(
        x=regions["gap"],
        y=regions["error"],
        mode="markers",
        name="Control regions",
        marker={"color": style.MUTED, "size": 8},
        text=[style.literal(name) for name in regions.index],
        hovertemplate="%{text}: %{x:.1%}<extra></extra>",
    )
    gap, error = result.relative_gap
    marker = {"color": style.ACCENT, "size": 14}
    test = go.Scatter(x=[gap], y=[error], mode="markers", name="The test", marker=marker)
    axes = {"x": "Gap to its own synthetic control", "y": "Its usual error"}
    figure = style.figure(controls, test, x=axes["x"], y=axes["y"])
    figure.add_vline(0, line={"color": style.MUTED, "width": 1})
    return figure.update_xaxes(tickformat=".1~%").update_yaxes(
        tickformat=".1~%", rangemode="tozero"
    )


def detectable_by_length(result: GeoDesignResult) -> go.Figure:
    lifts = result.by_length["detectable_lift"]
    curve = line(lifts.index, lifts, "Detectable lift", style.ACCENT)
    curve.update(mode="lines+markers", hovertemplate="%{x}: %{y:.1%}<extra></extra>")
    figure = style.figure(
        curve, x=f"Length in {result.period_name}s", y="Detectable lift", height=320
    )
    mark_start(figure, result.periods, "Chosen ").update_xaxes(tickvals=list(lifts.index))
    return figure.update_yaxes(tickformat=".1~%", rangemode="tozero")


def _recent(result: GeoTestResult) -> pd.DataFrame:
    later = len(result.running_total)
    return result.curves.iloc[-later - max(_HISTORY_SHOWN * later, _FEWEST_SHOWN) :]


def _lift(result: GeoTestResult, bounded: pd.DataFrame, name: str) -> go.Figure:
    figure = _over_time(result, name, *bounded_line(bounded, name))
    figure.add_hline(0, line={"color": style.MUTED, "width": 1})
    return style.amounts(figure, y="outcome").update_layout(showlegend=False)


def _over_time(result: GeoTestResult, axis: str, *traces: go.Scatter) -> go.Figure:
    first, last, cooled = result.span
    figure = mark_start(style.figure(*traces, y=axis), first, "Start ")
    if last != result.curves.index[-1]:
        mark_start(figure, last, "End ")
    if cooled != last:
        shade = {"fillcolor": style.translucent(style.MUTED, 0.12), "line_width": 0}
        figure.add_shape(type="rect", x0=last, x1=cooled, y0=0, y1=1, yref="paper", **shade)
    return figure
