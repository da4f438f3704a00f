"""Sending an experiment's result to the mix model, as a lift test."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.budget import lift_tests
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.records import Records
from apportion.drivers.tested_groups import where_it_ran
from apportion.errors import InputError
from apportion.impact import GeoTestResult
from apportion.impact.geo.measures import TEST
from apportion.tables.columns import plain
from apportion.wording import listing


def send(fields: Mapping[str, Any]) -> None:
    """It replaces an earlier reading of the same test, which would otherwise count twice."""
    with show.refusals():
        test = LiftTest.parse(fields).model_dump(mode="json")
    sent = lift_tests.stored()
    earlier = [other for other in sent if _is_same(test, other)]
    sent[:] = [*(other for other in sent if other not in earlier), test]
    replaced = listing(dict.fromkeys(other["driver"] for other in earlier))
    instead = f", in place of the one that was sent for {replaced}" * bool(earlier)
    st.success(show.literal(f"Sent. The mix model will use it for {test['driver']}{instead}."))
    st.page_link("pages/calibration.py", label="See the lift tests")


def offer_geo_test(result: GeoTestResult) -> None:
    with st.container(border=True):
        st.markdown("**Correct the mix model with this test**")
        try:
            _offer(result)
        except InputError as error:
            st.info(show.literal(error))
            st.page_link(ANALYSIS.start_page, label="Set up the mix model")


def _offer(result: GeoTestResult) -> None:
    settings, project = result.settings, workspace.project()
    if ANALYSIS.key not in project.datasets or not project.choices.get(ANALYSIS.key):
        raise InputError(f"That needs a mix model whose target is {settings.metric}.")
    records = drivers.records()
    groups = where_it_ran(records, result.treated, "group")
    names = [name for name in records.settings.drivers if records.kinds[name] != "category"]
    form, spent = Form("geo_lift_test"), plain(settings.spend or "")
    likely = [name for name in names if plain(records.costs.money_column(name)) == spent]
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with first:
        label, guess = "Channel that was tested", next(iter(likely), None)
        driver = form.select(("driver", spent), label, names, guess)
    change = result.row(TEST, "spend_change").estimate if "roi" in result.measures else None
    if driver and (change is None or not _is_in_money(records, driver)):
        with second:
            about = "In the unit of the driver's column, over the whole test. A cut is negative."
            change = form.number(("change", driver), "Change in the driver", None, help=about)
    if likely and driver and driver not in likely:
        said = f"The test measured a change in {settings.spend}, and not in {driver}."
        st.warning(show.literal(f"{said} Its lift would go to the wrong channel."))
    if plain(records.settings.target) != plain(settings.metric):
        said = f"The model explains {records.settings.target}, and the test {settings.metric}."
        st.warning(
            show.literal(f"{said} Send it only if they are the same thing, in the same unit.")
        )
    is_ready = bool(driver and change)
    if third.button("Send to the mix model", icon=":material/send:", disabled=not is_ready):
        send(result.lift_test(str(driver), change) | {"groups": groups})


def _is_in_money(records: Records, driver: str) -> bool:
    """A count, such as impressions, has a price or a column of costs beside it."""
    return records.costs[driver] in (driver, 0.0, 1.0)


def _is_same(test: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """The channel may differ, since a test can be sent to the wrong one."""
    if not test["groups"]:  # Two arms of one experiment share their driver and their dates.
        return any(
            all(other.get(key) == test[key] for key in keys)
            for keys in (("driver", "start", "spend_change"), ("start", "lift"))
        )
    overlaps = other["start"] <= test["end"] and test["start"] <= other["end"]
    is_there = set(other.get("groups", ())) == set(test["groups"])
    is_then = all(other[key] == test[key] for key in ("start", "end"))
    return bool(is_there and (is_then or (overlaps and other["driver"] == test["driver"])))
