"""The report as one HTML file, which needs no network and prints well."""

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs

from apportion.report.blocks import Chart
from apportion.report.overview import VERDICTS, Report
from apportion.results import CLAIMS
from apportion.wording import unbroken

_AXIS = {"zerolinecolor": "#c5ccd5", "automargin": True, "title": {"standoff": 12}}
_THEME = {
    "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "color": "#3a4754"},
    "xaxis": {"showgrid": False} | _AXIS,
    "yaxis": {"gridcolor": "#e8ebef", "ticklabelstandoff": 4} | _AXIS,
}


def template(name: str) -> Template:
    """One of the files in templates/. It escapes every text that it is given."""
    templates = Environment(
        loader=PackageLoader("apportion.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.tests["chart"] = lambda block: isinstance(block, Chart)
    templates.filters["unbroken"] = unbroken
    return templates.get_template(name)


def html_report(report: Report) -> bytes:
    page = template("report.html").render(
        report=report,
        plotly=get_plotlyjs(),
        figure_json=_figure_json,
        claims=CLAIMS,
        verdicts=VERDICTS,
    )
    return page.encode()


def _figure_json(chart: Chart) -> str:
    return str(go.Figure(chart.figure).update_layout(template={"layout": _THEME}).to_json())
