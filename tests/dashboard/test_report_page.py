import threading
from pathlib import Path

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

from apportion.analyses import load
from apportion.projects import Project
from apportion.projects.fits import fit_of
from apportion.samples import experiment, survey
from support.pages import run_page

PAGE = Path(__file__).parents[2] / "pages" / "report.py"


def page_of(project):
    app = AppTest.from_function(run_page, args=(str(PAGE),), default_timeout=120)
    app.session_state["project"] = project
    assert not app.run().exception
    return app


def test_a_first_plan_is_for_the_next_quarter_as_on_the_overview():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.gamma(4, 250, (30, 2)), columns=["tv_spend", "web_spend"])
    table["sales"] = 9000 + table @ [1, 3] + random.normal(0, 60, 30)
    table["week"] = pd.date_range("2024-01-01", periods=30, freq="7D")
    roles = {"target": "sales", "drivers": ["tv_spend", "web_spend"], "date": "week"}
    project = Project(choices={"drivers": roles})
    project.load("drivers", table)
    page_of(project)
    assert "over the 13 weeks from 2024-07-29" in project.records["budget"].result.summary


def test_a_stopped_fit_is_left_out_until_it_is_started_again(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda to, **_: None)
    project = Project()
    for sample in (experiment.SAMPLES[0], survey.SAMPLES[0]):
        simulated = sample.simulate()
        project.load(sample.analysis, simulated.table)
        project.choices[sample.analysis] = dict(simulated.choices)
    stopped = load("survey")
    with project._locks.setdefault("survey", threading.Lock()):  # So that it cannot finish first.
        fit = fit_of(project, stopped)
        fit.stopping.set()
    assert fit.finished.wait(20)

    app = page_of(project)
    assert "You stopped the fit" in app.info[0].value
    assert (project.is_current(load("experiment")), project.is_current(stopped)) == (True, False)

    assert not app.button("start:survey").click().run().exception
    assert project.is_current(stopped)
    assert not app.info
