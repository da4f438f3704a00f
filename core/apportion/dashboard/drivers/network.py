"""The network's controls."""

from collections.abc import Sequence

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.network.given_structure import with_structure
from apportion.errors import InputError

LEARNERS = {
    "structured": "Structured",
    "naive": "Naive",
    "tree_augmented": "Tree-augmented naive",
    "augmented_naive": "Augmented naive",
    "markov_blanket": "Markov blanket",
    "augmented_markov_blanket": "Augmented Markov blanket",
    "given": "Your own arcs",
}
_ARCS = {"required_arcs": "Require", "forbidden_arcs": "Forbid"}


def network_controls(form: Form, names: Sequence[str]) -> None:
    learner, coefficient = st.columns(2)
    with learner:
        meaning = (
            "Structured makes the drivers the target's parents, and is the most accurate. Naive "
            "makes them its children, and augmented learners add arcs between them. A Markov "
            "blanket keeps only those that best predict the target."
        )
        form.pick("network.learner", "Learner", LEARNERS, help=meaning)
    with coefficient:
        meaning = "The price of complexity. Below 1 the network gets more arcs; above 1, fewer."
        limits = {"min_value": 0.01, "max_value": 150.0, "step": 0.1, "help": meaning}
        form.number("network.structural_coefficient", "Structural coefficient", 1.0, **limits)

    options = form.values["network"]
    start, end, *buttons = st.columns([3, 3, 1.3, 1.3], vertical_alignment="bottom")
    arc = [start.selectbox("Arc from", names, index=None), end.selectbox("To", names, index=None)]

    def place(changed: Sequence[str | None], wanted: str | None) -> None:
        for field in _ARCS:
            others = [other for other in options.get(field, ()) if list(other) != list(changed)]
            options[field] = others + [list(changed)] * (field == wanted)

    for column, (field, verb) in zip(buttons, _ARCS.items(), strict=True):
        unready = None in arc or arc[0] == arc[1]
        column.button(verb, on_click=place, args=(arc, field), disabled=unready, width="stretch")
    with st.container(horizontal=True):
        _structure_upload(form)
        for field in _ARCS:
            for ruled in options.get(field, ()):
                label = show.literal(f"{field.removesuffix('_arcs')}: {ruled[0]} → {ruled[1]}")
                st.button(label, on_click=place, args=(ruled, None), icon=":material/close:")


def _structure_upload(form: Form) -> None:
    key, refusal_key = "network structure", "network structure:refused"

    def take() -> None:
        st.session_state.pop(refusal_key, None)
        if (file := st.session_state[key]) is None:
            return
        try:
            given = with_structure(workspace.project().settings(ANALYSIS), file.getvalue()).network
        except InputError as error:
            st.session_state[refusal_key] = str(error)
            return
        form.values["network"] |= given.model_dump(mode="json", exclude={"structural_coefficient"})

    with st.popover("Bring your own structure"):
        st.caption("Its arcs replace the ones here. States and tables are fitted to your records.")
        kinds = ["xmlbif", "bifxml", "xml", "bif"]
        st.file_uploader("An XMLBIF or BIF file", kinds, key=key, on_change=take)
        if reason := st.session_state.get(refusal_key):
            st.error(show.literal(f"{reason} The arcs stay as they were."))
