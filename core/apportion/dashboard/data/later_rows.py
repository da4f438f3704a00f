"""Taking a second file of dated rows, beside the table that is fitted."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd
import streamlit as st

from apportion.dashboard.data import files
from apportion.dashboard.widgets import show
from apportion.projects.datasets import DataFile
from apportion.tables.columns import matching
from apportion.tables.read.table import Reading


def uploaded(key: str, label: str) -> tuple[str, pd.DataFrame] | None:
    """The name and the rows of a file, handed over once, when nothing in it is in doubt."""
    with files.uploaded(key, label) as given:
        for name, content in given:
            st.session_state[key] = files.read(name, content)
    files.show_refusal()
    if (file := st.session_state.get(key)) is None or (reading := settled(file)) is None:
        return None
    del st.session_state[key]
    for note in reading.notes:
        st.toast(show.literal(f"{file.name}: {note}"))
    return file.name, reading.table


def settled(file: DataFile, needed: Collection[str] | None = None) -> Reading | None:
    """Asks about each way of writing that is in doubt in a `needed` column, by default in any."""
    answers: dict[str, str] = {}
    for question in file.reading.questions:
        is_needed = needed is None or any(matching([question.column], name) for name in needed)
        if is_needed and question.option not in answers:
            answer = st.radio(
                show.literal(f"{question.ambiguity} Which is it?"),
                list(question.answers),
                index=None,
                format_func=question.answers.__getitem__,
                horizontal=True,
                key=f"later rows:{id(file)}:{question.option}",
            )
            if answer is None:
                return None
            answers[question.option] = answer
    return replace(file, options=file.options.model_copy(update=answers)).settled
