from itertools import permutations

import numpy as np
import pytest

from apportion.stats.shapley import all_coalitions, exact_values, solve


def test_exact_values_are_the_average_over_all_orders():
    worth = np.random.default_rng(0).normal(size=(3, 16))
    gains = np.zeros((3, 4))
    for order in permutations(range(4)):
        joined = 0
        for player in order:
            gains[:, player] += worth[:, joined | 1 << player] - worth[:, joined]
            joined |= 1 << player
    assert exact_values(worth) == pytest.approx(gains / 24)


def test_sampling_is_exact_for_pair_interactions():
    pairs = np.triu(np.random.default_rng(1).normal(size=(30, 30)))
    shares = solve(lambda members: ((members @ pairs) * members).sum(1), 30, most_coalitions=200)
    assert shares.values == pytest.approx((pairs.sum(0) + pairs.sum(1)) / 2)


def test_sampled_values_add_up_and_lie_within_their_error():
    power = np.linspace(0.05, 0.5, 12)

    def game(members):
        return np.exp(members @ power)

    shares = solve(game, 12, most_coalitions=2000)
    exact = exact_values(game(all_coalitions(12)))
    assert shares.values.sum() == pytest.approx(exact.sum())
    assert (abs(shares.values - exact) < 4 * shares.standard_error).all()
