"""The report as one HTML file, which needs no network and prints well."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from apportion.report.blocks import Chart, Table, written
from apportion.report.overview import VERDICTS, Report
from apportion.results import CLAIMS
from apportion.wording import MISSING

MOST_ROWS = 30
_THEME = {
    "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "color": "#3a4754"},
    "xaxis": {"showgrid": False, "zerolinecolor": "#c5ccd5", "automargin": True},
    "yaxis": {"gridcolor": "#e8ebef", "zerolinecolor": "#c5ccd5", "automargin": True},
}


def html_report(report: Report) -> bytes:
    templates = Environment(
        loader=PackageLoader("apportion.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.tests["chart"] = lambda block: isinstance(block, Chart)
    page = templates.get_template("report.html").render(
        report=report,
        plotly=get_plotlyjs(),
        figure_json=_figure_json,
        cells=_cells,
        most_rows=MOST_ROWS,
        claims=CLAIMS,
        verdicts=VERDICTS,
    )
    return page.encode()


def _figure_json(chart: Chart) -> str:
    return str(go.Figure(chart.figure).update_layout(template={"layout": _THEME}).to_json())


def _cells(table: Table) -> list[list[str]]:
    formats = table.numeric_formats()

    def cell(column: str, value: Any) -> str:
        if pd.isna(value):
            return MISSING
        if column in formats:
            return written(float(value), formats[column])
        return (
            str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
        )

    rows = table.frame.head(MOST_ROWS).itertuples(index=False)
    return [list(map(cell, table.frame.columns, row)) for row in rows]
