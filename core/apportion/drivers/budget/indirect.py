"""ROI by path, and the spend that one driver brings about in another."""

from collections.abc import Iterator

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.analysis import DriverResult
from apportion.drivers.budget.channels import Channels
from apportion.drivers.budget.measures import (
    DIRECT_ROI,
    INDIRECT_ROI,
    INDUCED_SPEND,
    ROI_WITH_INDUCED,
    measured,
)
from apportion.results import Row


def path_returns(
    drivers: DriverResult, channels: Channels, values: Floats, level: float
) -> Iterator[Row]:
    """Nothing without links. `values` hold the worth of one unit of the target, by driver."""
    if (paths := drivers.contributions.paths) is None:
        return
    for j, name in enumerate(drivers.settings.drivers):
        own = channels[name].above_neutral
        direct, indirect = values[j] * paths.direct[:, j], values[j] * paths.indirect[:, j]
        induced = np.zeros_like(direct)
        for (driver, fed), amount in paths.induced.items():
            if driver == name and fed in channels and channels[fed].spend:
                induced += amount * channels[fed].spend / channels[fed].level
        spent = np.where(own + induced > 0, own + induced, np.nan)
        yield measured(name, DIRECT_ROI, direct / own, level)
        yield measured(name, INDIRECT_ROI, indirect / own, level)
        yield measured(name, INDUCED_SPEND, induced, level)
        yield measured(name, ROI_WITH_INDUCED, (direct + indirect) / spent, level)
