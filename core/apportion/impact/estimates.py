"""An estimate with its standard error, and the ways of saying it."""

from collections.abc import Callable
from math import hypot, inf, isclose, nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from apportion import wording
from apportion.arrays import Floats, Ints
from apportion.results import Measure, Row

FEWEST_PEERS = 10
"""Units. By rule of thumb, fewer say too little of how much such units vary."""
_PIECE = 1 << 14
"""Values: 128 kB, which stays in the processor's cache."""


class Estimate(NamedTuple):
    value: float
    error: float = nan
    degrees: float = inf
    """Degrees of freedom of the t distribution behind its interval."""

    def margin(self, level: float) -> float:
        return critical_value(level, self.degrees) * self.error

    def interval(self, level: float) -> tuple[float, float]:
        return self.value - self.margin(level), self.value + self.margin(level)

    @property
    def p_value(self) -> float:
        if self.error == 0:
            return float(self.value == 0)
        return float(2 * stdtr(self.degrees, -abs(self.value / self.error)))

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.error * abs(factor), self.degrees)

    def widened(self, error: float) -> "Estimate":
        """With another, independent error added."""
        return self._replace(error=hypot(self.error, error))

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference of two independent estimates, with Welch's degrees of freedom."""
        variance = self.error**2 + other.error**2
        spread = self.error**4 / self.degrees + other.error**4 / other.degrees
        degrees = variance**2 / spread if spread else inf
        # Means of one constant can differ in the last digit, which must never count as an effect.
        alike = isclose(self.value, other.value, rel_tol=1e-13)
        return Estimate(0.0 if alike else self.value - other.value, sqrt(variance), degrees)

    def with_bounds(self, level: float) -> tuple[float, float, float]:
        return self.value, *self.interval(level)

    def row(self, item: str, measure: Measure, level: float) -> Row:
        return measure.row(item, *self.with_bounds(level))


def critical_value(level: float, degrees: float = inf) -> float:
    return float(stdtrit(degrees, (1 + level) / 2))


def sums_by(codes: Ints, values: Floats, length: int = 0) -> Floats:
    return np.asarray(np.bincount(codes, values, length), dtype=np.float64)


def mean_of(values: Floats) -> Estimate:
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else nan)
    mean, degrees = float(values.mean()), len(values) - 1
    # In pieces, since a copy of millions of values costs more than the sum.
    pieces = (values[at : at + _PIECE] - mean for at in range(0, len(values), _PIECE))
    squares = sum(float(np.square(piece).sum()) for piece in pieces)
    return Estimate(mean, sqrt(squares / degrees / len(values)), degrees)


def weighted_mean(values: Floats, shares: Floats) -> Estimate:
    """Of independent values, with Bell and McCaffrey's correction for unequal shares."""
    mean = float(values @ shares)
    if len(values) < 2:
        return Estimate(mean)
    error = sqrt(((shares * (values - mean)) ** 2 / (1 - shares)).sum())
    return Estimate(mean, error, 1 / float(shares @ shares) - 1)


def from_influence(value: float, influence: Floats) -> Estimate:
    """An estimate whose error is a sum of independent parts, one a unit.

    A few large parts leave few degrees of freedom (Satterthwaite's approximation). Normal
    parts would give a factor of 3; 2 allows for large parts that happen to have come out small.
    """
    squares = influence**2
    variance = float(squares.sum())
    if variance == 0:
        return Estimate(value, 0.0)
    degrees = 2 / float(((squares / variance) ** 2).sum())
    return Estimate(
        value, sqrt(variance), max(1.0, min(degrees, int(np.count_nonzero(squares))) - 1)
    )


def centred(values: Floats, *groupings: Ints) -> Floats:
    """Values less the mean of their peers, rescaled for the mean that was taken out.

    Groupings run from fine to coarse, and a value uses the first that gives it enough peers.
    """
    result = np.zeros(len(values))
    waiting = np.ones(len(values), dtype=bool)
    for grouping in (*groupings, np.zeros(len(values), dtype=np.int64)):
        size = np.bincount(grouping)[grouping]
        ready = waiting & (size >= min(FEWEST_PEERS, len(values)))
        deviation = values - np.bincount(grouping, values)[grouping] / size
        result = np.where(ready, deviation * np.sqrt(size / np.maximum(size - 1, 1)), result)
        waiting &= ~ready
        if not waiting.any():
            break
    return result


def bounds_text(row: Row, level: float, write: Callable[[float], str] = wording.number) -> str:
    """' (95% interval 1 to 2)', or nothing where there is no interval."""
    if np.isnan(row.lower):
        return ""
    finite = np.isfinite([row.lower, row.upper]).all()
    span = wording.interval(row.lower, row.upper, write) if finite else "without bounds"
    return f" ({level * 100:g}% interval {span})"


def excludes_zero(row: Row) -> bool:
    return row.lower > 0 or row.upper < 0


def p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
