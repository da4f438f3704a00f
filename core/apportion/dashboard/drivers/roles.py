"""The table in which the user gives each column its role."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.drivers.data.blanks import meanings_for
from apportion.drivers.data.neutral import KINDS
from apportion.projects.datasets import Dataset
from apportion.projects.roles import GROUPS, ROLES, SINGLE, UNUSED, Roles, role_of
from apportion.tables.columns import quoted
from apportion.wording import count, listing, number

_ORDER = ("Target", "Date", "Group", "Driver", "Non-confounder", "Confounder", UNUSED)
_KINDS = {label: kind for kind, label in KINDS.items()}
_SIGNS = {"Unknown": None, "Raises": "positive", "Lowers": "negative"}


def current() -> Roles:
    for name in GROUPS:
        workspace.choices(name)  # Marks them as choices about this page's data.
    return Roles(workspace.project().choices)


def are_confirmed(table: pd.DataFrame) -> bool:
    return current().are_confirmed(list(table.columns))


def fit_to(data: Dataset) -> None:
    if current().fit_to(data):
        _redraw()


def announce_new(table: pd.DataFrame) -> list[str]:
    """Warn of the columns that came after the roles were settled, and return them."""
    if new := current().new_among(list(table.columns)):
        warning = f"New in the table, and not used until you give a role: {quoted(new, most=30)}."
        st.warning(show.literal(warning), icon=":material/new_releases:")
    return new


def changes(table: pd.DataFrame) -> None:
    """Which columns came and went, with the usual answers."""

    def give(role: str) -> None:
        current().assign(new, role)
        _redraw()

    if current().absent and not are_confirmed(table):
        gone = (f"“{name}” ({role.lower()})" for name, role in current().absent.items())
        st.warning(show.literal(f"No longer in the table: {listing(gone, most=30)}."))
    if new := announce_new(table):
        with st.container(horizontal=True):
            label = "Make them drivers" if new[1:] else "Make it a driver"
            st.button(label, on_click=give, args=("Driver",))
            st.button("Leave out", on_click=give, args=(UNUSED,))


def blank_controls(table: pd.DataFrame) -> None:
    """What a blank means, for each column of numbers that has a role and blanks."""
    form = Form("drivers")
    used = [name for name, role in role_of(form.values).items() if role not in ("Date", "Group")]
    blanks = table[used].select_dtypes(["number", "bool", "boolean"]).isna().sum()
    blanks = blanks[blanks > 0].sort_values(ascending=False, kind="stable")
    names, meanings = list(blanks.index), meanings_for(form.values.get("date"))
    form.entries_for("blanks", names)
    if not names:
        return
    panel = st.expander(f"Blanks in {count(len(names), 'column')}", icon=":material/space_bar:")
    with panel, st.container(horizontal=True):
        for name in names:
            form.select(
                ("blanks", name),
                f"A blank in {show.literal(name)} is",
                list(meanings),
                format_func=meanings.get,
                placeholder=meanings["unknown"],
                width=320,
            )


def editor(table: pd.DataFrame, guessed_kinds: Mapping[str, str]) -> None:
    choices = workspace.choices("drivers")
    roles, kinds = role_of(choices), {**guessed_kinds, **choices.get("kinds", {})}
    signs = {sign: label for label, sign in _SIGNS.items()}
    sample = table.iloc[:: max(1, len(table) // 5000)]
    key = f"roles:{id(table)}:{st.session_state.get('roles:edition', 0)}"
    # The target and the drivers come first, but a row stays put while the table is being edited.
    by_role = sorted(table.columns, key=lambda name: _ORDER.index(roles.get(name, UNUSED)))
    rows = []
    for name in workspace.remembered("roles", (key, *table.columns), lambda: by_role):
        row: dict[str, Any] = {"Column": name, "Role": roles.get(name, UNUSED)}
        if row["Role"] == "Driver" and table[name].dtype.kind in "biuf":
            row["Kind"] = kinds.get(name, "").capitalize() or None
            row["Known effect"] = signs[choices.get("signs", {}).get(name)]
            row["Carry-over"] = "None" if name in choices.get("no_carry_over", ()) else "Learned"
        rows.append(row | {"Values": _described(sample[name])})
    headers = ["Column", "Role", "Kind", "Known effect", "Carry-over", "Values"]
    frame = pd.DataFrame(rows, columns=headers, dtype="string")
    pick = st.column_config.SelectboxColumn
    config = {
        "Role": pick(options=[*ROLES, UNUSED], required=True, help="Double-click to change."),
        "Kind": pick(
            options=list(_KINDS),
            help="An activity is compared with its lowest level, or with zero if it is paid for. "
            "A condition, such as price or temperature, is compared with its median.",
        ),
        "Known effect": pick(options=list(_SIGNS), help="If you are sure of a driver's direction."),
        "Carry-over": pick(
            options=["Learned", "None"], help="Adstock: whether it acts on later dates."
        ),
    }
    st.data_editor(
        frame if choices.get("date") else frame.drop(columns="Carry-over"),
        hide_index=True,
        column_config=config,
        disabled=["Column", "Values"],
        placeholder="",
        height="content" if len(frame) <= 16 else 560,
        key=key,
        on_change=partial(_apply_edits, key, frame),
    )


def bulk_editor(table: pd.DataFrame) -> None:
    def apply() -> None:
        current().assign(st.session_state["roles:columns"], st.session_state["roles:role"])
        st.session_state["roles:columns"] = []
        _redraw()

    columns, role, button = st.columns([4, 2, 1.3], vertical_alignment="bottom")
    label = "Change several columns at once"
    hint = "Type part of a name to select all that match"
    chosen = columns.multiselect(
        label, list(table.columns), key="roles:columns", placeholder=hint, filter_mode="contains"
    )
    wanted = role.selectbox("To the role", [*ROLES, UNUSED], index=1, key="roles:role")
    too_many = len(chosen) > 1 and ROLES.get(wanted) in SINGLE
    button.button("Set role", on_click=apply, disabled=not chosen or too_many, width="stretch")


def _apply_edits(key: str, shown: pd.DataFrame) -> None:
    choices = workspace.choices("drivers")
    for row, edits in st.session_state[key]["edited_rows"].items():
        name = shown["Column"].iloc[int(row)]
        if "Role" in edits:
            current().assign([name], edits["Role"])
        for header, field, meanings in (
            ("Kind", "kinds", _KINDS),
            ("Known effect", "signs", _SIGNS),
        ):
            if header in edits:
                choices.setdefault(field, {}).pop(name, None)
                if meaning := meanings.get(edits[header]):
                    choices[field][name] = meaning
        if "Carry-over" in edits:
            others = [other for other in choices.get("no_carry_over", ()) if other != name]
            choices["no_carry_over"] = others + [name] * (edits["Carry-over"] == "None")
        # The editor replays its edits, and a later one may take a single role from this row.
        if ROLES.get(edits.get("Role")) in SINGLE:
            _redraw()


def _redraw() -> None:
    st.session_state["roles:edition"] = st.session_state.get("roles:edition", 0) + 1


def _described(column: "pd.Series[Any]") -> str:
    values = column.dropna()
    if values.empty:
        return "Nothing"
    if column.dtype.kind == "M":
        return f"Dates, {values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"
    if column.dtype.kind == "b":
        return "Yes or no"
    if column.dtype.kind in "iuf":
        return f"Numbers, {number(values.min())} to {number(values.max())}"
    return f"Text: {listing(map(str, values.unique()), most=4)}"
