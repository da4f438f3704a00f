"""The controls in which the user says what feeds what."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import streamlit as st

from apportion.dashboard.drivers import results
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import setting_links, show
from apportion.drivers.records import Records
from apportion.errors import InputError
from apportion.projects.aside import Aside
from apportion.projects.roles import role_of
from apportion.report.funnel import diagram
from apportion.wording import listing


def editor() -> None:
    choices = workspace.choices("drivers")
    roles = role_of(choices)
    names = [name for name, role in roles.items() if role not in ("Date", "Group")]
    aside = Aside(workspace.project().choices, "drivers")
    said = aside.narrow(("feeds",), lambda link, _: set(link) <= set(names), [])
    setting_links.in_plain_view("drivers", "feeds")
    records = None
    with suppress(InputError):  # A link that is refused must still show, to be removed.
        records = results.records()
    is_open = bool(said or (records and records.noticed) or setting_links.is_sought())
    with st.expander("What feeds what", is_open, icon=":material/conversion_path:"):
        st.caption(
            "Link two variables where one moves the other, as TV moves search queries. "
            "The first is then credited with what it does through the second."
        )
        _new_link([name for name in names if roles[name] != "Target"])
        with st.container(horizontal=True):
            for place, (feeder, fed) in enumerate(said):
                st.button(
                    show.literal(f"{feeder} → {fed}"),
                    key=f"links:{place}",
                    on_click=_remove,
                    args=([feeder, fed],),
                    icon=":material/close:",
                    help="Remove this link",
                )
        if records:
            proposal(records)
            show.chart(diagram(records))


def proposal(records: Records) -> None:
    """One click accepts the links that the data suggested."""
    if links := listing(f"{feeder} feeds {fed}" for feeder, fed in records.noticed):
        label = show.literal(f"Confirm that {links}")
        st.button(label, on_click=_add, args=(records.noticed,), icon=":material/link:")


def _new_link(names: Sequence[str]) -> None:
    def add() -> None:
        _add([(st.session_state["links:feeder"], st.session_state["links:fed"])])
        st.session_state["links:feeder"] = st.session_state["links:fed"] = None

    start, end, button = st.columns([3, 3, 1.3], vertical_alignment="bottom")
    named = visit.current().words.name
    feeder = start.selectbox("This variable", names, None, named, key="links:feeder")
    fed = end.selectbox("Feeds", names, None, named, key="links:fed")
    unready = feeder is None or fed in (None, feeder)
    button.button("Add link", on_click=add, disabled=unready, width="stretch")


def _add(links: Iterable[Sequence[str]]) -> None:
    choices = workspace.choices("drivers")
    for link in map(list, links):
        _remove(link)
        choices["feeds"].append(link)


def _remove(link: list[str]) -> None:
    choices = workspace.choices("drivers")
    choices["feeds"] = [list(other) for other in choices.get("feeds", ()) if list(other) != link]
