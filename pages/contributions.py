import pandas as pd
import streamlit as st

from apportion.charts.contributions import Window
from apportion.dashboard import drivers, show, workspace
from apportion.dashboard.forms import Form
from apportion.drivers.contributions import Kind
from apportion.report import drivers as blocks

KINDS: dict[Kind, str] = {"mean": "Mean", "type1": "Type 1", "type2": "Type 2"}

show.heading(
    "Contributions", "How much of the result did each driver bring?", workspace.source("drivers")
)
result = drivers.result()
settings, records, form = result.settings, result.records, Form("contributions")
show.answer(result)
show.blocks(blocks.waterfall(result), blocks.contribution_table(result))

st.divider()
picture = st.container()
span, kind_column, base_column = st.columns([3, 2, 1.3], gap="large", vertical_alignment="bottom")
with span:
    if settings.date:
        dates = records.table[settings.date]
        first, last = form.span("dates", "Dates", dates.min().date(), dates.max().date())
        start, end = pd.Timestamp(first), pd.Timestamp(last) + pd.Timedelta(days=1, microseconds=-1)
    else:
        rows = records.table.index + 1
        start, end = form.span("rows", "Rows", int(rows.min()), int(rows.max()))
    group = None
    if settings.group:
        groups = list(records.table[settings.group].cat.categories)
        group = form.select("group", "Group", groups, placeholder="All groups")
with kind_column:
    meaning = f"Type 1: {blocks.TERMS['Type 1']} Type 2: {blocks.TERMS['Type 2']}"
    kind = form.pick("kind", "Contribution", KINDS, row=True, help=meaning)
with base_column:
    with_base = form.toggle("with_base", "Show the base", default=True)
with picture:
    show.chart(blocks.stacked(result, kind, Window(start, end, group), with_base=with_base))
show.download_table(
    "Download every record's contributions", result.per_record, "contributions-per-record.csv"
)

st.divider()
as_share = result.contributions.shares_apply and form.toggle("as_share", "Show as shares")
show.table(blocks.full_report(result, as_share=as_share))
show.blocks(*drivers.beside_truth(result, {"type1_data": "Type 1", "base_data": "Base"}))
