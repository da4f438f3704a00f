"""The steps that make one table of the uploaded files, and what each of them did."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from apportion.dashboard.data import files
from apportion.dashboard.data.recipe_controls import (
    PERIOD_NAMES,
    Controls,
    FileControls,
    follow,
    recipe_of,
)
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.errors import InputError
from apportion.projects.datasets import Dataset, first_steps
from apportion.tables.kinds.restatements import restated_periods
from apportion.tables.parse.coercion import week_codes
from apportion.tables.periods.labels import read_periods
from apportion.tables.preparation.recipe import FileSteps, Recipe
from apportion.tables.preparation.reconciliation import exactly, totals_table
from apportion.tables.preparation.reshaping import labels_of
from apportion.tables.preparation.roll_up import WEEKDAYS
from apportion.tables.preparation.steps import Prepared, own_period
from apportion.wording import count

_MOST_CAMPAIGNS = 2_000


def steps(key: str, data: Dataset) -> None:
    recipe = recipe_of(data)
    prepared, refusal = _outcome(data)
    with st.container():
        if data.recipe is None:
            _suggest(key, data)
    # The label stays the same, since a new label would close the panel at each step.
    label = "**Prepare** · campaigns to channels, join files, roll up, date range, gaps"
    with st.expander(label, data.recipe is not None, icon=":material/construction:"):
        tabs = st.tabs([show.literal(file.name[:40]) for file in data.files])
        for place, tab in enumerate(tabs):
            with tab:
                _file_steps(FileControls(key, recipe, place), data, recipe, prepared)
        st.markdown("**The whole table**")
        _table_steps(Controls(key, recipe, None))
        _offer_another(key, data, recipe)
        if prepared:
            _what_was_done(prepared, data.table)
    with st.container():
        if prepared:
            _guesses(key, recipe, prepared)
            _totals(prepared)
        elif refusal and refusal.setting:
            _ask(key, recipe, refusal.setting)


def _outcome(data: Dataset) -> tuple[Prepared | None, InputError | None]:
    if data.recipe is None or (data.problem and data.questions):
        return None, None
    try:
        return data.prepared, None
    except InputError as error:
        return None, error


def _suggest(key: str, data: Dataset) -> None:
    guess, period = workspace.remembered(f"{key}:suggestion", data.digest, lambda: _needs(data))
    if period is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if guess.campaign:
            st.markdown(f"This looks like one row a date and {show.literal(guess.campaign)}.")
            label, recipe = "Make one column a channel", Recipe(files=(guess,))
        else:
            st.markdown(
                "Dates repeat, as they should if regions or stores have the group role. If not:"
            )
            label, recipe = "Roll up to one row a date", Recipe(files=(guess,), period=period)
        st.button(label, on_click=follow, args=(key, data.files, recipe))


def _needs(data: Dataset) -> tuple[FileSteps, Any]:
    """The guess for a lone file and, if rows that differ share a date, its period."""
    guess = first_steps(data.files)[0]
    if guess.date is None:
        return guess, None
    rows = data.table.drop_duplicates()
    try:
        times = read_periods(rows[guess.date]).values.dropna()
        return guess, own_period(data.table, guess) if times.duplicated().any() else None
    except InputError:  # Such as weeks whose numbering the steps will ask for.
        return guess, "week" if week_codes(rows[guess.date]) else None


def _what_was_done(prepared: Prepared, table: pd.DataFrame) -> None:
    if prepared.steps:
        st.markdown(f"**What was done** :blue-badge[{count(len(prepared.steps), 'step')}]")
    for step in prepared.steps:
        where = f" ({show.literal(step.file)})" if step.file else ""
        st.markdown(f":material/check: **{step.step}**{where} · {show.literal(step.did)}")
    files.show_table(table, "The prepared table")
    show.download_table(
        "Download the prepared table", lambda: table, "prepared.csv", type="tertiary"
    )


def _guesses(key: str, recipe: Recipe, prepared: Prepared) -> None:
    with st.container(gap="xsmall", key="preparing-guesses"):
        for number, guess in enumerate(prepared.guesses):
            _, place, field = guess.setting
            about, control = st.columns([5, 2], vertical_alignment="center")
            about.markdown(f":orange-badge[Guess] {show.literal(guess.sentence)}")
            with control:
                FileControls(key, recipe, int(place), f":guess {number}").draw(field, guess.taken)


def _ask(key: str, recipe: Recipe, field: str) -> None:
    """The control that a refusal needs, for each file that it could be about."""
    for place, steps in enumerate(recipe.files):
        controls = FileControls(key, recipe, place, ":asked")
        if field == "repeats" and _restates_periods(controls):
            question = f"How does a period that {steps.label} states twice count?"
        elif field in _period_fields(controls):
            question = f"What are the periods in “{steps.date}” of {steps.label}?"
        else:
            continue
        about, control = st.columns([5, 2], vertical_alignment="center")
        about.markdown(f":orange-badge[:material/help: Question] {show.literal(question)}")
        with control:
            controls.draw(field, asked=True)


def _restates_periods(controls: FileControls) -> bool:
    date, table = str(controls.values.date), controls.table
    return date in table and bool(restated_periods(table.drop_duplicates(), date).any())


def _totals(prepared: Prepared) -> None:
    if not prepared.totals:
        return
    totals = totals_table(prepared.totals)
    numbers = list(totals.select_dtypes("number").columns)
    shown = totals.head(show.MOST_ROWS)
    st.markdown("**Totals**, in the files and in the prepared table")
    st.dataframe(
        shown.assign(**{name: shown[name].map(exactly) for name in numbers}),
        width="content",
        hide_index=True,
        column_config={name: st.column_config.Column(alignment="right") for name in numbers},
        alt="Totals",
    )
    if len(shown) < len(totals):
        st.caption(f"The first {len(shown):,} of {len(totals):,} rows. The file has them all.")
    show.download_table("Download the totals", lambda: totals, "totals.csv", type="tertiary")


def _period_fields(controls: FileControls) -> list[str]:
    """The choices that the file's way of writing its periods leaves open."""
    if controls.values.date in controls.table:
        column = controls.table[controls.values.date]
        with suppress(InputError):
            if week_codes(column):
                return ["week_numbering", "first_day"]
            if not read_periods(column.head(1000)).are_dates:
                return ["period_length", "first_day"]
    return ["dated_by"]


def _file_steps(
    controls: FileControls, data: Dataset, recipe: Recipe, prepared: Prepared | None
) -> None:
    key, place, chosen = controls.key, controls.place or 0, controls.values
    guesses = prepared.guesses if prepared else ()
    taken = {g.setting[-1]: g.taken for g in guesses if g.setting[1] == str(place)}
    rows = (
        ["date", "campaign", "group", "gaps"],
        ["columns", *["totals"] * bool(chosen.campaign), "summaries"],
        [*_period_fields(controls), "repeats"],
    )
    for fields in rows:
        for column, field in zip(st.columns(len(fields)), fields, strict=True):
            with column:
                controls.draw(field, taken.get(field))
    if chosen.campaign in controls.labels:
        _channels(controls, labels_of(controls.table[chosen.campaign], chosen))
    if len(data.files) > 1:
        rest = recipe.model_copy(update={"files": _without(recipe.files, place)})
        st.button(
            "Remove this file",
            key=f"{key}:remove:{place}",
            on_click=follow,
            args=(key, _without(data.files, place), rest),
            type="tertiary",
            icon=":material/close:",
        )


def _without(items: tuple[Any, ...], place: int) -> tuple[Any, ...]:
    return (*items[:place], *items[place + 1 :])


def _channels(fields: Controls, column: "pd.Series[Any]") -> None:
    campaigns = sorted(column.unique())
    channels = {name: name for name in campaigns} | fields.values.channels
    widget = f"{fields.key}:channels:{fields.place}:{hash(tuple(channels.items()))}"

    def by_text() -> None:
        part, channel = (st.session_state[f"{widget}:{box}"].strip() for box in ("part", "to"))
        matches = [name for name in campaigns if part.casefold() in name.casefold()]
        if channel:
            fields.change(channels=channels | dict.fromkeys(matches, channel))

    def by_row() -> None:
        edits = st.session_state[widget]["edited_rows"].items()
        typed = {campaigns[int(row)]: (cells.get("Channel") or "").strip() for row, cells in edits}
        fields.change(channels=channels | {name: to or name for name, to in typed.items()})

    listed, rule = st.columns([5, 3])
    shown = campaigns[:_MOST_CAMPAIGNS]
    listed.data_editor(
        pd.DataFrame({"Campaign": shown, "Channel": [channels[name] for name in shown]}),
        hide_index=True,
        disabled=["Campaign"],
        height=248 if len(shown) > 6 else "auto",
        key=widget,
        on_change=by_row,
    )
    listed.caption(
        "Campaigns with the same channel are combined. Type over a channel to change it."
    )
    with rule.form(f"{widget}:rule", border=False):
        left, right = st.columns(2)
        left.text_input("Names with", key=f"{widget}:part", placeholder="Anything")
        right.text_input("Go to channel", key=f"{widget}:to")
        st.form_submit_button("Assign", on_click=by_text)


def _table_steps(fields: Controls) -> None:
    recipe: Recipe = fields.values
    period, week, start, end = st.columns(4)
    with period:
        about = "Files with different periods are rolled up to the longest of them."
        fields.pick("period", "Roll up to", {"": "As in the files"} | PERIOD_NAMES, help=about)
    with week:
        days = {"": "The files' day"} | {str(day): str(day) for day in WEEKDAYS}
        fields.pick("week_start", "Weeks start on", days, help="Monday, if no file is weekly.")
    with start:
        fields.day("start", "From")
    with end:
        fields.day("end", "To")
    st.toggle(
        "Keep a first or last period that is only partly covered",
        help="Its sums are too low, which an analysis would take for a slump.",
        **fields.bind("keep_partial", recipe.keep_partial),
    )


def _offer_another(key: str, data: Dataset, recipe: Recipe) -> None:
    with files.uploaded(f"{key}:join", "Add a file to join on date", several=True) as given:
        if given:
            sources = [*data.files, *(files.read(name, content) for name, content in given)]
            every = first_steps(sources, data.recipe.files if data.recipe else ())
            follow(key, sources, recipe.model_copy(update={"files": every}))
