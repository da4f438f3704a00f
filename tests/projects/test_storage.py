import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from apportion.analyses.drivers import ANALYSIS
from apportion.errors import InputError
from apportion.projects import Project
from apportion.projects.storage import project_bytes, save_folder
from apportion.projects.words import words_of

FORMAT_1 = Path(__file__).with_name("format-1.apportion")


def with_manifest(content, change):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(change(json.loads(data))) if "json" in name else data)
    return file.getvalue()


def test_a_saved_project_opens_to_the_same_numbers(project_of, tmp_path):
    project, _ = project_of()
    project.weights["net"] = pd.DataFrame({"w": np.float32([1, 2])}, index=["a", "b"])
    project.choices["page"] = {"n": np.int64(3), "pair": (1, 2)}
    result = project.result(ANALYSIS)
    project.save(tmp_path / "mix.apportion")
    opened = Project.open(tmp_path / "mix.apportion")
    assert opened.records["drivers"].result.checks == result.checks
    pd.testing.assert_frame_equal(opened.result(ANALYSIS).table, result.table, check_exact=True)
    pd.testing.assert_frame_equal(opened.weights["net"], project.weights["net"])
    assert (opened.choices["page"], opened.changes["drivers"]) == ({"n": 3, "pair": [1, 2]}, "")
    members = zipfile.ZipFile(tmp_path / "mix.apportion").namelist()
    assert {Path(name).parts[0] for name in members} == {"project.json", "tables", "fitted"}


def test_a_file_of_format_1_still_opens():
    project = Project.open(FORMAT_1)
    data, saved = project.datasets["drivers"], project.records["drivers"].result
    assert (project.name, data.table.shape, data.recipe.period) == ("Weekly mix", (52, 4), "week")
    renewed = data.renewed(data.files, {}).table
    # Other releases of NumPy and pandas round a sum's last bit differently.
    pd.testing.assert_frame_equal(renewed, data.table, rtol=1e-15, atol=0)
    again = project.result(ANALYSIS)
    for driver in ("Search", "=tv"):
        shares = (result.row(driver, "final_share").estimate for result in (saved, again))
        assert next(shares) == pytest.approx(next(shares), abs=0.1)


def test_a_project_keeps_the_learner_that_it_never_named(tmp_path):
    old = Project.open(FORMAT_1)
    assert old.settings(ANALYSIS).network.learner == "augmented_naive"
    old.save(tmp_path / "again")
    assert Project.open(tmp_path / "again").settings(ANALYSIS).network.learner == "augmented_naive"
    del old.choices["drivers"]["network"]
    old.save(tmp_path / "new")
    assert Project.open(tmp_path / "new").settings(ANALYSIS).network.learner == "structured"


def test_a_file_of_format_2_opens_with_its_words_groups_links_and_kept_plan():
    project = Project.open(FORMAT_1.with_name("format-2.apportion"))
    settings, kept = project.settings(ANALYSIS), project.choices["what_if"]
    assert settings.network.learner == "structured"
    assert settings.feeds == (("TV", "Search"),)
    assert settings.channel_groups == {"Media": ("TV", "Search")}
    assert words_of(project, "drivers").name("TV") == "Television"
    assert project.datasets["drivers"].files[0].reading.currencies["Sales"] == "£"
    assert len(kept["calendars"]["Spring"]["TV"]) == 13
    assert sum(kept["calendars"]["Spring"]["TV"]) == pytest.approx(
        project.records["budget"].result.row("TV", "spend_planned").estimate
    )
    saved = project.records["drivers"].result.row("TV", "type1_data").estimate
    assert project.result(ANALYSIS).row("TV", "type1_data").estimate == pytest.approx(
        saved, rel=0.1
    )


def test_a_result_that_comes_out_differently_is_reported():
    project = Project.open(FORMAT_1)
    record = project.records["drivers"]
    table = record.result.table.assign(estimate=record.result.table["estimate"] * 3)
    project.records["drivers"] = replace(record, result=replace(record.result, table=table))
    project.result(ANALYSIS)
    assert "differs" in project.changes["drivers"]
    project.choices["drivers"]["level"] = 0.8
    project.result(ANALYSIS)
    assert not project.changes["drivers"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda fields: {"format": 3}, "later Apportion"),
        (lambda fields: [], "damaged"),
        (lambda fields: fields | {"datasets": 5}, "damaged"),
        (lambda fields: fields | {"datasets": {}}, "damaged"),
        (lambda fields: fields | {"weights": {"w": "../../other.parquet"}}, "damaged"),
        (lambda fields: fields | {"weights": {"w": f"tables/{'0' * 32}.parquet"}}, "missing"),
    ],
)
def test_a_manifest_that_cannot_be_followed(change, cause):
    with pytest.raises(InputError, match=cause):
        Project.open(with_manifest(FORMAT_1.read_bytes(), change))


def test_a_damaged_file_is_refused_or_reads_the_same():
    content, random, refused = FORMAT_1.read_bytes(), np.random.default_rng(0), 0
    digest = Project.open(content).datasets["drivers"].digest
    for place in random.integers(0, len(content), 40).tolist() + list(range(-300, 0, 7)):
        flipped = bytearray(content)
        flipped[place] ^= 0xFF
        for damaged in (bytes(flipped), content[:place]):
            try:
                assert Project.open(damaged).datasets["drivers"].digest == digest
            except InputError:
                refused += 1
    assert refused > 120


def test_a_crash_while_saving_leaves_the_previous_state(project_of, tmp_path, monkeypatch):
    project, _ = project_of()
    save_folder(project, tmp_path / "kept")
    before = project_bytes(Project.open(tmp_path / "kept"))
    project.load("drivers", pd.DataFrame({"other": [1, 2]}))
    syncs = iter([None])  # The new table is written; the manifest is not.
    monkeypatch.setattr("os.fsync", lambda _: next(syncs))
    with pytest.raises(StopIteration):
        save_folder(project, tmp_path / "kept")
    assert project_bytes(Project.open(tmp_path / "kept")) == before
