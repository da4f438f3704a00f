"""The table in which the user gives each column its role."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from apportion.dashboard import workspace
from apportion.drivers.guessing import guess_roles
from apportion.wording import listing, number

ROLES = {
    "Target": "target",
    "Driver": "drivers",
    "Confounder": "confounders",
    "Non-confounder": "non_confounders",
    "Date": "date",
    "Group": "group",
}
UNUSED = "Not used"
_ORDER = ("Target", "Date", "Group", "Driver", "Non-confounder", "Confounder", UNUSED)
_SINGLE = ("target", "date", "group")
_KINDS = {"Activity": "activity", "Condition": "condition"}
_SIGNS = {"Unknown": None, "Raises": "positive", "Lowers": "negative"}


def role_of(choices: Mapping[str, Any]) -> dict[str, str]:
    """The role of each column that has one."""
    return {
        name: role
        for role, field in ROLES.items()
        for name in ([choices.get(field)] if field in _SINGLE else choices.get(field, ()))
        if name is not None
    }


def are_confirmed(table: pd.DataFrame) -> bool:
    named = role_of(workspace.choices("drivers"))
    is_guess = "guessed_for" in workspace.choices("roles")
    return bool(named) and not is_guess and set(named) <= set(table.columns)


def confirm() -> None:
    workspace.choices("roles").clear()


def fit_to(table: pd.DataFrame) -> None:
    """Guess the roles of a new table. Whatever the user said of columns that remain is kept."""
    choices, columns = workspace.choices("drivers"), set(table.columns)
    named, unconfirmed = role_of(choices), workspace.choices("roles")
    # A guess is stale once the columns change, as when the file with the sales is joined.
    is_stale = set(unconfirmed.get("guessed_for", columns)) != columns
    if named and set(named) <= columns and not is_stale:
        return
    for field in ("kinds", "neutral", "signs", "states"):
        choices[field] = {name: v for name, v in choices.get(field, {}).items() if name in columns}
    choices["no_carry_over"] = [
        name for name in choices.get("no_carry_over", ()) if name in columns
    ]
    choices["lift_tests"] = [t for t in choices.get("lift_tests", ()) if t["driver"] in columns]
    for arcs in ("required_arcs", "forbidden_arcs"):
        network = choices.setdefault("network", {})
        network[arcs] = [arc for arc in network.get(arcs, ()) if set(arc) <= columns]
    if choices.get("target") in columns and named != unconfirmed.get("guessed"):
        assign(set(named) - columns, UNUSED)
    else:
        guess = guess_roles(table)
        choices.update(guess, kinds=guess["kinds"] | choices["kinds"])
        unconfirmed["guessed"] = role_of(choices)
    unconfirmed["guessed_for"] = list(table.columns)
    _redraw()


def assign(names: Iterable[str], role: str) -> None:
    choices = workspace.choices("drivers")
    for name in names:
        if role != "Driver":  # In a saved project, its cost would count as fixed spend.
            workspace.project().choices.get("budget", {}).get("costs", {}).pop(name, None)
        for field in ROLES.values():
            if field in _SINGLE:
                taken = choices.get(field)
                choices[field] = (
                    name if field == ROLES.get(role) else None if taken == name else taken
                )
            elif (field == ROLES.get(role)) != (name in choices.get(field, ())):
                members = choices.get(field, ())
                joining = [] if name in members else [name]
                choices[field] = [*(member for member in members if member != name), *joining]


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
            row["Kind"] = kinds.get(name, "activity").capitalize()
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
            help="An activity, such as spend, is compared with its lowest level. "
            "A condition, such as price or temperature, is compared with its median.",
        ),
        "Known effect": pick(options=list(_SIGNS), help="If you are sure of a driver's direction."),
        "Carry-over": pick(options=["Learned", "None"], help="Whether it acts on later dates."),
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
        assign(st.session_state["roles:columns"], st.session_state["roles:role"])
        st.session_state["roles:columns"] = []
        _redraw()

    columns, role, button = st.columns([4, 2, 1.3], vertical_alignment="bottom")
    label = "Change several columns at once"
    hint = "Type part of a name to select all that match"
    chosen = columns.multiselect(
        label, list(table.columns), key="roles:columns", placeholder=hint, filter_mode="contains"
    )
    wanted = role.selectbox("To the role", [*ROLES, UNUSED], index=1, key="roles:role")
    too_many = len(chosen) > 1 and ROLES.get(wanted) in _SINGLE
    button.button("Set role", on_click=apply, disabled=not chosen or too_many, width="stretch")


def _apply_edits(key: str, shown: pd.DataFrame) -> None:
    choices = workspace.choices("drivers")
    for row, edits in st.session_state[key]["edited_rows"].items():
        name = shown["Column"].iloc[int(row)]
        if "Role" in edits:
            assign([name], edits["Role"])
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
        if ROLES.get(edits.get("Role")) in _SINGLE:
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
