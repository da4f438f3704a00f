"""The linearised model's sums of products, from which every later step works."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.smooth.model.sparse_features import SparseDesign, one_a_record


@dataclass(frozen=True, eq=False)
class NormalEquations:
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


class RecordRun:
    """Consecutive records. `follows` marks one that comes a period after the one before it."""

    def __init__(self, groups: Ints, follows: Flags) -> None:
        self.follows, self.leads = follows, np.append(follows[1:], False)
        self.groups, self.codes = np.unique(groups, return_inverse=True)
        # The noise's precision among records is a polynomial in its correlation, with these terms.
        self.pairings = [sparse.eye_array(len(follows))]
        if follows.any():
            links = follows[1:].astype(float)
            self.pairings.append(sparse.diags_array([-links, -links], offsets=[-1, 1]))
            self.pairings.append(sparse.diags_array(follows + (self.leads - 1.0)))

    def sums(self, rows: Floats, weights: Floats) -> Floats:
        """The weighted sum of each row in each group."""
        if len(self.groups) == 1:
            return rows @ weights[:, None]
        starts = np.flatnonzero(np.diff(self.codes, prepend=-1))
        return np.add.reduceat(rows * weights, starts, axis=1)[:, np.argsort(self.codes[starts])]


class CrossProducts:
    """Sums over records, kept as polynomials in the noise's correlation so that it can vary."""

    def __init__(self, features: int, groups: int) -> None:
        self._products = np.zeros((3, features + 1, features + 1))
        self._by_group = np.zeros((3, features + 2, groups))
        self._links = 0

    def add(self, run: RecordRun, rows: Floats, places: Ints) -> None:
        """`rows` holds features, residuals and weights, all in units of each record's noise.

        `places` says where the features' coefficients are among all coefficients.
        """
        values, weights, follows = rows[:-1], rows[-1], run.follows
        products = [square := values @ values.T]
        if follows.any():
            self._links += int(follows.sum())
            # A matrix times its own transpose takes half the time of any other product.
            changes = np.diff(values, axis=1)
            changes *= follows[1:]
            firsts, lasts = values[:, ~follows], values[:, ~run.leads]
            inside = square - firsts @ firsts.T - lasts @ lasts.T
            products += [changes @ changes.T - square - inside, inside]
        is_whole = len(values) == self._products.shape[1]
        at = np.append(places, -1)
        square_at = ... if is_whole else np.ix_(at, at)
        groups_at = np.ix_(np.append(places, [-2, -1]), run.groups)
        for power, pairing in enumerate(run.pairings):
            self._products[power][square_at] += products[power]
            self._by_group[power][groups_at] += run.sums(rows, pairing @ weights)

    def add_squares(self, squares: float) -> None:
        """Squared errors that no coefficient can change."""
        self._products[0, -1, -1] += squares

    def add_sparse(
        self, run: RecordRun, rows: Floats, others: Ints, design: SparseDesign, places: Ints
    ) -> None:
        """More features, at `places`, of the records whose `rows` were added at `others`."""
        others, columns = np.append(others, -1), np.ascontiguousarray(rows[:-1].T)
        levels = one_a_record(run.codes, rows[-1], len(run.groups)).T
        for power, pairing in enumerate(run.pairings):
            products, paired = self._products[power], design.entries @ pairing
            crossed = design.by_feature(paired @ columns)
            products[np.ix_(places, others)] += crossed
            products[np.ix_(others, places)] += crossed.T
            own = design.by_feature((paired @ design.entries.T).toarray())
            products[np.ix_(places, places)] += design.by_feature(own.T)
            by_group = design.by_feature((paired @ levels).toarray())
            self._by_group[power][np.ix_(places, run.groups)] += by_group

    def normal(
        self, correlation: float, variance: float, levels: Floats, level_variance: float
    ) -> NormalEquations:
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
        return NormalEquations(products, log_determinant, precisions, slopes)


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
