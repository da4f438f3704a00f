import streamlit as st

from apportion.analyses.change import ANALYSIS
from apportion.dashboard.drivers import breakdown, periods, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.report import change as blocks

drivers.heading("Why it changed", "What lies behind the change from one period to another?")
with (choosing := st.container(horizontal=True, vertical_alignment="bottom", gap="medium")):
    window.control()
fitted = drivers.result()
if fitted.records.calendar is None:
    show.first_step("A change between periods needs a column of dates.", "pages/data.py")
with choosing:
    periods.versus_control(fitted)
result = workspace.result(ANALYSIS)
if fitted.asked.window_from is None and fitted.asked.window_to is None:
    st.caption(
        "With all records as the window, this is the latest year, or as much as can be compared."
    )
show.answer(result)
shown = breakdown.controls(fitted, amounts=False)
show.tabs(
    {
        "Causes": [blocks.change_waterfall(result, shown), blocks.change_table(result)],
        "Spending more or working better": blocks.split_blocks(result, shown),
    }
)
