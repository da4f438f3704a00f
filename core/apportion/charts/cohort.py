"""Treated units on their own clocks, against their baseline."""

import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import bounded_line, line, mark_start
from apportion.impact import CohortResult


def against_baseline(result: CohortResult) -> go.Figure:
    curves = _well_seen(result.curves)
    after, counted = curves.loc[0:], curves.loc[result.settings.ramp_up :]
    area = style.band(counted.index, counted["baseline"], counted["mean"], style.ACCENT)
    band = style.band(after.index, after["baseline_lower"], after["baseline_upper"], style.MUTED)
    # Before treatment, one series' baseline is just the series smoothed, which proves nothing.
    baseline = curves["baseline"].loc[-1:] if curves["units"].max() == 1 else curves["baseline"]
    return _since_treatment(
        result,
        area.update(name="Impact", showlegend=True),
        band.update(name="Interval of the baseline", showlegend=True),
        line(baseline.index, baseline, "Baseline", style.MUTED, "dash"),
        line(curves.index, curves["mean"], "Actual", style.ACCENT),
    )


def spread(result: CohortResult) -> go.Figure:
    curves = _well_seen(result.curves)
    middle = style.band(
        curves.index, curves["lower_quartile"], curves["upper_quartile"], style.ACCENT
    )
    units = go.Bar(x=curves.index, y=curves["units"], name="Units seen", yaxis="y2")
    figure = _since_treatment(
        result,
        middle.update(name="Middle half", showlegend=True),
        line(curves.index, curves["median"], "Median", style.CONTRAST),
        line(curves.index, curves["mean"], "Mean", style.ACCENT),
        units.update(marker_color=style.BASE),
    )
    return figure.update_layout(
        height=460,
        yaxis={"domain": [0.24, 1]},
        yaxis2={"domain": [0, 0.17], "title": {"text": "Units"}, "automargin": True},
        xaxis={"anchor": "y2"},
    )


def against_untreated(result: CohortResult, event_study: pd.DataFrame) -> go.Figure:
    # The last untreated period is the reference, so its difference is zero by construction.
    reference = pd.DataFrame(0.0, [-1], event_study.columns)
    traces = bounded_line(event_study.combine_first(reference), "Difference")
    figure = _since_treatment(result, *traces).add_hline(0, line={"color": style.MUTED, "width": 1})
    title = style.literal(f"Difference in {result.settings.metric}")
    return style.amounts(figure, y="outcome").update_layout(showlegend=False, yaxis_title=title)


def _well_seen(curves: pd.DataFrame) -> pd.DataFrame:
    """Without the earliest periods, where the steps of a few units would lead the curves astray."""
    enough = curves.index[curves["units"] >= curves["units"].max() / 4]
    return curves.loc[min(enough[0], -1) :]


def _since_treatment(result: CohortResult, *traces: go.Scatter | go.Bar) -> go.Figure:
    axis = f"{result.period_name.capitalize()}s since treatment"
    return mark_start(style.figure(*traces, x=axis, y=result.settings.metric), -0.5, "Treatment ")
