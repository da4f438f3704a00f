"""What the user knows of each channel's ROI, or an earlier project found."""

from collections import Counter
from functools import partial
from typing import Any

import streamlit as st

from apportion.analyses import budget
from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.budget.costs import grid
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.fields import typed_number
from apportion.drivers import DriverResult
from apportion.drivers.budget import start_from
from apportion.drivers.budget.value import usual_value
from apportion.errors import InputError
from apportion.report.budget import unit_of_roi


def _stored() -> dict[str, Any]:
    ranges: dict[str, Any] = workspace.choices(ANALYSIS.key).setdefault("roi_priors", {})
    return ranges


def editor(found: DriverResult) -> None:
    """Ranges are typed as ROI is shown, and stored in the target's unit, which no value changes."""
    setting_links.in_plain_view(ANALYSIS.key, "roi_priors")
    value = usual_value(
        found.source, budget.returns_settings(workspace.choices(budget.ANALYSIS.key))
    )
    unit = show.literal(unit_of_roi(found.settings.target, value))
    st.caption(
        f"Give a range that you are 90% sure of, as **{unit}**. Without one, a channel starts from "
        "what is usual and from the other channels. Clear data overrule either."
    )
    for name, cell in grid(list(found.records.unit_costs)):
        with cell:
            _range(name, value or 1.0)
    _earlier_project(found)


def _range(name: str, value: float) -> None:
    # A lower end waits here until it has its upper end.
    waiting = workspace.choices("budget:roi_from")
    low, high = _stored().get(name, (waiting.get(name), None))

    def save(is_upper: bool, typed: float | None) -> None:
        end = None if typed is None else typed / value
        lower, upper = (low, end) if is_upper else (end, high)
        if upper is None:
            _stored().pop(name, None)
        elif upper <= (lower or 0):
            raise InputError("The range must end higher than it starts.")
        else:
            _stored()[name] = [lower or 0.0, upper]
        waiting[name] = lower

    cells = zip(st.columns(2, vertical_alignment="bottom"), (low, high), strict=True)
    for is_upper, (cell, end) in enumerate(cells):
        label = f"{show.literal(name)}: {'to' if is_upper else 'from'}"
        shown, key = None if end is None else end * value, f"roi:{is_upper}:{name}"
        with cell:
            typed_number(
                label, key, shown, partial(save, bool(is_upper)), optional=True, min_value=0
            )
    if low is not None and high is None:
        st.caption("This is not used until it has an upper end.")


def _earlier_project(found: DriverResult) -> None:
    shelf, choices = workspace.library(), workspace.choices(ANALYSIS.key)
    entries = [e for e in shelf.entries() if e.id != workspace.project().id and not e.problem]
    uses = Counter(entry.name for entry in entries)
    labels = {
        e.id: e.name + f" ({e.saved:%Y-%m-%d %H:%M:%S})" * (uses[e.name] > 1) for e in entries
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Start from an earlier project",
            list(labels),
            None,
            format_func=labels.__getitem__,
            placeholder="Choose a project" if labels else "There is no other project",
            help="Its ROI for each channel of the same name fills the empty ranges. Open a "
            "project's file on the Projects page to have it here.",
            width=420,
        )
        is_wanted = st.button("Use its results", disabled=not chosen)
        st.button("Clear all ranges", disabled=not _stored(), on_click=_clear)
    if is_wanted and chosen:
        try:
            with st.spinner("Working out the earlier project's returns"):
                earlier = shelf.open(chosen)
                started = start_from(
                    earlier.result(ANALYSIS), found.source, found.asked, earlier.name
                )
        except InputError as error:
            st.error(show.literal(error))
            return
        choices.update(started.model_dump(mode="json", include={"roi_priors", "started_from"}))
        st.rerun()


def _clear() -> None:
    workspace.choices(ANALYSIS.key).update(roi_priors={}, started_from=None)
    workspace.choices("budget:roi_from").clear()
