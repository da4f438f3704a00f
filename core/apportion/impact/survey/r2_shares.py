"""Each driver's Shapley share of R² (Lindeman, Merenda and Gold, 1980), with no refitting."""

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.stats import shapley

MOST_EXACT = 16
_SAMPLED_COALITIONS = 4096
_REDUNDANT = 1e-10


def shares_of(correlations: Floats) -> shapley.Shares:
    """From correlations (… × columns × columns) of the drivers and, last, the outcome."""
    drivers = correlations.shape[-1] - 1
    if drivers <= MOST_EXACT:
        values = shapley.exact_values(np.apply_along_axis(_every_r2, -1, _flat(correlations)))
        return shapley.Shares(values, np.zeros_like(values))

    def game(coalitions: Flags) -> Floats:
        return np.apply_along_axis(_r2_along_orders, -1, _flat(correlations), coalitions)

    return shapley.solve(game, drivers, most_coalitions=_SAMPLED_COALITIONS * 4)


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
