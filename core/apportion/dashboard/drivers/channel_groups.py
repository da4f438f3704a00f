"""Where the user nests drivers in channel groups."""

from functools import partial

import streamlit as st

from apportion.analyses.drivers import ANALYSIS
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.fields import kept_as
from apportion.dashboard.widgets.markdown import field_label
from apportion.drivers.channel_groups import Nesting, check_nesting
from apportion.errors import InputError
from apportion.tables.columns import tidy_name

_NEW, _REFUSED = "channel_groups:new", "channel_groups:refused"


def editor() -> None:
    choices = workspace.choices(ANALYSIS.key)
    nesting: Nesting = choices.get("channel_groups", {})
    columns = list(workspace.project().datasets[ANALYSIS.key].table.columns)

    def save(group: str, members: list[str]) -> None:
        choices["channel_groups"] = {**choices.get("channel_groups", {}), group: members}

    def remove(group: str) -> None:
        """Its members move up to the group that held it, if one did."""
        held = dict(choices["channel_groups"])
        freed = held.pop(group)
        choices["channel_groups"] = {
            name: [new for old in members for new in (freed if old == group else [old])]
            for name, members in held.items()
        }

    def add() -> None:
        name, st.session_state[_NEW] = tidy_name(st.session_state[_NEW]), ""
        try:
            if name:
                check_nesting({name: ()}, [*columns, *nesting])
                save(name, [])
        except InputError as error:
            st.session_state[_REFUSED] = str(error)

    st.caption("Each group gets subtotals, such as Digital for Search and Social. Groups can nest.")
    for group, members in nesting.items():
        free = _free_for(group, nesting, choices.get("drivers", []))
        bound = kept_as(
            f"channel_groups:in:{group}", list(members), partial(save, group), {"default": members}
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.multiselect(
                field_label(group),
                list(dict.fromkeys([*members, *free])),
                format_func=visit.current().words.name,
                placeholder="Choose its drivers",
                width=420,
                wrap=True,
                **bound,
            )
            st.button("Remove", f"channel_groups:remove:{group}", on_click=remove, args=(group,))
    st.text_input("New group", key=_NEW, on_change=add, placeholder="Type its name", width=420)
    if refused := st.session_state.pop(_REFUSED, ""):
        st.error(show.literal(refused))


def _free_for(group: str, nesting: Nesting, drivers: list[str]) -> list[str]:
    """What is in no group yet, less the outermost group around this one."""
    parents = {member: name for name, members in nesting.items() for member in members}
    outermost = group
    for _ in nesting:
        outermost = parents.get(outermost, outermost)
    return [name for name in (*drivers, *nesting) if name not in parents and name != outermost]
