"""The Budget page's controls: the aim, the bounds and the locks."""

from functools import partial
from typing import Any

import streamlit as st

from apportion.analyses.budget import ANALYSIS
from apportion.dashboard.budget import costs
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.forms import Form, kept_as, typed_number
from apportion.drivers.budget import BudgetSettings, ReturnsResult
from apportion.projects.aside import Aside
from apportion.report.budget import steerable
from apportion.wording import number

_AIMS = {"total": "Split a total", "goal": "Reach a goal", "most_profit": "Most profit"}


def aim(returns: ReturnsResult) -> None:
    form, target = Form(ANALYSIS.key), show.literal(returns.drivers.settings.target)
    choices, today = form.values, returns.drivers.contributions.factual
    chosen = "most_profit" if choices.get("most_profit") else "total"
    chosen = "goal" if choices.get("goal") is not None else chosen

    usual_goal = float(f"{today:.4g}")

    def switch(wanted: str) -> None:
        form.set_aside("total", "goal")
        choices["most_profit"] = wanted == "most_profit"
        if wanted != "most_profit":
            form.bring_back(wanted, usual_goal if wanted == "goal" else None)

    left, right = st.columns([3, 2], vertical_alignment="bottom")
    bound = kept_as("budget:aim", chosen, switch)
    left.segmented_control(
        "Aim", list(_AIMS), format_func=_AIMS.__getitem__, required=True, **bound
    )
    with right:
        if chosen == "total":
            hint = f"Today's {number(returns.spend)}"
            label = f"Total spend {show.literal(returns.each)}"
            form.number("total", label, None, min_value=0.0, placeholder=hint)
        elif chosen == "goal":
            label = f"Goal for {target} {show.literal(returns.each)}"
            form.number("goal", label, usual_goal, help=f"Today: {number(today)}.")
        else:
            costs.value_input(returns.drivers)
    setting_links.in_plain_view(ANALYSIS.key, "total", "goal", "value")


def limits(returns: ReturnsResult) -> None:
    choices = workspace.choices(ANALYSIS.key)
    reach = max(round(100 * choices.get("reach", BudgetSettings().reach)), 5)
    waiting = Aside(workspace.project().choices, ANALYSIS.key).waiting_entries(("bounds",))
    st.slider(
        "How far a driver may move by default",
        5,
        max(200, reach),
        step=5,
        format="±%d%%",
        help="Default bounds also stop where the data do. Your own bounds may go further.",
        **kept_as(
            "budget:reach%", reach, lambda far: choices.update(reach=far / 100), {"value": reach}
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
            with column:
                typed_number(
                    f"{word} for {shown}",
                    f"bound:{end}:{name}",
                    (waiting | choices["bounds"]).get(name, (None, None))[end],
                    partial(_bound, choices, name, end),
                    optional=True,
                    min_value=0.0,
                    placeholder=word,
                    label_visibility="collapsed",
                    disabled=is_locked,
                )
        save = partial(_lock, choices, name)
        lock.toggle("Lock", **kept_as(f"lock:{name}", is_locked, save, {"value": is_locked}))


def _bound(choices: dict[str, Any], name: str, end: int, value: float | None) -> None:
    ends = list(choices["bounds"].pop(name, (None, None)))
    ends[end] = value
    if ends != [None, None]:
        choices["bounds"][name] = ends


def _lock(choices: dict[str, Any], name: str, is_locked: bool) -> None:
    choices["locked"] = [other for other in choices["locked"] if other != name] + [name] * is_locked
