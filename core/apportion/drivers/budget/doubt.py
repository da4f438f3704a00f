"""The doubt in a change of spend that the model's own draws leave out.

Draws assume that the true curves are of the model's kind, and that they go on past the records as
they ended. A search favours whatever those assumptions flatter, so intervals get an allowance.
"""

from collections.abc import Mapping

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import Channels, scenario_of


def allowance(
    drivers: DriverResult, channels: Channels, amounts: Mapping[str, float], rows: int
) -> Floats:
    """Errors to add to an estimate, which gets none, and its draws."""
    from scipy.special import ndtri

    moves = scenario_of(channels, amounts)
    if rows == 1 or not moves:
        return np.zeros(rows)
    alone = drivers.model.expect([{}, *({name: moves[name]} for name in moves)], draws=False).value
    guessed = np.array([channels[name].share_beyond(amounts[name]) for name in moves])
    error = np.linalg.norm((alone[1:] - alone[0]) * guessed)
    normal = np.random.default_rng(0).permutation(ndtri((np.arange(rows - 1) + 0.5) / (rows - 1)))
    return np.concatenate([[0.0], error * normal])
