"""Choosing an analysis's columns, from first guesses at their names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from apportion import wording
from apportion.analyses import Analysis
from apportion.dashboard import uploads
from apportion.dashboard.forms import Form
from apportion.impact.baselines.forecast import FORECASTERS
from apportion.impact.timeline import timeline_of

PERIODS = "date|day|week|month|quarter|year|period|time"
UNITS = r"customer|user|unit|account|client|store|region|county|member|(^|[\W_])id$"


class ColumnForm(Form):
    """An analysis's settings, with a first guess at each column from its name."""

    def __init__(self, key: str, table: pd.DataFrame) -> None:
        super().__init__(key)
        self.table = table
        self.names = list(map(str, table.columns))
        self.taken: list[str] = []

    def free(self, pattern: str = "", kinds: str = "") -> list[str]:
        """Columns with no role yet, whose name holds the pattern and whose type is of a kind."""
        return [
            name
            for name in self.names
            if name not in self.taken
            and re.search(pattern, name, re.IGNORECASE)
            and (not kinds or self.table[name].dtype.kind in kinds)
        ]

    def measures(self) -> list[str]:
        """Free columns of numbers that do not look like identifiers."""
        return self.free(r"^(?!.*(^|[\W_])(id|rownames|index|year)$)", "biuf")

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
        varied_first = sorted(self.measures(), key=lambda name: -self.table[name][:2000].nunique())
        return self.column("metric", "Metric", varied_first)

    def period(self) -> str | None:
        return self.column("period", "Period", self.free(PERIODS) or self.free(kinds="M"))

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

    def worth(self) -> None:
        first, second = st.columns(2)
        with first:
            about = "Of the treatment, in all. It gives the return on investment."
            self.number("cost", "Cost", None, min_value=0.0, help=about)
        with second:
            about = "In the money of the cost, such as the margin on a sale."
            self.number("value", "Value of one unit of the metric", 1.0, min_value=0.0, help=about)


@contextmanager
def panel(analysis: Analysis[Any, Any], *, wanted: str) -> Iterator[ColumnForm]:
    """The table and then a panel for its settings, which is shut where they are already right."""
    data = uploads.dataset(analysis, wanted=wanted)
    with st.expander("Columns and settings", expanded=not data.sample, icon=":material/tune:"):
        yield ColumnForm(analysis.key, data.table)


def need(**chosen: object) -> None:
    """Stop the page until these have been chosen."""
    if missing := [name.replace("_", " ") for name, value in chosen.items() if not value]:
        st.info(f"Choose the {wording.listing(missing)} above.", icon=":material/arrow_upward:")
        st.stop()
