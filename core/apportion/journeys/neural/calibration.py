"""Platt scaling, so that a network's chances can be added up as conversions."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.neural.network import SequenceNetwork, misfit

_SLOPES = np.exp(np.linspace(-1.5, 0.5, 101))
_SLOPE_SPREAD = 0.1
"""Of the prior on the log slope, which a few validation users must not swing."""


def best_slope(network: SequenceNetwork, unseen: Journeys) -> float:
    """From journeys that the network was not trained on."""
    log_odds, shift, misfits = network.log_odds(unseen), 0.0, []
    for slope in _SLOPES:
        shift = _shift(slope * log_odds, unseen, shift)
        misfits.append(misfit(slope * log_odds + shift, unseen))
    return float(_SLOPES[np.argmin(misfits + (np.log(_SLOPES) / _SLOPE_SPREAD) ** 2 / 2)])


def calibrated(network: SequenceNetwork, slope: float, journeys: Journeys) -> SequenceNetwork:
    """With this slope, and shifted to expect as many conversions as these journeys had."""
    sloped = replace(network, slope=slope, shift=0.0)
    return replace(sloped, shift=_shift(sloped.log_odds(journeys), journeys))


def _shift(log_odds: Floats, journeys: Journeys, shift: float = 0.0) -> float:
    """By Newton's method, in steps of at most 1."""
    for _ in range(50):
        chance = expit(log_odds + shift)
        short = journeys.conversions.sum() - journeys.weights @ chance
        step = short / max(journeys.weights @ (chance * (1 - chance)), abs(short), 1e-12)
        shift += float(step)
        if abs(step) < 1e-4:
            break
    return shift
