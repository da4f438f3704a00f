import threading
from pathlib import Path

from streamlit.testing.v1 import AppTest

from apportion.analyses import load
from apportion.projects import Project
from apportion.projects.fits import fit_of
from apportion.samples import experiment, survey
from support.pages import run_page

PAGE = Path(__file__).parents[2] / "pages" / "report.py"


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

    app = AppTest.from_function(run_page, args=(str(PAGE),), default_timeout=120)
    app.session_state["project"] = project
    assert not app.run().exception
    assert "You stopped the fit" in app.info[0].value
    assert (project.is_current(load("experiment")), project.is_current(stopped)) == (True, False)

    assert not app.button("start:survey").click().run().exception
    assert project.is_current(stopped)
    assert not app.info
