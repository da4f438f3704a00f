"""The controls for each choice of a recipe. One can be drawn again beside a guess or a refusal."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from apportion.caching import cached_property
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets.forms import kept_as
from apportion.errors import InputError
from apportion.projects.datasets import DataFile, Dataset, first_steps
from apportion.tables.kinds.date_columns import date_columns
from apportion.tables.kinds.exports import is_label
from apportion.tables.periods.weeks import NUMBERINGS
from apportion.tables.preparation.recipe import EDGES, GAPS, FileSteps, Recipe
from apportion.tables.preparation.reshaping import kept_numbers
from apportion.tables.preparation.roll_up import PERIODS
from apportion.tables.screening import REPEATS

PERIOD_NAMES = {str(period): f"{period.title()}s" for period in PERIODS}
_CHOICES: dict[str, tuple[str, Mapping[Any, str], str]] = {
    "gaps": (
        "A gap means",
        GAPS,
        "A blank cell, or a date or campaign without a row, in a column that is added up.",
    ),
    "dated_by": ("A week's date is its", EDGES, ""),
    "repeats": (
        "Repeats",
        REPEATS,
        "Rows, totals and amounts that state again what other rows do.",
    ),
    "week_numbering": ("The weeks are", NUMBERINGS, ""),
    "period_length": ("The numbered periods are", PERIOD_NAMES, ""),
}


def recipe_of(data: Dataset) -> Recipe:
    """The stored recipe or, for a lone file that is used as it is, one that does nothing."""
    if data.recipe and data.recipe.files:
        return data.recipe
    guessed = first_steps(data.files)
    if data.recipe:
        return data.recipe.model_copy(update={"files": guessed})
    idle = guessed[0].choosing(campaign=None).model_copy(update={"columns": (), "totals": ()})
    return Recipe(files=(idle,))


def follow(key: str, sources: Sequence[DataFile], recipe: Recipe) -> None:
    workspace.project().set_data(key, Dataset.of(sources, recipe))


class Controls:
    """Widgets that show and change the stored recipe: one file's steps, or the whole table's."""

    def __init__(self, key: str, recipe: Recipe, place: int | None, copy: str = "") -> None:
        self.key, self.place = key, place
        self.name = f"{key}:prepare{copy}:{place}"
        self.values: Any = recipe if place is None else recipe.files[place]

    def change(self, **changes: Any) -> None:
        data = workspace.project().datasets[self.key]
        recipe = recipe_of(data)
        files = list(recipe.files)
        try:
            if self.place is not None:
                files[self.place], changes = files[self.place].choosing(**changes), {}
            elif data.recipe is None and "period" in changes:  # As the command would roll it up.
                files = list(first_steps(data.files))
            follow(self.key, data.files, Recipe.parse(dict(recipe) | {"files": files} | changes))
        except InputError as error:
            st.session_state["refused upload"] = str(error)

    def bind(
        self, field: str, value: Any, changes: Callable[[Any], dict[str, Any]] | None = None
    ) -> dict[str, Any]:
        def store(given: Any) -> None:
            self.change(**(changes(given) if changes else {field: None if given == "" else given}))

        return kept_as(f"{self.name}:{field}", value, store)

    def pick(self, field: str, label: str, options: Mapping[str, str], **more: Any) -> None:
        bound = self.bind(field, getattr(self.values, field) or "")
        st.selectbox(label, list(options), format_func=options.__getitem__, **bound, **more)

    def day(self, field: str, label: str) -> None:
        more: dict[str, Any] = {"min_value": "1900-01-01", "max_value": "2100-01-01", "value": None}
        bound = self.bind(field, getattr(self.values, field))
        st.date_input(label, format="YYYY-MM-DD", **bound, **more)


class FileControls(Controls):
    values: FileSteps

    @cached_property
    def table(self) -> pd.DataFrame:
        return workspace.project().datasets[self.key].files[self.place or 0].settled.table

    @cached_property
    def labels(self) -> list[str]:
        """The columns that could name campaigns or groups."""
        columns = self.table.select_dtypes(exclude="datetime").items()
        return [str(name) for name, cells in columns if cells.dtype.kind != "f" or is_label(cells)]

    def draw(self, field: str, guess: Any = None, *, asked: bool = False) -> None:
        """The control for one field of the steps. Where nothing is chosen it shows the guess."""
        if field in _CHOICES:
            label, options, about = _CHOICES[field]
            bound = self.bind(field, getattr(self.values, field) or guess)
            empty = "Choose" if asked else "As the file shows"
            more: dict[str, Any] = {"help": about or None, "placeholder": empty}
            st.selectbox(label, list(options), None, options.__getitem__, **bound, **more)
        elif field == "first_day":
            self.day(field, "The first period starts on")
        elif field == "summaries":
            self._summaries()
        elif field in ("columns", "totals"):
            self._columns(field)
        else:
            self._role(field)

    def _role(self, field: str) -> None:
        about = {
            "campaign": "Each of its values, or each channel you give them, becomes a column.",
            "group": "Regions or stores that keep rows of their own.",
        }
        names = self.labels
        if field == "date":
            names = list(dict.fromkeys((*date_columns(self.table), *names)))
        value = getattr(self.values, field)
        bound = self.bind(field, value if value in names else None)
        more: dict[str, Any] = {"placeholder": "None", "help": about.get(field)}
        st.selectbox(f"{field.title()} column", names, None, **bound, **more)

    def _columns(self, field: str) -> None:
        label, unchosen = "Columns to keep", "All"
        kinds = self.table.select_dtypes(exclude="datetime")
        if field == "totals":
            label, unchosen = "Keep as one total", "None"
            kinds = self.table.select_dtypes(["number", "bool"])
        names = [str(name) for name in kinds if name not in self.values.roles]
        kept = [name for name in getattr(self.values, field) if name in names]

        def changes(given: list[str]) -> dict[str, Any]:
            if field == "totals":
                return {"totals": given}
            return {"columns": given, "totals": [n for n in self.values.totals if n not in given]}

        st.multiselect(label, names, placeholder=unchosen, **self.bind(field, kept, changes))

    def _summaries(self) -> None:
        known = self.values.model_copy(
            update={
                field: [name for name in getattr(self.values, field) if name in self.table]
                for field in ("columns", "totals")
            }
        )
        numbers = [n for n in kept_numbers(self.table, known) if self.table[n].dtype.kind in "biuf"]
        means = [name for name in numbers if known.summary(self.table[name]) == "mean"]

        def changes(averaged: list[str]) -> dict[str, Any]:
            said = {name: "mean" if name in averaged else "sum" for name in numbers}
            return {"summaries": known.summaries | said}

        about = "Where rows are combined, prices and rates are averaged and the rest are added up."
        more: dict[str, Any] = {"placeholder": "None", "help": about}
        st.multiselect(
            "Columns to average", numbers, **self.bind("summaries", means, changes), **more
        )
