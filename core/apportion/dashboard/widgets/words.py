"""The controls for the currency, the units and the display names of some data."""

import hashlib
from functools import partial

import pandas as pd
import streamlit as st

from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import markdown
from apportion.dashboard.widgets.fields import kept_as
from apportion.errors import InputError
from apportion.projects.words import choices_name, words_of
from apportion.report.words import MOST_NAME_LETTERS, MOST_UNIT_LETTERS, check_names

_SHOWN_AS, _UNIT = "Shown as", "Unit"


def editor(key: str) -> None:
    """For the columns that the analysis with this key reads."""
    project = workspace.project()
    words = words_of(project, key)
    chosen = partial(project.choices.setdefault, choices_name(key), {})
    every = list(project.datasets[key].table.columns)
    columns = [name for name in project.chosen_columns(key) if name in every]
    st.text_input(
        "Currency of spend",
        max_chars=MOST_UNIT_LETTERS,
        placeholder="Such as $, € or CHF",
        width=220,
        **kept_as(
            f"{key}:currency",
            words.currency,
            lambda typed: chosen().update(currency=typed.strip()),
            {"value": words.currency},
        ),
    )
    # The key leaves out what is typed: a new key would take the keyboard away from the grid.
    grid = f"{key}:words:{hashlib.sha256(repr(columns).encode()).hexdigest()}"

    def save() -> None:
        st.session_state[f"{grid}:refused"] = ""
        for row, edits in st.session_state[grid]["edited_rows"].items():
            column, typed = columns[int(row)], {h: (t or "").strip() for h, t in edits.items()}
            if _UNIT in typed:
                chosen().setdefault("units", {})[column] = typed[_UNIT]
            if _SHOWN_AS in typed:
                names = chosen().get("names", {}) | {column: typed[_SHOWN_AS]}
                try:
                    check_names(every, names)
                    chosen()["names"] = names
                except InputError as error:
                    st.session_state[f"{grid}:refused"] = str(error)

    frame = pd.DataFrame(
        {
            "Column": columns,
            _SHOWN_AS: ["" if words.name(name) == name else words.name(name) for name in columns],
            _UNIT: [words.units.get(name, "") for name in columns],
        },
        dtype=str,
    )
    config = {
        _SHOWN_AS: st.column_config.TextColumn(max_chars=MOST_NAME_LETTERS),
        _UNIT: st.column_config.TextColumn(max_chars=MOST_UNIT_LETTERS),
    }
    st.data_editor(
        frame, hide_index=True, disabled=["Column"], column_config=config, key=grid, on_change=save
    )
    if refusal := st.session_state.get(f"{grid}:refused"):
        st.error(markdown.literal(refusal))
    st.caption(
        "A unit is a currency, or a word such as orders. Give one to the result that you explain. "
        "Only the wording changes: nothing is converted or fitted again."
    )
