"""The Credit page's holdout tests: those that are entered, and the form for another."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import number_in
from apportion.errors import InputError
from apportion.journeys import HoldoutTest
from apportion.wording import interval, number

_LABELS = {
    "lift": "Conversions added",
    "lower": "Lower 95% bound",
    "upper": "Upper 95% bound",
    "touches": "Touches tested",
}
_TOUCHES_HELP = (
    "How many of the channel's touches brought that lift. Leave it empty if the lift is for all "
    "of the channel's touches in this data."
)


def list_tests() -> None:
    for place, entry in enumerate(_stored()):
        test = HoldoutTest.parse(entry)
        touches = f"{number(test.touches)} touches" if test.touches else "its touches"
        about, button = st.columns([6, 1], vertical_alignment="center")
        about.markdown(
            f"**{show.literal(test.channel)}**: {touches} added {number(test.lift)} conversions "
            f"({test.level:.0%} interval {interval(test.lower, test.upper)})."
        )
        button.button(
            "Remove", f"holdouts:remove:{place}", on_click=_remove, args=(entry,), width="stretch"
        )


def add_test(channels: Sequence[str]) -> None:
    with st.form(f"holdouts:new:{len(_stored())}", border=False):
        st.caption(
            "If you kept a channel from random users, enter what the test found. The channel's "
            "credit then follows it, in Incremental and in the sequence networks."
        )
        first, *cells = st.columns(1 + len(_LABELS))
        channel = first.selectbox("Tested channel", channels)
        typed = {
            field: cell.text_input(label, help=_TOUCHES_HELP if field == "touches" else None)
            for (field, label), cell in zip(_LABELS.items(), cells, strict=True)
        }
        if not st.form_submit_button("Add the test"):
            return
        try:
            given = {f: _read(f, text) for f, text in typed.items() if text or f != "touches"}
            entry = HoldoutTest.parse({"channel": channel, **given}).model_dump(mode="json")
        except InputError as error:
            st.error(show.literal(f"The test was not added. {error}"))
            return
    _remove(entry)
    workspace.choices(ANALYSIS.key)["holdouts"] = [*_stored(), entry]
    st.rerun()


def _read(field: str, text: str) -> float:
    try:
        return number_in(text)
    except InputError as error:
        raise InputError(f"{_LABELS[field]}: {error}") from error


def _stored() -> list[dict[str, Any]]:
    return list(workspace.choices(ANALYSIS.key).get("holdouts", ()))


def _remove(entry: dict[str, Any]) -> None:
    workspace.choices(ANALYSIS.key)["holdouts"] = [test for test in _stored() if test != entry]
