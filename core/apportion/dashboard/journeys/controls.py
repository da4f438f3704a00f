"""The widgets of the journey pages."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import get_args

import pandas as pd
import streamlit as st

from apportion.analyses.journeys import ANALYSIS
from apportion.dashboard.impact.choosing import ColumnForm
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets.fields import kept_as
from apportion.dashboard.widgets.forms import Form
from apportion.dashboard.widgets.truth import beside
from apportion.journeys import JourneyResult, JourneySettings, prepare_journeys
from apportion.journeys.data.names import direct_channels, plain
from apportion.journeys.data.prepared import PreparedJourneys
from apportion.journeys.measures import METHOD_TITLES
from apportion.journeys.settings import HIGHEST_ORDER, METHODS, TimeUnit
from apportion.projects.datasets import Dataset
from apportion.report.blocks import Table
from apportion.tables.kinds.journey_roles import CONVERSION_WORDS, candidates, shape_of
from apportion.tables.screening import ROBOTS
from apportion.wording import listing

SHAPES = {"log": "A row a touch", "path": "A row a path", "steps": "A column a step"}
_FIELDS = {
    "log": (
        *("user", "time", "channel", "converted", "traits", "conversion_events"),
        *("conversion_row", "look_back_days", "time_unit", "identical_rows", "order_rows"),
        "model",
    ),
    "path": ("path", "separator", "conversions", "non_conversions"),
    "steps": ("steps", "conversions", "non_conversions"),
}
_PREPARING = {*chain(*_FIELDS.values()), "value", "repeats", "keep_case", "robots"}
_MODELS = {
    "auto": "As the data suggest",
    "hazard": "The hazard at each moment",
    "whole_journey": "Whole journeys",
}


def choose_columns(data: Dataset) -> None:
    form = ColumnForm(ANALYSIS.key, data.table)
    form.values["keep_case"] = any(file.options.keep_case for file in data.files)
    shape = _choose_shape(form)
    if shape == "log":
        _log_columns(form)
    else:
        _path_columns(form, shape)


def _choose_shape(form: ColumnForm) -> str:
    """The choices of the other shapes are set aside, and come back with them."""
    page = Form("journey_data")
    chosen = (shape for shape, fields in _FIELDS.items() if form.values.get(fields[0]))
    page.values.setdefault("shape", next(chosen, None) or shape_of(form.table))
    shape = page.pick("shape", "The table has", SHAPES, row=True)
    form.set_aside(*{f for fields in _FIELDS.values() for f in fields} - {*_FIELDS[shape]})
    return shape


def _guesses(form: ColumnForm, role: str) -> list[str]:
    return [name for name in candidates(form.table, role) if name not in form.taken]


def _column(form: ColumnForm, role: str, label: str, about: str = "") -> str | None:
    return form.column(role, label, _guesses(form, role), about)


def _log_columns(form: ColumnForm) -> None:
    first, second, third = st.columns(3)
    with first:
        _column(form, "user", "User")
    with second:
        _column(form, "time", "Time")
    with third:
        _column(form, "channel", "Channel or page")
    first, second, third = st.columns(3)
    with first:
        about = "Yes or no, an amount that is above zero on conversions, or the names of events."
        converted = _column(form, "converted", "Converted", about)
    with second:
        _column(form, "value", "Value", "Of each conversion. Optional.")
    with third:
        about = (
            "What was known of the user before the first touch, such as a segment. With traits, "
            "Incremental credit does not reward channels for following users who are keen anyway."
        )
        form.columns("traits", "Traits", _guesses(form, "traits"), about)
    events: list[str] = []
    if converted and form.table[converted].dtype.kind == "O":
        events = sorted(map(str, form.table[converted].value_counts().index[:200]))
    if events:
        usual = listing(event for event in events if plain(event) in CONVERSION_WORDS)
        label = "Events that are conversions"
        form.several("conversion_events", label, events, placeholder=usual or None)
    else:
        form.set_aside("conversion_events")
    first, second, third = st.columns(3)
    with first:
        _repeats(form, has_times=True)
    with second:
        about = "Older touches get no credit."
        label = "Look-back window, in days"
        form.number("look_back_days", label, None, help=about, placeholder="None")
    with third:
        kinds = {"auto": "As the data suggest", "touch": "Also a touch", "own": "Not a touch"}
        about = "A row that only records the conversion would give the outcome away as a touch."
        form.pick("conversion_row", "A conversion's row is", kinds, help=about)
    first, second, third = st.columns(3)
    with first:
        ways = {"auto": "As the data suggest", "once": "Count once", "keep": "Count every row"}
        about = "Rows with the same user, time and event, as when two exports overlap."
        form.pick("identical_rows", "Identical rows", ways, help=about)
        ways = {"auto": "One order", "items": "One order, adding identical rows", "keep": "Several"}
        about = "As with a row for each item, or a purchase tag that fires twice."
        form.pick("order_rows", "Conversions moments apart are", ways, help=about)
    with second:
        _robots(form)
        about = "Of Incremental credit and the networks. The hazard allows for touches that stop."
        form.pick("model", "Model", _MODELS, help=about)
    if (time := form.values["time"]) and form.table[time].dtype.kind in "if":
        with third:
            units, label = get_args(TimeUnit), "Times are counted in"
            form.select("time_unit", label, units, placeholder="As the data suggest")
    else:
        form.set_aside("time_unit")


def _path_columns(form: ColumnForm, shape: str) -> None:
    first, second, third = st.columns(3)
    with first:
        if shape == "path":
            _column(form, "path", "Path")
        else:
            form.columns("steps", "Steps, in order", _guesses(form, "steps"))
    with second:
        _column(form, "conversions", "Conversions", "A count, or yes or no.")
    with third:
        about = "How many took the path and did not convert. Incremental credit needs them."
        _column(form, "non_conversions", "Non-conversions", about)
    first, second, third, fourth = st.columns(4)
    with first:
        _column(form, "value", "Value", "Of the row's conversions. Optional.")
    with second:
        _repeats(form, has_times=False)
    with third:
        _robots(form)
    if shape == "path":
        with fourth:
            form.text("separator", "Between touches", ">")


def _robots(form: Form) -> None:
    about = "Users with far more touches than anyone else."
    form.pick("robots", "Robots", ROBOTS, help=about)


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


def preview(data: Dataset) -> PreparedJourneys:
    """The journeys before channels are merged, worked out once for each set of choices."""
    choices = workspace.choices(ANALYSIS.key)
    settings = JourneySettings.parse({k: v for k, v in choices.items() if k in _PREPARING})
    with st.spinner("Building journeys"):
        build = partial(prepare_journeys, data.table, settings)
        return workspace.remembered("journeys", (data.digest, settings.model_dump_json()), build)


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
        form.number("half_life", "Half-life", 7.0, help=about)
    with third:
        shapes = {0.0: "Half each to first and last", 0.2: "40 / 20 / 40"}
        form.pick("middle_share", "U-shaped", shapes)
    with fourth:
        form.level()


def choose_direct(result: JourneyResult) -> None:
    """Stored only once it is changed: until then the usual names for direct visits apply."""
    channels, settings = result.journeys.channels, result.settings
    here = set(map(plain, (*channels, *settings.groups)))
    elsewhere = [name for name in settings.direct or () if plain(name) not in here]
    choices, shown = workspace.choices(ANALYSIS.key), list(direct_channels(channels, settings))

    def save(chosen: list[str]) -> None:
        choices["direct"] = [*chosen, *elsewhere]

    bound = kept_as(f"journeys:direct:{hash(channels)}", shown, save)
    st.multiselect("Direct channels", channels, help="Last non-direct passes over these.", **bound)


def beside_truth(result: JourneyResult, suffix: str) -> tuple[dict[str, float], tuple[Table, ...]]:
    """On a sample as it was simulated: each channel's true effect, and a table of them."""
    same = ("user", "time", "channel", "converted", "value", "groups", "repeats", "look_back_days")
    tables = beside(ANALYSIS, result, *same, measures={f"incremental{suffix}": ""})
    if not tables:
        return {}, ()
    frame = tables[0].frame.drop(columns="Measure").rename(columns={"Item": "Channel"})
    table = replace(tables[0], frame=frame.sort_values("Truth", ascending=False))
    return dict(zip(frame["Channel"], frame["Truth"], strict=True)), (table,)
