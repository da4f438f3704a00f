"""Each driver's Shapley share of R² (Lindeman, Merenda and Gold, 1980), with no refitting."""

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats
from apportion.impact.estimates import critical_value
from apportion.stats import shapley

MOST_EXACT = 16
"""Drivers. They have 65,536 subsets, and every jackknife group needs the R² of each."""
_SAMPLED_COALITIONS = 16_384
"""A quarter of that, as a sampled subset shares less of its work with the others."""
_JACKKNIFE_GROUPS = 60
"""Enough to give a standard error to about a tenth."""
_REDUNDANT = 1e-10
"""A variance left this small is rounding error."""


def shares_with_bounds(values: Floats, level: float) -> Floats:
    """Drivers × estimate, lower and upper, by a jackknife over groups of rows."""
    # Sorting by content first makes the groups independent of the order of the rows.
    ranks = pd.DataFrame(values).rank(method="dense")
    in_order = np.argsort(pd.util.hash_pandas_object(ranks, index=False).to_numpy())
    values = ((values - values.mean(axis=0)) / values.std(axis=0))[in_order]
    groups = min(len(values), _JACKKNIFE_GROUPS)
    shuffled = np.random.default_rng(0).permutation(np.column_stack([values, np.ones(len(values))]))
    parts = np.array([part.T @ part for part in np.array_split(shuffled, groups)])
    moments = parts.sum(axis=0) - np.concatenate([parts[:1] * 0, parts])
    sums = moments[:, :-1, -1:]
    covariances = moments[:, :-1, :-1] - sums * sums.mT / moments[:, -1:, -1:]
    spread = np.sqrt(covariances.diagonal(axis1=1, axis2=2).clip(1e-3))
    correlations = covariances / spread[:, :, None] / spread[:, None, :]
    found = _shares_of(correlations)
    shares, left_out = found.values[0].clip(1e-300), found.values[1:]
    error = np.sqrt((groups - 1) * left_out.var(axis=0) + found.standard_error[0] ** 2)
    # A share is a square, so its root behaves like a correlation, even when the truth is zero.
    root_error = np.minimum(error / (2 * np.sqrt(shares)), np.sqrt(error))
    bias = (groups - 1) * (left_out.mean(axis=0) - shares)
    root = np.sqrt((shares - (bias - root_error**2).clip(0)).clip(0))
    reach = critical_value(level, groups - 1) * root_error
    lower, upper = np.clip([root - reach, root + reach], 0, 1) ** 2
    return np.column_stack([shares, lower, np.maximum(upper, shares)]).round(15)


def _shares_of(correlations: Floats) -> shapley.Shares:
    """From correlations (… × columns × columns) of the drivers and, last, the outcome."""
    drivers = correlations.shape[-1] - 1
    if drivers <= MOST_EXACT:
        values = shapley.exact_values(np.apply_along_axis(_every_r2, -1, _flat(correlations)))
        return shapley.Shares(values, np.zeros_like(values))

    def game(coalitions: Flags) -> Floats:
        return np.apply_along_axis(_r2_along_orders, -1, _flat(correlations), coalitions)

    return shapley.solve(game, drivers, most_coalitions=_SAMPLED_COALITIONS)


def _flat(correlations: Floats) -> Floats:
    return correlations.reshape(*correlations.shape[:-2], -1)


def _square(flat: Floats) -> Floats:
    return flat.reshape(round(len(flat) ** 0.5), -1)


def _every_r2(flat: Floats) -> Floats:
    """R² of `shapley.all_coalitions`: each driver in turn is left out of, or swept out of, all."""
    left = _square(flat)[:, :, None]
    while len(left) > 1:
        left = np.concatenate([left[1:, 1:], _swept(left)], axis=2)
    return np.asarray(1 - left[0, 0])


def _r2_along_orders(flat: Floats, coalitions: Flags) -> Floats:
    """R² of coalitions that grow by one driver at a time, from none to all, run after run."""
    drivers = coalitions.shape[1]
    order = np.argsort(-coalitions.reshape(-1, drivers + 1, drivers).sum(axis=1), axis=1)
    order = np.column_stack([order, np.full(len(order), drivers)]).T
    left = _square(flat)[order[:, None], order[None, :]]
    unexplained = [left[-1, -1]]
    while len(left) > 1:
        left = _swept(left)
        unexplained.append(left[-1, -1])
    return np.ravel(1 - np.column_stack(unexplained))


def _swept(left: Floats) -> Floats:
    """The other columns' covariances once the first is held. A redundant one changes nothing."""
    pivot = np.where(left[0, 0] > _REDUNDANT, left[0, 0], np.inf)
    return left[1:, 1:] - left[1:, :1] * (left[:1, 1:] / pivot)
