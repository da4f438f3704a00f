"""The widgets of the journey pages."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import pandas as pd
import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard import workspace
from apportion.dashboard.choosing import ColumnForm
from apportion.dashboard.forms import Form
from apportion.dashboard.truth import beside
from apportion.journeys import JourneyResult, JourneySettings, prepare_journeys
from apportion.journeys.logs.cells import CONVERSION_WORDS
from apportion.journeys.names import plain
from apportion.journeys.patterns import touches_by_channel
from apportion.journeys.prepared import Prepared
from apportion.journeys.settings import HIGHEST_ORDER, METHOD_TITLES, METHODS, TimeUnit
from apportion.projects.datasets import Dataset
from apportion.report.blocks import Table

SHAPES = {"log": "A row a touch", "path": "A row a path", "steps": "A column a step"}
_FIELDS = {
    "log": (
        *("user", "time", "channel", "converted", "traits", "conversion_events"),
        *("conversion_row", "look_back_days", "time_unit"),
    ),
    "path": ("path", "separator", "conversions", "non_conversions"),
    "steps": ("steps", "conversions", "non_conversions"),
}
_STEP = r"(step|touch|channel|stage)[\W_]*\d+$"
_MONEY = "revenue|value|amount|sales|price"
_VALUE = f"^(?!.*(ltv|lifetime)).*({_MONEY})"
_USER = f"^(?!.*(time|date|type|{_MONEY})).*(user|visitor|cookie|client|customer|uid)"
_OF_THE_TOUCH = r"^(?!.*(first|previous|engagement|duration|lifetime|time[\W_]*(on|spent|zone)))"
_TIME, _DATE = f"{_OF_THE_TOUCH}.*time", f"{_OF_THE_TOUCH}.*date"
_NULLS = r"null|non[\W_]*conv|not[\W_]*conv|no[\W_]*conv"
_PREPARING = {*_FIELDS["log"], *_FIELDS["path"], "steps", "value", "repeats", "keep_case"}


def choose_columns(data: Dataset) -> None:
    form = ColumnForm(ANALYSIS.key, data.table)
    form.values["keep_case"] = any(file.options.keep_case for file in data.files)
    shape = _choose_shape(form)
    if shape == "log":
        _log_columns(form)
    else:
        _path_columns(form, shape)


def _choose_shape(form: ColumnForm) -> str:
    """The choices of the other shapes are put by, and come back with them."""
    page, settings = Form("journey_data"), form.values
    page.values.setdefault("shape", _guess_shape(form))
    shape = page.pick("shape", "The table has", SHAPES, row=True)
    aside = page.values.setdefault("aside", {})
    for field in {field for fields in _FIELDS.values() for field in fields}:
        source, target = (aside, settings) if field in _FIELDS[shape] else (settings, aside)
        if field in source:
            target[field] = source.pop(field)
    return shape


def _guess_shape(form: ColumnForm) -> str:
    for shape, field in (("log", "user"), ("path", "path"), ("steps", "steps")):
        if form.values.get(field):
            return shape
    if len(form.free(_STEP)) > 1:
        return "steps"
    has_paths = form.free("path|journey", "O") and not form.free("time|date", "Mif")
    return "path" if has_paths else "log"


def _log_columns(form: ColumnForm) -> None:
    first, second, third = st.columns(3)
    with first:
        users = form.free(_USER) or form.free("id$")
        users.sort(key=lambda name: form.table[name].isna().mean())
        form.column("user", "User", users)
    with second:
        times = form.free(_TIME, "Mif") or form.free(_DATE, "Mif") or form.free(kinds="M")
        form.column("time", "Time", times)
    with third:
        names = form.free("channel") or form.free("source|medium|campaign|page|touch")
        form.column("channel", "Channel or page", names)
    first, second, third = st.columns(3)
    with first:
        flags = form.free(f"^(?!.*({_MONEY})).*(conver|purchase|order)") or form.free("event.?name")
        about = "Yes or no, an amount that is above zero on conversions, or the names of events."
        converted = form.column("converted", "Converted", flags or form.free(kinds="b"), about)
    with second:
        form.column("value", "Value", form.free(_VALUE, "if"), "Of each conversion. Optional.")
    with third:
        about = (
            "What was known of the user before the first touch, such as a segment. With traits, "
            "Incremental credit does not reward channels for following users who are keen anyway."
        )
        form.columns("traits", "Traits", form.free("segment|tier|device|country|region"), about)
    events: list[str] = []
    if converted and form.table[converted].dtype.kind == "O":
        events = sorted(map(str, form.table[converted].value_counts().index[:200]))
    if events:
        usual = [event for event in events if plain(event) in CONVERSION_WORDS]
        form.several("conversion_events", "Events that are conversions", events, usual)
    else:
        form.values.pop("conversion_events", None)
    first, second, third = st.columns(3)
    with first:
        _repeats(form, has_times=True)
    with second:
        about = "Older touches get no credit."
        limits = {"min_value": 0.001, "step": 1.0, "format": "%g", "placeholder": "None"}
        form.number("look_back_days", "Look-back window, in days", None, help=about, **limits)
    with third:
        kinds = {"auto": "As the data suggest", "touch": "Also a touch", "own": "Not a touch"}
        about = "A row that only records the conversion would give the outcome away as a touch."
        form.pick("conversion_row", "A conversion's row is", kinds, help=about)
    if (time := form.values["time"]) and form.table[time].dtype.kind in "if":
        units = get_args(TimeUnit)
        form.select("time_unit", "Times are counted in", units, placeholder="As the data suggest")
    else:
        form.values.pop("time_unit", None)


def _path_columns(form: ColumnForm, shape: str) -> None:
    first, second, third = st.columns(3)
    with first:
        if shape == "path":
            form.column("path", "Path", form.free("path|journey") or form.free(kinds="O"))
        else:
            form.columns("steps", "Steps, in order", form.free(_STEP))
    with second:
        counts = form.free(f"^(?!.*({_MONEY}|{_NULLS}|days|touchp)).*(conv|key event|purchase)")
        form.column("conversions", "Conversions", counts, "A count, or yes or no.")
    with third:
        about = "How many took the path and did not convert. Incremental credit needs them."
        form.column("non_conversions", "Non-conversions", form.free(_NULLS), about)
    first, second, third = st.columns(3)
    with first:
        form.column(
            "value", "Value", form.free(_VALUE, "if"), "Of the row's conversions. Optional."
        )
    with second:
        _repeats(form, has_times=False)
    if shape == "path":
        with third:
            form.text("separator", "Between touches", ">")


def _repeats(form: Form, *, has_times: bool) -> None:
    rules = {"auto": "Count each touch"}
    if has_times:
        rules = {
            "auto": "As the data suggest",
            "keep": "Count each touch",
            "visits": "Count a visit as one touch",
        }
    rules["collapse"] = "Count a run as one touch"
    form.pick("repeats", "When a channel repeats", rules, help="It holds for every method.")


def preview(data: Dataset) -> Prepared:
    """The journeys before channels are merged, worked out once for each set of choices."""
    choices = workspace.choices(ANALYSIS.key)
    settings = JourneySettings.parse({k: v for k, v in choices.items() if k in _PREPARING})
    with st.spinner("Building journeys"):
        build = partial(prepare_journeys, data.table, settings)
        return workspace.remembered("journeys", (data.digest, settings.model_dump_json()), build)


def edit_channels(prepared: Prepared) -> None:
    """A table in which channels are merged into groups and given their costs."""
    paths, choices = prepared.paths, workspace.choices(ANALYSIS.key)
    fields = {"Merge into": "groups", "Cost": "costs"}
    for field in fields.values():
        choices[field] = {k: v for k, v in choices.get(field, {}).items() if k in paths.channels}
    touches = touches_by_channel(paths)
    frame = pd.DataFrame({"Channel": paths.channels, "Touches": touches.round().astype(int)})
    frame = frame.sort_values("Touches", ascending=False, kind="stable", ignore_index=True)
    frame["Merge into"] = frame["Channel"].map(choices["groups"]).astype("string")
    frame["Cost"] = frame["Channel"].map(choices["costs"]).astype(float)
    key = "journeys:channels:" + hashlib.sha256(frame.to_csv().encode()).hexdigest()

    def save() -> None:
        for row, edits in st.session_state[key]["edited_rows"].items():
            for header, given in edits.items():
                stored, name = choices[fields[header]], frame["Channel"][int(row)]
                stored.pop(name, None)
                if given and str(given).strip():
                    stored[name] = given

    columns: dict[str, Any] = {
        "Touches": st.column_config.NumberColumn(format="localized"),
        "Cost": st.column_config.NumberColumn(min_value=0, format="localized"),
    }
    st.data_editor(
        frame,
        hide_index=True,
        disabled=["Channel", "Touches"],
        column_config=columns,
        placeholder="",
        key=key,
        on_change=save,
    )


def choose_methods() -> None:
    form = ColumnForm(ANALYSIS.key, pd.DataFrame())
    form.several("methods", "Methods", METHODS, METHODS, format_func=METHOD_TITLES.get)
    first, second, third, fourth = st.columns(4)
    with first:
        orders = range(1, HIGHEST_ORDER + 1)
        about = "How many touches the chain remembers. Left empty, held-out journeys decide."
        form.select("order", "Markov order", orders, placeholder="Chosen for you", help=about)
    with second:
        about = "Of time decay: in days, or in touches where there are no times."
        form.number(
            "half_life", "Half-life", 7.0, min_value=0.001, step=1.0, format="%g", help=about
        )
    with third:
        shapes = {0.0: "Half each to first and last", 0.2: "40 / 20 / 40"}
        form.pick("middle_share", "U-shaped", shapes)
    with fourth:
        form.level()


def choose_direct(result: JourneyResult) -> None:
    """Stored only once it is changed: until then the usual names for direct visits apply."""
    channels, named = result.journeys.channels, set(map(plain, result.settings.direct))
    choices, key = workspace.choices(ANALYSIS.key), f"journeys:direct:{hash(channels)}"
    st.multiselect(
        "Direct channels",
        channels,
        [channel for channel in channels if plain(channel) in named],
        help="Last non-direct passes over these.",
        key=key,
        on_change=lambda: choices.update(direct=st.session_state[key]),
    )


def beside_truth(result: JourneyResult, suffix: str) -> tuple[dict[str, float], tuple[Table, ...]]:
    """On a sample as it was simulated: each channel's true effect, and a table of them."""
    same = ("user", "time", "channel", "converted", "value", "groups", "repeats", "look_back_days")
    tables = beside(ANALYSIS, result, *same, measures={f"incremental{suffix}": ""})
    if not tables:
        return {}, ()
    frame = tables[0].frame.drop(columns="Measure").rename(columns={"Item": "Channel"})
    table = replace(tables[0], frame=frame.sort_values("Truth", ascending=False))
    return dict(zip(frame["Channel"], frame["Truth"], strict=True)), (table,)
