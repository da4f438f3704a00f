"""The Budget page's controls: the aim, the bounds and the locks."""

from functools import partial
from typing import Any

import streamlit as st

from apportion.analyses.budget import ANALYSIS
from apportion.dashboard import costs, show, workspace
from apportion.dashboard.forms import Form, kept_as
from apportion.drivers.budget import BudgetSettings, ReturnsResult
from apportion.report.budget import steerable
from apportion.wording import number

_AIMS = {"total": "Split a total", "goal": "Reach a goal", "most_profit": "Most profit"}


def aim(returns: ReturnsResult) -> None:
    form, target = Form(ANALYSIS.key), show.literal(returns.drivers.settings.target)
    choices, today = form.values, returns.drivers.contributions.factual
    chosen = "most_profit" if choices.get("most_profit") else "total"
    chosen = "goal" if choices.get("goal") is not None else chosen

    def switch(wanted: str) -> None:
        choices.update(total=None, most_profit=wanted == "most_profit")
        choices["goal"] = float(f"{today:.4g}") if wanted == "goal" else None

    left, right = st.columns([3, 2], vertical_alignment="bottom")
    bound = kept_as("budget:aim", chosen, switch)
    left.segmented_control(
        "Aim", list(_AIMS), format_func=_AIMS.__getitem__, required=True, **bound
    )
    with right:
        if chosen == "total":
            hint = f"Today's {number(returns.spend)}"
            label = f"Total spend {show.literal(returns.each)}"
            form.number("total", label, None, min_value=0.0, format="%.10g", placeholder=hint)
        elif chosen == "goal":
            label = f"Goal for {target} {show.literal(returns.each)}"
            form.number("goal", label, today, format="%.10g", help=f"Today: {number(today)}.")
        else:
            costs.value_input(returns.drivers)


def limits(returns: ReturnsResult) -> None:
    choices = workspace.choices(ANALYSIS.key)
    reach = choices.get("reach", BudgetSettings().reach)
    st.slider(
        "How far a driver may move by default",
        5,
        max(200, round(100 * reach)),
        step=5,
        format="±%d%%",
        help="Default bounds also stop where the data do. Your own bounds may go further.",
        **kept_as(
            "budget:reach%", max(round(100 * reach), 5), lambda far: choices.update(reach=far / 100)
        ),
    )
    for name in steerable(returns):
        channel, shown = returns.channels[name], show.literal(name)
        is_locked = name in choices["locked"]
        about, *ends, lock = st.columns([9, 3, 3, 2.4], vertical_alignment="center")
        covered = " to ".join(number(factor * channel.spend) for factor in channel.supported)
        about.markdown(
            f"{shown}  \n:small[:gray[Today {number(channel.spend)}. The data cover {covered}.]]"
        )
        for end, (column, word) in enumerate(zip(ends, ("Least", "Most"), strict=True)):
            value = choices["bounds"].get(name, (None, None))[end]
            column.number_input(
                f"{word} for {shown}",
                min_value=0.0,
                value=None,
                format="%.10g",
                placeholder=word,
                label_visibility="collapsed",
                disabled=is_locked,
                **kept_as(f"bound:{end}:{name}", value, partial(_bound, choices, name, end)),
            )
        lock.toggle("Lock", **kept_as(f"lock:{name}", is_locked, partial(_lock, choices, name)))


def _bound(choices: dict[str, Any], name: str, end: int, value: float | None) -> None:
    ends = list(choices["bounds"].pop(name, (None, None)))
    ends[end] = value
    if ends != [None, None]:
        choices["bounds"][name] = ends


def _lock(choices: dict[str, Any], name: str, is_locked: bool) -> None:
    choices["bounds"].pop(name, None)
    choices["locked"] = [other for other in choices["locked"] if other != name] + [name] * is_locked
