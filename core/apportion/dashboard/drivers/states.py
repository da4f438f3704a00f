"""The States page: its controls, and what they come to."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form, kept_as
from apportion.drivers.model_choice import fit
from apportion.drivers.network import BayesianNetwork, fit_network
from apportion.drivers.network.states import Intervals, States, read_cuts
from apportion.drivers.records import Records
from apportion.drivers.settings import MOST_CHOSEN_STATES, MOST_STATES, SELECTION
from apportion.errors import InputError
from apportion.report.states import StatesPreview
from apportion.wording import in_full, listing, number, percent

METHODS = {
    "optimal": "Optimal R²",
    "equal_frequency": "Equal frequency",
    "equal_width": "Equal width",
    "tree": "Decision tree on the target",
    "manual": "Manual cuts",
}
_STATES_AFFECT = {
    "network": "States change every result, because the network is the chosen model.",
    "smooth": "States change only the network and its monitors. Results use the smooth model.",
    "auto": (
        "States change the network and its monitors. Results use the smooth model, which has no "
        "states, unless the network predicts clearly better."
    ),
}


def preview(records: Records) -> StatesPreview:
    """Only the network is fitted again as the states change, and it is quick."""
    digest = workspace.project().datasets[ANALYSIS.key].digest

    def key(*ignored: str) -> tuple[str, str]:
        return digest, records.settings.model_dump_json(exclude={"model", *SELECTION, *ignored})

    def fitted() -> StatesPreview:
        with st.spinner("Fitting both models"):
            network = fit_network(records)
            smooth_key = key("states", "network", "level")
            smooth = workspace.remembered("smooth", smooth_key, lambda: fit(records, "smooth"))
            stepped = fit(records, "network") if records.settings.feeds else network
            return StatesPreview(network, stepped, smooth)

    return workspace.remembered("states preview", key(), fitted)


def cut_into_states(table: pd.DataFrame, names: Iterable[str]) -> list[str]:
    numbers = (name for name in names if pd.api.types.is_numeric_dtype(table[name]))
    return [name for name in numbers if not table[name].dropna().isin([0, 1]).all()]


def state_controls(form: Form, name: str, numbers: Sequence[str]) -> None:
    model = form.values.get("model", "auto")
    st.markdown("**States**")
    st.caption(_STATES_AFFECT[model])
    help_text = "Optimal R² puts the cuts where the states keep the most of the variance."
    method = form.pick(("states", name, "method"), "Method", METHODS, help=help_text)
    if method == "manual":
        _manual_cuts(form, name)
    else:
        limits = {"min_value": 2, "max_value": MOST_STATES, "step": 1}
        label, empty = "Number of states", f"Up to {MOST_CHOSEN_STATES}"
        form.number(("states", name, "count"), label, None, placeholder=empty, **limits)
    form.toggle(("states", name, "isolate_zeros"), "Give zero a state of its own", True, wrap=True)
    if others := [other for other in numbers if other != name]:
        _copy_to_others(form, name, others)


def _copy_to_others(form: Form, name: str, others: Sequence[str]) -> None:
    def copy_to(names: Sequence[str]) -> None:
        states = form.values["states"]
        states.update({other: copy.deepcopy(states[name]) for other in names})
        st.toast(show.literal(f"Now cut like {name}: {listing(names)}."))

    with st.popover("Cut other variables like this", width="stretch"):
        chosen = st.multiselect("Variables", others, placeholder="All the other numbers")
        st.button("Apply", on_click=copy_to, args=(chosen or others,), type="primary")


def neutral_controls(form: Form, network: BayesianNetwork, name: str) -> None:
    records, states = network.records, network.states[name]
    st.markdown("**Neutral**")
    st.caption("What it would have been had nobody acted. This changes every result.")
    field, now = ("neutral", name), records.neutral[name]
    labels = dict(zip(states.levels, states.labels, strict=True))
    if records.kinds[name] != "numeric":
        usual = f"Default: {labels[now]}"
        form.select(
            field, "Neutral state", states.levels, format_func=labels.get, placeholder=usual
        )
        return
    usual = "median" if records.settings.kinds[name] == "condition" else "lowest"
    placeholder = (
        "No spend, 0" if name in records.unit_costs else f"The {usual}, {number(float(now))}"
    )
    form.number(field, "Neutral level", None, placeholder=placeholder)
    if (used := number(float(network.neutral[name]))) != number(float(now)):
        st.caption(f"The network uses {used}, the mean of the nearest state.")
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


def contributions(found: StatesPreview, name: str) -> None:
    titles = "Contribution with these states", "In the smooth model"
    each, level = found.records.each.capitalize(), found.records.settings.level
    for column, title, (amount, bounds) in zip(
        st.columns(2), titles, found.contributions(name), strict=True
    ):
        column.metric(title, show.literal(amount), help="Type 1: what would be lost without it.")
        column.caption(show.literal(f"{each}; {level:.0%} interval: {bounds}" if bounds else ""))


def what_is_cut(network: BayesianNetwork, name: str) -> str:
    if network.records.kinds[name] != "numeric":
        return ""
    said = "Dashed lines are cuts. A state with under 1% of the records joins a neighbour."
    timeline = network.coded.timeline
    if name in timeline.carry_over:
        later = percent(1 - timeline.carry_over[name][0])
        said += f" Values are cut after carry-over (adstock): {later} of the effect comes later."
    if name in timeline.per_size or (
        timeline.per_size and name == timeline.records.settings.target
    ):
        said += " Each value is scaled to a group of average size."
    return said


def unused_cuts(records: Records, name: str, states: States) -> None:
    options = records.settings.states.get(name)
    typed = options.cuts if options and options.method == "manual" else ()
    made = states.cuts if isinstance(states, Intervals) else ()
    if idle := [in_full(cut) for cut in typed if cut not in made]:
        st.warning(f"Too few records lie beside these cuts to use them: {listing(idle)}.")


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
