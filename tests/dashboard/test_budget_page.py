"""The planning page, from a first visit to a kept plan that later data overtake."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from apportion.analyses.budget import ANALYSIS
from apportion.projects import Project
from apportion.projects.reporting import project_report
from support.pages import run_page

PAGE = Path(__file__).parents[2] / "pages" / "budget.py"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    made = pd.DataFrame(rng.gamma(4, 250, (70, 2)).round(), columns=["tv_spend", "web_spend"])
    made.insert(0, "week", pd.date_range("2024-01-01", periods=70, freq="7D"))
    sales = 9000 + 100 * made["tv_spend"] ** 0.5 + 0.5 * made["web_spend"]
    return made.assign(sales=sales + rng.normal(0, 60, 70))


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.replace("\\", "").startswith(label))


def test_a_plan_is_made_kept_and_later_set_against_the_records(table, monkeypatch, tmp_path):
    monkeypatch.setenv("APPORTION_HOME", str(tmp_path))
    roles = {"target": "sales", "drivers": ["tv_spend", "web_spend"], "date": "week"}
    project = Project(choices={"drivers": roles | {"model": "smooth"}})
    project.load("drivers", table[:64])
    app = AppTest.from_function(run_page, args=(str(PAGE),), default_timeout=120)
    app.session_state["project"] = project

    def run(widget=app, tab="The plan"):
        app.session_state["tab:The plan"] = tab
        assert not widget.run().exception
        return project.result(ANALYSIS)

    assert run().reference.each == "over the 13 weeks from 2025-03-24"
    assert run(labelled(app.text_input, "Total spend").set_value("30,000")).total == pytest.approx(
        30_000
    )
    assert labelled(app.selectbox, "Compared with").value == "last_year"
    rate = run(labelled(app.selectbox, "Compared with").set_value("run_rate")).reference
    assert rate.amounts["tv_spend"] == pytest.approx(table["tv_spend"][51:64].sum())
    typical = run(labelled(app.selectbox, "Plan for").set_value("typical"))
    assert typical.total == pytest.approx(table[12:64][roles["drivers"]].sum(axis=1).mean())
    assert run(labelled(app.selectbox, "Plan for").set_value("dates")).schedule.shape == (13, 3)
    run(labelled(app.selectbox, "Plan for").set_value("quarter"))
    labelled(app.text_input, "At most").set_value("0")
    labelled(app.selectbox, "Limit on").set_value("tv_spend")
    labelled(app.selectbox, "Last date").set_value("2025-03-31")
    plan = run(labelled(app.button, "Add the limit").click())
    assert plan.total == pytest.approx(30_000)
    assert plan.schedule["tv_spend"][:2].tolist() == [0, 0]

    for tab in ("Spend curves", "Other totals", "Calendar"):
        run(tab=tab)
    run(labelled(app.button, "Keep this plan").click(), "Calendar")
    run(tab="Scenarios")
    run(labelled(app.text_input, "web_spend").set_value("9,000"), "Scenarios")
    run(labelled(app.button, "Keep this scenario").click(), "Scenarios")
    compared = app.dataframe[0].value.set_index("Scenario")
    assert compared.loc["Plan from 2025-03-24", "Gain"] == pytest.approx(plan.spending.gain[0])

    project.choices = json.loads(json.dumps(project.choices))
    project.choices["budget"]["limits"] = []
    project.load("drivers", table)
    run(tab="Plan and actual")
    blocks = {
        b.title: b
        for part in project_report(project, keys=["budget"]).sections
        for b in part.blocks
    }
    kept = blocks["Kept for other periods"].frame.set_index("Scenario")
    assert kept.loc["Plan from 2025-03-24", "Total spend"] == pytest.approx(30_000)
    assert kept.loc["Scenario 1", "On web_spend"] == pytest.approx(9000)
    spent = blocks["“Plan from 2025-03-24”: planned and actual spend"].frame.set_index("Driver")
    assert spent.loc["tv_spend", "Spent"] == table["tv_spend"][64:].sum()
    assert spent.loc["tv_spend", "Planned then"] == pytest.approx(
        plan.schedule["tv_spend"][:6].sum()
    )


def test_each_choice_of_regions_keeps_its_own_amounts(table, monkeypatch, tmp_path):
    monkeypatch.setenv("APPORTION_HOME", str(tmp_path))
    roles = {"target": "sales", "drivers": ["tv_spend", "web_spend"], "date": "week"}
    amounts = {"horizon": "quarter", "total": 55_000, "bounds": {"tv_spend": [25_000, 25_000]}}
    project = Project(choices={"drivers": roles | {"group": "region"}, "budget": amounts})
    south = table[::-1].assign(week=table["week"].to_numpy(), region="South")
    project.load("drivers", pd.concat([table.assign(region="North"), south], ignore_index=True))
    app = AppTest.from_function(run_page, args=(str(PAGE),), default_timeout=120)
    app.session_state["project"] = project
    app.run()

    def plan_for(*regions):
        assert not labelled(app.multiselect, "region").set_value(regions).run().exception
        return project.result(ANALYSIS)

    north = plan_for("North")
    assert north.total == pytest.approx(north.reference.total)
    whole = plan_for()
    assert (whole.total, whole.spending.amounts["tv_spend"]) == pytest.approx((55_000, 25_000))
