"""The Overview gives the figures of the other pages, and says why where one is missing."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.delta_generator import DeltaGenerator
from streamlit.testing.v1 import AppTest

from apportion import DriverSettings, analyse_change, analyse_drivers, analyse_returns
from apportion.analyses import budget, drivers
from apportion.projects import Project
from apportion.report import glance
from apportion.report.breakdown import USUAL
from apportion.wording import number, percent

PAGE = Path(__file__).parents[2] / "pages" / "overview.py"


def page(path):
    import runpy

    from apportion.dashboard.shell import workspace

    with workspace.autosave():
        runpy.run_path(path)


def shop(names, weeks):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(4, 250, (weeks, len(names))).round(), columns=names)
    sales = 9000 + table @ np.linspace(1, 3, len(names)) + rng.normal(0, 60, weeks)
    return table.assign(week=pd.date_range("2024-01-01", periods=weeks, freq="7D"), sales=sales)


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """Runs the page on a project, and gives it with its panels by the page that each links to."""
    monkeypatch.setenv("APPORTION_HOME", str(tmp_path))
    monkeypatch.setattr(DeltaGenerator, "page_link", lambda self, to, **_: self.text(to))
    monkeypatch.setattr("streamlit.page_link", lambda to, **_: None)

    def run(project):
        app = AppTest.from_function(page, args=(str(PAGE),), default_timeout=120)
        app.session_state["project"] = project
        assert not app.run().exception
        panels, link = {}, ""
        for element in app.main:
            if element.type == "text":
                link = Path(element.value).stem
            elif element.type in ("html", "caption") and link:
                panels[link] = re.sub(r"<[^>]*>|\\", "", element.proto.body)
        return app, panels

    return run


def project_of(names, **roles):
    project = Project(choices={"drivers": {"target": "sales", "drivers": names, **roles}})
    project.load("drivers", shop(names, 70))
    return project


def test_its_figures_follow_the_window_and_a_refused_plan_leaves_the_rest(opened):
    project = project_of(["tv_spend", "web_spend", "radio_spend"], date="week", model="smooth")
    app, panels = opened(project)
    plan = project.result(budget.ANALYSIS)
    assert plan.reference.is_coming
    assert plan.recommendation in panels["budget"]
    assert panels["returns"].startswith(number(plan.returns.row("(all paid)", "subtotal_roi")[2]))
    said, *each = (line.value for line in app.markdown if "[Guess]" in line.value)
    assert (said.count("[Guess]"), said.count("spend”"), len(each)) == (1, 3, 3)

    project.choices["drivers"]["window_from"] = "2025-03-03"
    project.choices["budget"] |= {"total": 10.0, "bounds": {"tv_spend": (5000, 6000)}}
    _, panels = opened(project)
    base = project.result(drivers.ANALYSIS).row("(base)", "contribution_share").estimate
    assert panels["contributions"].startswith(percent(1 - base))
    sales = project.datasets["drivers"].table["sales"]
    assert panels["change"].startswith(
        percent(sales[61:].sum() / sales[9:18].sum() - 1, signed=True)
    )
    assert "5,000" in panels["budget"]
    assert "Causal if its assumptions hold" in panels["model"]


def test_without_dates_or_costs_it_keeps_what_is_left(opened):
    _, panels = opened(project_of(["a", "b"]))
    assert list(panels) == ["contributions", "returns", "model"]
    assert "which drivers are amounts of money" in panels["returns"]


def test_many_drivers_fit_the_panels_and_the_steps_still_add_up():
    names = [f"spend {n}" for n in range(12)]
    settings = DriverSettings(target="sales", drivers=names, date="week", model="network")
    fit = analyse_drivers(shop(names, 110), settings)
    for panel in glance.of_contributions(fit, USUAL), glance.of_change(analyse_change(fit), USUAL):
        *steps, last = panel.chart.figure.data[0].x
        assert len(steps) <= 10
        assert sum(steps) == pytest.approx(last, rel=1e-4)
    assert "The 8 largest of 12" in glance.of_returns(analyse_returns(fit), USUAL).about
