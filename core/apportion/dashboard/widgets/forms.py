"""Widgets whose values live in the project, so that they outlast a page switch or a refresh."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, TypeAlias, TypeVar

import streamlit as st

from apportion import analyses
from apportion.dashboard.shell import visit, workspace
from apportion.dashboard.widgets.fields import kept_as, typed_number
from apportion.dashboard.widgets.markdown import field_label
from apportion.projects.aside import UNFIT, Aside, Place, parent_of

__all__ = ["Form", "kept_as", "typed_number"]

T = TypeVar("T")
Field: TypeAlias = str | tuple[str, ...]


class Form:
    """Widgets that edit the choices stored under `name`.

    Under an analysis's key each field is one of its settings, and "a.b" or ("a", "b") is a nested
    one. A stored value that is not on offer gives way to the default, and returns with its offer.
    Other keywords go to Streamlit.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.values = workspace.choices(name)
        self._aside = Aside(workspace.project().choices, name)

    def select(
        self, field: Field, label: str, options: Sequence[T], default: T | None = None, **more: Any
    ) -> T | None:
        """A drop-down list that can be left empty."""
        more.setdefault("format_func", _shown())
        value: T | None = self._settle(
            field, default, lambda choice: choice if choice is None or choice in options else UNFIT
        )

        def draw(key: str) -> None:
            # A list with a default cannot be emptied, so this one is told its value on every run.
            st.session_state[key] = value
            st.selectbox(
                field_label(label), options, None, **kept_as(key, value, self._saver(field)), **more
            )

        self._offer(field, draw)
        return value

    def pick(
        self, field: Field, label: str, options: Mapping[T, str], *, row: bool = False, **more: Any
    ) -> T:
        """One of some labelled options, by default the first, as a list or a row of buttons."""
        offered = list(options)
        value: T = self._settle(
            field, offered[0], lambda choice: choice if choice in offered else UNFIT
        )
        widget: Any = partial(st.segmented_control, required=True) if row else st.selectbox
        labels = dict(zip(options, map(_shown(), options.values()), strict=True))
        start = {"default": value} if row else {"index": offered.index(value)}
        widget = partial(widget, field_label(label), offered, format_func=labels.get, **more)
        self._show(field, value, widget, start)
        return value

    def several(
        self, field: Field, label: str, options: Sequence[T], default: Sequence[T] = (), **more: Any
    ) -> list[T]:
        def fit(chosen: Sequence[T] | None) -> Any:
            return ([item for item in chosen if item in options] or UNFIT) if chosen else []

        more.setdefault("format_func", _shown())
        value = list(self._settle(field, list(default), fit))
        widget = partial(st.multiselect, field_label(label), options, **more)
        self._show(field, value, widget, {"default": value})
        return value

    def number(self, field: Field, label: str, default: float | None, **more: Any) -> Any:
        """Whole numbers if `default` or `step` is an int. Emptied, it is the default again.

        Takes the keywords of `typed_number`, and also refuses what the setting itself would.
        """
        value, place = self._settle(field, default), _place(field)
        more.pop("format", None)
        step = more.pop("step", None)
        more.setdefault("whole", isinstance(step if default is None else default, int))

        def save(typed: float | None) -> None:
            given = default if typed is None else typed
            if self.name in analyses.KEYS:
                tried = copy.deepcopy(self.values)
                parent_of(tried, place)[place[-1]] = given
                analyses.load(self.name).settings.check_range(tried, place)
            self._aside.choose(place, given)

        self._offer(field, lambda key: typed_number(label, key, value, save, optional=True, **more))
        return value

    def slider(self, field: Field, label: str, default: Any, **more: Any) -> Any:
        return self._plain(st.slider, field, label, default, more)

    def span(self, field: Field, label: str, first: Any, last: Any) -> tuple[Any, Any]:
        """A part of the range between two dates or whole numbers; at first, all of it.

        An end that was moved keeps its value when the range changes. Any other follows the range.
        """
        if first == last:
            return first, last
        is_date = isinstance(first, date)
        read: Callable[[str], Any] = date.fromisoformat if is_date else int
        place, key = _place(field), f"{self.name}:{field}:{first}:{last}"

        def save(start: Any, end: Any) -> None:
            ends = (("from", start, first), ("to", end, last))
            self._aside.choose(place, {name: str(at) for name, at, limit in ends if at != limit})

        if isinstance(gaps := parent_of(self.values, place).get(place[-1]), list):
            # Format 1 stored each end's distance from its limit.
            step = timedelta(days=1) if is_date else 1
            save(first + gaps[0] * step, last - gaps[1] * step)
        moved = parent_of(self.values, place).get(place[-1], {})
        start = max(read(moved.get("from", str(first))), first)
        end = min(read(moved.get("to", str(last))), last)
        ends = (start, end) if start <= end else (first, last)
        return st.slider(
            label, first, last, ends, key=key, on_change=lambda: save(*st.session_state[key])
        )

    def level(self, *, row: bool = False) -> None:
        """The level of the intervals."""
        levels = sorted({0.8, 0.9, 0.95, 0.99, self.values.setdefault("level", 0.95)})
        self.pick("level", "Intervals", {level: f"{level * 100:g}%" for level in levels}, row=row)

    def toggle(self, field: Field, label: str, default: bool = False, **more: Any) -> bool:
        return bool(self._plain(st.toggle, field, label, default, more))

    def text(self, field: Field, label: str, default: str = "", **more: Any) -> str:
        return str(self._plain(st.text_input, field, label, default, more))

    def set_aside(self, *fields: Field) -> None:
        """For controls that are not drawn now. Each choice returns when its control does."""
        for field in fields:
            self._aside.withdraw(_place(field))

    def bring_back(self, field: Field, default: Any) -> None:
        """Put a choice that was set aside in force again, before its control is drawn."""
        self._settle(field, default)

    def entries_for(self, field: Field, names: Collection[str]) -> dict[str, Any]:
        """A setting that maps names to values, with the entries of other names set aside."""
        entries: dict[str, Any] = self._aside.keep_only(_place(field), names, {})
        return entries

    def _settle(
        self, field: Field, default: Any, fit: Callable[[Any], Any] = lambda choice: choice
    ) -> Any:
        return self._aside.settle(_place(field), fit, default)

    def _saver(self, field: Field) -> Callable[[Any], None]:
        return partial(self._aside.choose, _place(field))

    def _plain(
        self, widget: Any, field: Field, label: str, default: Any, more: Mapping[str, Any]
    ) -> Any:
        value = self._settle(field, default)
        self._show(field, value, partial(widget, field_label(label), **more), {"value": value})
        return value

    def _show(self, field: Field, value: Any, widget: Any, start: Mapping[str, Any]) -> None:
        self._offer(field, lambda key: widget(**kept_as(key, value, self._saver(field), start)))

    def _offer(self, field: Field, draw: Callable[[str], object]) -> None:
        """Draw a control, and let a message about its setting draw it again."""
        key = f"{self.name}:{field}"
        draw(key)
        again = visit.current().controls.setdefault((self.name, _place(field)[0]), [])
        again.append(partial(draw, f"{key}:again"))


def _shown() -> Callable[[object], str]:
    """What gives a column its display name in a list of options."""
    words = visit.current().words
    return lambda option: words.name(str(option))


def _place(field: Field) -> Place:
    return tuple(field.split(".")) if isinstance(field, str) else field
