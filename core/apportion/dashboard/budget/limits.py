"""The controls for a plan's bounds, locks, minimum buys and other limits."""

from functools import partial
from typing import Any

import streamlit as st

from apportion.analyses.budget import ANALYSIS
from apportion.dashboard.budget import period
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.dashboard.widgets.fields import kept_as, number_in, typed_number
from apportion.drivers.budget import BudgetSettings, SpendLimit
from apportion.drivers.budget.given_limits import subjects
from apportion.drivers.budget.reference import Reference
from apportion.errors import InputError
from apportion.projects.aside import Aside
from apportion.wording import in_full, money


def editor(reference: Reference) -> None:
    choices = workspace.choices(ANALYSIS.key)
    reach = max(round(100 * choices.get("reach", BudgetSettings().reach)), 5)
    st.slider(
        "How far a driver may move by default",
        5,
        max(200, reach),
        step=5,
        format="±%d%%",
        help="Default bounds also stop where the data do. Your own bounds may go further.",
        **kept_as(
            "budget:reach%", reach, lambda far: choices.update(reach=far / 100), {"value": reach}
        ),
    )
    st.caption(
        show.literal(f"Amounts {reference.each}. For a contract, give the same least and most.")
    )
    for name in (name for name in reference.returns.channels if name in reference.steered):
        _channel(reference, choices, name)
    _others(reference, choices.setdefault("limits", []))
    setting_links.in_plain_view(ANALYSIS.key, "bounds", "locked", "limits", "minimum_buys")


def _channel(reference: Reference, choices: dict[str, Any], name: str) -> None:
    shown, is_locked = show.literal(name), name in choices["locked"]
    waiting = Aside(workspace.project().choices, ANALYSIS.key).waiting_entries(("bounds",))
    widths = [6, 3, 3, 3.6, 2.4] if reference.is_coming else [9, 3, 3, 2.4]
    about, *fields, lock = st.columns(widths, vertical_alignment="center")
    now = f"{reference.label}: {money(reference.amounts[name])}."
    now += " Give a most to plan it." * (name in reference.stopped or not reference.amounts[name])
    about.markdown(f"{shown}  \n:small[:gray[{show.literal(now)}]]")
    ends = (waiting | choices["bounds"]).get(name, (None, None))
    buys = choices.get("minimum_buys", {})
    entries = (
        ("Least", ends[0], partial(_bound, choices, name, 0)),
        ("Most", ends[1], partial(_bound, choices, name, 1)),
        (
            f"Minimum buy a {reference.week}" if reference.is_coming else "",
            buys.get(name),
            partial(_buy, choices, name),
        ),
    )
    for field, (word, value, save) in zip(fields, entries, strict=False):
        with field:
            typed_number(
                f"{word} for {shown}",
                f"bound:{word}:{name}",
                value,
                save,
                optional=True,
                min_value=0.0,
                placeholder=word,
                label_visibility="collapsed",
                disabled=is_locked,
            )
    lock.toggle(
        "Lock",
        **kept_as(f"lock:{name}", is_locked, partial(_lock, choices, name), {"value": is_locked}),
    )


def _others(reference: Reference, limits: list[dict[str, Any]]) -> None:
    dates = (
        period.moments(reference.records, reference.dates.sort_values())
        if reference.is_coming
        else []
    )
    for place, limit in enumerate(limits):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                show.literal(_in_words(SpendLimit.parse(limit), reference)), width="content"
            )
            st.button(
                "Remove",
                key=f"limit:{place}",
                on_click=limits.__delitem__,
                args=(place,),
                type="tertiary",
            )
    with st.form("limit"):
        dark = " A most of 0 makes those dates dark." * reference.is_coming
        st.caption(f"Limit a channel group, a group such as a region, or some dates.{dark}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = visit.current().words.name
            given: dict[str, Any] = {
                "on": st.selectbox("Limit on", subjects(reference), format_func=name, width=200)
            }
            typed = {
                "low": st.text_input("At least", width=110),
                "high": st.text_input("At most", width=110),
            }
            if dates:
                for field, label in (("start", "First date"), ("end", "Last date")):
                    given[field] = st.selectbox(label, dates, None, placeholder="Any", width=150)
                given["each_week"] = st.checkbox(f"In each {reference.week}")
            is_added = st.form_submit_button("Add the limit")
    if is_added:
        try:
            given |= {end: number_in(text, least=0) for end, text in typed.items() if text.strip()}
            limits.append(SpendLimit.parse(given).model_dump(mode="json"))
        except InputError as error:
            st.error(show.literal(error))
        else:
            st.rerun()


def _in_words(limit: SpendLimit, reference: Reference) -> str:
    ends = (("at least", limit.low), ("at most", limit.high))
    amounts = " and ".join(f"{word} {in_full(end)}" for word, end in ends if end is not None)
    dates = "".join(
        f" {word} {at}" for word, at in (("from", limit.start), ("to", limit.end)) if at is not None
    )
    return f"{limit.on}: {amounts}{f' in each {reference.week}' if limit.each_week else ''}{dates}"


def _bound(choices: dict[str, Any], name: str, end: int, value: float | None) -> None:
    ends = list(choices["bounds"].pop(name, (None, None)))
    ends[end] = value
    if ends != [None, None]:
        choices["bounds"][name] = ends


def _buy(choices: dict[str, Any], name: str, value: float | None) -> None:
    buys = choices.setdefault("minimum_buys", {})
    buys.pop(name, None)
    buys |= {name: value} if value else {}


def _lock(choices: dict[str, Any], name: str, is_locked: bool) -> None:
    choices["locked"] = [other for other in choices["locked"] if other != name] + [name] * is_locked
