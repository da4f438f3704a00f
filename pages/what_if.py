import streamlit as st

from apportion.dashboard.budget import results as budget
from apportion.dashboard.budget import scenarios
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.budget import projection_of
from apportion.drivers.budget.measures import GAIN_WHAT_IF, TARGET
from apportion.drivers.budget.projection import MOST_PERIODS, usual_periods
from apportion.report import budget_scenarios as blocks

drivers.heading("What if", "Change the spend, and see what the model expects.")
window.control()
returns = budget.required_returns()
stored = scenarios.stored(returns)
answer = st.container()
with st.container(border=True):
    st.caption(show.literal(f"Amounts {returns.each}. Each driver keeps its pattern over time."))
    scenarios.editor(stored)
current = scenarios.outcome(stored, stored.edited)
with answer:
    show.answer(current)
    budget.headline(returns, current.spend, current.row(TARGET, GAIN_WHAT_IF.key), "Scenario")
    budget.true_gain(returns, current.amounts)
with st.container():
    budget.warn_outside_range(current)

compared = scenarios.keeper(stored)
if compared:
    if current.amounts and current not in compared.values():
        compared = {"(being edited)": current} | compared
    show.blocks(*blocks.comparison(returns, compared))

records = returns.drivers.records
if records.calendar is None:
    st.caption("With a date column, this page also projects the coming periods.")
else:
    st.divider()
    picture = st.container()
    label = f"{records.calendar.unit.capitalize()}s to project"
    periods = Form("what_if").number(
        "periods", label, usual_periods(records), min_value=1, max_value=MOST_PERIODS, width=240
    )
    with picture, show.refusals():
        coming = projection_of(returns, current.amounts, periods)
        chart, table = blocks.projection(returns, coming, changed=bool(current.amounts))
        show.chart(chart)
    with st.expander("The projection as a table"):
        show.table(table)
