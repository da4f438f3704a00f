import streamlit as st

from apportion.dashboard.budget import costs, priors
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers import window
from apportion.dashboard.widgets import setting_links, show
from apportion.report import budget as blocks
from apportion.report.groups import has_groups

drivers.heading("Returns", "What did each driver bring back for its cost?")
window.control()
fitted = budget.fitted()
costs.require_money(fitted)
answer = st.container()
with st.expander("Costs and value", setting_links.is_sought(), icon=":material/sell:"):
    st.caption("A driver costs its own values, another column, or a price for each unit.")
    costs.value_input(fitted)
    costs.editor(fitted)
with st.expander(
    "What you know of each ROI", setting_links.is_sought(), icon=":material/lightbulb:"
):
    priors.editor(fitted)
with answer, show.refusals():
    returns = budget.returns_of(fitted)
    show.answer(returns)

by_group = ["By group"] if has_groups(fitted) else []
with show.open_tab(
    "Returns", *by_group, "Prior and data", "By period", "Shares", "Spend curves"
) as tab:
    if tab == "Returns":
        show.blocks(blocks.returns_chart(returns), blocks.returns_table(returns))
        budget.true_returns(returns)
    elif tab == "By group":
        show.blocks(*blocks.by_group(returns))
    elif tab == "Prior and data":
        show.blocks(*(shown := blocks.prior_and_posterior(returns)))
        if not shown:
            st.info("Only the smooth model has a prior, and only for spend that it can scale.")
    elif tab == "By period":
        show.blocks(*(shown := blocks.by_period(returns)))
        if not shown:
            st.info("ROI by period needs dates, and records that span two quarters or more.")
    elif tab == "Shares":
        show.chart(blocks.shares_chart(returns))
    elif blocks.steerable(returns):
        show.chart(blocks.spend_curves(returns))
    else:
        st.info("No driver's spend can be scaled, so there is no curve to draw.")
