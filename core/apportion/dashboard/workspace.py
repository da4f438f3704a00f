"""The visitor's open project, as pages use it."""

import copy
from typing import Any

import streamlit as st

from apportion.analyses import Analysis, R, S
from apportion.dashboard import show
from apportion.errors import InputError
from apportion.projects.project import Dataset, Project
from apportion.samples.sample import Sample


def project() -> Project:
    opened: Project = st.session_state.setdefault("project", Project())
    return opened


def choices(name: str) -> dict[str, Any]:
    """The stored choices of an analysis or a page, to read and change in place."""
    return project().choices.setdefault(name, {})


def open_sample(sample: Sample) -> None:
    simulation = sample.simulate()
    project().datasets[sample.analysis] = Dataset(simulation.table, sample.title, sample=sample.key)
    project().choices[sample.analysis] = copy.deepcopy(dict(simulation.choices))
    st.switch_page(sample.page)


def result(analysis: Analysis[S, R]) -> R:
    """The current result. Where there can be none, the page says why and stops."""
    root: Analysis[Any, Any] = analysis.builds_on or analysis
    if root.key not in project().datasets:
        show.first_step("There is no data yet. Upload a file or open a sample.", root.start_page)
    bar = st.empty()

    def progress(fraction: float, doing: str) -> None:
        bar.progress(fraction, show.literal(doing))

    try:
        found = project().result(analysis, progress)
    except InputError as error:
        bar.empty()
        show.refusal(error, root.start_page)
    bar.empty()
    return found
