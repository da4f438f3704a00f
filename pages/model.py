from functools import partial

import streamlit as st

from apportion.charts import model_fit
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers.forecast import forecast_panel
from apportion.dashboard.drivers.network import network_controls
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.network.export import xmlbif
from apportion.projects.roles import role_of
from apportion.report.backtest import backtest_blocks
from apportion.report.blocks import Chart
from apportion.report.driver_model import contest_table, summary_tables

MODELS = {"auto": "Automatic", "smooth": "Smooth", "network": "Network"}

drivers.heading("Model", "Which model gives the numbers, and how well does it predict?")
drivers.require_roles()
form = Form("drivers")
choice, level = st.columns([3, 2])
with choice:
    meaning = (
        "The smooth model has continuous curves, and takes account of ROI, holidays and lift "
        "tests. The network works on states. Automatic tries both on records that they have "
        "not seen."
    )
    form.pick("model", "Model", MODELS, row=True, help=meaning)
with level:
    form.level(row=True)

top = st.container()
with show.open_tab("Fit", "Forecast", "Smooth model", "Network") as tab:
    if tab == "Network":  # Before the fit, since a refusal may be mended here.
        names = [name for name, role in role_of(form.values).items() if role != "Date"]
        network_controls(form, names)
    with top:
        result = drivers.result().whole
        show.answer(result, result.contest.reason)
    if tab == "Fit":
        show.table(contest_table(result))
        show.blocks(*backtest_blocks(result))
        show.chart(Chart("Actual against predicted", model_fit.actual_against_predicted(result)))
    elif tab == "Forecast":
        forecast_panel(result)
    elif tab == "Network":
        caption = "An arc is a dependence that helps to predict. It is not a claim of cause."
        show.chart(Chart("The network", model_fit.network_graph(result), caption))
        show.download("Download XMLBIF", partial(xmlbif, result.network), "network.xmlbif")
    elif summary := result.model.fit_summary:
        show.blocks(*summary_tables(result, summary))
    else:
        st.info("The network is in use. Choose Smooth above to see the smooth model.")
