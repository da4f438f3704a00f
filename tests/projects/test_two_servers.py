"""This process and a second, real one share a home."""

import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest

from apportion.projects import Project
from apportion.projects.library import Library, has_just_branched, is_deleted

SERVER = """
import os, sys
import pandas as pd
from apportion.projects import Project
from apportion.projects.library import Library
for line in sys.stdin:
    exec(line)
    print(flush=True)
"""


@pytest.fixture(scope="module")
def second_process():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SERVER], text=True, **pipes) as process:
        yield process


@pytest.fixture
def meanwhile(second_process):
    @contextmanager
    def run(code):
        print(code, file=second_process.stdin, flush=True)
        yield
        assert second_process.stdout.readline() == "\n"

    return run


@pytest.fixture
def shelf():
    return Library("me")


@pytest.fixture
def project(shelf):
    made = Project("Plan", choices={"budget": {"total": 1, "bounds": {"TV": [0, 9]}}})
    made.load("drivers", pd.DataFrame({"n": [1]}))
    shelf.save(made)
    return made


@pytest.fixture
def elsewhere(meanwhile, shelf, project):
    """Runs code in the other process, where the project is `p`, and saves it as a page does."""

    def run(code):
        with meanwhile(f"{code}; shelf.save(p)"):
            pass

    home = str(shelf.folder.parents[1])
    start = f"os.environ['APPORTION_HOME'] = {home!r}; shelf = Library('me')"
    run(f"{start}; p = shelf.open({project.id!r})")
    return run


def on_disk(shelf):
    return {entry.name: Project.open(shelf.folder_of(entry.id)) for entry in shelf.entries()}


def test_a_click_in_a_stale_server_undoes_nothing_and_shows_the_work(shelf, project, elsewhere):
    project.weights["net"] = pd.DataFrame({"w": [0.5]})
    shelf.save(project)
    elsewhere("p.load('drivers', pd.DataFrame({'n': [1, 2]})); p.name = 'May'")
    elsewhere("del p.choices['budget']['bounds']['TV']; p.choices['budget']['total'] = 5")
    shelf.save(project)
    for seen in (project, *on_disk(shelf).values()):
        assert (seen.name, seen.choices) == ("May", {"budget": {"total": 5, "bounds": {}}})
        assert (len(seen.datasets["drivers"].table), list(seen.weights)) == (2, ["net"])


def test_changes_to_different_things_are_both_kept(shelf, project, elsewhere):
    bounds = project.choices["budget"]["bounds"]
    elsewhere("p.choices['budget']['bounds']['Radio'] = [1, 2]; p.choices['new'] = {'a': 1}")
    elsewhere("p.load('survey', pd.DataFrame({'q': [3]}))")
    bounds["TV"], project.choices["new"] = [0, 7], {"b": 2}
    shelf.save(project)
    elsewhere("pass")
    (kept,) = on_disk(shelf).values()
    assert kept.choices["budget"]["bounds"] == bounds == {"TV": [0, 7], "Radio": [1, 2]}
    assert (kept.choices["new"], set(kept.datasets)) == ({"a": 1, "b": 2}, {"drivers", "survey"})
    assert not has_just_branched(project)


@pytest.mark.parametrize(
    "change",
    ["p.choices['budget']['total'] = N", "p.load('drivers', pd.DataFrame({'n': [N]}))"],
)
def test_changes_to_one_thing_are_kept_as_two_projects(shelf, project, elsewhere, change):
    elsewhere(change.replace("N", "20"))
    exec(change.replace("N", "30"), {"p": project, "pd": pd})
    shelf.save(project)
    elsewhere("pass")
    assert {
        name: max(kept.choices["budget"]["total"], kept.datasets["drivers"].table["n"][0])
        for name, kept in on_disk(shelf).items()
    } == {"Plan": 20, "Plan (copy)": 30}
    assert [has_just_branched(project), has_just_branched(project)] == [True, False]


@pytest.mark.parametrize("changed", [False, True])
def test_a_deleted_project_returns_only_with_new_work(shelf, project, elsewhere, changed):
    elsewhere("shelf.delete(p.id)")
    project.choices["budget"]["total"] += changed
    shelf.save(project)
    assert (len(on_disk(shelf)), is_deleted(project)) == (changed, not changed)


def test_what_a_later_release_saved_is_not_overwritten(shelf, project):
    (manifest := shelf.folder_of(project.id) / "project.json").write_text(later := '{"format": 99}')
    shelf.save(project)
    assert (manifest.read_text(), len(shelf.entries())) == (later, 2)


def test_an_empty_tab_does_not_displace_the_project_to_come_back_to(shelf, project, elsewhere):
    elsewhere("p = Project()")
    assert shelf.last_id() != project.id
    shelf.save(project)
    elsewhere("pass")
    assert shelf.last_id() == project.id


def test_saving_at_the_same_moment_loses_nothing(shelf, project, elsewhere, meanwhile):
    work = "p.load(f'{who}{n}', pd.DataFrame({who: [n]})); shelf.save(p)"
    with meanwhile(f"for who, n in zip('b' * 20, range(20)): {work}"):
        for n in range(20):
            exec(work, {"p": project, "pd": pd, "shelf": shelf, "who": "a", "n": n})
    (kept,) = on_disk(shelf).values()
    assert len(kept.datasets) == 41
