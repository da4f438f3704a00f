"""One shock in a recommender's log."""

import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.impact import line


def window(rows: pd.DataFrame) -> go.Figure:
    period = rows["period"]
    return style.figure(
        line(period, rows["visits"], "Visits to the product", style.ACCENT),
        line(period, rows["direct"], "Direct to the recommended", style.CONTRAST),
        line(period, rows["referred"], "Referred to it", style.PALETTE[2]),
        y="Visits",
        height=320,
    ).update_layout(hovermode="x unified")
