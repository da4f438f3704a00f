"""Trying, keeping and comparing scenarios, and setting a kept one against what happened."""

import json
import math
from functools import partial
from pathlib import PurePath

import streamlit as st

from apportion.dashboard.budget import costs
from apportion.dashboard.budget import results as budget
from apportion.dashboard.data import later_rows
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import typed_number
from apportion.drivers.budget import (
    ActualsResult,
    BudgetResult,
    ReturnsResult,
    WhatIfResult,
    what_if,
)
from apportion.drivers.budget.what_if import present_amounts
from apportion.errors import InputError
from apportion.projects.scenarios import GROUP, Scenarios
from apportion.report import plan as plan_blocks
from apportion.report import scenarios as blocks
from apportion.report.calendar_workbook import calendar_workbook
from apportion.tables.columns import quoted
from apportion.tables.kinds.quantities import quantity_named
from apportion.wording import number, percent

MOST_KEPT = 20
_NAME, _TO_KEEP = "scenario:name", "scenario:to keep"
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def stored(returns: ReturnsResult) -> Scenarios:
    workspace.choices(GROUP)  # So that they go wherever the drivers' data go.
    return Scenarios(workspace.project(), returns)


def actuals(scenarios: Scenarios) -> dict[str, ActualsResult]:
    key = (scenarios.returns, json.dumps(scenarios.calendars))
    return workspace.remembered("actuals", key, lambda: dict(scenarios.actuals()))


def show_actuals(found: dict[str, ActualsResult]) -> None:
    name = (
        st.selectbox("Kept plan", list(found), width=300) if len(found) > 1 else next(iter(found))
    )
    show.blocks(*blocks.actuals(name, found[name]))


def handing_on(scenarios: Scenarios, found: BudgetResult | WhatIfResult) -> None:
    """The workbook, and a way to keep the plan until its results are in."""
    words = visit.current().words
    with st.container(horizontal=True):
        show.download(
            "Download the calendar", lambda: calendar_workbook(found, words), "calendar.xlsx", _XLSX
        )
        first = found.spending.schedule.iloc[0, 0]
        name = f"Plan from {str(first).removesuffix(' 00:00:00')}"
        about = "As a scenario. When later data arrive, this page sets it against what happened."
        if isinstance(found, BudgetResult) and st.button(
            "Keep this plan", icon=":material/bookmark:", help=about
        ):
            st.session_state[_TO_KEEP] = name, found
    if isinstance(found, BudgetResult):
        _keep(scenarios)


def tab(scenarios: Scenarios, plan: BudgetResult) -> None:
    answer, reference = st.container(), plan.reference
    try:
        current = _outcome(scenarios, plan, None)
    except InputError as error:
        answer.error(show.literal(error))
        st.button("Back to the reference", on_click=scenarios.edit, args=(None,))
        return
    with answer:
        show.sentence(current.summary)
        budget.true_gain(current.spending)
        if scenarios.edited or scenarios.edited_calendar:  # Else it is only the reference.
            budget.warn_of(current.checks[:-1])
    with st.container(border=True):
        _editor(scenarios, plan, current)
    _keeper(scenarios, plan, current)
    compared = {"(being edited)": current} if current.amounts else {}
    for name in scenarios.comparable(reference):
        try:
            compared[name] = _outcome(scenarios, plan, name)
        except InputError as error:
            st.warning(show.literal(f"“{name}” cannot be compared. {error}"))
    _say_what_is_left_out(scenarios, plan)
    if compared:
        show.blocks(*blocks.comparison(plan, compared))
    if len(others := scenarios.for_other_periods(reference)):
        show.table(blocks.other_periods(others))
    if reference.is_coming and current.amounts:
        show.chart(plan_blocks.outlook_chart(current.spending, "This scenario"))
        handing_on(scenarios, current)


def _outcome(scenarios: Scenarios, plan: BudgetResult, name: str | None) -> WhatIfResult:
    """Answers are remembered, so that an edit works out one scenario and not every kept one."""
    key = (plan, json.dumps(scenarios.parts(name)))
    return workspace.remembered(
        "what-if", key, lambda: scenarios.outcome(plan, name), most=MOST_KEPT + 1
    )


def _editor(scenarios: Scenarios, plan: BudgetResult, current: WhatIfResult) -> None:
    reference = plan.reference
    st.caption(show.literal(f"Amounts {reference.each}. Each driver keeps its pattern over time."))
    present = present_amounts(reference)
    for name, cell in costs.grid(list(present)):
        now, amount = present[name], current.amounts.get(name, present[name])
        decimals = max(
            2 - math.floor(math.log10(now or amount or 100)), 0
        )  # As `number` writes it.
        is_paid = name in reference.names
        unit = "mean" if not is_paid else "" if quantity_named(name) == "own_spend" else "spend"
        with cell.container(gap=None):
            typed_number(
                show.literal(f"{name} {unit}".strip()),
                f"amount:{name}",
                round(amount, decimals + 2 * (name in scenarios.edited)),
                partial(_set, scenarios, plan, name, round(now, decimals)),
                optional=True,
                min_value=0,
            )
            change = f" · {percent(amount / now - 1, signed=True)}" if now and amount != now else ""
            st.caption(f"{reference.label} {number(now)}{change}")
    with st.container(horizontal=True):
        is_edited = bool(scenarios.edited or scenarios.edited_calendar)
        st.button(
            "Back to the reference",
            on_click=scenarios.edit,
            args=(None,),
            disabled=not is_edited,
            icon=":material/undo:",
        )
        st.button(
            "Start from the plan",
            on_click=scenarios.keep,
            args=(None, plan),
            icon=":material/savings:",
        )


def _set(
    scenarios: Scenarios, plan: BudgetResult, name: str, now: float, amount: float | None
) -> None:
    if amount is not None:
        what_if(plan, {name: amount})  # A slip is refused at its field.
    scenarios.edited.pop(name, None)
    if amount is not None and (amount != now or scenarios.edited_calendar):
        scenarios.edited |= scenarios.of({name: amount}, plan.reference.each)


def _keeper(scenarios: Scenarios, plan: BudgetResult, current: WhatIfResult) -> None:
    """Controls to keep, upload, load and remove scenarios."""
    kept = scenarios.kept

    def ask_to_keep() -> None:
        numbered = (f"Scenario {n}" for n in range(1, MOST_KEPT + 2))
        name = st.session_state[_NAME].strip() or next(n for n in numbered if n not in kept)
        st.session_state.update({_TO_KEEP: (name, None), _NAME: ""})

    row = st.container(horizontal=True, vertical_alignment="bottom")
    about = f"Up to {MOST_KEPT} are kept, each with the amount of every spend."
    row.text_input("Scenario name", key=_NAME, max_chars=60, help=about, width=280)
    row.button("Keep this scenario", on_click=ask_to_keep, type="primary")
    if plan.reference.is_coming:
        _upload(plan)
    _keep(scenarios, current)
    if kept:
        with row.container(horizontal=True, vertical_alignment="bottom", width="content"):
            chosen = st.selectbox("Kept scenario", list(kept), width=240)
            is_elsewhere = chosen not in scenarios.comparable(plan.reference)
            st.button("Load", on_click=scenarios.edit, args=(chosen,), disabled=is_elsewhere)
            st.button("Remove", on_click=scenarios.remove, args=(chosen,))


def _upload(plan: BudgetResult) -> None:
    if (given := later_rows.uploaded("plan:scenario", "Upload an edited calendar")) is None:
        return
    try:
        found = what_if(plan, schedule=given[1])
    except InputError as error:
        st.error(show.literal(f"{given[0]}: {error} Nothing was changed."))
    else:
        budget.warn_of(found.checks[:-1])
        st.session_state[_TO_KEEP] = PurePath(given[0]).stem[:60], found


def _keep(scenarios: Scenarios, edited: WhatIfResult | None = None) -> None:
    """Keep what was asked for, by default the edited scenario. If the name is in use, ask first."""
    name, asked = st.session_state.get(_TO_KEEP, ("", None))
    if not name or (found := asked or edited) is None:
        return

    def drop() -> None:
        st.session_state.pop(_TO_KEEP, None)

    def keep() -> None:
        scenarios.keep(name, found)
        drop()

    if name in scenarios.kept:
        st.warning(show.literal(f"A scenario called “{name}” is already kept. Replace it?"))
        with st.container(horizontal=True):
            st.button("Replace it", on_click=keep)
            st.button("Cancel", on_click=drop)
    elif len(scenarios.kept) >= MOST_KEPT:
        st.warning(f"{MOST_KEPT} scenarios are kept already. Remove one to keep another.")
        drop()
    else:
        keep()
        st.success(show.literal(f"Kept as “{name}”."))


def _say_what_is_left_out(scenarios: Scenarios, plan: BudgetResult) -> None:
    named = {"(being edited)": scenarios.edited} | {
        n: scenarios.kept[n] for n in scenarios.comparable(plan.reference)
    }
    partial_ones = {
        name: out for name in named if (out := scenarios.left_out(named[name], plan.reference))
    }
    if partial_ones:
        drivers = dict.fromkeys(driver for out in partial_ones.values() for driver in out)
        st.info(
            show.literal(
                f"The amounts for {quoted(drivers)} are left out of {quoted(partial_ones)}. They "
                "are kept, but are for another period or not for a driver that can be changed now."
            )
        )
