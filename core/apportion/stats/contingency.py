"""Two-way tables of counts."""

import numpy as np
from scipy.special import chdtrc

from apportion.arrays import Floats


def independence_p(counts: Floats) -> float:
    """The p-value of a two-way table of counts, if its rows and columns were independent."""
    seen = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(seen.shape) < 2:
        return 1.0
    # Not scipy.stats, whose import alone costs about as much as reading ten million rows.
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    degrees = (seen.shape[0] - 1) * (seen.shape[1] - 1)
    return float(chdtrc(degrees, ((seen - expected) ** 2 / expected).sum()))
