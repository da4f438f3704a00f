"""The What-if page's controls. Scenarios are stored as factors, which outlast a change of costs."""

import math
from collections.abc import Mapping
from functools import partial

import streamlit as st

from apportion.dashboard import budget, costs, show, workspace
from apportion.dashboard.forms import kept_as
from apportion.drivers.budget import ReturnsResult, WhatIfResult, what_if
from apportion.drivers.budget.what_if import MOST_FACTOR
from apportion.errors import InputError
from apportion.tables.kinds.quantities import quantity_named
from apportion.wording import listing, number, percent

MOST_KEPT = 20


def factors() -> dict[str, float]:
    current: dict[str, float] = workspace.choices("what_if").setdefault("factors", {})
    return current


def kept() -> dict[str, dict[str, float]]:
    scenarios: dict[str, dict[str, float]] = workspace.choices("what_if").setdefault("kept", {})
    return scenarios


def outcome(returns: ReturnsResult, scenario: Mapping[str, float]) -> WhatIfResult:
    """Answers are remembered, so that an edit works out one scenario and not every kept one."""
    amounts = {name: factor * returns.channels[name].amount for name, factor in scenario.items()}
    key = (returns, frozenset(amounts.items()))
    return workspace.remembered(
        "what-if", key, lambda: what_if(returns, amounts), most=MOST_KEPT + 1
    )


def editor(returns: ReturnsResult) -> None:
    current, names = factors(), _movable(returns)
    for name in set(current) - set(names):
        del current[name]
    for name, cell in costs.grid(names):
        channel, factor = returns.channels[name], current.get(name, 1.0)
        size = math.floor(math.log10(channel.amount))
        unit = (
            "mean" if not channel.spend else "" if quantity_named(name) == "own_spend" else "spend"
        )
        with cell.container(gap=None):
            st.number_input(
                show.literal(f"{name} {unit}".strip()),
                min_value=0.0,
                step=5 * 10.0 ** (size - 2) * (4 if channel.amount > 4 * 10**size else 1),
                format=f"%.{max(2 - size, 0)}f",
                **kept_as(
                    f"amount:{name}", factor * channel.amount, partial(_set, name, channel.amount)
                ),
            )
            change = f" · {percent(factor - 1, signed=True)}" if name in current else ""
            st.caption(f"Today {number(channel.amount)}{change}")
    with st.container(horizontal=True):
        st.button(
            "Back to today", on_click=current.clear, disabled=not current, icon=":material/undo:"
        )
        if st.button("Start from the best plan", icon=":material/savings:"):
            _start_from_plan(returns)


def keeper(returns: ReturnsResult) -> dict[str, WhatIfResult]:
    """Controls to keep, load and remove scenarios. Returns the outcomes of the kept ones."""
    scenarios, current = kept(), factors()

    def keep() -> None:
        numbered = (f"Scenario {n}" for n in range(1, MOST_KEPT + 2))
        name = st.session_state["scenario:name"].strip()
        scenarios[name or next(n for n in numbered if n not in scenarios)] = dict(current)
        st.session_state["scenario:name"] = ""

    def remove(name: str) -> None:
        scenarios.pop(name, None)

    def load(name: str) -> None:
        workspace.choices("what_if")["factors"] = dict(scenarios[name])

    is_full = len(scenarios) >= MOST_KEPT
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = f"Up to {MOST_KEPT} are kept. A name in use replaces that scenario."
        st.text_input("Scenario name", key="scenario:name", max_chars=60, help=about, width=280)
        st.button(
            "Keep this scenario", on_click=keep, type="primary", disabled=is_full or not current
        )
        if scenarios:
            with st.container(horizontal=True, vertical_alignment="bottom", width="content"):
                chosen = st.selectbox("Kept scenario", list(scenarios), width=240)
                st.button("Load", on_click=load, args=(chosen,))
                st.button("Remove", on_click=remove, args=(chosen,))
    movable = set(_movable(returns))
    if stale := [name for name, scenario in scenarios.items() if not set(scenario) <= movable]:
        st.caption(
            show.literal(f"Not shown, as they change what is no longer a driver: {listing(stale)}.")
        )
    return {name: outcome(returns, s) for name, s in scenarios.items() if name not in stale}


def _movable(returns: ReturnsResult) -> list[str]:
    movable = (name for name, channel in returns.channels.items() if not channel.stuck)
    return sorted(movable, key=lambda name: not returns.channels[name].spend)


def _set(name: str, today: float, amount: float) -> None:
    factors().pop(name, None)
    if not math.isclose(amount, today):
        factors()[name] = min(amount / today, MOST_FACTOR)


def _start_from_plan(returns: ReturnsResult) -> None:
    try:
        moves = budget.plan().moves
    except InputError as error:
        st.error(show.literal(error))
        return
    if not moves and not factors():
        st.toast("Within the bounds on the Budget page, today's split is already the best.")
        return
    planned = {name: spend / returns.channels[name].spend for name, spend in moves.items()}
    workspace.choices("what_if")["factors"] = planned
    st.rerun()
