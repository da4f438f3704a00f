"""The guesses behind an answer, each with the control that changes it."""

import json
import re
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
from apportion.wording import count, listing

_UNSCROLLED = 3
_SCROLLED_HEIGHT = 200  # Three rows and part of a fourth, which shows that there are more.
_PARTICULARS = re.compile(r"“[^”]*”|\S*\d\S*")  # Names and numbers.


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

    @property
    def kind(self) -> tuple[str, ...]:
        """Guesses of one kind say the same thing, each about its own column."""
        if len(self.setting) < 2:
            return self.analysis, self.name, self.sentence
        return self.analysis, *self.setting[:-1], _PARTICULARS.sub("", self.sentence)


def draw(guesses: Sequence[Guess] = ()) -> None:
    """A row for each kind of these guesses, and of those that the user has changed. Once a page."""
    if visit.current().has_drawn_guesses:
        return
    kinds = _by_kind(guesses)
    # Drawn even when empty: were the rest of the page to move, its open panels would shut.
    place = st.container(gap="xxsmall")
    if not kinds:
        return
    is_long = len(kinds) > _UNSCROLLED
    with place:
        if is_long:
            total = count(sum(map(len, kinds)), "guess", "guesses")
            st.caption(f"This answer rests on {total}. Check each.")
        height: Any = _SCROLLED_HEIGHT if is_long else "content"
        with st.container(height=height, border=is_long, gap="xsmall", key="guesses"):
            for rows in kinds:
                _draw_kind(rows)


def draw_in_one_row(guesses: Sequence[Guess], *, with_controls: bool) -> None:
    """For a page that must fit the screen. What the row has no room for is in its panel."""
    if kinds := _by_kind(guesses):
        rows = [row for alike in kinds for row in alike]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="guesses"):
            st.markdown(" ".join(map(_said, kinds)))
            if with_controls:
                _panel(rows)


def _by_kind(guesses: Sequence[Guess]) -> list[list[_Row]]:
    visit.current().has_drawn_guesses = True
    by_setting = {(row.analysis, row.name): row for row in (*map(_row, guesses), *_changed())}
    # A row stays in its place when it is changed, under the hand that changed it.
    order = st.session_state.setdefault("guesses:order", {})
    ranks = {key: order.setdefault(key, len(order)) for key in by_setting}
    kinds: dict[tuple[str, ...], list[_Row]] = {}
    for key in sorted(by_setting, key=ranks.__getitem__):
        kinds.setdefault(by_setting[key].kind, []).append(by_setting[key])
    return list(kinds.values())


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


def _draw_kind(rows: Sequence[_Row]) -> None:
    about, control = st.columns([5, 2], vertical_alignment="center")
    about.markdown(_said(rows))
    with control:
        _panel(rows) if rows[1:] else _control(rows[0])


def _panel(rows: Sequence[_Row]) -> None:
    with st.popover(f"Check {count(len(rows), 'guess', 'guesses')}"):
        for row in rows:
            _draw_kind([row])


def _said(rows: Sequence[_Row]) -> str:
    """The first one's sentence, and the names of the others. Changed ones are told apart."""
    standing = [row for row in rows if row.chosen == row.taken]
    changed = [row for row in rows if row.chosen != row.taken]
    parts = [f":orange-badge[Guess] {_sentence(standing)}"] if standing else []
    if changed:
        parts.append(f":blue-badge[Changed] :gray[The guess was: {_sentence(changed)}]")
    return " ".join(parts)


def _sentence(rows: Sequence[_Row]) -> str:
    first, *others = rows
    names = listing((f"“{row.setting[-1]}”" for row in others), most=3)
    return literal(
        visit.current().words.text(first.sentence + f" Likewise {names}." * bool(others))
    )


def _control(row: _Row) -> None:
    if row.analysis and len(row.values) > 1:
        # The key has the labels, since Streamlit knows the chosen option by its label.
        key = f"guess:{row.analysis}:{row.name}:{hash(tuple(row.labels))}"
        change = partial(_change, row, visit.current().project.choices)
        st.selectbox(
            field_label(_sentence([row])),
            range(len(row.values)),
            format_func=row.labels.__getitem__,
            label_visibility="collapsed",
            **kept_as(key, row.chosen, change, {"index": row.chosen}),
        )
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
