"""Training in the background, and its weights in a project."""

import threading

import pandas as pd
import pytest

from apportion.analyses import journeys, sequences
from apportion.dashboard.journeys import training
from apportion.errors import DoesNotApplyError
from apportion.journeys.neural import SequenceSettings
from apportion.projects import Project
from apportion.projects.reporting import project_report

SETTINGS = SequenceSettings(networks=("lstm", "tcn"), most_rounds=1)


@pytest.fixture
def project(simulation):
    made = Project()
    made.load("journeys", simulation.table[simulation.table["user"] < 3000])
    made.choices["journeys"] = simulation.choices | {"traits": ["tier"], "methods": ["last_touch"]}
    made.choices["sequences"] = SETTINGS.model_dump(mode="json")
    return made


def start(project, save=lambda project: None):
    return training.start(project, project.result(journeys.ANALYSIS).journeys, SETTINGS, save)


def result_of(project):
    return project.result(sequences.ANALYSIS)


def test_a_project_has_no_networks_until_they_are_asked_for(project):
    assert [analysis.key for analysis, _ in project.results()] == ["journeys"]
    assert not project.weights


def test_stopping_keeps_finished_networks_and_other_projects_see_nothing(project):
    saved, go_on = threading.Event(), threading.Event()
    running = start(project, lambda project: (saved.set(), go_on.wait(60)))
    assert saved.wait(120)
    assert start(project) is running
    assert training.under_way(Project()) is None
    running.stopping.set()
    go_on.set()
    assert running.finished.wait(60)
    assert running.error is None
    assert list(result_of(project).entrants) == ["lstm"]


def test_weights_outlast_a_restart_but_not_a_change_of_data(project, tmp_path, monkeypatch):
    assert start(project).finished.wait(120)
    before = result_of(project).table
    project.save(tmp_path / "saved.apportion")
    monkeypatch.setattr("apportion.journeys.neural.trainer.train", None)
    opened = Project.open(tmp_path / "saved.apportion")
    pd.testing.assert_frame_equal(result_of(opened).table, before)
    assert project_report(opened).sections[-1].title == "Sequence networks"
    opened.choices["journeys"]["look_back_days"] = 3
    with pytest.raises(DoesNotApplyError, match="No network has been trained"):
        result_of(opened)
