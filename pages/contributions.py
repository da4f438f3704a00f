from math import ceil, floor

import pandas as pd
import streamlit as st

from apportion.charts.contributions import MOST_LAYERS, Window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.measures.catalogue import BASE_VALUE, FINAL, TYPE1, TYPE2, on_basis
from apportion.drivers.measures.per_record import Layer
from apportion.report import drivers as blocks
from apportion.report import groups

LAYERS: dict[Layer, str] = {"final": FINAL.title, "type1": TYPE1.title, "type2": TYPE2.title}

drivers.heading("Contributions", "How much of the result did each driver bring?")
window.control()
result = drivers.result()
settings, records, form = result.settings, result.records, Form("contributions")
show.answer(result)
show.blocks(blocks.waterfall(result), blocks.contribution_table(result))

if groups.has_groups(result):
    st.divider()
    show.blocks(*groups.contribution_blocks(result))

st.divider()
picture = st.container()
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    meaning = " ".join(f"{each.title}: {each.meaning}" for each in (TYPE1, TYPE2))
    kind = form.pick("kind", "Contribution", LAYERS, row=True, help=meaning)
    names = []
    if len(settings.drivers) > MOST_LAYERS:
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
    show.chart(blocks.stacked(result, kind, Window(start, end), names=names, with_base=with_base))
show.download_table(
    "Download every record's contributions", result.per_record, "contributions-per-record.csv"
)

st.divider()
as_share = result.contributions.shares_apply and form.toggle("as_share", "Show as shares")
show.table(blocks.full_report(result, as_share=as_share))
show.blocks(*drivers.beside_truth(result, [on_basis(TYPE1), on_basis(BASE_VALUE)]))
