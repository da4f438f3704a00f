"""The steps that make one table of the uploaded files, and what each of them did."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from apportion.dashboard import files, show, workspace
from apportion.dashboard.forms import kept_as
from apportion.errors import InputError
from apportion.projects.datasets import Dataset, SourceFile, first_steps
from apportion.tables.coercion import as_dates
from apportion.tables.periods import PERIODS, WEEKDAYS, step_of
from apportion.tables.recipe import FileSteps, Recipe, date_columns, guess_summary
from apportion.wording import count

_MOST_CAMPAIGNS = 2_000
_GAPS = {
    "unknown": "Unknown",
    "zero": "Zero, within this file's dates",
    "always-zero": "Zero, before and after them too",
}
_DATED_BY = {"start": "First day", "end": "Last day"}
_PERIODS = {"": "As in the files"} | {str(period): f"{period.title()}s" for period in PERIODS}


def steps(key: str, data: Dataset) -> None:
    recipe = _recipe_of(data)
    done = f" :blue-badge[{count(len(data.steps), 'step')}]" if data.steps else ""
    with st.container():
        if data.recipe is None:
            _suggest(key, data)
    # The label stays the same, since a new label would close the panel at each step.
    label = "**Prepare** · campaigns to channels, join files, roll up, date range, gaps"
    with st.expander(label, data.recipe is not None, icon=":material/construction:"):
        tabs = st.tabs([show.literal(file.name[:40]) for file in data.files])
        for place, tab in enumerate(tabs):
            with tab:
                _file_steps(key, data, recipe, place)
        st.markdown("**The whole table**")
        _table_steps(_Fields(key, recipe, None))
        _offer_another(key, data, recipe)
        if data.steps:
            st.markdown(f"**What was done**{done}")
            for step in data.steps:
                where = f" ({show.literal(step.file)})" if step.file else ""
                st.markdown(f":material/check: **{step.step}**{where} · {show.literal(step.did)}")
            files.show_table(data.table, "The prepared table")
            show.download_table(
                "Download the prepared table", lambda: data.table, "prepared.csv", type="tertiary"
            )


def _recipe_of(data: Dataset) -> Recipe:
    """The stored recipe or, for a lone file that is used as it is, one that does nothing."""
    if data.recipe and data.recipe.files:
        return data.recipe
    guess = first_steps(data.files)[0]
    idle = FileSteps(label=guess.label, date=guess.date)
    return (data.recipe or Recipe()).model_copy(update={"files": (idle,)})


def _follow(key: str, sources: Sequence[SourceFile], recipe: Recipe) -> None:
    workspace.project().set_data(key, Dataset.of(sources, recipe))


class _Fields:
    """Widgets that show and change the stored recipe: one file's steps, or the whole table's."""

    def __init__(self, key: str, recipe: Recipe, place: int | None) -> None:
        self.key, self.place = key, place
        self.values: Any = recipe if place is None else recipe.files[place]

    def change(self, **changes: Any) -> None:
        data = workspace.project().datasets[self.key]
        fields = _recipe_of(data).model_dump()
        (fields if self.place is None else fields["files"][self.place]).update(changes)
        try:
            _follow(self.key, data.files, Recipe.parse(fields))
        except InputError as error:
            st.session_state["refused upload"] = str(error)

    def bind(
        self, field: str, value: Any, changes: Callable[[Any], dict[str, Any]] | None = None
    ) -> dict[str, Any]:
        def store(given: Any) -> None:
            self.change(**(changes(given) if changes else {field: None if given == "" else given}))

        return kept_as(f"{self.key}:prepare:{self.place}:{field}", value, store)

    def column(self, field: str, label: str, names: Sequence[str], **more: Any) -> None:
        value = getattr(self.values, field)
        st.selectbox(
            label, names, None, **self.bind(field, value if value in names else None), **more
        )

    def pick(self, field: str, label: str, options: Mapping[str, str], **more: Any) -> None:
        bound = self.bind(field, getattr(self.values, field) or "")
        st.selectbox(label, list(options), format_func=options.__getitem__, **bound, **more)


def _suggest(key: str, data: Dataset) -> None:
    guess = first_steps(data.files)[0]
    if guess.date is None or not data.table[guess.date].duplicated().any():
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if guess.campaign:
            st.markdown(f"This looks like one row a date and {show.literal(guess.campaign)}.")
            label, recipe = "Make one column a channel", Recipe(files=(guess,))
        else:
            st.markdown(
                "Dates repeat. Give a column of regions or stores the group role below, or:"
            )
            period = step_of(as_dates(data.table[guess.date]).dropna().dt.normalize()).period
            label, recipe = "Roll up to one row a date", Recipe(files=(guess,), period=period)
        st.button(label, on_click=_follow, args=(key, data.files, recipe))


def _file_steps(key: str, data: Dataset, recipe: Recipe, place: int) -> None:
    fields, table = _Fields(key, recipe, place), data.files[place].settled.table
    chosen: FileSteps = fields.values
    dates = date_columns(table)
    others = [str(name) for name in table.columns if name not in dates]
    labels = [name for name in others if table[name].dtype.kind != "f"]
    first, second, third, fourth = st.columns(4)
    with first:
        fields.column("date", "Date column", [*dates, *labels])
    with second:
        about = "Each value of this column, or each channel you give them, becomes a column."
        fields.column("campaign", "Campaign column", labels, placeholder="None", help=about)
    with third:
        about = "Regions or stores that keep rows of their own."
        fields.column("group", "Group column", labels, placeholder="None", help=about)
    with fourth:
        about = (
            "A blank cell, or a date or campaign without a row, in a column that is added up. "
            "Advertising exports leave out days with no spend: choose zero for those."
        )
        fields.pick("gaps", "A gap means", _GAPS, help=about)
    values = [name for name in others if name not in (chosen.date, chosen.campaign, chosen.group)]
    kept = [name for name in chosen.columns if name in values]
    numeric = [name for name in kept or values if table[name].dtype.kind in "biuf"]
    means = [n for n in numeric if (chosen.summaries.get(n) or guess_summary(table[n])) == "mean"]

    def summaries(averaged: list[str]) -> dict[str, Any]:
        return {"summaries": {name: "mean" if name in averaged else "sum" for name in numeric}}

    first, second, third = st.columns([3, 3, 2])
    first.multiselect("Columns to keep", values, placeholder="All", **fields.bind("columns", kept))
    second.multiselect(
        "Columns to average",
        numeric,
        placeholder="None",
        help="Where rows are combined, prices and rates are averaged and the rest are added up.",
        **fields.bind("summaries", means, summaries),
    )
    with third:
        fields.pick("dated_by", "A week's date is its", _DATED_BY)
    if chosen.campaign in labels:
        _channels(fields, table[chosen.campaign])
    if len(data.files) > 1:
        rest = recipe.model_copy(update={"files": _without(recipe.files, place)})
        st.button(
            "Remove this file",
            key=f"{key}:remove:{place}",
            on_click=_follow,
            args=(key, _without(data.files, place), rest),
            type="tertiary",
            icon=":material/close:",
        )


def _without(items: tuple[Any, ...], place: int) -> tuple[Any, ...]:
    return (*items[:place], *items[place + 1 :])


def _channels(fields: _Fields, column: "pd.Series[Any]") -> None:
    campaigns = sorted(column.dropna().astype(str).unique())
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


def _table_steps(fields: _Fields) -> None:
    recipe: Recipe = fields.values
    period, week, start, end = st.columns(4)
    with period:
        about = "Files with different periods are rolled up to the longest of them."
        fields.pick("period", "Roll up to", _PERIODS, help=about)
    with week:
        days = {"": "The files' day"} | {str(day): str(day) for day in WEEKDAYS}
        fields.pick("week_start", "Weeks start on", days, help="Monday, if no file is weekly.")
    limits: dict[str, Any] = {"min_value": "1900-01-01", "max_value": "2100-01-01", "value": None}
    start.date_input("From", format="YYYY-MM-DD", **limits, **fields.bind("start", recipe.start))
    end.date_input("To", format="YYYY-MM-DD", **limits, **fields.bind("end", recipe.end))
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
            _follow(key, sources, recipe.model_copy(update={"files": every}))
