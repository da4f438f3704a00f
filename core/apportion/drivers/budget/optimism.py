"""The part of a plan's estimated gain that comes from the search's favouring of lucky estimates."""

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.spending import Spending

_SHARE_OF_THE_ERROR = 0.0


def optimism(planned: Spending, unsearched: Spending) -> float:
    """`unsearched` has the plan's total and meets its limits, but follows the reference."""
    chosen: Floats = planned.modelled_gain - unsearched.modelled_gain
    return (
        float(np.clip(_SHARE_OF_THE_ERROR * chosen[1:].std(), 0, chosen[0] / 2))
        if len(chosen) > 1 and chosen[0] > 0
        else 0.0
    )


def shared_optimism(scenario: Spending, planned: Spending) -> float:
    """A scenario has the plan's luck as far as their gains rise and fall together in the draws."""
    if not planned.optimism:
        return 0.0
    (_, together), (_, spread) = np.cov(scenario.modelled_gain[1:], planned.modelled_gain[1:])
    alike = (
        np.corrcoef(scenario.modelled_gain[1:], planned.modelled_gain[1:])[0, 1] if together else 0
    )
    return float(planned.optimism * np.clip(together / spread, 0, 1) * alike**2)
