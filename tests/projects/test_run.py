import numpy as np
import pandas as pd
import pytest

from apportion.analyses.drivers import ANALYSIS
from apportion.projects import Project
from apportion.tables import AmbiguousColumnError, ReadOptions


def test_next_months_files_go_through_the_same_steps(project_of, command, tmp_path):
    project_of(336)[0].save(saved := tmp_path / "mix.apportion")
    later, (sales, ads) = project_of(364)
    run = command("run", saved, "--data", ads, "--data", sales, "--save", tmp_path / "next")
    expected = later.result(ANALYSIS).table.set_index(["measure", "item"]).sort_index()
    np.testing.assert_allclose(run.table, expected, rtol=1e-9)
    assert "364 days became 52 weeks" in run.err
    assert len(Project.open(tmp_path / "next").datasets["drivers"].table) == 52
    assert len(Project.open(saved).datasets["drivers"].table) == 48


def test_what_cannot_be_repeated_is_refused(project_of, command, tmp_path):
    project, (sales, _) = project_of()
    project.save(saved := tmp_path / "mix.apportion")
    for arguments, cause in [
        ((saved, "--data", pd.DataFrame({"sales": [1.5, 2.5]})), "no column"),
        ((saved, "--analysis", "cohort"), "no data"),
        ((sales,), "not an Apportion project"),
        ((tmp_path / "absent",), "Cannot open"),
    ]:
        run = command("run", *arguments)
        assert (run.status, cause in run.err) == (2, True), run.err


def test_a_question_blocks_only_work_that_uses_its_column_and_its_answer_lasts(tmp_path):
    (file := tmp_path / "a.csv").write_text("y;x;z\n1,234;1;5\n2,345;2;6\n")
    project = Project(choices={"drivers": {"target": "z", "drivers": ["x"]}})
    project.load("drivers", file)
    assert ANALYSIS in project.runnable()
    project.choices["drivers"]["target"] = "y"
    with pytest.raises(AmbiguousColumnError):
        project.result(ANALYSIS)
    project.load("drivers", file, options=ReadOptions(decimal="comma"))
    project.save(tmp_path / "saved")
    file.write_text("y;x;z\n3,456;1;5\n")
    assert Project.open(tmp_path / "saved").load("drivers", file).table["y"].tolist() == [3.456]


def test_a_project_may_be_updated_in_place(project_of, command, tmp_path):
    project_of(336)[0].save(saved := tmp_path / "mix.apportion")
    assert command("run", saved, "--data", *project_of(364)[1], "--save", saved).status == 0
    assert len(Project.open(saved).datasets["drivers"].table) == 52


def test_a_new_column_is_announced_for_review(command, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.gamma(4, 10, (40, 3)), columns=["Sales", "TV", "TikTok"])
    project = Project(
        choices={"drivers": {"target": "Sales", "drivers": ["TV"], "model": "smooth"}}
    )
    project.load("drivers", table[["Sales", "TV"]])
    project.save(saved := tmp_path / "mix.apportion")
    told = command("run", saved, "--data", table).err
    assert "[review] New columns: The saved analysis does not use “TikTok”" in told
