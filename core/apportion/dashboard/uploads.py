"""How a page gets its table."""

from typing import Any

import streamlit as st

from apportion.analyses import Analysis
from apportion.dashboard import workspace
from apportion.projects.project import Dataset
from apportion.samples.catalogue import all_samples
from apportion.tables import read_table


def dataset(analysis: Analysis[Any, Any], *, wanted: str) -> Dataset:
    """Offer an upload and the samples, preview the table, and stop the page until there is one."""
    datasets = workspace.project().datasets
    file = st.file_uploader("Upload a file", help=wanted, key=f"{analysis.key}:upload")
    if file is not None and st.session_state.get(f"{analysis.key}:read") != file.file_id:
        st.session_state[f"{analysis.key}:read"] = file.file_id
        reading = read_table(file.getvalue())
        datasets[analysis.key] = Dataset(reading.table, file.name, reading.notes)
    for sample in all_samples().values():
        if sample.analysis == analysis.key and st.button(sample.title, help=sample.story):
            workspace.open_sample(sample)
    if analysis.key not in datasets:
        st.stop()
    return datasets[analysis.key]
