"""Each record of an analysis agrees with the tree, and its result can show itself."""

import subprocess
import sys
from pathlib import Path
from pkgutil import iter_modules

import pytest
from bs4 import BeautifulSoup

import apportion
from apportion import analyses
from apportion.column_fields import columns_named
from apportion.results import Check, Guess, Measure, Result, tidy
from apportion.samples.catalogue import all_samples
from apportion.samples.drivers import synergy

ROOT = Path(__file__).parents[1]


def test_every_analysis_is_listed_under_its_own_key():
    modules = {module.name for module in iter_modules(analyses.__path__)}
    files = {name: (Path(analyses.__path__[0]) / f"{name}.py").read_text() for name in modules}
    assert {name for name, text in files.items() if "\nANALYSIS = " in text} == set(analyses.KEYS)
    assert tuple(analysis.key for analysis in analyses.every()) == analyses.KEYS


def test_every_page_is_in_the_navigation_and_leads_somewhere():
    pages = [page for group in analyses.pages_by_topic().values() for page in group]
    names = sorted(["home", "projects", "report", *(page.name for page in pages)])
    assert names == sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
    assert len(names) <= 23, "All that a laptop's sidebar shows. Merge pages to make room."
    assert {page.leads_to for page in pages} <= {*names, None}
    assert {sample.page for sample in all_samples().values()} <= {page.path for page in pages}


def test_a_setting_is_found_on_its_page():
    for analysis in analyses.every():
        related = analyses.resting_on(analysis.root.key)
        fields = {name for each in related for name in each.settings.model_fields}
        assert {name for page in analysis.pages for name in page.settings} <= fields
    drivers, budget = analyses.load("drivers"), analyses.load("budget")
    assert drivers.page_of("lift_tests") == "pages/calibration.py"
    assert drivers.page_of("target") == "pages/data.py"
    assert budget.page_of("costs") == "pages/returns.py"
    assert budget.page_of("total") == "pages/budget.py"


def test_each_setting_that_a_sample_fills_with_a_column_says_so_in_its_type():
    for sample in all_samples().values():
        made, settings = sample.simulate(), analyses.load(sample.analysis).settings
        for name, value in made.choices.items():
            texts = [value] if isinstance(value, str) else value if isinstance(value, list) else []
            columns = [text for text in texts if isinstance(text, str) and text in made.table]
            assert columns_named(settings, {name: value})[: len(columns)] == columns, sample.key


def test_listing_the_analyses_imports_no_engine():
    program = (
        "import sys; from apportion import analyses; analyses.pages_by_topic();"
        "print([n for n in ('drivers', 'journeys', 'impact') if f'apportion.{n}' in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def assert_shows_itself(result):
    page = BeautifulSoup(result._repr_html_(), "html.parser").text
    for measure in result.measures.values():
        assert measure.title in page
    assert result.summary in page
    assert all(check.seen in page for check in result.checks)
    assert any(figure.data for figure in result.charts().values())


@pytest.mark.parametrize("key", [each.key for each in analyses.every() if not each.builds_on])
def test_a_result_declares_its_measures_and_gives_its_charts(key):
    analysis = analyses.load(key)
    sample = next(each for each in all_samples().values() if each.analysis == key)
    made = synergy(rows=200) if key == "drivers" else sample.simulate()
    assert_shows_itself(analysis.run(made.table, analysis.settings.parse(made.choices)))


def test_so_do_returns_and_a_plan():
    made = synergy(rows=200)
    fitted = apportion.analyse_drivers(made.table, apportion.DriverSettings.parse(made.choices))
    settings = apportion.BudgetSettings(costs={"X1": 1.0, "X2": 1.0}, value=2.0)
    plan = apportion.analyse_budget(fitted, settings)
    assert_shows_itself(plan)
    assert_shows_itself(plan.returns)


def test_a_notebook_shows_users_text_as_text_and_says_what_it_leaves_out():
    text = '<img src=x> & "$1 to $2"'
    share = Measure("share", text, "share", text)

    class Shares(Result):
        MEASURES = (share,)

    result = Shares(
        table=tidy(share.row(f"{text} {n}", 0.25, 0.2, 0.3) for n in range(23)),
        checks=(Check(text, "fail", text, text),),
        guesses=(Guess(text, ("kinds",), 1, {}),),
        summary=text,
        claim="causal",
    )
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    assert page.img is None
    assert page.text.count(text) == 26  # Sentence, guess, three of the check, title, twenty items.
    assert page.select_one(".fail").find_parent("details") is None
    cells = [cell.text for cell in page.tbody.tr.find_all("td")]
    assert cells == [f"{text} 0", "25.0%", "20.0% to 30.0%"]
    assert "And 3 more" in page.text
    assert result.charts() == {}
