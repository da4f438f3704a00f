"""The range of the chart over time, when the table under it changes."""

from datetime import date, timedelta

import pytest
from streamlit.testing.v1 import AppTest

from apportion.projects.project import Project


def page():
    import streamlit as st

    from apportion.dashboard.shell import visit
    from apportion.dashboard.widgets.forms import Form

    token = visit.running.set(visit.Visit(st.session_state["project"]))
    try:
        st.session_state["shown"] = Form("chart").span("span", "Span", *st.session_state["limits"])
    finally:
        visit.running.reset(token)


@pytest.fixture(params=[int, lambda n: date(2025, 1, 1) + timedelta(n)], ids=["rows", "dates"])
def at(request):
    return lambda *places: tuple(map(request.param, places))


def opened(project, limits):
    app = AppTest.from_function(page, default_timeout=60)
    app.session_state["project"], app.session_state["limits"] = project, limits
    assert not app.run().exception
    return app


def shown(project, limits):
    return opened(project, limits).session_state["shown"]


def test_a_chosen_range_stays_put_when_the_table_changes(at):
    project = Project()
    opened(project, at(10, 100)).slider[0].set_value(at(30, 60)).run()
    assert shown(project, at(0, 400)) == at(30, 60)
    assert shown(project, at(40, 400)) == at(40, 60)
    assert shown(project, at(200, 400)) == at(200, 400)
    assert shown(project, at(10, 100)) == at(30, 60)


def test_an_end_that_was_not_moved_follows_the_table(at):
    project = Project()
    opened(project, at(10, 100)).slider[0].set_value(at(30, 100)).run()
    assert shown(project, at(0, 400)) == at(30, 400)


def test_a_range_stored_in_format_1_opens_and_then_stays_put(at):
    project = Project(choices={"chart": {"span": [20, 40]}})
    assert shown(project, at(10, 100)) == shown(project, at(0, 400)) == at(30, 60)
