"""The controls for a plan's aim, and for what may move."""

from typing import Any

import streamlit as st

from apportion.analyses import drivers
from apportion.analyses.budget import ANALYSIS
from apportion.dashboard.budget import costs
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.forms import Form, kept_as
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.reference import Reference
from apportion.report.budget import roi_unit
from apportion.wording import number

_AIMS = {
    "total": "Split a total",
    "goal": "Reach a goal",
    "most_profit": "Most profit",
    "least_marginal_roi": "Spend while it pays",
}


def aim(reference: Reference) -> None:
    form, returns = Form(ANALYSIS.key), reference.returns
    choices, each = form.values, show.literal(reference.each)
    given = (name for name in list(_AIMS)[1:] if choices.get(name) not in (None, False))
    chosen = "goal" if choices.get("goal") is not None else next(given, "total")
    if chosen != "total":
        form.set_aside("total")
    now = workspace.remembered("expected", reference, lambda: Outcome(reference).expected[0])
    usual: dict[str, Any] = {"total": None, "goal": float(f"{now:.4g}"), "least_marginal_roi": 1.0}

    def switch(wanted: str) -> None:
        form.set_aside(*usual)
        choices["most_profit"] = wanted == "most_profit"
        if wanted in usual:
            form.bring_back(wanted, usual[wanted])

    left, right = st.columns([3, 2], vertical_alignment="bottom")
    bound = kept_as("budget:aim", chosen, switch)
    left.segmented_control(
        "Aim", list(_AIMS), format_func=_AIMS.__getitem__, required=True, **bound
    )
    with right:
        if chosen == "total":
            hint = f"{reference.label}: {number(reference.total)}"
            form.number("total", f"Total spend {each}", None, min_value=0.0, placeholder=hint)
        elif chosen == "goal":
            label = f"Goal for {show.literal(returns.drivers.settings.target)} {each}"
            form.number("goal", label, usual["goal"], help=f"{reference.label}: {number(now)}.")
        elif chosen == "least_marginal_roi":
            about = show.literal(f"{roi_unit(returns)}. Spend stops where the next 1 brings less.")
            form.number(chosen, "Least marginal ROI", usual[chosen], help=about)
        else:
            costs.value_input(returns.drivers)
    setting_links.in_plain_view(ANALYSIS.key, *usual, "value")


def freedoms(reference: Reference) -> None:
    form = Form(ANALYSIS.key)
    with st.container(horizontal=True, gap="medium"):
        if reference.is_coming:
            about = "Otherwise each channel keeps the reference's pattern over time."
            form.toggle("move_weeks", f"Move money between {reference.week}s", help=about)
        if group := reference.records.settings.group:
            label = f"Move money between groups ({show.literal(group)})"
            Form(drivers.ANALYSIS.key).toggle("by_group", label, help="National spend cannot move.")
        about = "Gives up some of the expected gain for a lower chance of doing worse."
        form.toggle("cautious", "Cautious", help=about)
