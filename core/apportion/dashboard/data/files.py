"""Widgets for one uploaded file: taking it, previewing it, and asking how to read it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import fields, show
from apportion.dashboard.widgets.markdown import field_label
from apportion.errors import InputError
from apportion.projects.datasets import DataFile, Dataset
from apportion.tables.columns import quoted
from apportion.tables.options import Question
from apportion.wording import count

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _PREVIEW_LETTERS = 100, 100, 200
_waiting: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()


@contextmanager
def uploaded(
    name: str, label: str, *, several: bool = False, about: str = ""
) -> Iterator[list[tuple[str, bytes]]]:
    """An uploader that hands each file over once. If the block refuses it, the page says why."""
    turn = st.session_state.setdefault("uploads", 0)
    given: Any = st.file_uploader(
        f"{label}, or several" if several else label,
        key=f"{name}:{turn}",
        help=show.literal(about) or None,
        accept_multiple_files=several,
    )
    taken = given if several else [given] * (given is not None)
    if not taken:
        yield []
        return
    refusal = ""
    try:
        with st.spinner("Reading"):
            yield [(file.name, file.getvalue()) for file in taken]
    except InputError as error:
        refusal = f"{error} Nothing was changed."
    st.session_state.update({"uploads": turn + 1, "refused upload": refusal})
    _release(taken)
    st.rerun()


def _release(taken: Sequence[Any]) -> None:
    """Streamlit would hold every upload in memory until the visit ends."""
    context: Any = get_script_run_ctx()
    for file in taken:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def show_refusal() -> None:
    if refusal := st.session_state.pop("refused upload", ""):
        st.error(show.literal(refusal), icon=":material/error:")


def read(name: str, content: bytes, old: Dataset | None = None) -> DataFile:
    try:
        return DataFile.read_like(old.files if old else (), name, content)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def preview(data: Dataset) -> None:
    table, notes = st.columns([5, 2]) if data.notes else (st.container(), None)
    with table:
        show_table(data.table, "Preview of the data")
    if notes:
        with notes.container(height=248 if len(data.notes) > 3 else "content", gap="xsmall"):
            st.markdown("**Skipped or converted**")
            st.caption("\n\n".join(map(show.literal, data.notes)))


def show_table(table: pd.DataFrame, about: str) -> None:
    head = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].copy()
    formats: dict[str, Any] = {}
    for name, column in head.items():
        if column.dtype.kind == "M" and (column.dropna() == column.dropna().dt.normalize()).all():
            formats[str(name)] = st.column_config.DateColumn(format="YYYY-MM-DD")
        elif column.dtype.kind == "O":
            head[name] = column.astype("string").str.slice(0, _PREVIEW_LETTERS)
    height: Any = 248 if len(head) > 6 else "auto"
    st.dataframe(
        head, hide_index=True, height=height, column_config=formats, placeholder="–", alt=about
    )
    if head.shape != table.shape:
        st.caption(f"The first {count(len(head), 'row')} of {count(head.shape[1], 'column')}.")


def reading_options(key: str, data: Dataset, place: int) -> None:
    file = data.files[place]
    if file.content is None:
        return
    options, name = file.options, f"{key}:{place}:{id(file)}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        of_file = f" of {show.literal(file.name)}" if len(data.files) > 1 else ""
        header_row = st.session_state.get(f"{name}:typed row", options.header_row)
        fields.typed_number(
            f"Header row{of_file}",
            f"{name}:header",
            header_row,
            lambda row: st.session_state.update({f"{name}:typed row": row and int(row)}),
            optional=True,
            whole=True,
            min_value=1,
            max_value=10_000,
            placeholder="Found by itself",
            width=220,
        )
        keep_totals = st.toggle("Keep total rows", options.keep_totals, key=f"{name}:totals")
        keep_case = st.toggle(
            "Keep “Email” and “email” apart", options.keep_case, key=f"{name}:case"
        )
    changes = {"header_row": header_row, "keep_totals": keep_totals, "keep_case": keep_case}
    if options.model_copy(update=changes) != options:
        _read_again(key, data, place, changes)


def questions(key: str, data: Dataset, place: int) -> None:
    """The sheet or table, and each way of writing that the file leaves in doubt."""
    file = data.files[place]
    name, reading = f"{key}:{place}:{id(file)}", file.reading
    of_file = f" in {show.literal(file.name)}" if len(data.files) > 1 else ""
    if len(reading.sheets) > 1 and file.content is not None:
        index = reading.sheets.index(reading.sheet)
        label = "Sheet" if ".xls" in file.name.lower() else "Table"
        sheet = st.selectbox(label + of_file, reading.sheets, index, key=f"{name}:sheet", width=420)
        if sheet != reading.sheet:
            _read_again(key, data, place, {"sheet": sheet, "header_row": None})
    for option in ("date_order", "decimal"):
        if asked := [question for question in reading.questions if question.option == option]:
            known = getattr(file.options, option)
            answer = _ask(asked, known, of_file, f"{name}:{option}")
            if answer and answer != known:
                _guess_again_if_untouched(key)
                options = file.options.model_copy(update={option: answer})
                _put(key, data, place, replace(file, options=options))


def count_run(key: str, *, is_new: bool = False) -> None:
    """Count the runs of the page since it was given data that it had no choices for."""
    name = f"{key}:runs"
    if is_new or name in st.session_state:
        st.session_state[name] = 0 if is_new else st.session_state[name] + 1


def _guess_again_if_untouched(key: str) -> None:
    """A page's first guesses were made while the column in doubt was still text."""
    if st.session_state.get(f"{key}:runs") == 2:  # One run asked, and this one has the answer.
        workspace.project().take_choices(key)
        workspace.forget_widgets()
        count_run(key, is_new=True)


def _ask(asked: list[Question], known: str | None, of_file: str, key: str) -> str | None:
    answers = asked[0].answers
    columns = show.literal(quoted(question.column for question in asked))
    example = show.literal(asked[0].example)
    is_open = known not in answers
    with st.container(border=is_open):
        lead = ":orange-badge[:material/help: Question] " if is_open else ""
        answer: str | None = st.radio(
            field_label(f"{lead}What does “{example}” mean in {columns}{of_file}?"),
            list(answers),
            None if is_open else list(answers).index(known or ""),
            format_func=answers.__getitem__,
            horizontal=True,
            key=key,
        )
    return answer


def _read_again(key: str, data: Dataset, place: int, changes: dict[str, Any]) -> None:
    file = data.files[place]
    try:
        again = DataFile.read(
            file.name, file.content or b"", file.options.model_copy(update=changes)
        )
    except InputError as error:
        st.error(show.literal(error))
        return
    recipe = data.recipe
    if again.columns != file.columns:
        # The choices and steps for other columns wait for their table to be chosen again.
        project = workspace.project()
        waiting = _waiting.setdefault(project, {})
        waiting[key, file.name, frozenset(file.columns)] = project.take_choices(key), recipe
        choices, recipe = waiting.pop((key, file.name, frozenset(again.columns)), ({}, None))
        project.choices.update(choices)
        recipe = recipe if recipe and len(recipe.files) in (0, len(data.files)) else None
        workspace.forget_widgets()
    _put(key, replace(data, recipe=recipe), place, again)


def _put(key: str, data: Dataset, place: int, file: DataFile) -> None:
    files = [*data.files[:place], file, *data.files[place + 1 :]]
    workspace.project().set_data(key, Dataset.of(files, data.recipe))
    st.rerun()
