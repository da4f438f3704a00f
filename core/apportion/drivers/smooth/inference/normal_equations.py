"""The linearised model's sums of products, from which every later step works."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from apportion.arrays import Flags, Floats, Ints
from apportion.drivers.smooth.model.sparse_features import SparseDesign, one_a_record
from apportion.threads import each_of

_MANY_VALUES = 200_000  # Fewer are summed in the time that it takes to start a thread.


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

    def __init__(self, groups: Ints, follows: Flags | None) -> None:
        self.groups, self.codes = np.unique(groups, return_inverse=True)
        self.links = 0 if follows is None else int(follows.sum())
        # The noise's precision is a mix of the products of the records as they are, and through
        # two filters: their changes, and the two ends of each unbroken stretch.
        self.filters = []
        if follows is not None:
            records = sparse.eye_array(len(groups), format="csr")
            (later,), leads = np.nonzero(follows), np.append(follows[1:], False)
            ends = np.append(np.flatnonzero(~follows), np.flatnonzero(~leads))
            self.filters = [records[later] - records[later - 1], records[ends]]


class RunSums(NamedTuple):
    """For each filter, the products of the features and the residuals, and their sums by group."""

    products: tuple[Floats, ...]
    by_group: tuple[Floats, ...]
    """The last row is that of the weights."""

    @classmethod
    def of(cls, run: RecordRun, rows: Floats, design: SparseDesign | None) -> "RunSums":
        """`rows` holds features, residuals and weights, all in units of each record's noise.

        The features of a `design` come before those.
        """
        records = np.ascontiguousarray(rows.T)
        levels = one_a_record(run.codes, rows[-1], len(run.groups))

        def summed(passing: sparse.csr_array | None) -> tuple[Floats, Floats]:
            columns = records if passing is None else passing @ records
            own_levels = levels if passing is None else levels @ passing.T
            products, by_group = (columns.T @ columns)[:-1, :-1], (own_levels @ columns).T
            if not design:
                return products, by_group
            entries = design.entries if passing is None else design.entries @ passing.T
            crossed = design.by_feature(entries @ columns)[:, :-1]
            own = design.by_feature(design.by_feature((entries @ entries.T).toarray()).T)
            with_levels = design.by_feature((entries @ own_levels.T).toarray())
            whole = np.block([[own, crossed], [crossed.T, products]])
            return whole, np.vstack([with_levels, by_group])

        is_large = rows.size > _MANY_VALUES
        return cls(*zip(*each_of(summed, [None, *run.filters], in_parallel=is_large), strict=True))


class CrossProducts:
    """Sums over records, kept for each filter so that the noise's correlation can vary."""

    def __init__(self, features: int, groups: int) -> None:
        self._products = np.zeros((3, features + 1, features + 1))
        self._by_group = np.zeros((3, features + 2, groups))
        self._links = 0

    def add(self, run: RecordRun, sums: RunSums, places: Ints) -> None:
        """`places` says where the features' coefficients are among all coefficients."""
        order = np.append(np.argsort(places), len(places))
        is_in_order = (np.diff(order) > 0).all()
        self._links += run.links
        for number, (products, by_group) in enumerate(zip(*sums, strict=True)):
            self._products[number] += products if is_in_order else products[order].take(order, 1)
            self._by_group[number][:, run.groups] += by_group[np.append(order, -1)]

    def add_squares(self, squares: float) -> None:
        """Squared errors that no coefficient can change."""
        self._products[0, -1, -1] += squares

    def normal(
        self, correlation: float, variance: float, levels: Floats, level_variance: float
    ) -> NormalEquations:
        """`levels` are the groups' present departures from their prior means."""
        mix = np.array([(1 - correlation) ** 2, correlation, correlation * (1 - correlation)])
        weights = mix / (1 - correlation**2) / variance
        by_group, products = (
            (weights @ sums.reshape(3, -1)).reshape(sums.shape[1:])
            for sums in (self._by_group, self._products)
        )
        crossed, precisions = by_group[:-1], by_group[-1] + 1 / level_variance
        crossed[-1] -= levels / level_variance
        products[-1, -1] += levels @ levels / level_variance
        slopes = crossed / precisions
        log_determinant = np.log(precisions).sum() + self._links * np.log1p(-(correlation**2))
        # A sample has records of few groups, and the others have no slopes.
        seen = by_group[-1] > 0
        explained = crossed[:, seen] / np.sqrt(precisions[seen])
        products -= explained @ explained.T
        products[-1, -1] -= crossed[-1, ~seen] @ slopes[-1, ~seen]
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


def inverse_factor(factor: Floats) -> Floats:
    """Half the work of `inverse`, which is its transpose times itself."""
    root: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return root


def inverse(factor: Floats) -> Floats:
    lower: Floats = lapack.dpotri(factor, lower=True)[0]
    whole = lower + lower.T
    np.fill_diagonal(whole, lower.diagonal())
    return whole
