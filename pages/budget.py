from contextlib import suppress

import streamlit as st

from apportion.dashboard.budget import limits, period, scenarios, triangulation
from apportion.dashboard.budget import plan as controls
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import breakdown, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.widgets import setting_links, show
from apportion.drivers.budget.spending import OBSERVED_RANGE
from apportion.errors import InputError
from apportion.report import plan as blocks

drivers.heading("Budget", "Where should the money go?")
window.control()
returns = budget.required_returns()
kept = scenarios.stored(returns)
answer, panel, reference = st.container(), st.container(border=True), None
try:
    with panel:
        period.control(returns)
        try:
            reference = period.reference(returns)
            controls.aim(reference)
            controls.freedoms(reference)
            budget.set_aside_former_drivers(returns.drivers)
            with st.expander("Bounds and locks", setting_links.is_sought(), icon=":material/lock:"):
                limits.editor(reference)
        finally:
            if period.is_coming():
                with st.expander("Prices, promotions and media costs", icon=":material/event:"):
                    period.future_panel(returns, reference)
    with answer:
        result = budget.plan()
except InputError as error:
    # A plan that later data have overtaken is refused, just when there is most to learn from it.
    if actuals := scenarios.actuals(kept):
        scenarios.show_actuals(actuals)
    if reference and kept.kept:
        with show.open_tab("The plan", "Scenarios") as tab, suppress(InputError):
            if tab == "Scenarios":
                st.caption("Until yours can be met, this plan has the default total and bounds.")
                scenarios.tab(kept, period.default_plan(returns))
    with answer:
        show.refusal(error)
with answer:
    show.answer(result)
    budget.headline(result.spending)
    budget.true_gain(result.spending)
    budget.warn_of([check for check in result.checks if check.name == OBSERVED_RANGE])

view = breakdown.controls(returns.drivers, amounts=False)
tabs = ["The plan", *["Calendar"] * result.reference.is_coming, "Scenarios"]
tabs += ["Plan and actual"] * bool(actuals := scenarios.actuals(kept))
with show.open_tab(*tabs, *["Spend curves", "Other totals"] * blocks.has_frontier(result)) as tab:
    if tab == "The plan":
        show.blocks(
            blocks.plan_chart(result, view), blocks.plan_table(result), *blocks.other_limits(result)
        )
    elif tab == "Calendar":
        show.chart(blocks.calendar_chart(result.spending))
        scenarios.handing_on(kept, result)
        show.blocks(blocks.calendar_table(result.spending), blocks.outlook_chart(result.spending))
    elif tab == "Scenarios":
        scenarios.tab(kept, result)
    elif tab == "Plan and actual":
        scenarios.show_actuals(actuals)
    elif tab == "Spend curves":
        show.chart(blocks.spend_curves(result, view))
    else:
        with st.spinner("Planning other totals"):
            frontier = blocks.frontier_chart(result), blocks.frontier_table(result)
        show.blocks(*frontier)
with answer:  # Last, as another analysis may have to be run again.
    triangulation.warn_of_conflicts(returns)
