"""The fixed functions of one variable from which free-form curves and interactions are built.

Here and throughout the package, a set of features has one row a feature and one column a record.
"""

from dataclasses import dataclass, replace

import numpy as np

from apportion.arrays import Floats, Ints

BROAD_WAVES = 3
MOST_PAIRED_CATEGORIES = 8


def waves(position: Floats, count: int) -> Floats:
    """cos(πk × position) for k from 1 to `count`, by Chebyshev's recurrence."""
    rows = np.empty((count + 1, len(position)))
    rows[0] = 1
    rows[1:2] = np.cos(np.pi * position)
    for k in range(2, count + 1):
        rows[k] = 2 * rows[1] * rows[k - 1] - rows[k - 2]
    return rows[1:]


def _within_reach(shares: Floats) -> Floats:
    """Shares of an observed range, levelling off once they are half that range beyond it."""
    near = shares.clip(-0.5, 1.5)
    reached: Floats = near + 0.5 * np.tanh(2 * (shares - near))
    return reached


def indicators(codes: Floats | Ints, count: int) -> Floats:
    flags: Floats = (codes == np.arange(count)[:, None]).astype(float)
    return flags


@dataclass(frozen=True)
class Extent:
    """The values over which a free-form curve may bend."""

    low: float
    span: float
    skew: float
    """Stretches the crowded end of the range, so that detail goes where the records are."""

    @classmethod
    def of(cls, values: Floats) -> "Extent":
        low, span = float(values.min()), float(np.ptp(values))
        if span == 0:
            return cls(low, 1.0, 0.0)
        middle = np.median(values[values > low] - low) / span
        return cls(low, span, float(np.clip(0.4 / max(middle, 1e-3) - 1, 0, 50)))

    def shares(self, values: Floats) -> Floats:
        return _within_reach((values - self.low) / self.span)

    def position(self, values: Floats) -> Floats:
        shares = self.shares(values).clip(0, 1)
        position: Floats = shares * (1 + self.skew) / (1 + self.skew * shares)
        return position


@dataclass(frozen=True, eq=False)
class NumberBasis:
    low: float
    span: float
    extent: Extent
    wave_count: int
    knees: Floats
    """Where the saturating functions of an interaction bend, as shares of the range."""
    pair_means: Floats
    pair_mixing: Floats

    @classmethod
    def of(cls, values: Floats, most_waves: int) -> "NumberBasis":
        low, span = float(values.min()), float(np.ptp(values)) or 1.0
        shares = (values - low) / span
        distinct = len(np.unique(shares.round(9)))
        middle = float(np.median(shares[shares > 0])) if distinct > 1 else 1.0
        knees = middle * np.array([1.0, 0.2])[: max(0, min(distinct - 2, 1 + (most_waves > 12)))]
        count = min(most_waves, distinct - 1) if distinct > 2 else 0
        size = len(knees) + 1
        plain = cls(low, span, Extent.of(values), count, knees, np.zeros((size, 1)), np.eye(size))
        raw = plain.paired(values)
        covariance = np.cov(raw) + 1e-9 * np.eye(size) if distinct > 1 else np.eye(size)
        mixing = 0.4 ** np.arange(size)[:, None] * np.linalg.inv(np.linalg.cholesky(covariance))
        return replace(plain, pair_means=raw.mean(axis=1, keepdims=True), pair_mixing=mixing)

    def line(self, values: Floats) -> Floats:
        shares = (values[None] - self.low) / self.span
        line: Floats = self.pair_mixing[0, 0] * (shares - self.pair_means[0])
        return line

    def bends(self, values: Floats) -> Floats:
        """Broad departures from a curve. Beyond the observed range they go on straight."""
        position = self.extent.position(values)
        count = min(self.wave_count, BROAD_WAVES)
        broad = waves(position, count) / np.arange(1, count + 1)[:, None] ** 2
        shares = self.extent.shares(values)
        inside = shares.clip(0, 1)
        square = inside * (2 * shares - inside)
        return np.vstack([3 * shares - 1, 3 * (square - shares), broad])

    def details(self, values: Floats) -> Floats:
        orders = np.arange(BROAD_WAVES + 1, self.wave_count + 1)[:, None]
        fine = waves(self.extent.position(values), self.wave_count)[BROAD_WAVES:]
        details: Floats = fine * (BROAD_WAVES / orders) ** 1.5
        return details

    def paired(self, values: Floats) -> Floats:
        """What enters an interaction: a line, then ever smaller corrections for saturation."""
        shares = _within_reach((values - self.low) / self.span)
        above = np.maximum(shares, 0)
        raw = np.vstack([shares, above / (above + self.knees[:, None])])
        return self.pair_mixing @ (raw - self.pair_means)


@dataclass(frozen=True, eq=False)
class CategoryBasis:
    frequencies: Floats

    def line(self, codes: Floats) -> Floats:
        """A category that the fit never saw gets the average effect."""
        flags = indicators(codes, len(self.frequencies))
        return (flags - self.frequencies[:, None]) * (codes >= 0)

    def paired(self, codes: Floats) -> Floats:
        commonest = np.argsort(-self.frequencies, kind="stable")[:MOST_PAIRED_CATEGORIES]
        return 1.5 * self.line(codes)[commonest]
