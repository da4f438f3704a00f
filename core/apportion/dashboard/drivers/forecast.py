"""Taking the future rows, and showing their forecast."""

import streamlit as st

from apportion.dashboard.data import files, later_rows
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.drivers import DriverResult
from apportion.drivers.forecast import forecast
from apportion.drivers.forecast.future import future_columns, rows_to_fill
from apportion.report.forecast import section
from apportion.wording import listing

_KEPT = "forecast:file"


def forecast_panel(result: DriverResult) -> None:
    """The file lasts for the visit, and is no part of the project."""
    records = result.whole.records
    with show.refusals():
        needed = future_columns(records)
    st.markdown(show.literal(f"Give later rows with the columns {listing(needed, most=30)}."))
    with files.uploaded("forecast", "Upload the future rows") as given:
        for name, content in given:
            st.session_state[_KEPT] = files.read(name, content)
    files.show_refusal()
    show.download_table(
        "Download rows to fill in", lambda: rows_to_fill(records), "future.csv", type="tertiary"
    )
    if (file := st.session_state.get(_KEPT)) is None:
        return
    reading = later_rows.settled(file, needed) or st.stop()
    st.caption(show.literal(" ".join([f"The future rows are from {file.name}.", *reading.notes])))
    with show.refusals():
        found = workspace.remembered(
            "forecast", (result, reading.table.to_json()), lambda: forecast(result, reading.table)
        )
    show.sentence(found.summary)
    show.checks(found.checks, expanded=any(check.verdict != "pass" for check in found.checks))
    show.blocks(*section(found).blocks)
