import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.journeys import controls as journeys
from apportion.dashboard.journeys import holdouts
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.journeys import JourneyResult
from apportion.journeys.summary import disagreement
from apportion.report import journeys as blocks


def credit(result: JourneyResult) -> None:
    suffix = ""
    if result.prepared.value is not None:
        units = {"conversions": "Conversions", "value": "Value"}
        unit = Form("journey_credit").pick("unit", "Credit for", units, row=True)
        suffix = "_value" if unit == "value" else ""
    truth, truth_table = journeys.beside_truth(result, suffix)
    show.chart(blocks.headline(result, suffix, truth))
    if len(result.methods) > 1:
        if sentence := disagreement(result, suffix):
            show.sentence(sentence)
        show.chart(blocks.side_by_side(result, suffix))
    show.table(blocks.credit_table(result, suffix))
    if result.settings.costs:
        show.table(blocks.returns_table(result))
    show.blocks(*blocks.effect_durations(result), *truth_table)
    show.download_table(
        "Download each journey's credit",
        result.by_journey,
        "credit-by-journey.csv",
        help="A row for each journey and channel. Each column adds up to its total on this page. "
        "Markov credits channels only, so it has no column.",
    )


def paths(result: JourneyResult) -> None:
    show.sentence(blocks.path_sentence(result))
    picture = st.container()
    everyone = result.journeys.nulls.any() and Form("journey_paths").toggle(
        "everyone", "Include journeys that did not convert"
    )
    with picture:
        show.chart(blocks.main_paths(result, converters_only=not everyone))
    overlap, visitors = blocks.audience(result)
    removals = [blocks.removal_effects(result)] if result.order else []
    show.tabs(
        {
            "Top paths": [blocks.top_paths(result)],
            "Transitions": [blocks.transitions(result), *removals],
            "Length and time": [blocks.path_lengths(result), *blocks.time_to_convert(result)],
            "Overlap": [overlap],
            "Visitors": [visitors],
        }
    )


show.heading("Credit", "Which touches earned the conversions?", workspace.source("journeys"))
if ANALYSIS.key not in workspace.project().datasets:
    workspace.result(ANALYSIS)
answer = st.container()
options = st.expander("Methods and settings", icon=":material/tune:")
tests = st.expander("Holdout tests", icon=":material/science:")
# Drawn before the result, so that a choice that stops the analysis can be taken back.
with options:
    journeys.choose_methods()
with tests:
    holdouts.list_tests()
with answer:
    result = workspace.result(ANALYSIS)
    show.answer(result)
    if result.incremental:
        st.caption(show.literal(result.prepared.model.reason))
with tests:
    holdouts.add_test(result.journeys.channels)
with options:
    journeys.choose_direct(result)

with show.open_tab("Credit", "Paths") as tab:
    credit(result) if tab == "Credit" else paths(result)
