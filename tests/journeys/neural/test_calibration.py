import numpy as np
import pytest
from scipy.special import expit

from apportion.journeys import Journeys
from apportion.journeys.neural.calibration import platt_slope


def slope(log_odds, chances, people):
    count = len(log_odds)
    journeys = Journeys(
        channels=("a",),
        codes=np.zeros(count, int),
        offsets=np.arange(count + 1),
        conversions=people * chances,
        nulls=people * (1 - chances),
    )
    return platt_slope(log_odds, journeys)


def test_the_slope_follows_many_users_and_not_a_few():
    log_odds = np.linspace(-4, 0, 20)
    chances = expit(0.6 * log_odds - 1)
    assert slope(log_odds, chances, 100_000) == pytest.approx(0.6, abs=0.002)
    assert slope(log_odds, chances, 1) == pytest.approx(1, abs=0.02)


def test_log_odds_that_are_all_alike_or_separate_the_outcomes_keep_their_slope():
    assert slope(np.full(4, -2.0), np.full(4, 0.1), 1000) == pytest.approx(1)
    assert slope(np.array([-2.0, 1.0]), np.array([0.0, 1.0]), 100) == pytest.approx(1, abs=0.01)
