"""The controls for one variable's states and its neutral level."""

from functools import partial

import streamlit as st

from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form, kept_as
from apportion.drivers.network.states import States, read_cuts
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_STATES
from apportion.errors import InputError
from apportion.wording import in_full, number

METHODS = {
    "optimal": "Optimal R²",
    "equal_frequency": "Equal frequency",
    "equal_width": "Equal width",
    "tree": "Decision tree on the target",
    "manual": "Manual cuts",
}


def state_controls(form: Form, name: str) -> None:
    help_text = "Optimal R² puts the cuts where the states keep the most of the variance."
    method = form.pick(("states", name, "method"), "Method", METHODS, help=help_text)
    if method == "manual":
        _manual_cuts(form, name)
    else:
        limits = {"min_value": 2, "max_value": MOST_STATES, "step": 1}
        label, empty = "Number of states", "Chosen from the data"
        form.number(("states", name, "count"), label, None, placeholder=empty, **limits)
    form.toggle(("states", name, "isolate_zeros"), "Give zero a state of its own", True, wrap=True)


def neutral_controls(form: Form, records: Records, name: str, states: States) -> None:
    field, now = ("neutral", name), records.neutral[name]
    labels = dict(zip(states.levels, states.labels, strict=True))
    if records.kinds[name] != "numeric":
        usual = f"Default: {labels[now]}"
        form.select(
            field, "Neutral state", states.levels, format_func=labels.get, placeholder=usual
        )
        return
    usual = "median" if records.settings.kinds[name] == "condition" else "lowest"
    placeholder = f"The {usual}, {number(float(now))}"
    form.number(field, "Neutral level", None, placeholder=placeholder)
    choose = partial(form.values["neutral"].__setitem__, name)
    st.selectbox(
        "Or take a state's mean",
        states.levels,
        index=None,
        format_func=labels.__getitem__,
        **kept_as(f"neutral state:{name}", None, choose),
    )
    if usual == "lowest" and float(now) > 0 and records.table[name].min() > 0:
        st.info(show.literal(f"{name} is never zero, so it is compared with {number(float(now))}."))
        st.button("Compare with zero instead", on_click=choose, args=(0.0,))


def _manual_cuts(form: Form, name: str) -> None:
    """A refused entry stays in the field with its reason, and the cuts stay as they were."""
    options, refusal_key = form.values["states"][name], f"cuts:{name}:refused"

    def take(text: str) -> None:
        st.session_state.pop(refusal_key, None)
        try:
            options["cuts"] = read_cuts(text)
        except InputError as error:
            st.session_state[refusal_key] = (text, str(error))

    stored = " ".join(map(in_full, options.get("cuts", ())))
    text, reason = st.session_state.get(refusal_key, (stored, ""))
    bound = kept_as(f"cuts:{name}", text, take, {"value": text})
    st.text_input("Cuts", placeholder="Such as 100 250.5 1,000", **bound)
    if reason:
        st.error(show.literal(f"{reason} The cuts stay as they were."))
