"""The network's controls and its monitors."""

import html
from collections.abc import Sequence

import numpy as np
import streamlit as st

from apportion.arrays import Floats
from apportion.dashboard import show
from apportion.dashboard.forms import Form
from apportion.drivers.states import Intervals, States
from apportion.wording import number, percent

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


def monitor(states: States, chances: Floats, before: Floats, colour: str) -> None:
    """A variable's distribution as bars, with a tick where each stood before any evidence."""
    rows = "".join(
        f'<div style="overflow:hidden;text-overflow:ellipsis;white-space:nowrap">'
        f"{html.escape(label)}</div>"
        '<div style="position:relative;height:.8rem;background:rgba(128,128,128,.13)">'
        f'<div style="height:100%;width:{chance:.1%};background:{colour}"></div>'
        f'<div style="position:absolute;inset:0 auto 0 {was:.1%};border-left:2px solid"></div>'
        f'</div><div style="text-align:right">{percent(chance)}</div>'
        for label, chance, was in zip(states.labels, chances, before, strict=True)
    )
    grid = "display:grid;grid-template-columns:minmax(0,6fr) 5fr 3.2rem;gap:.15rem .5rem"
    st.html(f'<div style="{grid};align-items:center;font-size:.8rem">{rows}</div>')
    if isinstance(states, Intervals):
        mean, was = float(chances @ states.values), float(before @ states.values)
        moved = not np.allclose(chances, before, atol=1e-5)
        st.caption(
            f"Mean {number(mean)}" + (f" ({number(mean - was, signed=True)})" if moved else "")
        )
