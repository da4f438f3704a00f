import streamlit as st

from apportion.dashboard import budget, show, workspace
from apportion.report import budget as blocks

show.heading(
    "Returns", "What did each driver bring back for its cost?", workspace.source("drivers")
)
fitted = budget.fitted()
budget.require_money()
answer = st.container()
with st.expander("Costs and value", icon=":material/sell:"):
    st.caption("A driver costs its own values, another column, or a price for each unit.")
    budget.value_input(fitted)
    budget.costs_editor(fitted)
with answer, show.refusals():
    returns = budget.returns_of(fitted)
    show.answer(returns)

show.blocks(blocks.returns_chart(returns), blocks.channel_table(returns))
show.blocks(blocks.shares_chart(returns), *blocks.spend_curves(returns))
budget.truth(returns)
