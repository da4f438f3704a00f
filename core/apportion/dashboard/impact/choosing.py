"""Choosing an analysis's columns, from first guesses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from apportion import wording
from apportion.analyses import Analysis
from apportion.dashboard.data import uploads
from apportion.dashboard.shell import workspace
from apportion.dashboard.widgets import show
from apportion.dashboard.widgets.forms import Form
from apportion.impact.baselines.forecast import FORECASTERS
from apportion.impact.columns import BLANK_MEANINGS
from apportion.impact.timeline import timeline_of
from apportion.tables.kinds import impact_roles
from apportion.tables.kinds.impact_roles import Unassigned
from apportion.tables.preparation.recipe import EDGES

_MOST_NAMED = 30


class ColumnForm(Form, Unassigned):
    """An analysis's settings, with a first guess at each column."""

    def __init__(self, key: str, table: pd.DataFrame) -> None:
        Form.__init__(self, key)
        Unassigned.__init__(self, table)

    def column(
        self, field: str, label: str, guesses: Sequence[str] = (), help: str = ""
    ) -> str | None:
        name = self.select(field, label, self.names, next(iter(guesses), None), help=help or None)
        self.taken += [name] if name else []
        return name

    def columns(
        self, field: str, label: str, guesses: Sequence[str] = (), help: str = ""
    ) -> list[str]:
        names = self.several(field, label, self.names, guesses, help=help or None)
        self.taken += names
        return names

    def metric(self) -> str | None:
        return self.column("metric", "Metric", impact_roles.metrics(self))

    def period(self) -> str | None:
        return self.column("period", "Period", impact_roles.periods(self))

    def periods(self, period: str | None) -> list[str]:
        if period is None:
            return []
        timeline = timeline_of(self.table[period])
        return [timeline.name(each) for each in range(len(timeline))]

    def forecasting(self) -> None:
        first, second, third = st.columns(3)
        with first:
            self.select(
                "forecaster",
                "Forecaster",
                list(FORECASTERS),
                format_func=lambda key: FORECASTERS[key].name,
                placeholder="The contest's winner",
            )
        with second:
            self.number("season", "Periods in a season", None, min_value=2.0, placeholder="Found")
        with third:
            self.level()
        self.missing_periods()

    def missing_periods(self) -> None:
        first, second, third = st.columns(3)
        with first:
            about = "A table of sales often has no row where nothing was sold."
            self._meaning("gaps", "A period without a row", "Guessed", about)
        with second:
            about = "A pivot table often has a blank where nothing was sold."
            self._meaning("blanks", "A blank metric", "Left out", about)
        with third:
            self.select(
                "dated_by",
                "A week's date is its",
                list(EDGES),
                format_func=EDGES.__getitem__,
                placeholder="As its heading says",
            )

    def _meaning(self, field: str, label: str, unsaid: str, about: str) -> None:
        shown = BLANK_MEANINGS.__getitem__
        self.select(
            field, label, list(BLANK_MEANINGS), format_func=shown, placeholder=unsaid, help=about
        )

    def worth(self) -> None:
        first, second = st.columns(2)
        with first:
            about = "Of the treatment, in all. It gives the return on investment."
            self.number("cost", "Cost", None, min_value=0.0, help=about)
        with second:
            self.value_of_metric()

    def value_of_metric(self) -> None:
        about = "In the money of the cost, such as the margin on a sale."
        self.number("value", "Value of one unit of the metric", 1.0, min_value=0.0, help=about)


def task(page: str, analyses: Mapping[str, str]) -> str:
    """The key of the analysis to show, on a page of several. Each has a label."""
    form = Form(page)
    # A table that has just arrived, such as a sample opened from Home, brings its own forward.
    for key, data in workspace.project().datasets.items():
        if (
            key in analyses
            and (seen := workspace.choices(f"{key}:seen")).get("source") != data.source
        ):
            form.values["mode"], seen["source"] = key, data.source
    return form.pick("mode", "Task", analyses, row=True, label_visibility="collapsed")


@contextmanager
def panel(analysis: Analysis[Any, Any], *, wanted: str) -> Iterator[ColumnForm]:
    """The table and then a panel for its settings, which is shut where they are already right."""
    data = uploads.dataset(analysis, wanted=wanted)
    with st.expander("Columns and settings", expanded=not data.sample, icon=":material/tune:"):
        form = ColumnForm(analysis.key, data.table)
        yield form
        if unused := form.free():
            st.caption(show.literal(f"Not chosen: {wording.listing(unused, most=_MOST_NAMED)}."))


def need(**chosen: object) -> None:
    """Stop the page until these have been chosen."""
    if missing := [name.replace("_", " ") for name, value in chosen.items() if not value]:
        st.info(f"Choose the {wording.listing(missing)} above.", icon=":material/arrow_upward:")
        st.stop()
