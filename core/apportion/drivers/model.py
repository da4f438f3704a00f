"""The one counterfactual interface. Curves, contributions and budgets are written against it."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.settings import Level
from apportion.results import Check, Measure, Row

Basis: TypeAlias = Literal["data", "model"]
"""What a mean is over: the records' own values, or the model's distribution of the drivers."""
BASES: tuple[Basis, ...] = ("data", "model")

TimePart: TypeAlias = Literal["trend", "season", "holidays"]
"""A part of the base that a model learns from the dates alone."""
TIME_PARTS: tuple[TimePart, ...] = ("trend", "season", "holidays")


@dataclass(frozen=True)
class Scaled:
    """Each record's own value times a factor: the same pattern over time, larger or smaller."""

    factor: float


KNOTS_TO_ONE = 32
"""A model may blend its answers for a factor from those at knots. They are even in the factor's
root, since a saturating curve bends most near zero."""


def quick_factor(factor: float) -> float:
    """The nearest knot, which takes a quarter of the work of any other factor."""
    return (round(math.sqrt(factor) * KNOTS_TO_ONE) / KNOTS_TO_ONE) ** 2


@dataclass(frozen=True)
class Averaging:
    """A level on average, which is higher or lower in each group as it usually is."""

    level: float


@dataclass(frozen=True, eq=False)
class PerRecord:
    """A number of its own for each record of the whole fit, as earlier ones reach into a window."""

    values: Floats


Change: TypeAlias = Level | Scaled | Averaging | PerRecord
Scenario: TypeAlias = Mapping[str, Change]
"""What changes, by driver or confounder; all others stay factual.

A level holds in every record, and for all the time before the first, so none of the factual
values carry over. For a driver in `Records.sized` it is a mean over groups, as `Averaging` is.
"""

Responder: TypeAlias = Callable[[Mapping[str, Floats]], Floats]
"""From some columns of numbers, with a row a case, to the target by draw, case and record.

A column with one row is the same in every case.
"""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Some quantities with their uncertainty: row 0 is the estimate, and any other row is a draw.

    A row is the same draw in every answer of one model, so arithmetic on `rows` carries intervals.
    """

    rows: Floats

    @property
    def value(self) -> Floats:
        value: Floats = self.rows[0]
        return value

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Equal-tailed bounds that hold the estimate, or NaN where there are no draws."""
        if len(self.rows) == 1:
            return np.full_like(self.value, np.nan), np.full_like(self.value, np.nan)
        lower, upper = np.quantile(self.rows[1:], [(1 - level) / 2, (1 + level) / 2], axis=0)
        return np.minimum(lower, self.value), np.maximum(upper, self.value)

    def tabulate(self, measure: Measure, items: Sequence[str], level: float) -> list[Row]:
        """One row of a result for each quantity."""
        figures = np.column_stack([self.value, *self.interval(level)]).tolist()
        return [measure.row(item, *row) for item, row in zip(items, figures, strict=True)]


def interval_of(rows: Floats, level: float) -> tuple[float, float]:
    """Of one quantity, from its estimate and its draws."""
    (lower,), (upper,) = Estimates(rows.reshape(-1, 1)).interval(level)
    return float(lower), float(upper)


def standard_errors(rows: int) -> Floats:
    """Standard normal errors for the rows of `Estimates`: none for the estimate itself."""
    from scipy.special import ndtri

    draws = ndtri((np.arange(rows - 1) + 0.5) / (rows - 1))
    return np.append(0.0, np.random.default_rng(0).permutation(draws))


class FitSummary(NamedTuple):
    """What a model learned, in tables for an analyst."""

    shapes: pd.DataFrame
    """One row a driver: its curve in words, and its adstock in periods."""
    patterns: pd.DataFrame
    """Trends, seasons and interactions, with the chance that each is real."""
    forms: pd.DataFrame
    """Each form that was weighed, with its weight."""


class DriverModel(Protocol):
    """A model fitted to `Records`. It answers for the target, in the target's unit.

    Where models differ, ask what a model does and never which one it is.
    """

    @property
    def name(self) -> str:
        """For labels, and for `model_choice.fit`."""

    @property
    def has_adstock(self) -> bool:
        """Whether a record's drivers can act on later records."""

    @property
    def takes_lift_tests(self) -> bool:
        """Whether lift tests inform its fit."""

    @property
    def bases(self) -> tuple[Basis, ...]:
        """The bases on which its answers differ. On any other, it answers as on the data basis."""

    @property
    def left_out(self) -> Sequence[str]:
        """The drivers and confounders of whose effect it knows nothing."""

    @property
    def fit_summary(self) -> FitSummary | None:
        """None if it has no curves to describe."""

    @property
    def neutral(self) -> Mapping[str, Level]:
        """Each driver's neutral level, as this model applies it."""

    @property
    def parameters(self) -> float:
        """The effective number of parameters."""

    @property
    def checks(self) -> tuple[Check, ...]:
        """What the model knows of its own fit, including the answers it has given so far."""

    @property
    def refit_options(self) -> Mapping[str, Any]:
        """What its fitting function needs to make a quick fit of the same form to other records."""

    @property
    def roi_priors(self) -> Mapping[str, Floats]:
        """Draws of each paid driver's ROI before its own records had their say, if it has any."""

    @property
    def drifting(self) -> Sequence[str]:
        """The drivers whose effect changes over time."""

    def within(self, positions: Ints) -> "DriverModel":
        """The same fit, answering for the records at these ascending positions alone."""

    def without_time(self, parts: Collection[TimePart]) -> "DriverModel":
        """The same fit and draws with these parts flat, for `expect` and `predict`.

        A part that it does not have changes nothing.
        """

    def steps(self, name: str) -> list[Level] | None:
        """The only levels of a variable that it tells apart, or None if it takes any level."""

    def observe(self, name: str, levels: Sequence[Level]) -> Floats | None:
        """The expected target on seeing each level of one variable, with nothing held.

        None if it has no distribution of the drivers to answer from.
        """

    def expect(
        self, scenarios: Sequence[Scenario], *, basis: Basis = "data", draws: bool = True
    ) -> Estimates:
        """The mean target in each scenario. Without draws, it is quick enough to optimise over."""

    def predict(self, scenarios: Sequence[Scenario]) -> Floats:
        """The target in each scenario and record. Its mean over records is `expect`'s estimate."""

    def forecast(self, table: pd.DataFrame, *, draws: bool = True) -> Estimates:
        """The expected target in new records, typed like `Records.table` but without a target.

        With dates, they come after the fitted records, whose drivers carry over into them.
        """

    def simulate(self, table: pd.DataFrame) -> Estimates:
        """As `forecast`, but each draw is what might be observed: it has its noise too."""

    def responder(
        self, table: pd.DataFrame, answered: Ints, *, draws_every: int = 0, lasting: bool = False
    ) -> Responder:
        """For a search, which asks about the same records many times.

        `table` holds fitted or later records by group and date, as they are without a plan. The
        answers are for its `answered` rows, and hold the estimate and any `draws_every`th draw.
        If a change is `lasting`, each group's earlier records change in the same proportion.
        """


def lost_in(model: DriverModel, scenarios: Iterable[Scenario]) -> Floats:
    """How far the mean target falls in each scenario. Rows are as in `Estimates`."""
    rows = model.expect([{}, *scenarios]).rows
    return rows[:, :1] - rows[:, 1:]
