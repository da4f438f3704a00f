import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from apportion.charts.model_fit import actual_against_predicted
from apportion.cli import main
from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import analyse_returns
from apportion.projects import Dataset, Project
from apportion.projects.reporting import project_report
from apportion.report import budget, drivers, slide_titles
from apportion.report.blocks import ChannelShare, Section
from apportion.report.document import html_report
from apportion.report.overview import Report
from apportion.report.workbook import workbook
from apportion.results import Check, Result, tidy
from apportion.samples.catalogue import all_samples
from apportion.samples.drivers import synergy

NAMES = {"X1": "=1+1", "X2": "</script><b>x</b>", "X3": "{=SUM(A1)}"}


@pytest.fixture(scope="module")
def result():
    table = synergy(rows=400).table.rename(columns=NAMES)
    return analyse_drivers(table, DriverSettings(target="Y", drivers=list(NAMES.values())))


@pytest.fixture(scope="module")
def report(result):
    return Report("<i>Review</i>", [drivers.section(result)])


def section(summary, verdict="pass", channels=()):
    checks = (Check(f"{summary} check", verdict, "Seen."),)
    found = Result(table=tidy([]), checks=checks, summary=summary, claim="causal")
    return Section(summary, found, (), (f"More on {summary}",), channels=channels)


def test_the_waterfall_reconciles_to_the_actuals(result):
    bars = drivers.waterfall(result).figure.data[0]
    assert sum(bars.x[:-1]) == pytest.approx(result.source["Y"].mean(), rel=1e-4)
    assert bars.x[-1] == pytest.approx(result.source["Y"].mean())


def test_a_negative_layer_hangs_below_zero():
    table = synergy(rows=300).table.eval("Y = Y - 5 * X3")
    harmed = analyse_drivers(table, DriverSettings(target="Y", drivers=["X1", "X2", "X3"]))
    layers = [trace for trace in drivers.stacked(harmed).figure.data if trace.stackgroup]
    assert all((trace.y <= 0).all() for trace in layers if trace.stackgroup == "losses")
    assert any(trace.name == "X3" and trace.y.min() < -20 for trace in layers)
    assert sum(trace.y for trace in layers) == pytest.approx(harmed.per_record()["prediction"])


def test_the_page_keeps_names_as_text_and_loads_nothing(report):
    page = BeautifulSoup(html_report(report), "html.parser")
    assert page.h1.text == "<i>Review</i>"
    assert set(NAMES.values()) <= {cell.text for cell in page.find_all("td")}
    assert len(page.find_all("script")) == 2
    assert not page.select("[src], link")
    assert len(page.select(".findings li")) == 3


def test_the_page_lists_every_driver_however_many():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (200, 33))).add_prefix("x")
    settings = DriverSettings(target="x0", drivers=list(table)[1:], model="network")
    many = drivers.contribution_table(analyse_drivers(table, settings))
    page = BeautifulSoup(
        html_report(Report("", [replace(section("A"), blocks=(many,))])), "html.parser"
    )
    listed = {row.td.text for row in page.select("figure tbody tr")}
    assert listed == {*settings.drivers, "Overlap", "Base"}


def test_the_workbook_has_exact_numbers_and_no_formula(report, result):
    content = workbook(report)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet2.xml")
    sheet = pd.read_excel(io.BytesIO(content), sheet_name=1, header=None, engine="calamine")
    row = sheet[(sheet[0] == "=1+1") & (sheet[1] == "shapley")]
    assert row.iloc[0, 2] == pytest.approx(result.row("=1+1", "shapley").estimate, rel=1e-14)


def test_findings_and_the_verdict_span_the_sections():
    report = Report("", [section("A", "review"), section("B", "fail")])
    assert report.findings == ["A", "B", "More on A"]
    assert (report.verdict, report.trust.split(".")[0]) == ("fail", "1 check failed: B check")


def test_methods_meet_on_the_channels_that_they_share():
    mix = (ChannelShare("Search", "Mix", 0.4, "assumed"), ChannelShare("TV", "Mix", 0.6, "assumed"))
    rule = (ChannelShare("search", "Last touch", 0.9, "descriptive"),)
    assert Report("", [section("A", channels=mix)]).side_by_side() is None
    table = Report("", [section("A", channels=mix), section("B", channels=rule)]).side_by_side()
    assert table.frame.to_dict("records") == [
        {
            "Channel": "Search",
            "Mix: causal*": 0.4,
            "Last touch: not causal": 0.9,
        }
    ]


def test_unrelated_samples_are_not_compared_channel_by_channel():
    mix, shop = synergy(rows=300), all_samples()["online_shop"].simulate()
    roles = {"target": "Y", "drivers": ["Email", "X2"]}
    project = Project(
        choices={"drivers": roles, "journeys": {**shop.choices, "methods": ["last_touch"]}}
    )
    tables = {"drivers": mix.table.rename(columns={"X1": "Email"}), "journeys": shop.table[:3000]}
    for are_samples in (False, True):
        for key, table in tables.items():
            project.set_data(key, Dataset(table, key, sample=key if are_samples else None))
        compared = project_report(project, keys=tables).side_by_side()
        assert (compared is None) == are_samples


def test_many_drivers_share_a_layer_and_the_layers_still_add_up(result):
    layers = drivers.stacked(result, names=["=1+1"]).figure.data[:-1]
    assert list(dict.fromkeys(trace.name for trace in layers)) == [
        "Base",
        "=1+1",
        "2 other drivers",
        "Overlap",
    ]
    assert sum(trace.y for trace in layers) == pytest.approx(result.per_record()["prediction"])


def test_numbered_periods_are_drawn_as_numbers():
    table = synergy(rows=60).table.assign(Week=range(101, 161))
    found = analyse_drivers(table, DriverSettings(target="Y", drivers=["X1"], date="Week"))
    for figure in (drivers.stacked(found).figure, actual_against_predicted(found)):
        assert list(figure.data[0].x) == list(table["Week"])


def test_the_report_command_covers_a_saved_project(tmp_path, capsys):
    sample, project = synergy(rows=300), Project("Spring review")
    project.load("drivers", sample.table)
    project.choices["drivers"] = dict(sample.choices)
    project.save(saved := tmp_path / "p.apportion")
    assert main(["report", str(saved), "--report", str(tmp_path / "r.html")]) == 0
    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    assert (page.h1.text, len(page.find_all("section"))) == ("Spring review", 2)
    assert main(["run", str(saved), "--report", str(tmp_path / "run.html")]) == 0
    assert b"Synergy matrix" in (tmp_path / "run.html").read_bytes()
    assert main(["report", str(saved), "--workbook", str(saved)]) == 2
    assert "is the file being read" in capsys.readouterr().err


def test_an_analysis_without_a_result_is_named_and_the_rest_reported():
    sample, project = synergy(rows=300), Project()
    project.load("drivers", sample.table)
    project.load("survey", sample.table)
    project.choices |= {"drivers": dict(sample.choices), "budget": {"total": 1, "locked": ["X1"]}}
    report = project_report(project)
    assert [part.title for part in report.sections] == [
        "What drove the result",
        "What each driver returned",
    ]
    assert sum("is not in this report" in note for note in report.notes) == 2


def test_a_channel_group_has_a_cost_per_outcome_and_is_what_its_slide_names():
    random = np.random.default_rng(100)
    table = pd.DataFrame(random.uniform(0, 10, (150, 3)), columns=["TV", "Search", "Social"])
    table["Sales"] = 100 + table @ [3, 2, 2] + random.normal(size=150)
    names, groups = list(table)[:3], {"Digital": ["Search", "Social"]}
    settings = DriverSettings(
        target="Sales", drivers=names, costs={name: name for name in names}, channel_groups=groups
    )
    fit = analyse_drivers(table, settings)
    shown = budget.returns_table(analyse_returns(fit))
    (place,) = shown.subtotal_rows
    assert shown.frame["Driver"][place] == "Digital (subtotal)"
    assert shown.frame["Cost per outcome"][place] == pytest.approx(1 / 2, rel=0.1)
    assert slide_titles.of_contributions(fit).endswith("Digital matters most")
