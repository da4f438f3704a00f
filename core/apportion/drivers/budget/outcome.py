"""What a plan brings against its reference, as the fitted model has it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.drivers.budget.reference import Reference
from apportion.drivers.model import DriverModel, Estimates, Responder, standard_errors
from apportion.drivers.model_choice import fit

Columns: TypeAlias = Mapping[str, Floats]
"""Some columns of the reference's table, with one row a case."""

# A search, and the draws, rest on a sample of the records where there are more than these.
_MOST_RECORDS, _MOST_A_GROUP, _MOST_A_WEEK = 1500, 150, 30
_DOUBT_OF_TIMING = 0.25
"""A judgement. Such a gain comes from the bend of a curve and the form of its adstock, which the
model assumes more than it learns. benchmarks/budget_plans.py scores the intervals."""
_DRAWS_TO_SEARCH = 4  # Every fourth draw gives a standard deviation to within a tenth.

_judges: WeakKeyDictionary[DriverModel, DriverModel] = WeakKeyDictionary()
"""Each is fitted once, for all the plans of the model that it judges."""


@dataclass(frozen=True, eq=False)
class Responses:
    """The model's answers in some rows of the table, each with its weight in an amount."""

    respond: Responder
    rows: Ints
    weights: Floats
    unchanged: Floats

    def by_record(self, columns: Columns) -> Floats:
        """Draws × cases × rows."""
        return (self.respond(columns) - self.unchanged) * self.weights

    def gains(self, columns: Columns) -> Floats:
        """Draws × cases."""
        gains: Floats = self.by_record(columns).sum(axis=2)
        return gains


@dataclass(frozen=True, eq=False)
class Outcome:
    """A gain counts what a plan carries over past its last record."""

    reference: Reference
    moves_weeks: bool = False
    other_model: DriverModel | None = None
    """To be asked in place of the driver analysis's own."""
    _made: dict[tuple[bool, int], Responses] = field(default_factory=dict)

    @property
    def model(self) -> DriverModel:
        return self.other_model or self.reference.returns.drivers.whole.model

    @cached_property
    def judge(self) -> "Outcome | None":
        """The same by the smooth model, if this one's steps would mislead a search."""
        model, reference = self.model, self.reference
        if all(model.steps(name) is None for name in reference.steered):
            return None
        if model not in _judges:
            _judges[model] = fit(reference.returns.drivers.whole.records, "smooth")
        return Outcome(reference, self.moves_weeks, _judges[model])

    @property
    def exact(self) -> Responses:
        return self._responses(False, 0)

    def sketch(self, *, draws: bool) -> Responses:
        """Quick enough to search on."""
        return self._responses(True, _DRAWS_TO_SEARCH * draws)

    @property
    def drawn(self) -> Responses:
        return self._responses(True, 1)

    def valued(self, responses: Responses) -> Responses:
        """With each group's outcome weighed by its worth."""
        return replace(responses, weights=responses.weights * self.worth[responses.rows])

    @cached_property
    def worth(self) -> Floats:
        """For each row of the table, the value of a unit of the target against its mean value."""
        returns, group = self.reference.returns, self.reference.records.settings.group
        if group is None or not returns.value:
            return np.ones(len(self.reference.table))
        values = self.reference.table[group].astype(str).map(returns.group_values)
        return np.asarray(values / returns.value, np.float64)

    def columns(self, spend: Floats) -> dict[str, Floats]:
        """Those that a plan changes."""
        reference = self.reference
        return {
            name: reference.units(name, row[None])
            for name, row, before in zip(reference.names, spend, reference.spend, strict=True)
            if name in reference.steered and not np.allclose(row, before, rtol=1e-10, atol=0)
        }

    def gain(self, columns: Columns) -> Floats:
        """The estimate and its draws."""
        drawn = self.drawn.gains(columns)[:, 0]
        gain: Floats = drawn - drawn[0] + self.exact.gains(columns)[0, 0]
        error = np.hypot(self._beyond_the_records(columns), self._of_the_timing(columns))
        return gain + float(error) * standard_errors(len(gain))

    @cached_property
    def is_planned(self) -> Flags:
        """For each row that `exact` answers for."""
        return np.isin(self.exact.rows, self.reference.planned)

    @cached_property
    def expected(self) -> Floats:
        """The reference's own outcome, and its draws. Those of a coming period hold its trend's."""
        reference = self.reference
        if not reference.is_coming:
            return self.model.within(reference.recorded).expect([{}]).rows[:, 0]
        expected: Floats = self._when_planned(self.model.forecast).sum(axis=1)
        return expected

    def simulated(self) -> Floats:
        """The reference's outcome in each planned record. Each draw is what might be observed."""
        return self._when_planned(self.model.simulate)

    def _when_planned(self, ask: Callable[[pd.DataFrame], Estimates]) -> Floats:
        reference = self.reference
        upto = reference.table[reference.table[reference.dates.name] <= reference.dates.max()]
        return ask(upto).rows[:, upto.index.isin(reference.planned)]

    def _beyond_the_records(self, columns: Columns) -> float:
        """The standard error of what the model's own draws leave out.

        They assume that a curve goes on past the records as it ended. So the effect of going past
        them, or of as much again just inside them if that is more, counts as its own error.
        """
        effects, reference = [], self.reference
        for name in (name for name in columns if name in reference.steered):
            place = reference.names.index(name)
            top = reference.units(name, np.maximum(reference.observed[1], reference.spend)[[place]])
            if (beyond := (columns[name] - top).clip(0)).any():
                cases = (columns[name] - np.arange(3)[:, None] * beyond).clip(0)
                gains = self.sketch(draws=False).gains({**columns, name: cases})[0]
                effects.append(np.abs(np.diff(gains)).max())
        return float(np.linalg.norm(effects))

    def _of_the_timing(self, columns: Columns) -> float:
        """The standard error of what a new pattern over time brings, beyond the draws' own."""
        reference, retimed = self.reference, {}
        codes, rows = reference.group_codes, reference.planned
        for name in (name for name in columns if name in reference.steered):
            usual = reference.table[name].to_numpy(float, copy=True)
            now, then = (np.bincount(codes, of[rows])[codes] for of in (usual, columns[name][0]))
            scaled = usual[rows] * then / np.where(now > 0, now, 1)
            usual[rows] = np.where(now > 0, scaled, columns[name][0, rows])
            if not np.allclose(usual, columns[name], rtol=1e-6):
                retimed[name] = usual[None]
        if not retimed:
            return 0.0
        gains = self.sketch(draws=False).gains
        return _DOUBT_OF_TIMING * abs(float((gains(columns) - gains({**columns, **retimed}))[0, 0]))

    def _responses(self, sampled: bool, draws_every: int) -> Responses:
        reference, (rows, weights) = self.reference, self._sample if sampled else self._all
        key = len(rows) < len(self._all[0]), draws_every
        if key not in self._made:
            respond = self.model.responder(
                reference.table, rows, draws_every=draws_every, lasting=not reference.is_coming
            )
            self._made[key] = Responses(respond, rows, weights, respond({}))
        return self._made[key]

    @cached_property
    def _all(self) -> tuple[Ints, Floats]:
        reference, rows = self.reference, self.reference.planned
        if reference.is_coming:
            rows = np.flatnonzero(reference.table[reference.dates.name] >= reference.dates.min())
        return rows, np.full(len(rows), reference.scale())

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        """It favours the records that hold much of some channel's spend."""
        reference, (rows, weights) = self.reference, self._all
        size = max(
            _MOST_RECORDS,
            _MOST_A_GROUP * len(reference.groups) * reference.returns.drivers.asked.by_group,
            _MOST_A_WEEK * (int(reference.weeks.max()) + 1) if self.moves_weeks else 0,
        )
        if len(rows) <= 1.5 * size:
            return rows, weights
        spent = reference.table[reference.steered].to_numpy(float)[rows].clip(0)
        chances = 1 + (spent / spent.mean(axis=0).clip(1e-300)).sum(axis=1) / (spent.shape[1] or 1)
        marks = (np.arange(size) + np.random.default_rng(0).random(size)) / size * chances.sum()
        drawn, repeats = np.unique(np.searchsorted(chances.cumsum(), marks), return_counts=True)
        return rows[drawn], weights[drawn] * repeats * chances.sum() / size / chances[drawn]
