"""The visitor's open project, as pages use it."""

import copy
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import streamlit as st

from apportion.analyses import Analysis, R, S
from apportion.dashboard.shell import visit, visitors
from apportion.dashboard.widgets import show
from apportion.errors import InputError
from apportion.projects.contents import UNTITLED
from apportion.projects.datasets import Dataset
from apportion.projects.fits import fit_of
from apportion.projects.library import Entry, Library, is_deleted
from apportion.projects.project import Project
from apportion.samples.catalogue import all_samples
from apportion.samples.sample import Sample, Simulation
from apportion.tables.options import AmbiguousColumnError

T = TypeVar("T")

SAMPLES = "Samples"
_LONG_FIT_SECONDS = 2  # A shorter one is over before a hand reaches the button.
_LASTING_STATE = ("page", "project", "visitor", "uploads", "slide template")


def library() -> Library:
    return Library(visitors.identity())


def project() -> Project:
    opened: Project | None = st.session_state.get("project")
    if opened is None or is_deleted(opened):
        opened = _last_project()
        st.session_state["project"] = opened
    return opened


def source(key: str) -> str:
    """The name of an analysis's data, if it has any."""
    data = project().datasets.get(key)
    return f"{'Sample: ' if data.sample else ''}{data.source}" if data else ""


def choices(name: str) -> dict[str, Any]:
    """The stored choices of an analysis or a page, to read and change in place."""
    visit.current().choices.add(name)
    return project().choices.setdefault(name, {})


def remembered(name: str, key: Hashable, compute: Callable[[], T], *, most: int = 1) -> T:
    """Work done once in a visit, for the `most` latest keys. A key holds all that it rests on."""
    kept: dict[Hashable, T] = st.session_state.setdefault(f"remembered:{name}", {})
    value = kept[key] = kept.pop(key) if key in kept else compute()
    for oldest in list(kept)[:-most]:
        del kept[oldest]
    return value


def uses_data_of(analysis: Analysis[Any, Any]) -> Analysis[Any, Any]:
    """The analysis whose data this one rests on. The page's choices are about that data."""
    if analysis.builds_on:
        project().about[analysis.key] = uses_data_of(analysis.builds_on).key
    visit.current().analyses[analysis.key] = analysis
    return analysis.root


@contextmanager
def autosave() -> Iterator[None]:
    """Save the project before a page runs and after it, however it ends."""
    visitors.require_login()
    visiting, shelf = visit.Visit(project()), library()
    token = visit.running.set(visiting)
    try:
        shelf.save(visiting.project)
    except OSError as error:
        st.warning(
            f"Your work cannot be saved on the server ({show.literal(error.strerror)}). "
            "Download it on the Projects page to keep it."
        )
    try:
        _way_back()
        yield
    finally:
        visit.running.reset(token)
        visiting.tie_choices_to_data()
        with suppress(OSError):  # The next run says so.
            shelf.save(visiting.project)


def switch_to(opened: Project) -> None:
    with suppress(OSError):
        library().save(project())
        library().save(opened)
    visit.current().project = opened
    st.session_state["project"] = opened
    forget_widgets()


def has_overview() -> bool:
    """Whether the open project holds a finished driver analysis of its present data."""
    data, record = project().datasets.get("drivers"), project().records.get("drivers")
    return bool(data and record and record.digest == data.digest)


def forget_widgets() -> None:
    """Drop what widgets remember of other data."""
    for key in list(st.session_state):
        if key not in _LASTING_STATE:
            del st.session_state[key]


def holds_only_samples(opened: Project) -> bool:
    return bool(opened.datasets) and all(data.sample for data in opened.datasets.values())


def own_project() -> Entry | None:
    """The latest project with the visitor's own data in it."""
    return next((entry for entry in library().entries() if entry.has_uploads), None)


@cache
def simulation(sample: str) -> Simulation:
    """One for all visitors, so nothing in it may be changed."""
    return all_samples()[sample].simulate()


def open_sample(sample: Sample) -> None:
    """Samples open in a project of their own, so that they never displace an upload."""
    simulated = simulation(sample.key)
    if project().name != SAMPLES or not holds_only_samples(project()):
        saved = (e for e in library().entries() if e.name == SAMPLES and not e.has_uploads)
        switch_to(open_or_start(next((entry.id for entry in saved), None), SAMPLES))
    opened = project()
    opened.take_choices(sample.analysis)
    opened.set_data(
        sample.analysis, Dataset(simulated.table.copy(), sample.title, sample=sample.key)
    )
    opened.choices[sample.analysis] = copy.deepcopy(dict(simulated.choices))
    forget_widgets()
    st.switch_page(sample.page)


def open_or_start(project_id: str | None, name: str = UNTITLED) -> Project:
    if project_id:
        with suppress(InputError):
            return library().open(project_id)
    return Project(name)


def result(analysis: Analysis[S, R]) -> R:
    """The current result. Where there can be none, the page says why and stops."""
    root, opened = uses_data_of(analysis), project()
    if root.key not in opened.datasets:
        show.first_step("There is no data yet. Upload a file or open a sample.", root.start_page)
    if analysis.builds_on:
        result(analysis.builds_on)
    slot = st.empty()
    try:
        if not await_fit(analysis, slot):
            st.stop()
        found = opened.result(analysis)
    except InputError as error:
        slot.empty()
        show.refusal(for_a_page(error), root.start_page)
    warned = visit.current().warned
    if opened.changes.get(analysis.key) and analysis.key not in warned:
        warned.add(analysis.key)
        slot.warning(show.literal(opened.changes[analysis.key]), icon=":material/difference:")
    else:
        slot.empty()
    return found


def for_a_page(error: InputError) -> InputError:
    if isinstance(error, AmbiguousColumnError):
        return InputError(f"{error.question.ambiguity} Say which where you gave the file.")
    return error


def await_fit(analysis: Analysis[Any, Any], slot: Any) -> bool:
    """Whether the fit came to its end. `slot` shows its progress, or that the user stopped it."""
    opened, key = project(), analysis.key
    while not opened.is_current(analysis):
        fit, area = fit_of(opened, analysis), slot.container()
        bar, can_stop = area.empty(), False
        while not fit.stopping.is_set() and not fit.finished.wait(0.2):
            bar.progress(fit.progress[0], show.literal(fit.progress[1]))
            if not can_stop and (can_stop := time.monotonic() - fit.started > _LONG_FIT_SECONDS):
                area.button(
                    "Stop", key=f"stop:{key}", icon=":material/stop:", on_click=fit.stopping.set
                )
        if fit.stopping.is_set() and opened.fingerprint(analysis) == fit.fingerprint:
            stopped = f"You stopped the fit of “{analysis.title}”."
            bar.info(f"{stopped} Change a choice, or start it again.")
            area.button("Start again", f"start:{key}", on_click=opened.fits.pop, args=(key, None))
            return False
        if fit.error:
            raise fit.error
    slot.empty()
    return True


def _last_project() -> Project:
    shelf = library()
    if last := shelf.last_id():
        try:
            return shelf.open(last)
        except InputError as error:
            if any(entry.id == last for entry in shelf.entries()):
                st.warning(f"Your last project was not opened. {show.literal(error)}")
    return Project()


def _way_back() -> None:
    with st.empty():
        own = own_project() if holds_only_samples(project()) else None
        if own and st.button(
            f"These are samples. Back to {show.literal(own.name)}",
            key="way-back",
            icon=":material/arrow_back:",
            type="tertiary",
        ):
            switch_to(open_or_start(own.id))
            st.rerun()
