"""The Lift tests page's controls, and the fit without the tests."""

import re
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import pandas as pd
import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import number_in
from apportion.drivers import DriverResult, LiftTest
from apportion.drivers.records import Records
from apportion.errors import InputError
from apportion.tables.periods.calendar import Calendar
from apportion.wording import interval, number

_LABELS = {
    "start": "First day",
    "end": "Last day",
    "spend_change": "Change in the driver",
    "lift": "Measured lift",
    "lower": "Lower bound",
    "upper": "Upper bound",
    "level": "Interval level, %",
}
_YEAR = pd.Timedelta(days=366)  # A date further than this from the records is a slip.


def stored() -> list[dict[str, Any]]:
    tests: list[dict[str, Any]] = workspace.choices(ANALYSIS.key).setdefault("lift_tests", [])
    return tests


def without_tests() -> DriverResult:
    """The same analysis with no lift tests. It is fitted once, if the project does not have it."""
    project = workspace.project()
    choices: dict[str, dict[str, Any]] = {
        ANALYSIS.key: ANALYSIS.chosen_in(project.choices) | {"lift_tests": []}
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
    given = {"start": max(first, last - pd.Timedelta(days=27)), "end": last, "level": 95}
    helps = {
        "spend_change": "The total over the test, in the unit of the driver's column: money for "
        "spend, impressions for impressions. A cut is negative.",
        "lift": f"The total change in {show.literal(settings.target)} that the test caused, "
        "with what carried over after it. A loss is negative.",
    }
    with st.form(f"lift_tests:new:{st.session_state.get('lift_tests:added', 0)}", border=False):
        st.caption(
            "Your table should hold what was really spent and sold, the test included. Enter "
            "how far the test moved the driver from what it would otherwise have been."
        )
        driver = st.selectbox("Driver", numeric, width=560)
        # Dates are text too: a date field keeps a date that it refuses, and hands over its last.
        cells = zip(_LABELS.items(), [*st.columns(3), *st.columns(4)], strict=True)
        typed = {
            field: cell.text_input(label, str(given.get(field, "")), help=helps.get(field))
            for (field, label), cell in cells
        }
        if st.form_submit_button("Add the test", type="primary"):
            _add(driver, typed, first - _YEAR, last + _YEAR)


def _read(field: str, text: str, first: date, last: date) -> date | float:
    try:
        if field in ("start", "end"):
            return _day(text, first, last)
        if field == "level":
            return number_in(text.replace("%", ""), least=50, most=99.9) / 100
        return number_in(text)
    except InputError as error:
        raise InputError(f"{_LABELS[field]}: {error}") from error


def _day(text: str, first: date, last: date) -> date:
    try:
        day = datetime.strptime(re.sub("[/.]", "-", text.strip()), "%Y-%m-%d").date()
    except ValueError as error:
        raise InputError(f"“{text}” is not a date. Type the year first: 2025-03-31.") from error
    if not first <= day <= last:
        raise InputError(f"{day} is over a year from the records. Type {first} to {last}.")
    return day


def _add(driver: str | None, typed: dict[str, str], first: date, last: date) -> None:
    try:
        entry = {field: _read(field, text, first, last) for field, text in typed.items()}
        test = LiftTest.parse({"driver": driver, **entry}).model_dump(mode="json")
        if any({"level": 0.95} | other == test for other in stored()):
            raise InputError("That test is already in the list, and would count twice.")
    except InputError as error:
        st.error(show.literal(f"The test was not added. {error}"))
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
        f"({100 * test.level:g}% interval {interval(test.lower, test.upper)})."
    )
