"""Taking the future rows, and showing their forecast."""

from dataclasses import replace

import streamlit as st

from apportion.dashboard.data import files
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.drivers import DriverResult
from apportion.drivers.forecast import forecast
from apportion.drivers.forecast.future import future_columns, rows_to_fill
from apportion.projects.datasets import DataFile
from apportion.report.forecast import section
from apportion.tables.columns import matching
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
    options = file.options.model_copy(update=_answers(file, needed))
    reading = replace(file, options=options).settled
    st.caption(show.literal(" ".join([f"The future rows are from {file.name}.", *reading.notes])))
    with show.refusals():
        found = workspace.remembered(
            "forecast", (result, file, repr(options)), lambda: forecast(result, reading.table)
        )
    show.sentence(found.summary)
    show.checks(found.checks, expanded=any(check.verdict != "pass" for check in found.checks))
    show.blocks(*section(found).blocks)


def _answers(file: DataFile, needed: list[str]) -> dict[str, str]:
    """Stops the page until each way of writing that the file leaves in doubt is settled."""
    answers: dict[str, str] = {}
    for question in file.reading.questions:
        is_needed = any(matching([question.column], name) for name in needed)
        if is_needed and question.option not in answers:
            answer = st.radio(
                show.literal(f"{question.ambiguity} Which is it?"),
                list(question.answers),
                index=None,
                format_func=question.answers.__getitem__,
                horizontal=True,
                key=f"forecast:{id(file)}:{question.option}",
            )
            answers[question.option] = answer or st.stop()
    return answers
