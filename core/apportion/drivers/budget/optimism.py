"""The part of a plan's estimated gain that comes from a search's favouring of lucky estimates.

A posterior mean has none: its prior has already shrunk each estimate by as much as luck would
explain, whichever is then chosen. A model without priors on ROI gets the bootstrap's
correction: each draw is planned for as if it were the estimate.
"""

from collections.abc import Mapping

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.budget.limits import Limit
from apportion.drivers.budget.spending import Spending

_NODES = 9  # Spends on each channel that a draw's plan can choose from.
_HALVINGS = 30


def optimism(planned: Spending, unsearched: Spending, limits: Mapping[str, Limit]) -> float:
    """`unsearched` has the plan's total and meets its limits, but follows the reference."""
    reference = planned.reference
    names = [name for name in reference.steered if limits[name].is_open]
    if not names or (chosen := planned.modelled_gain[0] - unsearched.modelled_gain[0]) <= 0:
        return 0.0
    ends = np.array([(limits[n].low, min(limits[n].high, planned.total)) for n in names])
    nodes = np.linspace(ends[:, 0], ends[:, 1], _NODES, axis=1)
    curves = [planned.gains_at({n: at}, draws=True) for n, at in zip(names, nodes, strict=True)]
    gains = np.stack(curves, axis=1)
    picks = _best_nodes(gains, nodes, sum(planned.amounts[name] for name in names))
    errors, channels = gains[1:] - gains[0], np.arange(len(names))
    lucky = np.take_along_axis(errors, picks[1:, :, None], axis=2)[..., 0]
    luck = max(float((lucky - errors[:, channels, picks[0]]).sum(axis=1).mean()), 0.0)
    # It levels off, since choosing cannot be expected to do worse than not choosing.
    return float(chosen * np.tanh(luck / chosen))


def shared_optimism(scenario: Spending, planned: Spending) -> float:
    """A scenario has the plan's luck as far as their gains rise and fall together in the draws."""
    if not planned.optimism:
        return 0.0
    (own, together), (_, plans) = np.cov(scenario.modelled_gain[1:], planned.modelled_gain[1:])
    if together <= 0:
        return 0.0
    return float(planned.optimism * min(together / plans, 1) * together**2 / (own * plans))


def _best_nodes(gains: Floats, nodes: Floats, total: float) -> Ints:
    """By draw and channel, at the price of money that just uses up the total."""
    steepest = np.abs(np.diff(gains) / np.diff(nodes).clip(1e-300)).max()
    prices, step = np.zeros((len(gains), 1, 1)), steepest
    for _ in range(_HALVINGS):
        picks: Ints = (gains - prices * nodes).argmax(axis=2)
        spent = nodes[np.arange(len(nodes)), picks].sum(axis=1)
        prices += np.where(spent > total, step, -step)[:, None, None] / 2
        step /= 2
    return picks
