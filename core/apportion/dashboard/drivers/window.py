"""The one control for the groups and dates that the driver and money pages answer for."""

import datetime as dt
from contextlib import suppress
from typing import TypeAlias

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.budget import period
from apportion.dashboard.drivers import results as drivers
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.fields import kept_as
from apportion.dashboard.widgets.forms import Form
from apportion.dashboard.widgets.markdown import field_label
from apportion.drivers.records import Records
from apportion.drivers.settings import Moment
from apportion.drivers.window import ends_of, stretches
from apportion.errors import InputError
from apportion.projects.aside import Aside
from apportion.wording import count

_Ends: TypeAlias = tuple[Moment | None, Moment | None]
_FIELDS = ("window_from", "window_to")
_OTHER = "Other dates"
_QUARTERS = 4  # Those that a quarterly review looks back on.
_MEANING = "The fit uses every record. The answers on all these pages are about those chosen here."


def control() -> None:
    drivers.require_roles()
    with suppress(InputError):  # The page goes on to say what is wrong.
        records = drivers.records()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            if records.calendar:
                _dates(records)
            if records.groups:
                _groups(records)


def _key(name: str) -> str:
    """Each page has its own, as Streamlit resets a widget whose key outlives its page."""
    return f"{name}:{st.session_state.get('page')}"


def _groups(records: Records) -> None:
    setting_links.in_plain_view(ANALYSIS.key, "only")
    chosen = list(workspace.project().settings(ANALYSIS).only)

    def save(groups: list[str]) -> None:
        with period.changing_groups():
            Aside(workspace.project().choices, ANALYSIS.key).choose(("only",), groups)

    st.multiselect(
        field_label(show.literal(records.settings.group)),
        list(records.groups),
        placeholder="All",
        help=_MEANING,
        width=420,
        **kept_as(_key("only"), chosen, save, {"default": chosen}),
    )


def _dates(records: Records) -> None:
    form = Form(ANALYSIS.key)
    setting_links.in_plain_view(ANALYSIS.key, *_FIELDS)
    settings, offers = workspace.project().settings(ANALYSIS), _offers(records)
    ends = (settings.window_from, settings.window_to)
    shown = next((label for label in offers if offers[label] == ends), _OTHER)
    shown = _OTHER if st.session_state.get("window:other") else shown

    def keep(field: str, end: Moment | None) -> None:
        form.values[field] = end.isoformat() if isinstance(end, dt.date) else end

    def choose(label: str) -> None:
        st.session_state["window:other"] = label == _OTHER
        for field, end in zip(_FIELDS, offers.get(label, ()), strict=False):
            keep(field, end)

    def slide(chosen: tuple[Moment, Moment]) -> None:
        # An end that is at the edge follows the data when they are replaced.
        for field, end, edge in zip(_FIELDS, chosen, ends_of(records), strict=True):
            keep(field, None if end == edge else end)

    labels, key = [*offers, _OTHER], _key("window")
    bound = kept_as(key, shown, choose, {"index": labels.index(shown)})
    st.selectbox("Window", labels, help=_MEANING, width=240, **bound)
    if shown == _OTHER:
        times = records.times if records.numbering else records.times.dt.date
        steps = sorted(set(times.tolist()))
        start, end = (
            edge if at is None else at for at, edge in zip(ends, ends_of(records), strict=True)
        )
        inside = [at for at in steps if start <= at <= end] or steps
        first, last = inside[0], inside[-1]
        key = f"{key}:{first}:{last}:{len(steps)}"
        st.select_slider(
            "From and to",
            steps,
            (first, last),
            key=key,
            on_change=lambda: slide(st.session_state[key]),
        )


def _offers(records: Records) -> dict[str, _Ends]:
    assert records.calendar
    assert records.periods is not None
    offers: dict[str, _Ends] = {"All records": (None, None)}
    for periods in map(records.calendar.periods_in, ("year", "quarter")):
        is_recent = records.periods > records.periods.max() - periods
        if periods > 1 and not is_recent.all():
            first, _ = ends_of(records.subset(is_recent.nonzero()[0]))
            offers[f"The last {count(periods, records.calendar.unit)}"] = (first, None)
    named = dict(stretches(records)) | dict([*stretches(records, quarters=True)][-_QUARTERS:])
    return offers | {label: ends_of(records.subset(at)) for label, at in named.items()}
