"""What the driver pages share: their records, their result, and a sample's truth."""

from collections.abc import Mapping
from functools import cache

import pandas as pd
import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard import roles, show, workspace
from apportion.drivers import DriverResult
from apportion.drivers.records import Records, prepare
from apportion.report.blocks import Table
from apportion.samples.catalogue import all_samples
from apportion.wording import interval


def require_roles() -> None:
    """Stop the page unless there is a table whose roles the user has confirmed."""
    dataset = workspace.project().datasets.get(workspace.uses_data_of(ANALYSIS).key)
    if dataset is None:
        show.first_step("First upload a table, or open a sample.", ANALYSIS.start_page)
    if not roles.are_confirmed(dataset.table):
        show.first_step("First confirm the role of each column.", ANALYSIS.start_page)


def records() -> Records:
    """The checked table, without fitting anything. Raises `InputError` where there is none."""
    project = workspace.project()
    fingerprint = project.fingerprint(ANALYSIS)
    if st.session_state.get("records", ("",))[0] != fingerprint:
        prepared = prepare(project.datasets[ANALYSIS.key].table, project.settings(ANALYSIS))
        st.session_state["records"] = fingerprint, prepared
    kept: Records = st.session_state["records"][1]
    return kept


def result() -> DriverResult:
    require_roles()
    return workspace.result(ANALYSIS)


def truth(found: DriverResult, measures: Mapping[str, str]) -> None:
    """On a sample as it was simulated, set the true values of some measures beside ours."""
    sample = workspace.project().datasets[ANALYSIS.key].sample
    if sample is None:
        return
    choices, known, neutral = _simulated(sample)
    same_drivers = set(choices["drivers"]) == set(found.settings.drivers)  # type: ignore[call-overload]
    if (
        choices["target"] != found.settings.target
        or not same_drivers
        or found.records.neutral != neutral
    ):
        return
    rows = [
        (item, measures[measure], known[item, measure], estimate, interval(lower, upper))
        for item, measure, estimate, lower, upper in found.table.to_numpy()
        if (item, measure) in known and measure in measures
    ]
    if rows:
        frame = pd.DataFrame(rows, columns=["Item", "Measure", "Truth", "Estimate", "Interval"])
        caption = "This sample was made by a known rule, so the right answers are known."
        show.table(Table("The estimates beside the truth", frame, caption))


@cache
def _simulated(
    sample: str,
) -> tuple[Mapping[str, object], Mapping[tuple[str, str], float], Mapping[str, float | str]]:
    simulation = all_samples()[sample].simulate()
    neutral = prepare(simulation.table, ANALYSIS.settings.parse(simulation.choices)).neutral
    return simulation.choices, simulation.truth, neutral
