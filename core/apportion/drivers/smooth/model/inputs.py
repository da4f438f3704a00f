"""Tables as the model reads them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.records import Records
from apportion.drivers.smooth.model.basis import Extent, NumberBasis
from apportion.drivers.smooth.model.lag_grid import LagGrid
from apportion.drivers.smooth.model.period_days import PeriodDays
from apportion.drivers.smooth.model.seasonality import Seasonality
from apportion.drivers.smooth.model.variables import (
    Variable,
    category_codes,
    ranked_categories,
    variables_of,
)

CHUNK = 30_000
"""The most records whose features are held at once."""
_MOST_SHARED_PERIODS = 1500
_LEAST_SHARING = 6


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some records, with each variable's values along their timeline."""

    series: list[Floats]
    cells: Ints
    groups: Ints
    """A group that the fit never saw is -1."""
    sizes: Floats
    periods: Floats
    from_zero: bool
    """Whether there was no activity before the first date."""
    unsteered: Mapping[int, Floats] = field(default_factory=dict)
    """Series as they would be without a lift test or a plan. A hidden cause moves with these."""

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def shared_periods(self) -> tuple[Floats, Ints] | None:
        """The distinct periods and each record's place among them, if many records share each."""
        distinct, places = np.unique(self.periods, return_inverse=True)
        is_few = len(distinct) <= min(len(self) / _LEAST_SHARING, _MOST_SHARED_PERIODS)
        return (distinct, places) if is_few else None

    def take(self, rows: Ints | slice) -> "Inputs":
        return replace(
            self,
            cells=self.cells[rows],
            groups=self.groups[rows],
            sizes=self.sizes[rows],
            periods=self.periods[rows],
        )

    def chunks(self) -> Iterator[tuple[slice, "Inputs"]]:
        for start in range(0, len(self), CHUNK):
            rows = slice(start, start + CHUNK)
            yield rows, self.take(rows)

    def windows(self, variable: int, lags: int, *, unsteered: bool = False) -> Floats:
        """Each record's value, then those of the periods before it."""
        series = self.series[variable]
        if unsteered:
            series = self.unsteered.get(variable, series)
        ending = np.lib.stride_tricks.sliding_window_view(series, lags)[:, ::-1]
        return ending[self.cells - (lags - 1)]


@dataclass(frozen=True, eq=False)
class Encoder:
    """Turns the fitted records, or later ones, into `Inputs`."""

    records: Records
    variables: list[Variable]
    groups: "pd.Index[str] | None"
    sizes: Floats
    """Each group's size against the average, and last that of an unseen group."""
    seasonality: Seasonality | None

    @classmethod
    def of(cls, records: Records, *, sized: bool) -> "Encoder":
        """Where groups are `sized`, a group's size is the given one, or else its mean target."""
        group, periods = records.settings.group, records.periods
        names = ranked_categories(records, group) if group else None
        codes = _group_codes(records.table, group, names)
        counts = np.bincount(codes)
        sizes = np.ones(len(counts) + 1)
        if sized:
            by = records.sizes[records.group_codes] if records.settings.size else records.target
            relative = np.bincount(codes, by) / counts / by.mean()
            sizes[:-1] = np.where(relative > 0, relative, relative[relative > 0].min())
        seasonality = None
        if records.calendar and periods is not None:
            step = records.calendar.step_days
            days = PeriodDays.of(records)
            seasonality = Seasonality(periods.min(), periods.max(), step, len(counts) > 2, days)
        held = (*records.settings.drivers, *records.settings.confounders)
        return cls(records, variables_of(records, held, codes, sizes), names, sizes, seasonality)

    @property
    def carries_over(self) -> bool:
        return any(variable.lags > 1 for variable in self.variables)

    def rebased(self, carried: Mapping[int, Floats]) -> "Encoder":
        """Free-form curves bend only where these variables' carried values lie."""
        variables = list(self.variables)
        for j, values in carried.items():
            basis = variables[j].basis
            assert isinstance(basis, NumberBasis)
            variables[j] = replace(variables[j], basis=replace(basis, extent=Extent.of(values)))
        return replace(self, variables=variables)

    def of_other(self, records: Records) -> "Encoder":
        """The same units and features, for some of the records, which may have more drivers."""
        codes = _group_codes(records.table, records.settings.group, self.groups)
        known = {variable.name for variable in self.variables}
        new = [name for name in records.settings.drivers if name not in known]
        added = variables_of(records, new, codes, self.sizes)
        return replace(self, records=records, variables=self.variables + added)

    def saturating_first(self) -> "Encoder":
        variables = [
            replace(variable, response=replace(variable.response, saturates_first=True))
            if variable.response and variable.saturates
            else variable
            for variable in self.variables
        ]
        return replace(self, variables=variables)

    def read(self, table: pd.DataFrame | None = None, *, from_zero: bool) -> Inputs:
        """The fitted records or new ones. `from_zero` puts no activity before the first date."""
        records, date = self.records, self.records.settings.date
        tables = [records.table if table is None else table]
        count = len(tables[0])
        if self.carries_over:
            index = [name for name in (date, records.settings.group) if name]
            earlier = [records.incomplete.dropna(subset=index)]
            tables += earlier if table is None else [records.table, *earlier]
        # The records to be read come last, so that their values win where dates repeat.
        tables = [part for part in reversed(tables) if len(part)]
        groups = [_group_codes(part, records.settings.group, self.groups) for part in tables]
        codes = np.concatenate(groups)
        periods = np.zeros(len(codes), np.int64)
        if records.calendar and date:
            periods = np.concatenate([records.calendar.periods(part[date]) for part in tables])
        columns = [
            np.concatenate(
                [
                    variable.encode(part[variable.name], self.sizes[group])
                    for part, group in zip(tables, groups, strict=True)
                ]
            )
            for variable in self.variables
        ]
        cells = np.arange(len(codes))
        if self.carries_over:
            lags = max(variable.lags for variable in self.variables)
            timeline = LagGrid.of(self._lines(tables, codes), periods, lags)
            cells = timeline.cells
            columns = [
                timeline.spread(column, from_zero=from_zero and variable.is_activity)
                for variable, column in zip(self.variables, columns, strict=True)
            ]
        inputs = Inputs(columns, cells, codes, self.sizes[codes], periods.astype(float), from_zero)
        return inputs.take(slice(-count, None))

    def _lines(self, tables: list[pd.DataFrame], codes: Ints) -> Ints:
        """A number for each series, in which unseen groups are told apart."""
        group = self.records.settings.group
        if group is None or codes.min() >= 0:
            return codes
        return pd.factorize(pd.concat([part[group].astype(str) for part in tables]))[0]


def _group_codes(table: pd.DataFrame, group: str | None, names: "pd.Index[str] | None") -> Ints:
    if group is None or names is None:
        return np.zeros(len(table), np.int64)
    return category_codes(table[group], names).astype(np.int64)
