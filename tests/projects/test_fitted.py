"""A project opens with its fit, and never runs one that it did not write itself."""

import copy
import io
import pickle
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from apportion import Project, analyses
from apportion.analyses.drivers import ANALYSIS
from apportion.drivers import analysis as drivers
from apportion.projects.sealing import sealed, unsealed
from apportion.projects.storage import project_bytes, save_folder
from apportion.samples.survey import satisfaction


@pytest.fixture
def fitted(project_of):
    project, _ = project_of()
    project.result(ANALYSIS)
    return project


@pytest.fixture
def fits(monkeypatch):
    made, contest = [], drivers.hold_contest
    monkeypatch.setattr(drivers, "hold_contest", lambda *given: made.append(1) or contest(*given))
    return made


def test_a_file_and_a_folder_open_without_a_fit_and_answer_new_questions(fitted, fits, tmp_path):
    save_folder(fitted, tmp_path / "kept")
    before = fitted.result(ANALYSIS)
    for source in (project_bytes(fitted), tmp_path / "kept"):
        opened = Project.open(source)
        after = opened.result(ANALYSIS)
        assert after is not before
        assert after.source is opened.datasets["drivers"].table
        assert (after.curve("Search").expected.rows == before.curve("Search").expected.rows).all()
        opened.choices["drivers"]["window_from"] = "2024-07-01"
        assert len(opened.result(ANALYSIS).records) == 26
    assert not fits


def test_another_account_or_other_settings_fit_again(fitted, fits, monkeypatch, tmp_path):
    content = project_bytes(fitted)
    changed = Project.open(content)
    changed.choices["drivers"]["drivers"] = ["Search"]
    assert changed.result(ANALYSIS).settings.drivers == ("Search",)
    monkeypatch.setattr("apportion.projects.sealing._secret", lambda: b"another account's")
    elsewhere = Project.open(content).result(ANALYSIS)
    pd.testing.assert_frame_equal(elsewhere.table, fitted.result(ANALYSIS).table)
    assert len(fits) == 2


def test_a_fit_goes_with_its_data(fitted, tmp_path):
    save_folder(fitted, folder := tmp_path / "kept")
    assert [path.name for path in folder.glob("fitted/*")] == ["drivers"]
    fitted.load("drivers", pd.DataFrame({"other": [1, 2]}))
    save_folder(fitted, folder)
    assert not list(folder.glob("fitted/*"))
    assert "fitted/drivers" not in zipfile.ZipFile(io.BytesIO(project_bytes(fitted))).namelist()


def test_altered_bytes_are_never_unpickled():
    table = pd.DataFrame()
    kept = sealed([1, 2], "fingerprint", table)
    assert unsealed(kept, "fingerprint", table) == [1, 2]
    for altered in (kept[:-1], kept[:32] + sealed([3], "fingerprint", table)[32:], pickle.dumps(3)):
        assert unsealed(altered, "fingerprint", table) is None


def test_any_analysis_is_kept():
    sample, survey = satisfaction(), analyses.load("survey")
    project = Project(choices={"survey": copy.deepcopy(dict(sample.choices))})
    project.load("survey", sample.table)
    summary = project.result(survey).summary
    never = replace(survey.implementation, run=None)
    opened = Project.open(project_bytes(project))
    assert opened.result(replace(survey, import_implementation=lambda: never)).summary == summary
