"""Choosing an analysis's columns, from first guesses."""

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
_UNITS = r"(customer|user|unit|account|client|store|region|county|member)(?!s)|(^|[\W_])id$"
_NOT_A_TREATMENT = r"sign.?up|creat|regist|acqui|birth|churn|cancel|(^|[\W_])(end|last|left)"
_GAPS = {"unknown": "Is unknown", "zero": "Means zero"}
_ROWS_LOOKED_AT = 20_000


class ColumnForm(Form):
    """An analysis's settings, with a first guess at each column."""

    def __init__(self, key: str, table: pd.DataFrame) -> None:
        super().__init__(key)
        self.table = table
        self.names = list(map(str, table.columns))
        self.taken: list[str] = []
        self._head = table.head(_ROWS_LOOKED_AT)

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
        return self.column("metric", "Metric", self._most_varied_first(self.measures()))

    def period(self) -> str | None:
        """A sign-up date looks like the period, but it does not tell a unit's rows apart."""
        dates, unit = self.free(PERIODS) + self.free(kinds="M"), self.units()[:1]
        dates = [name for name in dates if name not in unit]
        dates.sort(
            key=lambda name: (self.table[name].dtype.kind == "f", self._repeats(*unit, name))
        )
        return self.column("period", "Period", dates)

    def units(self) -> list[str]:
        names = self.free(_UNITS, "iO") or self.free(f"^(?!.*({PERIODS}))", "O")
        return self._most_varied_first([name for name in names if self._repeats(name)])

    def starts(self) -> list[str]:
        """Columns that may date a treatment. Those with blanks, for the untreated, come first."""
        named = self.free("first|start|adopt|treat|enrol|launch|_at$")
        names = dict.fromkeys([*named, *self.free(kinds="M")])
        likely = [name for name in names if not re.search(_NOT_A_TREATMENT, name, re.IGNORECASE)]
        return sorted(
            likely, key=lambda n: (not self.table[n].hasnans, self._head[n].nunique() < 3)
        )

    def _most_varied_first(self, names: list[str]) -> list[str]:
        return sorted(names, key=self._repeats)

    def _repeats(self, *names: str) -> int:
        return int(self._head.duplicated(list(names)).sum())

    def periods(self, period: str | None) -> list[str]:
        if period is None:
            return []
        timeline = timeline_of(self.table[period])
        return [timeline.name(each) for each in range(len(timeline))]

    def forecasting(self) -> None:
        first, second, third, fourth = st.columns(4)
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
            about = "A table of sales often has no row where nothing was sold."
            self.pick("gaps", "A period without a row", _GAPS, help=about)
        with fourth:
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
