"""The network's controls."""

from collections.abc import Sequence

import streamlit as st

from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form

LEARNERS = {
    "augmented_naive": "Augmented naive",
    "naive": "Naive",
    "tree_augmented": "Tree-augmented naive",
    "markov_blanket": "Markov blanket",
    "augmented_markov_blanket": "Augmented Markov blanket",
}
_ARCS = {"required_arcs": "Require", "forbidden_arcs": "Forbid"}


def network_controls(form: Form, names: Sequence[str]) -> None:
    learner, coefficient = st.columns(2)
    with learner:
        meaning = (
            "Naive links the target to every variable. Augmented learners add arcs between the "
            "variables. A Markov blanket keeps only those that best predict the target."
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
        for field in _ARCS:
            for ruled in options.get(field, ()):
                label = show.literal(f"{field.removesuffix('_arcs')}: {ruled[0]} → {ruled[1]}")
                st.button(label, on_click=place, args=(ruled, None), icon=":material/close:")
