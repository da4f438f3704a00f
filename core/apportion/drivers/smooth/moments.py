"""The linearised model's sums of products, from which every later step works."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from apportion.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Normal:
    """A Gaussian likelihood of a step in the coefficients, with the groups' levels integrated out.

    `products` is the precision, bordered by the gradient and the sum of squares.
    """

    products: Floats
    log_determinant: float
    """Of the noise's correlations and the levels' precisions."""
    level_precisions: Floats
    level_slopes: Floats

    def level_steps(self, steps: Floats) -> Floats:
        """The best step in each group's level, given steps in the coefficients."""
        level_steps: Floats = self.level_slopes[-1] - steps @ self.level_slopes[:-1]
        return level_steps


class Moments:
    """Sums over records, kept as polynomials in the noise's correlation so that it can vary."""

    def __init__(self, features: int, groups: int) -> None:
        self._products = np.zeros((3, features + 1, features + 1))
        self._by_group = np.zeros((3, features + 2, groups))
        self._links = 0

    def add(self, rows: Floats, groups: Ints, follows: Flags) -> None:
        """`rows` holds features, residuals and weights, all in units of each record's noise.

        `follows` marks a record that comes one period after the one before it.
        """
        values, weights = rows[:-1], rows[-1]
        runs = np.flatnonzero(np.diff(groups, prepend=-1))
        square = values @ values.T
        self._products[0] += square
        self._by_group[0][:, groups[runs]] += np.add.reduceat(rows * weights, runs, axis=1)
        if not follows.any():
            return
        self._links += int(follows.sum())
        leads = np.append(follows[1:], False)
        changes = np.diff(values, axis=1)
        changes *= follows[1:]
        firsts, lasts = values[:, ~follows], values[:, ~leads]
        inside = square - firsts @ firsts.T - lasts @ lasts.T
        self._products[1] += changes @ changes.T - square - inside
        self._products[2] += inside
        neighbours = np.roll(weights, 1) * follows + np.roll(weights, -1) * leads
        inner = weights * (follows.astype(float) + leads - 1)
        self._by_group[1][:, groups[runs]] -= np.add.reduceat(rows * neighbours, runs, axis=1)
        self._by_group[2][:, groups[runs]] += np.add.reduceat(rows * inner, runs, axis=1)

    def normal(
        self, correlation: float, variance: float, levels: Floats, level_variance: float
    ) -> Normal:
        """`levels` are the groups' present departures from their prior means."""
        weights = correlation ** np.arange(3) / (1 - correlation**2) / variance
        by_group, products = (
            (weights @ sums.reshape(3, -1)).reshape(sums.shape[1:])
            for sums in (self._by_group, self._products)
        )
        crossed, precisions = by_group[:-1], by_group[-1] + 1 / level_variance
        crossed[-1] -= levels / level_variance
        products[-1, -1] += levels @ levels / level_variance
        slopes = crossed / precisions
        log_determinant = np.log(precisions).sum() + self._links * np.log1p(-(correlation**2))
        products -= slopes @ crossed.T
        return Normal(products, log_determinant, precisions, slopes)


def cholesky(precision: Floats, priors: Floats) -> Floats:
    """The lower factor of a likelihood's precision plus the priors'."""
    nudged = precision.copy().T
    # The nudge outweighs rounding where there is no noise.
    np.fill_diagonal(nudged, precision.diagonal() * (1 + 1e-11) + priors)
    factor: Floats
    factor, failed = lapack.dpotrf(nudged, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The smooth model's equations have no solution.")
    return factor


def inverse(factor: Floats) -> Floats:
    lower: Floats = lapack.dpotri(factor, lower=True)[0]
    whole = lower + lower.T
    np.fill_diagonal(whole, lower.diagonal())
    return whole
