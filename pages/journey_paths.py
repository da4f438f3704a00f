import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import guesses, show
from apportion.dashboard.widgets.forms import Form
from apportion.report import journeys as blocks

show.heading("Paths", "How do people get to a conversion?", workspace.source("journeys"))
result = workspace.result(ANALYSIS)
guesses.draw(result.prepared.guesses)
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
