from functools import partial

import streamlit as st

from apportion.analyses import change
from apportion.analyses.budget import ANALYSIS as PLAN
from apportion.dashboard.budget import costs, period
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import breakdown, overview, window
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.drivers.overview import Slot
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import guesses, show
from apportion.report import glance
from apportion.results import Result, worst_verdict

overview.fit_to_screen()
with_controls = not overview.is_presenting()
with st.container(horizontal=True, vertical_alignment="bottom", key="top"):
    drivers.heading("Overview", "The answers at a glance.")
    tools = st.container(horizontal=True, vertical_alignment="bottom", width="content")
    with tools:
        overview.presenting_switch()
drivers.require_roles()
if with_controls:
    with tools:
        window.control()
fitted = budget.fitted()
shown, records = breakdown.usual(), fitted.records
guessed = st.container()
show.sentence(fitted.summary)

unconfirmed = costs.unconfirmed(fitted)
has_costs = not unconfirmed and any(records.costs[name] for name in fitted.settings.drivers)
charts = st.container(horizontal=True, height="stretch", wrap=False, gap="xsmall", key="charts")
cards = st.container(horizontal=True, wrap=False, gap="xsmall", key="cards")
brought = Slot(charts, "What the drivers brought", "contributions")
returned = Slot(charts, "ROI by channel", "returns") if has_costs else None
changed = Slot(charts, "Why it changed", "change") if records.calendar else None
move = Slot(cards, "The recommended move", "budget" if has_costs else "returns")
trust = Slot(cards, "How far to trust it", "model")

# The quickest first.
brought.show(glance.of_contributions(fitted, shown))
returns = None
if returned:
    present = partial(glance.of_returns, breakdown=shown)
    returns = returned.answer(partial(budget.returns_of, fitted), present)
found: list[Result | None] = [fitted, returns]
if changed:
    workspace.uses_data_of(change.ANALYSIS)
    compare = partial(workspace.project().result, change.ANALYSIS)
    found.append(changed.answer(compare, partial(glance.of_change, breakdown=shown)))
with guessed:
    made = [guess for result in found if result for guess in result.guesses]
    guesses.draw_in_one_row(made, with_controls=with_controls)
if returns:
    period.begin(returns)
    found.append(move.answer(partial(workspace.project().result, PLAN), glance.of_plan))
elif unconfirmed:
    move.note("For ROI and a plan, first say which drivers are amounts of money.")
else:
    move.note("For ROI and a plan, first say what the drivers cost.")

checks = glance.checks_of([result for result in found if result])
trust.show(glance.of_trust(checks, fitted.claim), worst_verdict(checks))
if with_controls:
    with trust.top, st.popover("Read the checks", type="tertiary"):
        show.checks(checks, expanded=True)
