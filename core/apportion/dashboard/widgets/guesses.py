"""The guesses behind an answer, each with the control that changes it."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from pydantic_core import to_jsonable_python

from apportion.dashboard.shell import visit
from apportion.dashboard.widgets import setting_links
from apportion.dashboard.widgets.fields import kept_as
from apportion.dashboard.widgets.markdown import field_label, literal
from apportion.projects.aside import Choices, parent_of
from apportion.results import Guess
from apportion.wording import count

_UNSCROLLED = 3
_SCROLLED_HEIGHT = 200  # Three rows and part of a fourth, which shows that there are more.


class _Row(NamedTuple):
    """A guess as JSON. The engine no longer makes one that was changed, so it is stored."""

    analysis: str
    setting: list[str]
    sentence: str
    values: list[Any]
    labels: list[str]
    taken: int
    chosen: int

    @property
    def name(self) -> str:
        return json.dumps(self.setting)


def draw(guesses: Sequence[Guess] = ()) -> None:
    """These guesses, and those that the user has changed in the page's analyses. Once a page."""
    visiting = visit.current()
    if visiting.has_drawn_guesses:
        return
    visiting.has_drawn_guesses = True
    made = [_row(guess) for guess in guesses]
    by_setting = {(row.analysis, row.name): row for row in (*made, *_changed())}
    # A row stays in its place when it is changed, under the hand that changed it.
    order = st.session_state.setdefault("guesses:order", {})
    ranks = {key: order.setdefault(key, len(order)) for key in by_setting}
    rows = [by_setting[key] for key in sorted(by_setting, key=ranks.__getitem__)]
    # Drawn even when empty: were the rest of the page to move, its open panels would shut.
    place = st.container(gap="xxsmall")
    if not rows:
        return
    is_long = len(rows) > _UNSCROLLED
    with place:
        if is_long:
            st.caption(f"This answer rests on {count(len(rows), 'guess', 'guesses')}. Check each.")
        height: Any = _SCROLLED_HEIGHT if is_long else "content"
        with st.container(height=height, border=is_long, gap="xsmall", key="guesses"):
            for row in rows:
                _draw_row(row, visiting.project.choices)


def _row(guess: Guess) -> _Row:
    owner = visit.current().owner_of(guess.setting[0]) if guess.setting else None
    options = {**guess.options} or {guess.taken: ""}
    taken = list(options).index(guess.taken)
    values, labels = to_jsonable_python(list(options)), list(options.values())
    key = owner.key if owner else ""
    return _Row(key, list(guess.setting), guess.sentence, values, labels, taken, taken)


def _changed() -> Iterator[_Row]:
    """Those whose setting still holds another of their options."""
    visiting = visit.current()
    choices = visiting.project.choices
    for key in visiting.analyses:
        for saved in choices.get(f"{key}:guesses", {}).values():
            row = _Row(**saved)
            parent = parent_of(choices.setdefault(key, {}), tuple(row.setting))
            held = parent.get(row.setting[-1])
            if held is not None and held in row.values and held != row.values[row.taken]:
                yield row._replace(chosen=row.values.index(held))


def _draw_row(row: _Row, choices: Choices) -> None:
    about, control = st.columns([5, 2], vertical_alignment="center")
    sentence = literal(visit.current().words.text(row.sentence))
    if row.chosen == row.taken:
        about.markdown(f":orange-badge[Guess] {sentence}")
    else:
        about.markdown(f":blue-badge[Changed] :gray[The guess was: {sentence}]")
    with control:
        if row.analysis and len(row.values) > 1:
            places = range(len(row.values))
            # The key has the labels, since Streamlit knows the chosen option by its label.
            key = f"guess:{row.analysis}:{row.name}:{hash(tuple(row.labels))}"
            bound = kept_as(key, row.chosen, partial(_change, row, choices), {"index": row.chosen})
            shown = row.labels.__getitem__
            label = field_label(sentence)
            st.selectbox(label, places, format_func=shown, label_visibility="collapsed", **bound)
        elif row.setting:
            setting_links.lead_to(row.setting[0])


def _change(row: _Row, choices: Choices, chosen: int) -> None:
    parent = parent_of(choices.setdefault(row.analysis, {}), tuple(row.setting))
    changed = choices.setdefault(f"{row.analysis}:guesses", {})
    if chosen == row.taken:  # With nothing said, the engine guesses again.
        parent.pop(row.setting[-1], None)
        changed.pop(row.name, None)
    else:
        parent[row.setting[-1]] = row.values[chosen]
        changed[row.name] = row._asdict()
