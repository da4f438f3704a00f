"""The Geo test page's controls, for a readout and for a design."""

import streamlit as st

from apportion.analyses import geo_design, geo_test
from apportion.dashboard.impact import choosing
from apportion.dashboard.impact.choosing import ColumnForm
from apportion.dashboard.shell import workspace
from apportion.impact import columns
from apportion.impact.geo.measures import TEST
from apportion.impact.geo.regions import region_names
from apportion.tables.kinds import impact_roles
from apportion.tables.kinds.treatments import MOST_GROUPS

_WANTED = "One row a region and period, with the metric"


def readout_settings() -> None:
    wanted = f"{_WANTED}, from well before the test until after it. Spend is welcome too."
    with choosing.panel(geo_test.ANALYSIS, wanted=wanted) as form:
        chosen, regions = _columns(form)
        periods = form.periods(chosen["period"])
        first, second, third = st.columns([2, 1, 1])
        with first:
            treated = form.several(
                "treated", "Treated regions", regions, placeholder="Choose, or flag"
            )
        with second:
            form.select("start", "Start", periods)
        with third:
            form.select("end", "End", periods, placeholder="The last treated")
        planned = _planned_among(regions)
        if planned and not treated and st.button("Use the regions of the design", type="tertiary"):
            form.values["treated"] = planned
            st.rerun()
        returns, flags, more = st.tabs(["ROI", "A column of flags", "More"])
        with returns:
            _returns(form)
        with flags:
            _flags(form)
        with more:
            _more(form, regions)
    choosing.need(**chosen)


def design_settings() -> None:
    wanted = f"{_WANTED}, over a history that is some three times as long as the test."
    with choosing.panel(geo_design.ANALYSIS, wanted=wanted) as form:
        chosen, regions = _columns(form)
        first, second, third = st.columns(3)
        with first:
            usual = "28 days, or 4 periods"
            form.number("periods", "Length in periods", None, step=1, placeholder=usual)
        with second:
            form.number("count", "Test regions", None, step=1, placeholder="A tenth of all")
        with third:
            about = "It turns the lift that can be detected into the spend that is needed."
            form.number("expected_roi", "Expected ROI", 1.0, help=about)
        limits, money, more = st.tabs(["Regions", "Budget", "More"])
        with limits:
            _limits(form, regions)
        with money:
            first, second, third = st.columns(3)
            with first:
                form.number("budget", "Budget", None, help="The most to add to spend, or to cut.")
            with second:
                form.value_of_metric()
            with third:
                form.number("power", "Power", 0.8, help="How often the detectable lift is found.")
        with more:
            _more(form, regions)
    choosing.need(**chosen)


def _planned_among(regions: list[str]) -> list[str]:
    """The regions of the project's latest design, if this table has them all."""
    design = workspace.project().records.get(geo_design.ANALYSIS.key)
    planned = (
        [name for name in design.result.measure("share").index if name != TEST] if design else []
    )
    return planned if set(planned) <= set(regions) else []


def _columns(form: ColumnForm) -> tuple[dict[str, str | None], list[str]]:
    """The three that both tasks need, and the names of the regions."""
    first, second, third = st.columns(3)
    with second:
        period = form.period()
    with first:
        region = form.column("region", "Region", impact_roles.units(form))
    with third:
        metric = form.metric()
    names = list(region_names(columns.identifiers(form.table, region)[1])) if region else []
    return {"region": region, "period": period, "metric": metric}, names


def _returns(form: ColumnForm) -> None:
    first, second, third, fourth = st.columns(4, vertical_alignment="bottom")
    with first:
        about = "What each region spent on the tested channel. The change is measured from it."
        form.column("spend", "Spend", help=about)
    with second:
        about = "The total that the test added. Where it cut spend, a negative amount."
        form.number("spend_change", "Or the change in spend", None, help=about)
    with third:
        about = "Periods after the end in which the lift may go on. They count towards ROI."
        form.number("cooldown", "Cool-down", 0, help=about)
    with fourth:
        form.value_of_metric()


def _flags(form: ColumnForm) -> None:
    first, second = st.columns(2)
    with first:
        about = (
            "Yes or no on each row, or each region's group or start. It stands in for the above."
        )
        column = form.column("treated_at", "Treated at", help=about)
    with second:
        has_groups = column is not None and form.table[column].nunique() <= MOST_GROUPS
        found = (
            columns.labels(form.table, column).with_blanks().names if column and has_groups else []
        )
        form.several("treated_groups", "Treated groups", found, placeholder="From their names")


def _limits(form: ColumnForm, regions: list[str]) -> None:
    first, second, third, fourth = st.columns([2, 2, 1, 1])
    with first:
        form.several("include", "Must be treated", regions)
    with second:
        form.several(
            "exclude", "Must not be treated", regions, help="They still serve as controls."
        )
    about = "Of the metric, in all test regions together, such as 0.2."
    with third:
        form.number("min_share", "Least share", 0.0, help=about)
    with fourth:
        form.number("max_share", "Greatest share", None, help=about, placeholder="0.5")


def _more(form: ColumnForm, regions: list[str]) -> None:
    first, second = st.columns([2, 1])
    with first:
        about = "Neither treated nor controls, such as neighbours that see the advertising."
        form.several("left_out", "Regions to leave out", regions, help=about)
    with second:
        form.level()
    form.missing_periods()
