from math import ceil, floor
from typing import Literal

import pandas as pd
import streamlit as st

from apportion.charts.contributions import Window
from apportion.dashboard.drivers import breakdown, links, periods, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers import DriverResult
from apportion.drivers.measures.catalogue import (
    BASE_VALUE,
    CONTRIBUTION,
    DIRECT_PART,
    FINAL,
    INDIRECT_PART,
    OVERLAP_VALUE,
    TYPE1,
    TYPE2,
    on_basis,
)
from apportion.drivers.measures.per_record import Layer
from apportion.report import drivers as blocks
from apportion.report import groups
from apportion.report.breakdown import MOST_DRAWN, Breakdown
from apportion.report.contribution_charts import stacked, waterfall
from apportion.report.funnel import flow_blocks
from apportion.report.periods import period_blocks

LAYERS: dict[Layer | Literal[""], str] = {
    "": CONTRIBUTION.title,
    "final": FINAL.title,
    "type1": f"{TYPE1.title}, normalized",
    "type2": f"{TYPE2.title}, normalized",
}


def over_time(result: DriverResult, shown: Breakdown) -> None:
    settings, records, form = result.settings, result.records, Form("contributions")
    picture = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        kind = form.pick("layer", "Measure", LAYERS, width=220)
        names = []
        if len(settings.drivers) > MOST_DRAWN:
            names = form.several("layers", "Drivers", settings.drivers, placeholder="The largest")
        with_base = form.toggle("with_base", "Show the base", default=True)
    times = records.times
    if times.dtype.kind == "M":
        first, last = form.span("dates", "Dates", times.min().date(), times.max().date())
        start, end = pd.Timestamp(first), pd.Timestamp(last) + pd.Timedelta(days=1, microseconds=-1)
    else:
        label = "Periods" if settings.date else "Rows"
        start, end = form.span("rows", label, floor(times.min()), ceil(times.max()))
    with picture:
        show.chart(
            stacked(
                result,
                kind or None,
                Window(start, end),
                breakdown=shown,
                names=names,
                with_base=with_base,
            )
        )
    show.download_table(
        "Download every record's contributions", result.per_record, "contributions-per-record.csv"
    )


drivers.heading("Contributions", "How much of the result did each driver bring?")
window.control()
result = drivers.result()
show.answer(result)
links.proposal(result.records)
shown = breakdown.controls(result, base=True)
show.blocks(waterfall(result, shown), blocks.contribution_table(result, shown))
show.blocks(*flow_blocks(result, shown))
if groups.has_groups(result):
    st.divider()
    show.blocks(*groups.contribution_blocks(result, shown))

if result.records.calendar:
    with show.open_tab("Over time", "By period") as tab:
        if tab == "Over time":
            over_time(result, shown)
        elif totals := periods.totals(result):
            show.blocks(*period_blocks(totals, shown))
else:
    st.divider()
    over_time(result, shown)

with st.expander("Other ways to share the credit: Type 2, normalized and Shapley"):
    as_share = result.contributions.shares_apply and Form("contributions").toggle(
        "as_share", "Show as shares"
    )
    show.table(blocks.full_report(result, shown, as_share=as_share))
compared = [CONTRIBUTION, DIRECT_PART, INDIRECT_PART, OVERLAP_VALUE, on_basis(BASE_VALUE)]
show.blocks(*drivers.beside_truth(result, compared, shown=shown))
