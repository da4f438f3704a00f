"""The part of a plan's estimated gain that comes from a search's favouring of lucky estimates.

The smooth model's posterior mean has none: its priors have already shrunk each estimate by as much
as luck would explain, whichever is then chosen. The network has no such priors, and a search also
lifts spend just over the edges of its states, which none of its draws doubts.
"""

from collections.abc import Mapping

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.budget.limits import Limit
from apportion.drivers.budget.planner import Planner
from apportion.drivers.budget.spending import Spending

_NODES = 9  # Spends on each channel that a draw's plan can choose from.
_HALVINGS = 30


def vetted(planner: Planner, spend: Floats, price: float = 0.0) -> Spending:
    """A searched plan with its fair gain. One that follows the reference may take its place.

    With a `price`, which each 1 of spend takes off the gain, the total was searched for too.
    """
    outcome, judge = planner.outcome, planner.outcome.judge
    found = Spending(outcome, spend)
    if judge is None:
        return found
    fair, rivals = judge.gain(found.columns), []
    for total in (found.total, None) if price else (found.total,):
        if (unsearched := planner.unsearched(total)) is not None:
            plain = Spending(outcome, unsearched)
            plain = _with_gain(plain, judge.gain(plain.columns))
            rivals += [] if planner.broken_by(unsearched) else [plain]
            if total is not None:
                # The judge has seen the same luck, and expects channels to differ where none do.
                most = plain.gain[0] + _beyond_luck(found, plain, planner.limits.named)
                fair = fair - max(fair[0] - most, 0)
    plans = (_with_gain(found, fair), *rivals)
    return max(plans, key=lambda each: each.gain[0] - price * each.total)


def shared_optimism(scenario: Spending, planned: Spending) -> Floats:
    """A scenario has the plan's luck as far as their gains rise and fall together in the draws."""
    if not planned.optimism.any():
        return planned.optimism
    (own, together), (_, plans) = np.cov(scenario.modelled_gain[1:], planned.modelled_gain[1:])
    share = min(together / plans, 1) * together**2 / (own * plans) if together > 0 else 0
    return planned.optimism * float(share)


def _with_gain(spending: Spending, gain: Floats) -> Spending:
    """Its draws keep their order, so that they still go with the model's other answers."""
    own = spending.modelled_gain
    ranks = own[1:].argsort(kind="stable").argsort()
    draws = np.quantile(gain[1:], (ranks + 0.5) / len(ranks))
    return Spending(spending.outcome, spending.spend, optimism=own - np.append(gain[0], draws))


def _beyond_luck(planned: Spending, unsearched: Spending, limits: Mapping[str, Limit]) -> float:
    """What the search gains by the bootstrap, which plans for each draw as for the estimate."""
    reference = planned.reference
    names = [name for name in reference.steered if limits[name].is_open]
    if (chosen := planned.modelled_gain[0] - unsearched.modelled_gain[0]) <= 0 or not names:
        return max(float(chosen), 0.0)
    ends = np.array([(limits[n].low, min(limits[n].high, planned.total)) for n in names])
    nodes = np.linspace(ends[:, 0], ends[:, 1], _NODES, axis=1)
    curves = [planned.gains_at({n: at}, draws=True) for n, at in zip(names, nodes, strict=True)]
    gains = np.stack(curves, axis=1)
    picks = _best_nodes(gains, nodes, sum(planned.amounts[name] for name in names))
    errors, channels = gains[1:] - gains[0], np.arange(len(names))
    lucky = np.take_along_axis(errors, picks[1:, :, None], axis=2)[..., 0]
    luck = max(float((lucky - errors[:, channels, picks[0]]).sum(axis=1).mean()), 0.0)
    # It levels off, since choosing cannot be expected to do worse than not choosing.
    return float(chosen * (1 - np.tanh(luck / chosen)))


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
