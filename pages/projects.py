from datetime import timedelta
from functools import partial

import streamlit as st

from apportion.dashboard.data import files
from apportion.dashboard.shell import visitors, workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import kept_as
from apportion.projects.contents import UNTITLED
from apportion.projects.library import Entry
from apportion.projects.project import Project
from apportion.projects.storage import SUFFIX, project_bytes
from apportion.wording import count, listing

library, project = workspace.library(), workspace.project()


def rename(name: str) -> None:
    project.name = name.strip() or UNTITLED


def reopen(opened: Project) -> None:
    workspace.switch_to(opened)
    st.session_state["reopened"] = True


@st.dialog("Delete this project?")
def confirm_deletion(entry: Entry) -> None:
    st.markdown(
        f"The data, choices and results of **{show.literal(entry.name)}** will be removed from "
        "the server for good. A copy that you downloaded still opens."
    )
    if st.button("Delete for good", type="primary"):
        library.delete(entry.id)
        st.rerun()


def list_entry(entry: Entry) -> None:
    saved = entry.saved - timedelta(minutes=st.context.timezone_offset or 0)
    is_open = entry.id == project.id
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{show.literal(entry.name)}**{' :green-badge[Open]' * is_open}")
            holds = entry.problem or listing(entry.sources, most=4) or "No data yet"
            st.caption(show.literal(f"{holds} · saved {saved.day} {saved:%b %Y, %H:%M}"))
        if not (is_open or entry.problem) and st.button("Open", key=f"open:{entry.id}"):
            reopen(library.open(entry.id))
            st.rerun()
        if st.button("Delete", key=f"delete:{entry.id}", type="tertiary", icon=":material/delete:"):
            confirm_deletion(entry)


if st.session_state.pop("reopened", False) and workspace.has_overview():
    st.switch_page("pages/overview.py")
show.heading("Projects", "Your data, choices and results are saved as you work. Only you see them.")
if visitors.lasting_identity() is None:
    st.warning(
        "This browser sent no cookie, so your projects will not be found after a refresh. "
        "Download the project to keep it."
    )

with st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound = kept_as("project name", project.name, rename)
        st.text_input("Name of the open project", max_chars=80, **bound)
        show.download(
            "Download project",
            partial(project_bytes, project),
            show.file_name(project.name) + SUFFIX,
            mime="application/zip",
            help="One file with the data, choices and results. It opens in any Apportion.",
            type="primary",
            disabled=not project.datasets,
        )
        if st.button("New project", icon=":material/add:"):
            workspace.switch_to(Project())
            st.rerun()
    for key, data in list(project.datasets.items()):
        size = f"{count(len(data.table), 'row')}, {count(data.table.shape[1], 'column')}"
        label = key.replace("_", " ").capitalize()
        st.markdown(f":blue-badge[{show.literal(label)}] {show.literal(data.source)} · {size}")
        record = project.records.get(key)
        if record and record.digest == data.digest:
            st.caption(f"Last result: {show.literal(record.result.summary)}")
    if not project.datasets:
        st.caption("There is no data in it yet. Upload a file on an analysis's first page.")

if entries := library.entries():
    st.subheader("Saved projects", anchor=False)
    for saved_entry in entries:
        list_entry(saved_entry)

st.subheader("Open a project file", anchor=False)
with files.uploaded("project file", f"A file that ends in {SUFFIX}") as given:
    for _, content in given:
        reopen(Project.open(content))
files.show_refusal()
if st.user.get("is_logged_in"):
    st.button("Log out", on_click=st.logout, type="tertiary")
