"""A page with every kind of control, twenty guesses and awkward names, for a browser to try."""

import json

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.projects.project import Project
from apportion.results import Guess, Result, tidy

chosen = {"one": "b", "pick": "b", "row": "b", "some": ["b"], "on": True, "far": 7, "units": 32}
project = st.session_state.setdefault("project", Project(choices={"page": chosen}))
visit.running.set(visit.Visit(project))
workspace.uses_data_of(ANALYSIS)

st.title("Controls")
kinds, said = {"activity": "Activity", "condition": "Condition"}, workspace.choices("drivers")
guesses = tuple(
    Guess(f"“{name}” is taken as a condition.", ("kinds", name), "condition", kinds)
    for name in (f"Price_{n}" for n in range(20))
    if name not in said.get("kinds", {})
)
show.answer(Result(table=tidy([]), checks=(), summary="Answer", claim="causal", guesses=guesses))

form, letters = Form("page"), {"a": "A", "b": "B"}
st.button("Run again")
with st.popover("Settings"):
    form.select("one", "One", ["a", "b"])
    form.pick("pick", "Pick", letters)
    form.pick("row", "Row", letters, row=True)
    form.several("some", "Some", ["a", "b"])
    form.toggle("on", "On")
    form.slider("far", "Far", 0, min_value=0, max_value=9)
    form.number("units", "Units", 16, min_value=8)

with st.container(key="names"):
    for name in json.loads(st.query_params["names"]):
        st.markdown(show.literal(name))
with st.container(key="labels"):
    for place, name in enumerate(json.loads(st.query_params["names"])):
        form.text(f"name_{place}", f"Of {show.literal(name)}")
st.text(json.dumps(project.choices))
