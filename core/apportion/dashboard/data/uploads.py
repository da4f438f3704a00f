"""How a page gets its table."""

import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from apportion.analyses import Analysis
from apportion.dashboard.data import files, preparing
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.errors import InputError
from apportion.projects import renewal
from apportion.projects.aside import Choices
from apportion.projects.contents import UNTITLED
from apportion.projects.datasets import DataFile, Dataset
from apportion.projects.project import Project
from apportion.projects.refresh import rois_to_keep
from apportion.samples.catalogue import all_samples
from apportion.wording import count

_Replaced = tuple[Dataset, Choices]
_replaced: "weakref.WeakKeyDictionary[Project, dict[str, _Replaced]]" = weakref.WeakKeyDictionary()


def dataset(analysis: Analysis[Any, Any], *, wanted: str, prepare: bool = False) -> Dataset:
    """Offer an upload and the samples, preview the table, and stop the page until there is one.

    With `prepare`, several files are taken, and the steps that make one table of them are offered.
    """
    key = workspace.uses_data_of(analysis).key
    data = workspace.project().datasets.get(key)
    if data is None:
        with st.container(border=True):
            st.markdown(show.literal(wanted))
            _offer_upload(key, "Upload a file", several=prepare)
            _offer_known_files(key)
            _offer_samples(key, "Or try a sample whose true answer is known")
        files.show_refusal()
        st.stop()
    files.count_run(key)
    with st.container():
        with st.expander(_headline(data), icon=":material/table:"):
            files.preview(data)
            for place in range(len(data.files)):
                files.reading_options(key, data, place)
            _offer_upload(key, "Replace with another file", several=prepare, about=wanted)
            _offer_samples(key, "Or open a sample. Your own data stays in its project")
        files.show_refusal()
        _offer_undo(key)
        if data.notes:
            more = f" And {len(data.notes) - 2} more, beside the preview." * (len(data.notes) > 2)
            st.caption(show.literal(" ".join(data.notes[:2]) + more))
        for place in range(len(data.files)):
            files.questions(key, data, place)
        if prepare and data.files:
            preparing.steps(key, data)
    if data.problem:
        ambiguities = [question.ambiguity for question in data.questions[:1]]
        show.refusal(
            InputError(f"{ambiguities[0]} Say which above." if ambiguities else data.problem)
        )
    return data


def _headline(data: Dataset) -> str:
    rows, columns = data.table.shape
    sample = " :blue-badge[Sample]" if data.sample else ""
    size = f"{count(rows, 'row')}, {count(columns, 'column')}"
    return f"**{show.literal(data.source[:120])}**{sample} · {size} · preview or replace"


def _offer_samples(key: str, invitation: str) -> None:
    samples = [sample for sample in all_samples().values() if sample.analysis == key]
    if samples:
        st.caption(invitation)
    with st.container(horizontal=True):
        for sample in samples:
            if st.button(sample.title, help=sample.story, icon=":material/play_arrow:"):
                with st.spinner("Simulating"):
                    workspace.open_sample(sample)


def _offer_known_files(key: str) -> None:
    """One table often serves several analyses, such as a geo test and a mix model."""
    own = [data for data in workspace.project().datasets.values() if not data.sample]
    known = {data.source: data.files[0] for data in own if len(data.files) == 1}
    if not known:
        return
    st.caption("Or take a file that this project has")
    with st.container(horizontal=True):
        for place, (name, file) in enumerate(known.items()):
            label = f"Use {show.literal(name[:80])}"
            if st.button(label, f"{key}:known:{place}", icon=":material/table:"):
                _adopt(key, [file])
                st.rerun()


def _offer_upload(key: str, label: str, *, several: bool, about: str = "") -> None:
    with files.uploaded(f"{key}:upload", label, several=several, about=about) as given:
        if given:
            old = workspace.project().datasets.get(key)
            _adopt(key, [files.read(name, content, old) for name, content in given])


def _adopt(key: str, new: list[DataFile]) -> None:
    """Newer copies of the same files keep the choices. Other data starts afresh."""
    fresh = Dataset.of(new)
    if workspace.holds_only_samples(workspace.project()):
        own = workspace.own_project()
        workspace.switch_to(workspace.open_or_start(own.id if own else None))
    project = workspace.project()
    old = project.datasets.get(key)
    renewed = renewal.renewed(old, new, project.chosen_columns(key)) if old else None
    project.fix_scenario_amounts(key)
    choices: Choices = {}
    went = ""
    if old and renewed:
        choices = project.part(key).choices
        went = renewal.carry_over(choices, key, old, renewed)
        choices |= rois_to_keep(project, key, renewed)
    elif old:
        went = "This table is not a newer copy of the last one, so the choices start afresh."
        went += _keep_earlier_work(project, key)
    _replace(key, renewed or fresh, choices, went)
    if not renewed:
        files.count_run(key, is_new=True)
    if project.name == UNTITLED:
        project.name = Path(new[0].name).stem[:80]


def _keep_earlier_work(project: Project, key: str) -> str:
    """Work that had reached a result is kept as a project of its own. Says where."""
    record = project.records.get(key)
    if record and record.digest == project.datasets[key].digest:
        with suppress(OSError):
            workspace.library().save(part := project.part(key))
            return f" Your earlier work is under Projects, as “{part.name}”."
    return ""


def _replace(key: str, data: Dataset, choices: Choices, went: str = "") -> None:
    """Put other data and choices in place, and keep a way back."""
    project = workspace.project()
    taken = project.take_choices(key)
    if old := project.datasets.get(key):
        _replaced.setdefault(project, {})[key] = old, taken
    project.choices.update(choices)
    project.set_data(key, data)
    workspace.forget_widgets()
    st.session_state[f"{key}:replaced"] = went


def _offer_undo(key: str) -> None:
    earlier = _replaced.get(workspace.project(), {}).get(key)
    went = st.session_state.get(f"{key}:replaced")
    if earlier and went is not None:
        if went:
            st.warning(show.literal(went), icon=":material/difference:")
        label = f"Go back to {show.literal(earlier[0].source[:80])}"
        if st.button(label, icon=":material/undo:", type="tertiary"):
            _replace(key, *earlier)
            st.rerun()
