"""The Lift tests page's controls, and the fit without the tests."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard import show, workspace
from apportion.drivers import DriverResult, LiftTest
from apportion.drivers.records import Records
from apportion.errors import InputError
from apportion.tables.calendar import Calendar
from apportion.wording import interval, number


def stored() -> list[dict[str, Any]]:
    tests: list[dict[str, Any]] = workspace.choices(ANALYSIS.key).setdefault("lift_tests", [])
    return tests


def without_tests() -> DriverResult:
    """The same analysis with no lift tests. It is fitted once, if the project does not have it."""
    project = workspace.project()
    choices: dict[str, dict[str, Any]] = {
        ANALYSIS.key: project.choices[ANALYSIS.key] | {"lift_tests": []}
    }
    untested = replace(project, choices=choices, records={}, changes={})
    with st.spinner("Fitting the model without the tests"):
        return workspace.remembered(
            "untested", untested.fingerprint(ANALYSIS), lambda: untested.result(ANALYSIS)
        )


def listed() -> None:
    for place, entry in enumerate(tests := stored()):
        about, button = st.columns([6, 1], vertical_alignment="center")
        about.markdown(_described(entry))
        button.button(
            "Remove",
            f"lift_tests:remove:{place}",
            on_click=_remove,
            args=(tests, entry),
            width="stretch",
        )


def adder(records: Records, calendar: Calendar) -> None:
    settings = records.settings
    dates = records.table[str(settings.date)]
    after = calendar.following(dates.max(), 1)[0]
    first, last = dates.min().date(), (after - pd.Timedelta(seconds=1)).date()
    numeric = [name for name in settings.drivers if records.kinds[name] != "category"]
    span: dict[str, Any] = {"min_value": first - pd.Timedelta(days=366), "format": "YYYY-MM-DD"}
    span["max_value"] = last + pd.Timedelta(days=366)
    amount: dict[str, Any] = {"value": None, "format": "%.10g"}
    with st.form(f"lift_tests:new:{st.session_state.get('lift_tests:added', 0)}", border=False):
        st.caption(
            "Your table should hold what was really spent and sold, the test included. Enter "
            "how far the test moved the driver from what it would otherwise have been."
        )
        driver = st.selectbox("Driver", numeric, width=560)
        top, bottom = st.columns(3), st.columns(4)
        entry = {
            "driver": driver,
            "start": top[0].date_input(
                "First day", max(first, last - pd.Timedelta(days=27)), **span
            ),
            "end": top[1].date_input("Last day", last, **span),
            "spend_change": top[2].number_input(
                "Change in the driver",
                help="The total over the test, in the unit of the driver's column: money for "
                "spend, impressions for impressions. A cut is negative.",
                **amount,
            ),
            "lift": bottom[0].number_input(
                "Measured lift",
                help=f"The total change in {show.literal(settings.target)} that the test caused, "
                "with what carried over after it. A loss is negative.",
                **amount,
            ),
            "lower": bottom[1].number_input("Lower bound", **amount),
            "upper": bottom[2].number_input("Upper bound", **amount),
            "level": bottom[3].number_input("Interval level, %", 50.0, 99.9, 95.0, format="%g")
            / 100,
        }
        if st.form_submit_button("Add the test", type="primary"):
            _add(entry)


def _add(entry: dict[str, Any]) -> None:
    try:
        if None in entry.values():
            raise InputError("Fill in every field: the change, the lift and both of its bounds.")
        test = LiftTest.parse(entry).model_dump(mode="json")
        if any({"level": 0.95} | other == test for other in stored()):
            raise InputError("That test is already in the list, and would count twice.")
    except InputError as error:
        st.error(show.literal(error))
        return
    stored().append(test)
    st.session_state["lift_tests:added"] = st.session_state.get("lift_tests:added", 0) + 1
    st.rerun()


def _remove(tests: list[dict[str, Any]], entry: dict[str, Any]) -> None:
    if entry in tests:
        tests.remove(entry)


def _described(entry: dict[str, Any]) -> str:
    try:
        test = LiftTest.parse(entry)
    except InputError as error:
        return show.literal(f"This test cannot be used. {error}")
    return (
        f"**{show.literal(test.driver)}**, {test.start} to {test.end}: a change of "
        f"{number(test.spend_change, signed=True)} brought {number(test.lift, signed=True)} "
        f"({test.level:.0%} interval {interval(test.lower, test.upper)})."
    )
