import streamlit as st

from apportion.dashboard import budget, budget_plan, show, workspace
from apportion.drivers.budget.returns import TARGET
from apportion.report import budget as blocks

show.heading("Budget", "Where should the money go?", workspace.source("drivers"))
returns = budget.required_returns()
answer = st.container()
with st.container(border=True):
    budget_plan.aim(returns)
    with st.expander("Bounds and locks", icon=":material/lock:"):
        budget_plan.limits(returns)
with answer, show.refusals():
    result = budget.plan()
    show.answer(result)
    budget.headline(returns, result.total, result.row(TARGET, "gain"), "Planned")
    budget.warn_outside_range(result)

show.blocks(blocks.plan_chart(result), blocks.plan_table(result))
show.blocks(*blocks.spend_curves(returns, result.planned))
if blocks.has_frontier(result):
    with st.spinner("Planning other totals"):
        frontier = blocks.frontier_chart(result), blocks.frontier_table(result)
    show.blocks(*frontier)
