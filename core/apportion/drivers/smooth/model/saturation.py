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


def log_price(prices: Floats, low: float, high: float) -> Floats:
    """The logarithm, which makes an effect an elasticity. It levels off outside the usual range."""
    logs = np.log(prices.clip(1e-9 * low))
    near, reach = logs.clip(np.log(low), np.log(high)), np.log(high / low) / 2
    heights: Floats = near + reach * np.tanh((logs - near) / reach)
    return heights


def skewed_line(offsets: Floats, skew: Floats) -> Floats:
    """A rising curve through zero, whose slope goes from 1 - skew to 1 + skew."""
    heights: Floats = offsets + skew * (np.hypot(offsets, 0.5) - 0.5)
    return heights
