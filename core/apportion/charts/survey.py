"""Each driver's importance against its performance."""

import plotly.graph_objects as go

from apportion.charts import style
from apportion.impact import SurveyResult

MOST_LABELS = 6


def importance_and_performance(result: SurveyResult) -> go.Figure:
    importance = result.measure("r2_share")["estimate"][result.scorers.index]
    importance = importance.sort_values(ascending=False)
    performance = result.measure("performance")["estimate"][importance.index]
    names = list(importance.index)
    points = go.Scatter(
        x=performance,
        y=importance,
        mode="markers+text",
        text=style.short_names(names[:MOST_LABELS], 24),
        textposition=["top right", "top left"] * len(names),
        hovertext=list(map(style.literal, names)),
        hovertemplate="%{hovertext}<br>Importance %{y:.1%}, performance %{x:.0%}<extra></extra>",
        marker={"size": 13, "color": style.ACCENT},
        cliponaxis=False,
    )
    figure = style.figure(points, x="Performance", y="Importance (share of variation)", height=440)
    middle = {"color": style.MUTED, "dash": "dot", "width": 1}
    figure.add_hline(importance.mean(), line=middle).add_vline(performance.mean(), line=middle)
    corners = {
        (0, 1): "Improve first",
        (1, 1): "Keep up",
        (0, 0): "Lower priority",
        (1, 0): "Enough",
    }
    for (x, y), text in corners.items():
        corner = {"xref": "paper", "yref": "paper", "font_color": style.MUTED}
        figure.add_annotation(x=x, y=y, text=text, showarrow=False, **corner)
    figure.update_xaxes(
        tickformat=".0%", range=[performance.min() - 0.08, performance.max() + 0.08]
    )
    return figure.update_yaxes(tickformat=".0%", zeroline=False)
