"""Platt scaling, so that a network's chances can be added up as conversions."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from apportion.arrays import Floats
from apportion.journeys.data.journeys import Journeys
from apportion.journeys.neural.network import SequenceNetwork

_SLOPE_PRECISION = 0.1**-2
"""Of a normal prior on the slope, around 1. A few validation users must not swing it."""
_SLOPE_BOUNDS = np.exp(-1.5), np.exp(0.5)
"""Calibration may temper a network, but neither reverse its ranking nor sharpen it much."""


def platt_slope(log_odds: Floats, unseen: Journeys) -> float:
    """From a network's log odds for journeys that it was not trained on."""
    regression = LogisticRegression(C=np.inf, tol=1e-8).fit(
        np.tile(log_odds, 2)[:, None],
        np.repeat([True, False], len(unseen)),
        sample_weight=np.concatenate([unseen.conversions, unseen.nulls]),
    )
    chance = regression.predict_proba(log_odds[:, None])[:, 1]
    weights = unseen.weights * np.maximum(chance * (1 - chance), 1e-12)
    information = weights @ (log_odds - np.average(log_odds, weights=weights)) ** 2
    slope = np.average([regression.coef_.item(), 1], weights=[information, _SLOPE_PRECISION])
    return float(np.clip(slope, *_SLOPE_BOUNDS))


def calibrated(network: SequenceNetwork, slope: float, journeys: Journeys) -> SequenceNetwork:
    """With this slope, and shifted to expect as many conversions as these journeys had."""
    sloped = replace(network, slope=slope, shift=0.0)
    log_odds, rate = sloped.log_odds(journeys), journeys.conversions.sum() / journeys.weights.sum()

    def excess(shift: float) -> float:
        return float(np.average(expit(log_odds + shift), weights=journeys.weights) - rate)

    shift = brentq(excess, logit(rate) - log_odds.max() - 1, logit(rate) - log_odds.min() + 1)
    return replace(sloped, shift=float(shift))
