"""Charts of a plan: its calendar, its outcome over time, and other totals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from apportion.charts import style
from apportion.charts.contributions import driver_colours
from apportion.drivers.budget import ActualsResult, BudgetResult, Projection
from apportion.drivers.budget.blank_dates import with_gaps
from apportion.drivers.budget.spending import Spending


def calendar(spending: Spending) -> go.Figure:
    """A bar a week, in a layer for each channel, and a line for the reference's total."""
    reference, colours = spending.reference, driver_colours(spending.reference.returns.drivers)
    weeks = pd.factorize(reference.weeks, sort=True)[0]
    starts = reference.records.as_written(reference.dates.groupby(weeks).min())
    names = sorted(
        filter(spending.amounts.get, spending.amounts), key=lambda n: -spending.amounts[n]
    )
    traces: list[object] = [
        go.Bar(
            x=starts,
            y=np.bincount(weeks, spending.spend[reference.names.index(name)]),
            name=label,
            marker_color=colours.get(name, style.BASE),
        )
        for name, label in zip(names, style.short_names(names), strict=True)
    ]
    line = {"color": style.MUTED, "dash": "dash", "width": 2}
    before = np.bincount(weeks, reference.spend.sum(axis=0))
    traces.append(go.Scatter(x=starts, y=before, name="Reference", mode="lines", line=line))
    figure = style.figure(*traces, y=f"Spend per {reference.week}", height=420)
    figure.update_layout(
        barmode="stack", hovermode="x unified", yaxis_hoverformat=style.HOVER_DIGITS
    )
    return style.legend_beside(style.amounts(figure, y="money"), len(traces), "reversed")


def outlook(spending: Spending, found: Projection, label: str) -> go.Figure:
    records, coming = spending.reference.records, found.table
    target, group = records.settings.target, records.settings.group
    chosen = (
        records.table[group].astype(str).isin(spending.reference.groups) if group else slice(None)
    )
    by_date = records.table[target][chosen].groupby(records.times[chosen])
    past = by_date.agg("mean" if records.kinds[target] == "yes_no" else "sum")
    past = with_gaps(past.to_frame(), records, spending.reference.groups)[target]
    past = past.tail(min(2 * len(coming), style.MOST_POINTS))
    lines = [
        ("Actual", past.index, past, {"color": style.MUTED, "width": 1.5}),
        (
            "Reference",
            coming["date"],
            coming["expected_now"],
            {"color": style.MUTED, "dash": "dash"},
        ),
        (label, coming["date"], coming["expected_changed"], {"color": style.ACCENT}),
    ]
    traces = [
        go.Scatter(x=x, y=y, name=name, mode="lines", line=look) for name, x, y, look in lines
    ]
    traces.insert(0, style.band(coming["date"], coming["lower"], coming["upper"], style.ACCENT))
    figure = style.amounts(style.figure(*traces, y=target), y="outcome")
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=style.HOVER_DIGITS)


def frontier(result: BudgetResult) -> go.Figure:
    reference, points, now = result.reference, result.frontier, result.spending.outcome.expected[0]
    line = {"color": style.ACCENT, "width": 2.5}
    traces = [go.Scatter(x=points["total"], y=points["expected"], name="Best split", line=line)]
    lower, upper = (now + points[end] for end in ("gain_lower", "gain_upper"))
    traces.insert(0, style.band(points["total"], lower, upper, style.ACCENT))
    for name, x, y, colour, symbol in (
        (reference.label, reference.total, now, style.MUTED, "circle"),
        ("This plan", result.total, result.spending.expected[0], style.CONTRAST, "diamond"),
    ):
        marker = {"color": colour, "size": 14, "symbol": symbol}
        traces.append(go.Scatter(x=[x], y=[y], name=name, mode="markers", marker=marker))
    target = reference.records.settings.target
    figure = style.figure(*traces, x=f"Total spend {reference.each}", y=f"Expected {target}")
    figure.update_layout(xaxis_hoverformat=style.HOVER_DIGITS, yaxis_hoverformat=style.HOVER_DIGITS)
    return style.amounts(figure, x="money", y="outcome")


def actuals(found: ActualsResult) -> go.Figure:
    records = found.returns.drivers.whole.records
    table = with_gaps(found.by_date.set_index("date"), records, found.groups)
    traces = [
        go.Scatter(x=table.index, y=table[column], name=name, mode="lines+markers", line=look)
        for column, name, look in (
            ("expected", "Expected then", {"color": style.MUTED, "dash": "dash"}),
            ("observed", "Actual", {"color": style.ACCENT}),
        )
    ]
    figure = style.amounts(
        style.figure(*traces, y=found.returns.drivers.settings.target), y="outcome"
    )
    return figure.update_layout(hovermode="x unified", yaxis_hoverformat=style.HOVER_DIGITS)
