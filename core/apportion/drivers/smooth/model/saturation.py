"""Saturation: the curves that turn a driver's adstocked value into its effect."""

import numpy as np

from apportion.arrays import Floats

_FAR = 1e5
"""In typical levels. The power of a larger value could overflow."""


def hill(levels: Floats, half: Floats, slope: Floats) -> Floats:
    """A Hill curve, scaled to be 1 at a level of 1."""
    power, knee = levels.clip(0, _FAR) ** slope, half**slope
    heights: Floats = (1 + knee) * (power / (power + knee))
    return heights


def skewed_line(offsets: Floats, skew: Floats) -> Floats:
    """A rising curve through zero, whose slope goes from 1 - skew to 1 + skew."""
    heights: Floats = offsets + skew * (np.hypot(offsets, 0.5) - 0.5)
    return heights
