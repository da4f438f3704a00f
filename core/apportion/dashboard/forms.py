"""Widgets whose values live in the project, so that they outlast a page switch or a refresh."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, TypeAlias, TypeVar

import streamlit as st

from apportion.dashboard import workspace

T = TypeVar("T")
Field: TypeAlias = str | tuple[str, ...]


def kept_as(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keywords for a widget that shows `value`, and hands each change to `save`."""
    # Saving in the callback, before the page runs, keeps results above the widget current.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: save(st.session_state[key])}


class Form:
    """Widgets that edit the choices stored under `name`.

    Under an analysis's key each field is one of its settings, and "a.b" or ("a", "b") is a nested
    one. A stored value that is no longer on offer gives way to the default.
    Other keywords go to Streamlit.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.values = workspace.choices(name)

    def select(
        self, field: Field, label: str, options: Sequence[T], default: T | None = None, **more: Any
    ) -> T | None:
        """A drop-down list that can be left empty."""
        stored = self._stored(field, default)
        value = stored if stored is None or stored in options else default
        bound = self._bind(field, value)
        selected: T | None = st.selectbox(label, options, index=None, **bound, **more)
        return selected

    def pick(
        self, field: Field, label: str, options: Mapping[T, str], *, row: bool = False, **more: Any
    ) -> T:
        """One of some labelled options, by default the first, as a list or a row of buttons."""
        stored = self._stored(field, None)
        bound = self._bind(field, stored if stored in options else next(iter(options)))
        widget: Any = st.segmented_control if row else st.selectbox
        more |= {"required": True} if row else {}
        picked: T = widget(label, list(options), format_func=options.get, **bound, **more)
        return picked

    def several(
        self, field: Field, label: str, options: Sequence[T], default: Sequence[T] = (), **more: Any
    ) -> list[T]:
        stored = self._stored(field, default)
        value = [item for item in stored if item in options] or list(default if stored else ())
        return st.multiselect(label, options, **self._bind(field, value), **more)

    def number(self, field: Field, label: str, default: float | None, **more: Any) -> Any:
        """Whole numbers if `default` is an int; with a default of None it can be left empty."""
        more |= {"value": None} if default is None else {}
        return st.number_input(label, **self._bind(field, self._stored(field, default)), **more)

    def slider(self, field: Field, label: str, default: Any, **more: Any) -> Any:
        bound = self._bind(field, self._stored(field, default))
        return st.slider(label, **bound, **more)

    def span(self, field: Field, label: str, first: Any, last: Any) -> tuple[Any, Any]:
        """A part of the range between two dates or whole numbers; at first, all of it."""
        if first == last:
            return first, last
        # JSON has no dates, so what is stored is each end's distance from its limit.
        step = timedelta(days=1) if isinstance(first, date) else 1
        (group, leaf), key = self._place(field), f"{self.name}:{field}:{first}:{last}"
        before, after = group.get(leaf, (0, 0))
        start, end = first + before * step, last - after * step

        def save() -> None:
            start, end = st.session_state[key]
            group[leaf] = [(start - first) // step, (last - end) // step]

        ends = (start, end) if start <= end else (first, last)
        return st.slider(label, first, last, ends, key=key, on_change=save)

    def level(self, *, row: bool = False) -> None:
        """The level of the intervals."""
        levels = sorted({0.8, 0.9, 0.95, 0.99, self.values.setdefault("level", 0.95)})
        self.pick("level", "Intervals", {level: f"{level * 100:g}%" for level in levels}, row=row)

    def toggle(self, field: Field, label: str, default: bool = False, **more: Any) -> bool:
        return st.toggle(label, **self._bind(field, self._stored(field, default)), **more)

    def text(self, field: Field, label: str, default: str = "", **more: Any) -> str:
        return str(st.text_input(label, **self._bind(field, self._stored(field, default)), **more))

    def _place(self, field: Field) -> tuple[dict[str, Any], str]:
        *parents, leaf = field.split(".") if isinstance(field, str) else field
        group = self.values
        for parent in parents:
            group = group.setdefault(parent, {})
        return group, leaf

    def _stored(self, field: Field, default: Any) -> Any:
        group, leaf = self._place(field)
        return group.get(leaf, default)

    def _bind(self, field: Field, value: Any) -> dict[str, Any]:
        group, leaf = self._place(field)
        group[leaf] = value
        return kept_as(f"{self.name}:{field}", value, lambda given: group.update({leaf: given}))
