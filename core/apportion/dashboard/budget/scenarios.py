"""The What-if page's controls."""

import math
from functools import partial

import streamlit as st

from apportion.dashboard.budget import costs
from apportion.dashboard.budget import results as budget
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import typed_number
from apportion.drivers.budget import ReturnsResult, WhatIfResult, what_if
from apportion.drivers.budget.what_if import MOST_FACTOR
from apportion.errors import InputError
from apportion.projects.scenarios import GROUP, Scenario, Scenarios
from apportion.tables.columns import quoted
from apportion.tables.kinds.quantities import quantity_named
from apportion.wording import number, percent

MOST_KEPT = 20
_NAME, _TO_KEEP = "scenario:name", "scenario:to keep"


def stored(returns: ReturnsResult) -> Scenarios:
    workspace.choices(GROUP)  # So that they go wherever the drivers' data go.
    return Scenarios(workspace.project(), returns)


def outcome(scenarios: Scenarios, scenario: Scenario) -> WhatIfResult:
    """Answers are remembered, so that an edit works out one scenario and not every kept one."""
    returns, amounts = scenarios.returns, scenarios.changes(scenario)
    key = (returns, frozenset(amounts.items()))
    return workspace.remembered(
        "what-if", key, lambda: what_if(returns, amounts), most=MOST_KEPT + 1
    )


def editor(scenarios: Scenarios) -> None:
    changes = scenarios.changes(scenarios.edited)
    for name, cell in costs.grid(scenarios.movable):
        channel = scenarios.returns.channels[name]
        decimals = max(2 - math.floor(math.log10(channel.amount)), 0)  # As `number` writes it.
        today = round(channel.amount, decimals)
        unit = (
            "mean" if not channel.spend else "" if quantity_named(name) == "own_spend" else "spend"
        )
        with cell.container(gap=None):
            typed_number(
                show.literal(f"{name} {unit}".strip()),
                f"amount:{name}",
                round(changes[name], decimals + 2) if name in changes else today,
                partial(_set, scenarios, name, today),
                optional=True,
                min_value=0,
                max_value=math.floor(MOST_FACTOR * channel.amount * 10**decimals) / 10**decimals,
            )
            factor = changes.get(name, math.nan) / channel.amount
            change = f" · {percent(factor - 1, signed=True)}" if name in changes else ""
            st.caption(f"Today {number(channel.amount)}{change}")
    with st.container(horizontal=True):
        st.button(
            "Back to today",
            on_click=scenarios.edited.clear,
            disabled=not scenarios.edited,
            icon=":material/undo:",
        )
        if st.button("Start from the best plan", icon=":material/savings:"):
            _start_from_plan(scenarios)


def keeper(scenarios: Scenarios) -> dict[str, WhatIfResult]:
    """Controls to keep, load and remove scenarios. Returns the outcomes of the kept ones."""
    kept = scenarios.kept

    def ask_to_keep() -> None:
        numbered = (f"Scenario {n}" for n in range(1, MOST_KEPT + 2))
        name = st.session_state[_NAME].strip() or next(n for n in numbered if n not in kept)
        st.session_state.update({_TO_KEEP: name, _NAME: ""})

    row = st.container(horizontal=True, vertical_alignment="bottom")
    about = f"Up to {MOST_KEPT} are kept, each with the amount of every spend."
    row.text_input("Scenario name", key=_NAME, max_chars=60, help=about, width=280)
    row.button("Keep this scenario", on_click=ask_to_keep, type="primary")
    if _TO_KEEP in st.session_state:
        _keep(scenarios, st.session_state[_TO_KEEP])
    if kept:
        with row.container(horizontal=True, vertical_alignment="bottom", width="content"):
            chosen = st.selectbox("Kept scenario", list(kept), width=240)
            st.button("Load", on_click=scenarios.edit, args=(kept[chosen],))
            st.button("Remove", on_click=scenarios.remove, args=(chosen,))
    partial_ones = {name: out for name in kept if (out := scenarios.left_out(kept[name]))}
    if partial_ones:
        drivers = dict.fromkeys(driver for out in partial_ones.values() for driver in out)
        st.info(
            show.literal(
                f"The amounts for {quoted(drivers)} are left out of {quoted(partial_ones)}. They "
                f"are kept, but are not {scenarios.returns.each} or not for a driver that can "
                "be changed now."
            )
        )
    return {name: outcome(scenarios, scenario) for name, scenario in kept.items()}


def _keep(scenarios: Scenarios, name: str) -> None:
    """Keep the edited scenario. If the name is in use, ask first."""

    def keep() -> None:
        scenarios.keep(name, scenarios.edited)
        drop()

    def drop() -> None:
        st.session_state.pop(_TO_KEEP, None)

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


def _set(scenarios: Scenarios, name: str, today: float, amount: float | None) -> None:
    scenarios.edited.pop(name, None)
    if amount is not None and amount != today:
        scenarios.edited |= scenarios.of({name: amount})


def _start_from_plan(scenarios: Scenarios) -> None:
    try:
        moves = budget.plan().moves
    except InputError as error:
        st.error(show.literal(f"The Budget page has no plan. {error}"))
        return
    if not moves and not scenarios.edited:
        st.toast("Within the bounds on the Budget page, today's split is already the best.")
        return
    scenarios.edit(scenarios.of(moves))
    st.rerun()
