import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from apportion.analyses import Analysis, Implementation
from apportion.errors import InputError
from apportion.projects import Project, library
from apportion.projects.fits import fit_of
from apportion.projects.library import Library
from apportion.results import Result, Row, tidy
from apportion.settings import Settings


class Slow:
    """An analysis that counts its runs, and goes on until it is released."""

    def __init__(self):
        self.runs, self.started, self.released = [], threading.Event(), threading.Event()
        self.analysis = Analysis("slow", "Slow", None, (), self.implementation)

    def implementation(self):
        return Implementation(Settings, self.run, Result, None)

    def run(self, table, settings, progress):
        self.runs.append(settings.level)
        self.started.set()
        while not self.released.wait(0.01):
            progress(0.5, "Waiting")
        rows = tidy([Row("n", "level", settings.level)])
        return Result(table=rows, checks=(), summary="", claim="descriptive")


def project_with(number):
    project = Project()
    project.load("slow", pd.DataFrame({"n": [number]}))
    return project


def test_owners_are_kept_apart_and_a_deleted_project_stays_deleted():
    mine, theirs, project = Library("me"), Library("../me"), project_with(1)
    mine.save(project)
    assert mine.open(project.id) is project
    assert (theirs.entries(), theirs.last_id()) == ([], None)
    for guess in (project.id, f"../{mine.folder.name}/{project.id}"):
        with pytest.raises(InputError):
            theirs.open(guess)
    mine.delete(project.id)
    mine.save(project)
    assert (mine.entries(), list(mine.folder.rglob("*.parquet"))) == ([], [])


def test_a_damaged_project_is_listed_and_harms_no_other():
    shelf, projects = Library("me"), [project_with(1), project_with(2)]
    for project in projects:
        shelf.save(project)
    (shelf.folder_of(projects[0].id) / "project.json").write_text("{")
    assert sorted(bool(entry.problem) for entry in shelf.entries()) == [False, True]


def test_memory_and_disk_stay_bounded_over_a_hundred_uploads():
    shelf, project, slow, tables = Library("me"), Project(), Slow(), []
    slow.released.set()
    for number in range(100):
        if number >= 60:
            project = Project()
        tables.append(weakref.ref(project.load("slow", pd.DataFrame({"n": [number]})).table))
        fit_of(project, slow.analysis).finished.wait()
        shelf.save(project)
    gc.collect()
    assert sum(table() is not None for table in tables) <= library.MOST_OPEN + 1
    assert len(list(shelf.folder.rglob("*.parquet"))) == 2 * 41
    assert shelf.open(shelf.entries()[-1].id).datasets["slow"].table["n"][0] == 59


def test_tabs_and_reruns_share_one_fit():
    project, slow = project_with(1), Slow()
    assert fit_of(project, slow.analysis) is fit_of(project, slow.analysis)
    with ThreadPoolExecutor() as tabs:
        waiting = [tabs.submit(project.result, slow.analysis) for _ in range(3)]
        slow.released.set()
    assert (len({id(tab.result()) for tab in waiting}), slow.runs) == (1, [0.95])


def test_a_fit_for_earlier_settings_is_dropped_and_never_shown():
    project, slow = project_with(1), Slow()
    first = fit_of(project, slow.analysis)
    slow.started.wait()
    project.choices["slow"] = {"level": 0.5}
    second = fit_of(project, slow.analysis)
    assert first.finished.wait(20)
    slow.released.set()
    second.finished.wait()
    assert (project.result(slow.analysis).table["estimate"][0], slow.runs) == (0.5, [0.95, 0.5])


def test_a_stopped_fit_stays_stopped_until_it_is_started_again():
    project, slow = project_with(1), Slow()
    first = fit_of(project, slow.analysis)
    slow.started.wait()
    first.stopping.set()
    assert first.finished.wait(20)
    assert fit_of(project, slow.analysis) is first
    assert not project.is_current(slow.analysis)
    slow.released.set()
    with pytest.raises(InputError, match="You stopped"):  # As when a report asks for it.
        project.result(slow.analysis)
    del project.fits["slow"]
    assert fit_of(project, slow.analysis).finished.wait(20)
    assert project.is_current(slow.analysis)
