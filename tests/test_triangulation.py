"""One shop, seen by a mix model, a journey log and experiments."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import apportion
from apportion import TriangulationSettings, analyses, triangulate
from apportion.errors import InputError
from apportion.projects.reporting import project_report
from apportion.results import Row
from apportion.samples.budget import hidden_demand
from apportion.samples.geo import regional_test
from apportion.triangulation.names import likely_driver
from apportion.triangulation.verdicts import ChannelEvidence, MeasuredRoi
from support.pages import run_page

SAMPLE = hidden_demand()
PATHS = pd.DataFrame(
    {
        "path": ["Paid search", "Brand SEM", "Organic search", "Paid social > Paid search", "Mail"],
        "won": [300, 100, 500, 200, 50],
    }
)
JOURNEYS = {"path": "path", "conversions": "won", "methods": ["last_touch"]}
COSTS = {"Paid search": 9000, "Brand SEM": 1000, "Organic search": 500, "Mail": 100}


def experiment_table(roi, cost=20_000, people=4000):
    """Those in the arm Search bring `roi` for each 1 of the cost."""
    sales = np.random.default_rng(0).normal(100, 15, 2 * people)
    sales[people:] += roi * cost / people
    return pd.DataFrame({"arm": np.repeat(["Control", "Search"], people), "Sales": sales})


@pytest.fixture(scope="module")
def project():
    """The mix model has not seen the lift test, so it overrates Search."""
    made = apportion.Project(
        choices={
            "drivers": {**SAMPLE.choices, "lift_tests": []},
            "journeys": JOURNEYS | {"costs": COSTS},
            "experiment": {"arm": "arm", "metrics": ["Sales"], "cost": 20_000},
        }
    )
    made.load("drivers", SAMPLE.table)
    made.load("journeys", PATHS)
    made.load("experiment", experiment_table(roi=0.3))
    return made


def result(project, key):
    return project.result(analyses.load(key))


@pytest.fixture(scope="module")
def returns(project):
    return apportion.analyse_returns(result(project, "drivers"))


def test_an_experiment_that_disagrees_is_acted_on_in_any_unit(project, returns):
    experiment = result(project, "experiment")
    found = triangulate(returns, [experiment])
    assert found.row("Search: Mix model", "roi")[2:] == returns.row("Search", "roi")[2:]
    tested = found.row("Search: Experiment (Search)", "roi")
    assert tested[2:] == pytest.approx(experiment.row("Search", "roi")[2:])
    assert tested.lower < 0.3 < tested.upper
    assert found.measure("act_on")["estimate"].tolist() == [0, 1]
    assert [check.verdict for check in found.checks] == ["review"]
    assert not found.guesses

    settings = apportion.ReturnsSettings(value=0.4)
    in_money = triangulate(apportion.analyse_returns(returns.drivers, settings), [experiment])
    assert in_money.measure("roi").to_numpy() == pytest.approx(
        0.4 * found.measure("roi").to_numpy()
    )


def test_conversions_wait_for_a_value_and_names_are_guesses(project, returns):
    journeys = result(project, "journeys")
    waiting = triangulate(returns, [journeys])
    seen = {check.name: check.seen for check in waiting.checks}
    assert not waiting.channels
    assert "“won”" in seen["No value"]
    assert "“Paid social”" in seen["No cost"]
    assert "“Mail”" in seen["No match"]
    assert "“Organic search”" in seen["No match"]

    found = triangulate(returns, [journeys], TriangulationSettings(values={"won": 50}))
    item = "Search: Journeys (Last touch)"
    assert found.row(item, "roi").estimate == pytest.approx(50 * (300 + 100 + 200) / 10_000)
    assert found.row("Search: Mix model", "act_on").estimate == 1
    assert {guess.setting[1] for guess in found.guesses} == {"Paid search", "Brand SEM"}

    told = TriangulationSettings(values={"won": 50}, channels={"Brand SEM": "", "Mail": "tv"})
    rois = triangulate(returns, [journeys], told).measure("roi")["estimate"]
    assert rois[item] == pytest.approx(50 * 500 / 9000)
    assert rois["TV: Journeys (Last touch)"] == pytest.approx(50 * 50 / 100)
    with pytest.raises(InputError, match="Radio"):
        triangulate(returns, [journeys], TriangulationSettings(channels={"Mail": "Radio"}))


def test_a_holdout_stands_beside_the_journeys_that_it_tested(returns):
    holdout = {"channel": "Paid search", "lift": 40, "lower": 20, "upper": 60}
    settings = apportion.JourneySettings(**JOURNEYS, costs=COSTS, holdouts=[holdout])
    journeys = apportion.analyse_journeys(PATHS, settings)
    found = triangulate(returns, [journeys], TriangulationSettings(values={"won": 45}))
    assert found.row("Search: Holdout test", "roi")[2:] == pytest.approx((0.2, 0.1, 0.3))
    assert found.row("Search: Holdout test", "act_on").estimate == 1


def test_a_cut_in_a_geo_test_has_the_roi_of_its_own_page(returns):
    sample = regional_test(regions=12, lift=-0.06)
    geo = apportion.analyse_geo_test(sample.table, apportion.GeoTestSettings(**sample.choices))
    found = triangulate(returns, [geo], TriangulationSettings(channels={"Geo test": "TV"}))
    assert found.row("TV: Geo test", "roi")[2:] == pytest.approx(geo.row("(test)", "roi")[2:])


def test_a_test_that_calibrated_the_mix_is_no_second_opinion(project):
    fit = apportion.analyse_drivers(SAMPLE.table, apportion.DriverSettings(**SAMPLE.choices))
    (test,), experiment = fit.settings.lift_tests, result(project, "experiment")
    same = experiment.table.copy()
    same.loc[same["measure"] == "incremental", "estimate"] = test.lift
    found = triangulate(apportion.analyse_returns(fit), [replace(experiment, table=same)])
    (search,) = found.channels
    assert [roi.source for roi in search.rois] == ["Mix model", "Lift test"]
    ends = np.array([test.lift, test.upper, test.lower]) / test.spend_change
    assert found.row("Search: Lift test", "roi")[2:] == pytest.approx(ends)
    assert search.choice()[0] is search.mix
    assert "not independent" in search.why(search.others[0])


@pytest.mark.parametrize(
    ("design", "figures", "on_prior", "is_chosen", "conflicts"),
    [
        ("spend_test", (1.0, 0.9, 1.1), False, True, False),  # Like the marginal ROI, and surer.
        ("user_test", (1.0, 0.9, 1.1), False, True, True),
        ("spend_test", (2.5, 0.0, 5.0), False, False, False),
        ("spend_test", (6.0, 4.0, 8.0), False, True, True),
        ("journeys", (6.0, 5.9, 6.1), False, False, True),
        ("journeys", (2.1, 2.0, 2.2), True, True, False),
        ("rule", (6.0, 5.9, 6.1), True, False, False),
    ],
)
def test_which_to_act_on(design, figures, on_prior, is_chosen, conflicts):
    mix, other = MeasuredRoi("Mix", "mix", 2, 1.5, 2.5, ""), MeasuredRoi("X", design, *figures, "")
    channel = ChannelEvidence("TV", mix, Row("TV", "", 1, 0.8, 1.2), [other], on_prior)
    assert (channel.choice()[0] is other, bool(channel.conflicts)) == (is_chosen, conflicts)


@pytest.mark.parametrize(
    ("clue", "driver"),
    [
        ("Paid Search", "mdsp_sem"),
        ("google / cpc", "mdsp_sem"),
        ("Organic search", None),
        ("E-Mail", "mdsp_email"),
        ("Online video", None),
        ("Video (brand)", "mdsp_brand_video"),
        ("Video", None),
        ("spend", None),
    ],
)
def test_a_name_is_matched_only_where_it_tells(clue, driver):
    names = ["mdsp_sem", "mdsp_email", "mdsp_brand_video", "mdsp_product_video"]
    assert likely_driver([clue], {name: [name] for name in names}) == driver


def test_the_page_asks_for_the_value_and_the_report_follows_it(project, monkeypatch, tmp_path):
    monkeypatch.setenv("APPORTION_HOME", str(tmp_path))
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)  # It needs the navigation.
    path = Path(__file__).parents[1] / "pages" / "returns.py"
    app = AppTest.from_function(run_page, args=(str(path),), default_timeout=120)
    app.session_state["project"] = project

    def run(widget):
        app.session_state["tab:ROI"] = "Other evidence"
        assert not widget.run().exception

    run(app)
    run(next(box for box in app.text_input if "won" in box.label).set_value("50"))
    run(next(box for box in app.selectbox if "Brand SEM" in box.label).set_value(""))
    assert "from the experiment" in app.warning[0].value
    report = project_report(project, keys=["budget", "journeys", "experiment"])
    blocks = {block.title: block for block in report.sections[0].blocks}
    rois = blocks["Why the ROIs differ"].frame.set_index("Source")
    assert rois.loc["Journeys (Last touch)", "ROI"] == pytest.approx(50 * 500 / 9000)
    assert list(rois.index[rois["Act on"] == "Yes"]) == ["Experiment (Search)"]
    assert blocks["One channel, several ROIs"].leads
    assert any(check.name == "ROIs of Search" for check in report.checks)
