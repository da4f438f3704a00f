import streamlit as st

from apportion.dashboard.budget import costs, priors, triangulation
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import breakdown, links, periods, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.projects.refresh import refresh_of
from apportion.report import budget as blocks
from apportion.report.funnel import path_blocks
from apportion.report.groups import has_groups
from apportion.report.refresh import refresh_blocks

drivers.heading("ROI", "What did each driver bring back for its cost?")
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
    links.proposal(returns.drivers.records)
    refresh = refresh_of(workspace.project(), returns.drivers)
    if refresh and refresh.moved:
        st.warning(show.literal(refresh.summary), icon=":material/difference:")

view = breakdown.controls(returns.drivers)
by_group, renewed = ["By group"] * has_groups(fitted), ["Since the last data"] * bool(refresh)
more = [*renewed, *triangulation.tabs(returns), *by_group]
with show.open_tab("ROI", *more, "By period", "Prior and data", "Shares", "Spend curves") as tab:
    if tab == "ROI":
        show.blocks(blocks.returns_chart(returns, view), blocks.returns_table(returns, view))
        show.blocks(*path_blocks(returns, blocks.roi_unit(returns)))
        budget.true_returns(returns, view)
    elif tab == triangulation.TAB:
        triangulation.tab(returns)
    elif tab == "By group":
        show.blocks(*blocks.by_group(returns, view))
    elif tab == "Prior and data":
        show.blocks(*(shown := blocks.prior_and_posterior(returns, view)))
        if not shown:
            st.info("Only the smooth model has a prior, and only for spend that it can scale.")
    elif tab == "By period":
        if totals := periods.totals(returns.drivers):
            show.blocks(*blocks.roi_by_period(returns, totals, view))
    elif refresh and tab == "Since the last data":
        show.answer(refresh)
        show.blocks(*refresh_blocks(refresh, returns.value, view))
    elif tab == "Shares":
        show.chart(blocks.shares_chart(returns, view))
    elif blocks.steerable(returns):
        show.chart(blocks.spend_curves(returns, drivers.true_curves(returns.drivers), view))
    else:
        st.info("No driver's spend can be scaled, so there is no curve to draw.")
with answer:  # Last, as another analysis may have to be run again.
    triangulation.warn_of_conflicts(returns)
