"""Tables as the network reads them before the cuts: carried over, and against each group's size."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.ndimage import convolve1d

from apportion.arrays import Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.model import TimePart
from apportion.drivers.network.regression import PriorBlock, TableTerm
from apportion.drivers.records import Records
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.adstock import Adstock
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.links import family_of
from apportion.drivers.smooth.model.seasonality import CYCLES, Pattern

Carrier = Callable[[Floats], Floats]
"""From a variable's values by case and record, to the same as they are cut into states."""


@dataclass(frozen=True, eq=False)
class Uncut:
    """Some records, with every number as it is cut into states."""

    table: pd.DataFrame
    sizes: Floats
    """Of each record's group, against the average. The target and amounts are divided by it."""
    periods: Floats

    def take(self, rows: Ints) -> "Uncut":
        return Uncut(self.table.iloc[rows], self.sizes[rows], self.periods[rows])


@dataclass(frozen=True, eq=False)
class NetworkTimeline:
    records: Records
    encoder: Encoder | None
    """The smooth model's, which knows each record's past. None without dates or groups."""
    carry_over: Mapping[str, Floats] = field(default_factory=dict)
    """The weight of each lag, for the drivers that have adstock."""
    carry_over_errors: Mapping[str, float] = field(default_factory=dict)
    """How far other likely weights would move a driver's mean effect, in the target's unit."""

    @classmethod
    def of(cls, records: Records) -> "NetworkTimeline":
        """Groups count by their size where a driver grows with it, as spend does."""
        if records.settings.group and records.target.min() >= 0:
            encoder = Encoder.of(records, sized=family_of(records.target) != "yes_no")
            if any(variable.per_size and variable.is_driver for variable in encoder.variables):
                return cls(records, encoder)
        return cls(records, Encoder.of(records, sized=False) if records.calendar else None)

    @cached_property
    def per_size(self) -> set[str]:
        return {v.name for v in self.encoder.variables if v.per_size} if self.encoder else set()

    @cached_property
    def adstocks(self) -> dict[str, Adstock]:
        """For the drivers that may carry over."""
        variables = self.encoder.variables if self.encoder else ()
        return {v.name: v.response.adstock for v in variables if v.response and v.response.adstock}

    def read(self, table: pd.DataFrame | None = None) -> Uncut:
        """The fitted records, or later ones, into which they carry over."""
        rows = self.records.table if table is None else table
        if self.encoder is None:
            return Uncut(rows, np.ones(len(rows)), np.zeros(len(rows)))
        inputs = self._fitted if table is None else self.encoder.read(table, from_zero=False)
        divided = (self.records.settings.target, *self.per_size)
        changed = {
            name: rows[name].to_numpy(float) / inputs.sizes for name in divided if name in rows
        }
        for name, weights in self.carry_over.items():
            changed[name] = _carried(self._series(inputs, name), weights)[inputs.cells]
        return Uncut(rows.assign(**changed), inputs.sizes, inputs.periods)

    def carried(self, name: str, weights: Floats) -> Floats:
        """A driver in the fitted records, with these weights on its lags."""
        return _carried(self._series(self._fitted, name), weights)[self._fitted.cells]

    def carrier(self, table: pd.DataFrame | None, *, lasting: bool) -> Callable[[str], Carrier]:
        """For each variable, what `read` would make of other values in these records.

        If a change is `lasting`, each group's earlier records change in the same proportion.
        """
        if self.encoder is None:
            return lambda name: lambda cases: cases
        inputs = self._fitted if table is None else self.encoder.read(table, from_zero=False)

        def of(name: str) -> Carrier:
            sizes = inputs.sizes if name in self.per_size else 1.0
            if name not in self.carry_over:
                return lambda cases: cases / sizes
            series, weights, cells = self._series(inputs, name), self.carry_over[name], inputs.cells
            is_earlier = np.ones(len(series))
            is_earlier[cells] = 0
            earlier, reach = _carried(np.array([series * is_earlier, is_earlier]), weights)[
                :, cells
            ]
            groups = np.unique(inputs.groups, return_inverse=True)[1]

            def group_means(values: Floats) -> Floats:
                means: Floats = (np.bincount(groups, values) / np.bincount(groups))[groups]
                return means

            def carry(cases: Floats) -> Floats:
                timelines = np.zeros((len(cases), len(series)))
                timelines[:, cells] = values = cases / sizes
                before = earlier
                if lasting:
                    old, new = group_means(series[cells]), np.array([*map(group_means, values)])
                    scaled = earlier * new / np.where(old > 0, old, 1)
                    before = np.where(old > 0, scaled, earlier + reach * (new - old))
                carried: Floats = _carried(timelines, weights)[:, cells] + before
                return carried

            return carry

        return of

    def walk_ahead(self, coefficients: Floats, periods: Floats, rng: np.random.Generator) -> Floats:
        """By draw and record, how far the level wanders after the last fitted period."""
        assert self.encoder
        seasonality = self.encoder.seasonality
        assert seasonality
        blocks = self.time_term(0, periods[:1])[0].blocks
        ends = np.cumsum([block.columns for block in blocks])[:-1]
        walk = np.split(coefficients[1:], ends, axis=1)[self.patterns.index("random_walk")]
        variances = (walk**2).mean(axis=1, keepdims=True) * seasonality.walk_step_variance()
        ahead, places = np.unique((periods - seasonality.last).clip(0), return_inverse=True)
        steps = rng.normal(0, np.sqrt(variances * np.diff(ahead, prepend=0)))
        walked: Floats = steps.cumsum(axis=1)[:, places]
        return walked

    @cached_property
    def patterns(self) -> list[Pattern]:
        seasonality = self.encoder and self.encoder.seasonality
        return [name for name in seasonality.patterns if name != "shocks"] if seasonality else []

    def time_term(
        self, variable: int, periods: Floats, flat: Collection[TimePart] = ()
    ) -> tuple[TableTerm, Ints]:
        """Trend and season as a table by period, and each record's cell in it."""
        assert self.encoder
        assert self.encoder.seasonality
        distinct, cells = np.unique(periods, return_inverse=True)
        columns, blocks = [], []
        for name in self.patterns:
            features, prior = self.encoder.seasonality.features(name, distinct), priors.TIME[name]
            columns.append(features * (("season" if name in CYCLES else "trend") not in flat))
            blocks.append(PriorBlock(len(features), prior.size * prior.chance))
        return TableTerm((variable,), np.vstack(columns).T, tuple(blocks)), cells

    @cached_property
    def _fitted(self) -> Inputs:
        assert self.encoder
        return self.encoder.read(from_zero=False)

    def _series(self, inputs: Inputs, name: str) -> Floats:
        assert self.encoder
        j = [variable.name for variable in self.encoder.variables].index(name)
        return inputs.series[j] * self.encoder.variables[j].unit


def _carried(series: Floats, weights: Floats) -> Floats:
    """Along the last axis."""
    carried: Floats = convolve1d(series, weights, mode="constant", origin=-(len(weights) // 2))
    return carried
