"""The uncertainty in a rise of spend that the model's own draws leave out.

Draws assume that a curve goes on past the records as it ended. A search favours whatever that
flatters, so the effect of going past them gets a standard error as large as itself. A cut
needs none: the curve is pinned at zero, and the draws hold there.
"""

from collections.abc import Mapping

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import Channel, Channels, scenario_of
from apportion.drivers.model import Averaging, DriverModel, Scaled, standard_errors


def allowance(
    drivers: DriverResult, channels: Channels, amounts: Mapping[str, float], rows: int
) -> Floats:
    """Errors to add to an estimate, which gets none, and to its draws."""
    if rows == 1:
        return np.zeros(1)
    moved = scenario_of(channels, amounts)
    effects = [_effect_beyond(drivers.model, channels[name], amounts[name]) for name in moved]
    return float(np.linalg.norm(effects)) * standard_errors(rows)


def _effect_beyond(model: DriverModel, channel: Channel, amount: float) -> float:
    """At the slope of the whole move or, if it is steeper, of the curve's last stretch."""
    name, observed, factor = channel.name, channel.observed, amount / channel.amount
    if observed is None or not (share := observed.share_beyond(factor)):
        return 0.0
    last = [{name: Averaging(share_of_top * observed.top)} for share_of_top in (1, 0.9)]
    now, moved, top, near = model.expect([{}, {name: Scaled(factor)}, *last], draws=False).value
    at_the_edge = (top - near) / (0.1 * observed.top) * (factor - 1) * channel.level
    return float(share * max(abs(moved - now), abs(at_the_edge)))
