"""The Lift tests page's controls, the fit without the tests, and what to test next."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.budget import costs
from apportion.dashboard.budget import results as budget
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import kept_as, number_in
from apportion.drivers import DriverResult, LiftTest
from apportion.drivers.budget.next_test import next_test
from apportion.drivers.lift_tests import EVERYWHERE
from apportion.drivers.records import Records
from apportion.drivers.tested_groups import groups_of
from apportion.errors import InputError
from apportion.report.next_test import ranking
from apportion.tables.periods.calendar import Calendar
from apportion.wording import interval, number, outcome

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


def what_to_test(fitted: DriverResult) -> None:
    st.divider()
    if costs.unconfirmed(fitted):
        st.caption("To see which channel is most worth testing, first say which drivers are spend.")
        show.onward(costs.PAGE)
        return
    try:
        plan = budget.plan()
        found = workspace.remembered("next test", plan, lambda: next_test(plan))
    except InputError as error:
        st.caption(show.literal(f"No channel can be suggested for the next test. {error}"))
        return
    show.sentence(found.summary)
    show.table(ranking(found))


def listed() -> None:
    groups: list[str] = []
    with suppress(InputError):  # The page goes on to say what is wrong.
        groups = list(drivers.records().groups)
    for place, entry in enumerate(tests := stored()):
        about, *where, button = st.columns(
            [4, 2, 1] if groups or entry.get("groups") else [6, 1], vertical_alignment="center"
        )
        about.markdown(_described(entry))
        for cell in where:
            named, key = list(entry.get("groups", ())), f"lift_tests:groups:{place}"
            bound = kept_as(key, named, partial(entry.__setitem__, "groups"), {"default": named})
            with cell:
                _groups_field([*groups, *named], label_visibility="collapsed", **bound)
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
        left, right = st.columns(2)
        chosen: dict[str, Any] = {"driver": left.selectbox("Driver", numeric)}
        with right:
            chosen["groups"] = _groups_field(list(records.groups)) if records.groups else []
        # Dates are text too: a date field keeps a date that it refuses, and hands over its last.
        cells = zip(_LABELS.items(), [*st.columns(3), *st.columns(4)], strict=True)
        typed = {
            field: cell.text_input(label, str(given.get(field, "")), help=helps.get(field))
            for (field, label), cell in cells
        }
        if st.form_submit_button("Add the test", type="primary"):
            _add(records, chosen, typed, first - _YEAR, last + _YEAR)


def _groups_field(groups: list[str], **more: Any) -> list[str]:
    options = list(dict.fromkeys([EVERYWHERE, *groups]))
    return st.multiselect("Where it ran", options, placeholder="Find it in the records", **more)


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


def _add(
    records: Records, chosen: dict[str, Any], typed: dict[str, str], first: date, last: date
) -> None:
    try:
        entry = {field: _read(field, text, first, last) for field, text in typed.items()}
        groups_of(parsed := LiftTest.parse(chosen | entry), records)  # It asks where it must.
        test = parsed.model_dump(mode="json")
        if any({"level": 0.95, "groups": []} | other == test for other in stored()):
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
        f"{number(test.spend_change, signed=True)} brought "
        + show.literal(
            f"{outcome(test.lift, signed=True)} "
            f"({100 * test.level:g}% interval {interval(test.lower, test.upper, outcome)})."
        )
    )
