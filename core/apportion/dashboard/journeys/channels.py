"""The table in which a journey analysis's channels are merged and given their costs."""

import hashlib
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import number_in
from apportion.dashboard.widgets.forms import Form
from apportion.errors import InputError
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.data.names import sameness
from apportion.journeys.patterns import touches_by_channel
from apportion.wording import in_full, listing


def edit_channels(paths: Journeys) -> None:
    form, channels = Form(ANALYSIS.key), paths.channels
    groups = _entries(form, "groups", channels)
    costs = _entries(form, "costs", (*groups.values(), *channels))
    frame = pd.DataFrame(
        {
            "Channel": channels,
            "Touches": touches_by_channel(paths).round().astype(int),
            "Merge into": [groups.get(name, "") for name in channels],
            # Text, as the grid would drop "45,000" and read "1.200,50" as 1.2005.
            "Cost": [in_full(costs[name]) if name in costs else "" for name in channels],
        }
    )
    # The key leaves out what is typed: a new key would take the keyboard away from the grid.
    key = "journeys:channels:" + hashlib.sha256(repr(channels).encode()).hexdigest()

    def save() -> None:
        refusals = st.session_state[f"{key}:refused"] = []
        for row, edits in st.session_state[key]["edited_rows"].items():
            name, typed = channels[int(row)], {h: (text or "").strip() for h, text in edits.items()}
            if "Merge into" in typed:
                _put(form.values["groups"], name, typed["Merge into"])
            try:
                if "Cost" in typed:
                    cost = typed["Cost"] and number_in(typed["Cost"], least=0)
                    _put(form.values["costs"], name, cost)
            except InputError as error:
                old = form.values["costs"].get(name)
                in_use = f"{in_full(old)} is still used." if old else "The entry is not used."
                refusals.append(f"The cost of “{name}”: {error} {in_use}")

    columns: dict[str, Any] = {
        "Touches": st.column_config.NumberColumn(format="localized"),
        "Cost": st.column_config.TextColumn(alignment="right"),
    }
    locked = ["Channel", "Touches"]
    st.data_editor(
        frame, hide_index=True, disabled=locked, column_config=columns, key=key, on_change=save
    )
    if st.session_state[key]["edited_rows"]:
        for refusal in st.session_state.get(f"{key}:refused", ()):
            st.error(show.literal(refusal))
    if of_groups := [f"{n} ({in_full(cost)})" for n, cost in costs.items() if n not in channels]:
        st.caption(show.literal(f"Groups have costs of their own too: {listing(of_groups)}."))


def _entries(form: Form, field: str, names: Sequence[str]) -> dict[str, Any]:
    """Those of these names, spelled as they are. The rest wait until their names come back."""
    same = sameness(keep_case=bool(form.values.get("keep_case")))
    spelled = {same(name): name for name in names}
    held = form.values.get(field) or {}
    form.values[field] = {spelled.get(same(name), name): given for name, given in held.items()}
    return form.entries_for(field, names)


def _put(entries: dict[str, Any], name: str, given: Any) -> None:
    if given:
        entries[name] = given
    else:
        entries.pop(name, None)
