"""Choices and scenarios outlast newer data."""

import copy
import io
import json

import numpy as np
import pandas as pd
import pytest

from apportion.analyses import budget
from apportion.projects import Project, renewal
from apportion.projects.aside import Aside
from apportion.projects.datasets import DataFile, Dataset
from apportion.projects.reporting import project_report
from apportion.projects.scenarios import Scenarios
from apportion.report.workbook import workbook
from apportion.tables.read.table import Reading

SPENDS = ["tv_spend", "radio_spend", "print_spend"]


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    spends = pd.DataFrame(random.gamma(4, 25, (90, 3)), columns=SPENDS)
    spends.iloc[60:] *= 1.5
    return spends.assign(sales=500 + spends @ [3, 1, 2] + random.normal(0, 9, 90))


def project_on(table, **choices):
    roles = {"target": "sales", "drivers": SPENDS, "model": "smooth"}
    project = Project(choices=copy.deepcopy({"drivers": roles, **choices}))
    project.load("drivers", table)
    return project


def kept_amounts(project, name):
    plan = project.result(budget.ANALYSIS)
    return Scenarios(project, plan.returns).outcome(plan, name).amounts


def test_a_scenario_stored_as_factors_keeps_its_amounts_in_a_longer_file(table):
    early = table.head(60)
    project = project_on(early)
    project.choices["what_if"] = {"factors": {}, "kept": {"More": {"tv_spend": 1.5}}}
    project.load("drivers", table)
    project.choices = json.loads(json.dumps(project.choices))
    amounts = (early[SPENDS].mean() * [1.5, 1, 1]).to_dict()
    assert kept_amounts(project, "More") == pytest.approx(amounts)

    project.choices["budget"] = {"costs": {"tv_spend": 2.0}}
    amounts["tv_spend"] *= 2
    assert kept_amounts(project, "More") == pytest.approx(amounts)


def test_a_file_that_lacks_a_column_keeps_the_other_choices_and_names_what_went(table):
    plan = {"total": 200, "bounds": {"tv_spend": [1, 150], "print_spend": [1, 9]}}
    project = project_on(table, budget=plan | {"locked": ["print_spend"]})
    choices, old = project.choices, project.datasets["drivers"]
    newer = table.drop(columns="print_spend").rename(columns={"tv_spend": "TV_Spend"})
    new = renewal.renewed(
        old, [DataFile("new", Reading(newer, ()))], project.chosen_columns("drivers")
    )
    went = renewal.carry_over(choices, "drivers", old, new)
    assert "“print_spend”, now left out of these choices: drivers, bounds and locks." in went
    assert choices["budget"] == {"total": 200, "bounds": {"TV_Spend": [1, 150]}, "locked": []}
    assert Aside(choices, "budget").keep_only(("locked",), SPENDS, []) == ["print_spend"]


def test_any_analysis_keeps_its_choices_unless_the_table_is_a_stranger():
    def file(*names):
        return DataFile("f", Reading(pd.DataFrame(1.0, range(3), list(names)), ()))

    old = Dataset.of([file("score", "speed", "price", "staff", "note")])
    chosen = {"outcome": "score", "drivers": ["speed", "price", "staff"]}
    columns = Project(choices={"survey": chosen}).chosen_columns("survey")
    new = renewal.renewed(old, [file("score", "speed", "a", "b", "c")], columns)
    assert "choices: drivers." in renewal.carry_over({"survey": chosen}, "survey", old, new)
    assert renewal.renewed(old, [file("price", "a", "b")], columns) is None


def test_only_columns_are_respelled_and_so_are_those_of_choices_that_wait():
    def data(*names):
        return Dataset(pd.DataFrame(columns=list(names)), "f")

    def choices_for(tv, start, zero):
        """The old names are also those of a lift test's field, a value and a scenario."""
        choices = {
            "drivers": {
                "drivers": [tv, start],
                "blanks": {zero: "zero"},
                "lift_tests": [{"driver": start, "start": "2025-01-06"}],
                "states": {tv: {"count": 4}},
            },
            "budget": {"costs": {tv: zero, start: 2.0}, "locked": [tv, start]},
            "what_if": {"scenarios": {"tv": {tv: {"amount": 1.0, "cost": zero}}}},
            "curves": {"shown": tv},
        }
        Aside(choices, "drivers").withdraw(("states", tv, "count"))
        Aside(choices, "budget").keep_only(("costs",), [start], {})
        Aside(choices, "budget").keep_only(("locked",), [tv], [])
        return choices

    old, new = ("tv", "start", "zero"), ("TV", "Start", "Zero")
    choices = choices_for(*old)
    assert renewal.carry_over(choices, "drivers", data(*old), data(*new)) == ""
    assert choices == choices_for(*new)


def test_a_missing_column_does_not_bring_back_a_cost_that_was_waiting():
    old, new = (Dataset(pd.DataFrame(columns=list(names)), "f") for names in ("abc", "ab"))
    choices = {"budget": {"costs": {"a": 1.0, "b": 2.0, "c": 3.0}}}
    Aside(choices, "budget").keep_only(("costs",), ["a", "c"], {})
    renewal.carry_over(choices, "drivers", old, new)
    assert choices["budget"] == {"costs": {"a": 1.0}}
    assert Aside(choices, "budget").waiting_entries(("costs",)) == {"b": 2.0, "c": 3.0}


def test_the_report_keeps_the_returns_when_there_can_be_no_plan(table):
    project = project_on(table)
    for plan, cause in (({"most_profit": True}, "needs the value"), ({"total": 2e7}, "feasible")):
        project.choices["budget"] = plan
        report = project_report(project, keys={"budget"})
        assert [section.title for section in report.sections] == ["What each driver returned"]
        assert cause in report.notes[0]


def test_the_plan_in_the_workbook_adds_up_to_its_total(table):
    project = project_on(table)
    for total in np.random.default_rng(1).uniform(250, 450, 3):
        project.choices["budget"] = {"total": total}
        file = io.BytesIO(workbook(project_report(project, keys={"budget"})))
        sheet = pd.read_excel(file, "Where the money should go", header=None, engine="calamine")
        top = sheet.index[sheet[2] == "Planned"][0]
        plan = sheet.iloc[top + 1 : top + 5].set_index(0)[[1, 2]].astype(float)
        assert plan.loc[SPENDS].sum().tolist() == pytest.approx([table[SPENDS].mean().sum(), total])
        assert plan.loc["All drivers"].tolist() == pytest.approx(plan.loc[SPENDS].sum().tolist())
