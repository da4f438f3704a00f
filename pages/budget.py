import streamlit as st

from apportion.dashboard.budget import plan as budget_plan
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import setting_links, show
from apportion.drivers.budget.measures import GAIN, TARGET
from apportion.report import budget as blocks

drivers.heading("Budget", "Where should the money go?")
window.control()
returns = budget.required_returns()
answer = st.container()
with st.container(border=True):
    budget_plan.aim(returns)
    with st.expander("Bounds and locks", setting_links.is_sought(), icon=":material/lock:"):
        budget_plan.limits(returns)
with answer, show.refusals():
    result = budget.plan()
    show.answer(result)
    budget.headline(returns, result.total, result.row(TARGET, GAIN.key), "Planned")
    budget.true_gain(returns, result.moves)
    budget.warn_outside_range(result)

tabs = ["The plan", "Spend curves", "Other totals"] if blocks.has_frontier(result) else ["The plan"]
with show.open_tab(*tabs) as tab:
    if tab == "The plan":
        show.blocks(blocks.plan_chart(result), blocks.plan_table(result))
    elif tab == "Spend curves":
        show.chart(blocks.spend_curves(returns, result.planned))
    else:
        with st.spinner("Planning other totals"):
            frontier = blocks.frontier_chart(result), blocks.frontier_table(result)
        show.blocks(*frontier)
