"""Single widgets that show a stored value, and hand each change back."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from apportion.dashboard.widgets.markdown import field_label, literal
from apportion.errors import InputError
from apportion.tables.parse.numbers import read_lone_number
from apportion.wording import in_full


def kept_as(
    key: str, value: Any, save: Callable[[Any], object], start: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Keywords for a widget that shows `value`, and hands each change to `save`.

    `start` says the same value in the widget's own keywords, such as {"index": 2}. A widget in a
    popover needs it: the browser builds that one late, from its default, and sends that back.
    """
    # Saving in the callback, before the page runs, keeps results above the widget current.
    bound = {"key": key, "on_change": lambda: save(st.session_state[key])}
    if key in st.session_state and st.session_state[key] == value:
        return bound | dict(start or {})
    st.session_state[key] = value
    return bound


def typed_number(
    label: str,
    key: str,
    value: float | None,
    save: Callable[[Any], object],
    *,
    optional: bool = False,
    whole: bool = False,
    min_value: float = -math.inf,
    max_value: float = math.inf,
    **more: Any,
) -> None:
    """A field that reads a number as a file's is read. An `optional` one saves None when empty.

    An entry that is refused, here or by an `InputError` from `save`, stays in the field with the
    reason under it, and changes nothing. Other keywords go to `st.text_input`.
    """
    refusal_key = f"{key}:refused"

    def take(text: str) -> None:
        st.session_state.pop(refusal_key, None)
        # The label gives the unit, so "5%" there is 5.
        digits = text.replace("%", "") if label.endswith(("(%)", "(points)")) else text
        try:
            is_left_empty = optional and not text.strip()
            save(None if is_left_empty else number_in(digits, whole, min_value, max_value))
        except InputError as error:
            st.session_state[refusal_key] = (value, text, str(error))

    shown = "" if value is None else in_full(value)
    beside, text, reason = st.session_state.get(refusal_key, (value, shown, ""))
    if beside != value:
        del st.session_state[refusal_key]
        text, reason = shown, ""
    with st.container(gap=None, width=more.pop("width", "stretch")):
        st.text_input(field_label(label), **kept_as(key, text, take, {"value": text}), **more)
        if reason:
            in_use = f"{shown} is still used." if shown else "The entry is not used."
            st.markdown(f":small[:red[:material/error: {literal(f'{reason} {in_use}')}]]")


def number_in(
    text: str, whole: bool = False, least: float = -math.inf, most: float = math.inf
) -> float:
    """The number that was typed, or an `InputError` that says what to type instead."""
    if not text.strip():
        raise InputError("Type a number.")
    value = read_lone_number(text)
    if whole and not value.is_integer():
        raise InputError("Type a whole number.")
    if not least <= value <= most:
        low, high = in_full(least), in_full(most)
        if math.isinf(least) or math.isinf(most):
            raise InputError(f"Type {f'{low} or more' if value < least else f'{high} or less'}.")
        raise InputError(f"Type a number from {low} to {high}.")
    return int(value) if whole else value
