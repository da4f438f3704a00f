"""The causal diagram of an instrument, and the two slopes."""

import textwrap

import numpy as np
import plotly.graph_objects as go

from apportion import wording
from apportion.charts import style
from apportion.charts.impact import bounded_line, line
from apportion.impact import InstrumentResult


def diagram(result: InstrumentResult) -> go.Figure:
    settings = result.settings
    effect = wording.outcome(result.row(settings.treatment, "effect").estimate, signed=True)
    figure = style.figure(height=340)
    nodes = [
        (0, 0, wording.listing(settings.instruments, most=3), style.CONTRAST),
        (2, 0, settings.treatment, style.ACCENT),
        (4, 0, settings.outcome, style.ACCENT),
        (3, 1.2, "Hidden causes", style.MUTED),
    ]
    arrows = [
        (0.55, 0, 1.45, 0),
        (2.55, 0, 3.45, 0),
        (2.8, 0.95, 2.2, 0.35),
        (3.2, 0.95, 3.8, 0.35),
    ]
    if settings.controls:
        nodes.append((1, 1.2, f"Held: {wording.listing(settings.controls, most=3)}", style.MUTED))
        arrows += [(1.2, 0.9, 1.8, 0.35), (1.55, 1.05, 3.5, 0.3)]
    for place, (tail_x, tail_y, x, y) in enumerate(arrows):
        tail = {"ax": tail_x, "ay": tail_y, "axref": "x", "ayref": "y"}
        colour, width = (style.ACCENT, 2.5) if place < 2 else (style.MUTED, 1.2)
        figure.add_annotation(
            x=x, y=y, arrowhead=2, arrowcolor=colour, arrowwidth=width, text="", **tail
        )
    for x, y, name, colour in nodes:
        text = "<br>".join(
            map(style.literal, textwrap.wrap(name, 20, max_lines=3, placeholder="…"))
        )
        box = {"bordercolor": colour, "borderpad": 8, "bgcolor": style.translucent(colour)}
        figure.add_annotation(x=x, y=y, text=text, showarrow=False, font_size=14, **box)
    along = np.linspace(0, np.pi, 40)
    bypass = line(2 - 2 * np.cos(along), -0.35 - 0.5 * np.sin(along), "", style.PALETTE[5], "dash")
    figure.add_trace(bypass.update(hoverinfo="skip", hovertemplate=None))
    figure.add_annotation(x=2, y=-1.02, text="✕ This path must not exist", showarrow=False)
    figure.add_annotation(x=3, y=-0.18, text=f"Effect {effect}", showarrow=False)
    figure.update_xaxes(visible=False, range=[-0.7, 4.7], fixedrange=True)
    return figure.update_yaxes(visible=False, range=[-1.2, 1.6], fixedrange=True)


def slopes(result: InstrumentResult) -> go.Figure:
    settings, bins = result.settings, result.bins
    centre = bins[["treatment", "outcome"]].T @ bins["rows"] / bins["rows"].sum()
    ends = np.array([bins["treatment"].min(), bins["treatment"].max()])
    figure = style.figure(x=settings.treatment, y=settings.outcome)
    for measure, name, colour, dash in (
        ("naive_effect", "Plain slope", style.MUTED, "dash"),
        ("effect", "Instrumented effect", style.ACCENT, "solid"),
    ):
        rise = result.row(settings.treatment, measure).estimate * (ends - centre["treatment"])
        figure.add_trace(line(ends, centre["outcome"] + rise, name, colour, dash))
    marker = {"color": style.CONTRAST, "size": 7 + 9 * np.sqrt(bins["rows"] / bins["rows"].max())}
    name = "Rows grouped by instrument"
    return figure.add_scatter(
        x=bins["treatment"], y=bins["outcome"], mode="markers", marker=marker, name=name
    )


def leaks(result: InstrumentResult) -> go.Figure:
    axis = "Share of the instruments' link with the outcome that takes another path"
    figure = style.figure(*bounded_line(result.leaks, "Effect"), x=axis, y="Effect")
    figure.add_hline(0, line={"color": style.MUTED, "width": 1})
    if leak := result.row(result.settings.treatment, "tolerable_leak").estimate:
        label = f" No longer clear past {wording.percent(leak)}"
        figure.add_vline(leak, line={"color": style.CONTRAST, "dash": "dot"}, annotation_text=label)
    style.amounts(figure, y="outcome")
    return figure.update_layout(showlegend=False, xaxis_tickformat=".0%")
