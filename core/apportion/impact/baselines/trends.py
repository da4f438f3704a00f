"""Every unit's own trend, by least squares on its history, for all units at once."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from apportion.arrays import Flags, Floats, Ints
from apportion.impact.estimates import sums_by


class RunUp(NamedTuple):
    """The last periods before treatment, each of which gets a term of its own that then fades.

    Units are often picked for a dip or a spike, and their return to normal is no effect.
    """

    periods: int = 0
    persistence: float = 0.0
    """The part of a passing deviation that is left a period later."""
    is_clear: bool = False
    """Whether the data shows a run-up. If not, only long histories spare periods against one."""

    @property
    def history_needed(self) -> Ints:
        """For each of the periods, from the last backwards."""
        place = np.arange(1, self.periods + 1)
        return place + 4 if self.is_clear else place * 6


@dataclass(frozen=True, eq=False)
class _StartGroup:
    """Units that start together, and so share their terms."""

    units: Ints
    terms: Floats
    """Periods × terms."""
    used: Ints
    """For each row of `history`, how many of the terms it has."""
    history: Floats
    """Units × periods, or a single row where all the units have the same history."""
    inverse: Floats
    """For each row of `history`, the inverse of the terms' cross-products."""

    def solve(self, products: Floats) -> Floats:
        if len(self.history) == 1:
            return np.asarray(products @ self.inverse[0])
        return np.asarray(np.einsum("uab,ub->ua", self.inverse, products))

    def by_history(self, values: Floats) -> Floats:
        return values.sum(axis=0, keepdims=True) if len(self.history) == 1 else values


class Trends:
    def __init__(self, history: Flags, start: Ints, degree: int, run_up: RunUp) -> None:
        self.history = history
        self.degree = degree
        starts, self._cohort_of = np.unique(start, return_inverse=True)
        self._cohorts = [
            _cohort(np.flatnonzero(start == first), history, int(first), degree, run_up)
            for first in starts
        ]
        self.terms = np.zeros(len(start))
        """How many coefficients each unit has."""
        self._every_term = np.zeros((degree + 1 + run_up.periods, len(starts), history.shape[1]))
        for place, cohort in enumerate(self._cohorts):
            self.terms[cohort.units] = cohort.used
            self._every_term[: cohort.terms.shape[1], place] = cohort.terms.T

    def fitted(self, values: Floats) -> Floats:
        """The trends through the history in `values`, over all periods."""
        fitted = np.empty(values.shape)
        for cohort in self._cohorts:
            products = (values[cohort.units] * cohort.history) @ cohort.terms
            fitted[cohort.units] = cohort.solve(products) @ cohort.terms.T
        return fitted

    def information(self, size: Floats) -> Floats:
        """Periods × periods: what the residuals can tell about a movement that units share."""
        periods = self.history.shape[1]
        information = np.zeros((periods, periods))
        for cohort in self._cohorts:
            weight = cohort.by_history(size[cohort.units])
            information[np.diag_indices(periods)] += weight @ cohort.history
            for direction in np.moveaxis(np.linalg.cholesky(cohort.inverse), 2, 0):
                basis = cohort.history * (direction @ cohort.terms.T)
                information -= (basis.T * weight) @ basis
        return information

    def history_weights(self, unit: Ints, period: Ints, weight: Floats) -> Floats:
        """How a weighted sum of forecasts, one a cell, depends on each period of history."""
        weighted = self._every_term[:, self._cohort_of[unit], period] * weight
        products = np.column_stack([sums_by(unit, each, len(self.terms)) for each in weighted])
        by_period = np.zeros(self.history.shape[1])
        for cohort in self._cohorts:
            own = products[cohort.units, : cohort.terms.shape[1]]
            coefficients = cohort.solve(cohort.by_history(own))
            by_period += ((cohort.history.T @ coefficients) * cohort.terms).sum(axis=1)
        return by_period

    def leverage(self, persistence: float) -> Floats:
        """The variance of each forecast, as a multiple of the variance of the noise."""
        leverage = np.empty(self.history.shape)
        correlation = ar1_correlation(persistence, self.history.shape[1])
        for cohort in self._cohorts:
            terms = cohort.terms
            past = terms * cohort.history.max(axis=0)[:, None]
            reach = terms @ np.linalg.pinv(past.T @ past)
            independent = (reach * terms).sum(axis=1)
            persistent = (reach @ (past.T @ correlation @ past) * reach).sum(axis=1)
            own = cohort.inverse.reshape(len(cohort.history), -1) @ _pairs(terms).T
            leverage[cohort.units] = own * persistent / independent
        return leverage


def ar1_correlation(persistence: float, periods: int) -> Floats:
    """The correlations of noise that keeps a fixed part of itself from one period to the next."""
    # Far smaller numbers than this are slow to multiply.
    by_lag = (persistence ** np.abs(np.arange(1.0 - periods, periods))).round(30)
    return np.array(sliding_window_view(by_lag, periods)[::-1], dtype=np.float64)


def noise_of(residuals: Floats, trends: Trends, used: Flags) -> tuple[float, float]:
    """The noise's persistence, and the factor by which residuals understate its variance.

    Taking a trend out of a short history hides much of the persistence, so the residuals' is
    matched to what each true value would have left in a history of the usual length.
    """
    history = trends.history[used]
    neighbours = np.count_nonzero(history[:, 1:] & history[:, :-1])
    lengths = history.sum(axis=1)
    length = min(120, round(float(np.average(lengths, weights=lengths))))
    squares = np.vdot(residuals, residuals)
    if not neighbours or not squares or length < trends.degree + 4:
        return 0.0, 1.0
    products = np.einsum("ut,ut->", residuals[:, 1:], residuals[:, :-1])
    seen = (products / neighbours) / (squares / lengths.sum())
    candidates, expected, understated = _left_by_trend(length, trends.degree)
    persistence = float(np.interp(seen, expected, candidates))
    return persistence, float(np.interp(persistence, candidates, understated))


@cache
def _left_by_trend(length: int, degree: int) -> tuple[Floats, Floats, Floats]:
    """True persistences; the persistence that each leaves; and the factor on its variance."""
    terms = np.vander(np.linspace(-1, 1, length), degree + 1)
    detrend = np.eye(length) - terms @ np.linalg.pinv(terms)
    candidates = np.linspace(0, 0.95, 20)
    left = np.array([detrend @ ar1_correlation(each, length) @ detrend for each in candidates])
    variance = left.trace(axis1=1, axis2=2)
    expected = left.trace(1, axis1=1, axis2=2) / (length - 1) / (variance / length)
    return candidates, expected, variance[0] / variance


def _cohort(units: Ints, history: Flags, start: int, degree: int, run_up: RunUp) -> _StartGroup:
    periods = history.shape[1]
    own = history[units]
    own = own[:1] if (own == own[0]).all() else own
    time = np.arange(periods)
    past = time[own.any(axis=0)]
    terms = np.vander((time - past.mean()) / max(1, np.ptp(past)), degree + 1)
    lengths = own.sum(axis=1, keepdims=True)
    needed = run_up.history_needed[(run_up.history_needed <= lengths.max()) & (start < periods)]
    peaks = start - 1 - np.arange(len(needed))
    terms = np.column_stack([terms, run_up.persistence ** np.abs(time[:, None] - peaks)])
    size = terms.shape[1]
    products = (own @ _pairs(terms)).reshape(-1, size, size)
    # A vast penalty takes a term away from a unit that cannot spare or did not see its period.
    lacking = ~own[:, peaks] | (lengths < needed)
    diagonal = np.arange(degree + 1, size)
    products[:, diagonal, diagonal] += 1e12 * lacking
    used = size - lacking.sum(axis=1)
    return _StartGroup(units, terms, used, own.astype(float), np.linalg.inv(products).astype(float))


def _pairs(terms: Floats) -> Floats:
    return (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1)
