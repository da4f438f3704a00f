"""Forms, guesses and the way to a control, on a page of the test's own."""

import io
from zipfile import ZipFile

import pytest
from pydantic import Field
from streamlit.testing.v1 import AppTest

from apportion.analyses.budget import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.dashboard.widgets.markdown import literal
from apportion.errors import InputError
from apportion.projects.project import Project
from apportion.report.blocks import Section
from apportion.report.document import html_report
from apportion.report.overview import Report
from apportion.report.workbook import workbook
from apportion.results import Guess, Result, tidy
from apportion.settings import Settings
from apportion.wording import in_full


def _page():
    import streamlit as st

    from apportion.dashboard.shell import visit

    token = visit.running.set(visit.Visit(st.session_state["project"]))
    try:
        st.session_state["draw"]()
    finally:
        visit.running.reset(token)


def page(draw, **choices):
    app = AppTest.from_function(_page, default_timeout=60)
    app.session_state["project"] = project = Project(choices=choices)
    app.session_state["draw"] = draw
    assert not app.run().exception
    return app, project.choices


def said(app):
    return " ".join(each.value for each in app.markdown)


@pytest.mark.parametrize(
    ("typed", "value", "shown"),
    [
        ("45,000", 45000, "45,000"),
        ("$900", 900, "900"),
        ("1.200,50", 1200.5, "1,200.5"),
        ("1.82e7", 18_200_000, "18,200,000"),
        ("", None, ""),
    ],
)
def test_a_typed_number_is_read_as_a_file_s_is(typed, value, shown):
    app, choices = page(lambda: Form("budget").number("total", "Total", None), budget={"total": 1})
    app.text_input[0].set_value(typed).run()
    assert (choices["budget"]["total"], app.text_input[0].value) == (value, shown)


def test_a_refused_number_stays_in_its_field_and_changes_nothing():
    def draw():
        Form("budget").number("value", "Value", None)
        Form("page").number("power", "Power (%)", 80, min_value=50, max_value=99)

    app, choices = page(draw, budget={"value": 2.5})
    for place, typed, reason in [
        (0, "0", "It must be above 0"),
        (0, "lots", "lots"),
        (1, "100", "Type a number from 50 to 99"),
        (1, "80.5", "Type a whole number"),
    ]:
        app.text_input[place].set_value(typed).run()
        assert reason in said(app)
        assert app.text_input[place].value == typed
        assert choices == {"budget": {"value": 2.5}, "page": {"power": 80}}
    app.text_input[0].set_value("3")
    app.text_input[1].set_value("90%").run()
    assert choices == {"budget": {"value": 3}, "page": {"power": 90}}
    assert not said(app)


def test_a_choice_that_does_not_apply_waits_and_returns():
    offered = ["a", "b", "c"]

    def draw():
        own = Form("page")
        own.select("one", "One", offered, offered[0])
        own.several("some", "Some", offered)
        own.entries_for("costs", offered)
        own.number("cap", "Cap", None) if "c" in offered else own.set_aside("cap")

    given = {"one": "c", "some": ["c", "a"], "costs": {"a": 1, "c": 2}, "cap": 5.0}
    app, choices = page(draw, page=dict(given))
    offered[:] = ["a", "x", "y"]
    app.run().run()
    assert choices["page"] == {"one": "a", "some": ["a"], "costs": {"a": 1}}
    app.selectbox[0].set_value("y").run()
    offered[:] = ["a", "b", "c"]
    app.run()
    assert choices["page"] == given
    offered[:] = ["a", "x", "y"]
    assert app.run().selectbox[0].value == "y"


def test_a_guess_is_changed_and_changed_back_in_the_analysis_that_has_the_setting():
    def draw():
        workspace.uses_data_of(ANALYSIS)
        kinds = {"activity": "Activity", "condition": "Condition"}
        guesses = tuple(
            Guess(f"{name} is a condition.", ("kinds", name), "condition", kinds)
            for name in (f"Price {n}" for n in range(20))
            if name not in workspace.choices("drivers").get("kinds", {})
        )
        show.answer(Result(table=tidy([]), checks=(), summary="", claim="causal", guesses=guesses))

    app, choices = page(draw)
    app.selectbox[7].set_value(0).run()
    assert choices["drivers"]["kinds"] == {"Price 7": "activity"}
    assert [box.value for box in app.selectbox] == [1] * 7 + [0] + [1] * 12
    app.selectbox[7].set_value(1).run()
    assert choices["drivers"]["kinds"] == {}
    assert "Changed" not in said(app)


def test_a_refusal_brings_the_control_that_mends_it():
    def draw():
        workspace.uses_data_of(ANALYSIS)
        if Form("budget").number("total", "Total", None) is None:
            show.refusal(InputError("Give a total.", setting="total"))

    app, choices = page(draw)
    app.text_input[1].set_value("12").run()
    assert choices["budget"]["total"] == 12
    assert [field.value for field in app.text_input] == ["12"]


def test_the_report_holds_each_guess():
    guess = Guess("<b>Price</b> is a condition.", ("kinds", "Price"), "condition", {})
    result = Result(table=tidy([]), checks=(), summary="", claim="causal", guesses=(guess,))
    report = Report("Title", [Section("Part", result, ())])
    assert b"&lt;b&gt;Price&lt;/b&gt; is a condition." in html_report(report)
    texts = ZipFile(io.BytesIO(workbook(report))).read("xl/sharedStrings.xml")
    assert b"is a condition." in texts


class Example(Settings):
    look_back: float = Field(default=1, gt=0, le=2e7)
    rounds: int = 1
    costs: dict[str, float | str] = Field(default={})


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"look_back": 0}, "The setting “look back” must be above 0."),
        ({"look_back": 3e7}, "The setting “look back” must be 20,000,000 or less."),
        ({"rounds": 1.5}, "The setting “rounds” must be a whole number."),
        ({"costs": {"tv_spend": []}}, "The setting “costs tv_spend” must be a number."),
        ({"colour": 1}, "There is no setting “colour”."),
    ],
)
def test_a_settings_error_is_in_our_words_and_names_its_setting(choices, message):
    with pytest.raises(InputError) as refused:
        Example.parse(choices)
    assert (str(refused.value), refused.value.setting) == (message, *choices)


def test_a_plain_name_needs_no_escapes_and_a_number_no_power():
    for name in ("Channel4_spend", "TV - brand (net), 5%", "R&D / Q1.5"):
        assert literal(name) == name
    assert literal("−£5 to +€6") == "−\u2060£5 to +\u2060€6"  # No line ends after a sign.
    assert literal("_a_ *b* [c](d) $e$") == r"\_a\_ \*b\* \[c\](d) \$e\$"
    assert [in_full(v) for v in (1e-5, -0.1 - 0.2, 1e15)] == ["0.00001", "−0.3", f"{10**15:,}"]
