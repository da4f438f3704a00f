"""A user's dated rows, which may give any of the columns for any of a plan's records."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.budget.horizon import periods_ahead, timeline_of
from apportion.drivers.forecast.future import dated_keys, typed_like
from apportion.drivers.records import Records
from apportion.errors import InputError
from apportion.results import Check
from apportion.tables import as_numbers, find_column
from apportion.tables.columns import matching, plain, quoted
from apportion.wording import count

TOTAL = "Total"
"""The label of a calendar's last row, which is no record."""


@dataclass(frozen=True, eq=False)
class SuppliedRows:
    records: Records
    given: pd.DataFrame
    keys: pd.DataFrame
    """Each row's date and, if the rows have one, its group."""
    setting: str

    @classmethod
    def of(cls, records: Records, table: pd.DataFrame, setting: str = "") -> "SuppliedRows":
        date = timeline_of(records)[1]
        if not len(table.columns):
            return cls(records, table, records.table[[date]][:0], setting)
        # A saved CSV has an apostrophe before a name that a spreadsheet would run as a formula.
        table = table.rename(columns=lambda name: re.sub(r"^'(?=[=+\-@])", "", str(name)))
        if not matching(list(table.columns), date):
            raise InputError(
                f"The rows lack the date column “{date}”. They have {quoted(table.columns, 30)}.",
                setting=setting,
            )
        is_sum = table[find_column(table, date)].map(plain) == plain(TOTAL)
        given = table[~is_sum].dropna(how="all").reset_index(drop=True)
        try:
            return cls(records, given, dated_keys(records, given), setting)
        except InputError as error:
            raise InputError(str(error), setting=setting) from error

    @property
    def ahead(self) -> Ints:
        return periods_ahead(self.records, self.keys.iloc[:, 0])

    def has(self, name: str) -> bool:
        return bool(matching(list(self.given.columns), name) and self._column(name).notna().any())

    def places(self, table: pd.DataFrame) -> Ints:
        """For each record of a table, the row that is about it, or -1."""

        def index(rows: pd.DataFrame) -> pd.MultiIndex:
            date, *group = self.keys.columns
            groups = (rows[name].astype(str) for name in group)
            return pd.MultiIndex.from_arrays([periods_ahead(self.records, rows[date]), *groups])

        return index(self.keys).get_indexer(index(table)).astype(np.int64)

    def require_some(self, table: pd.DataFrame) -> None:
        if len(self.given.columns) and (self.places(table) < 0).all():
            raise InputError(
                "None of the rows is dated in the plan's period.", setting=self.setting
            )

    def covers(self, table: pd.DataFrame, *names: str) -> bool:
        """Whether one of these columns has a value for every record."""
        places = self.places(table)
        columns = (self._column(name).reindex(places) for name in names if self.has(name))
        return any(column.notna().all() for column in columns)

    def over(self, table: pd.DataFrame, name: str, otherwise: "pd.Series[Any]") -> "pd.Series[Any]":
        """A condition such as a price. Rows without a group hold in every group."""
        if not self.has(name):
            return otherwise
        given = typed_like(self._column(name).rename(name), self.records)
        return given.reindex(self.places(table)).set_axis(table.index).fillna(otherwise)

    def amounts(
        self, table: pd.DataFrame, name: str, like: Floats, *, repeats: bool, least: float = 0
    ) -> Floats:
        """Spend or exposure, and NaN where the rows are silent.

        A row without a group is shared out as `like` is, unless every group `repeats` the amount.
        """
        if not self.has(name):
            return np.full(len(table), np.nan)
        numbers, places = as_numbers(self._column(name)), self.places(table)
        if not np.isfinite(numbers.dropna()).all() or (numbers < least).any():
            raise InputError(f"“{name}” must be 0 or more in every row.", setting=self.setting)
        given: Floats = np.asarray(numbers.reindex(places), np.float64)
        if repeats:
            if (numbers.groupby(self.ahead).nunique() > 1).any():
                raise InputError(
                    f"“{name}” is national, so each group's row must repeat the whole amount.",
                    setting=self.setting,
                )
            return given
        sizes = self.records.sizes[self.records.group_codes_in(table)].clip(1e-12)
        weights = np.where(np.bincount(places + 1, like)[places + 1] > 0, like, sizes)
        shared: Floats = given * (weights / np.bincount(places + 1, weights)[places + 1])
        return shared

    def checks(self, table: pd.DataFrame, known: Collection[str]) -> Iterator[Check]:
        columns, seen = list(self.given.columns), []
        roles = (*self.keys.columns, *known, *self.records.settings.columns)
        used = {found for name in roles for found in matching(columns, name)}
        if others := [name for name in columns if name not in used and self.has(name)]:
            seen.append(f"These columns are not used: {quoted(others, 20)}.")
        if outside := len(self.given) - len(set(self.places(table).tolist()) - {-1}):
            seen.append(
                f"Not used, as outside the plan's dates or groups: {count(outside, 'row')}."
            )
        if seen:
            advice = "Check the names and the dates."
            yield Check("Your rows", "review", " ".join(seen), advice, setting=self.setting)

    def _column(self, name: str) -> "pd.Series[Any]":
        return self.given[find_column(self.given, name)]
