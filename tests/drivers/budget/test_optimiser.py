"""The search, on functions whose best plan is known or can be found by brute force."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from apportion.drivers.budget.linear_programme import Constraints
from apportion.drivers.budget.optimiser import BudgetSearch


@dataclass
class Function:
    values: object

    def curves(self, spends, nodes):
        trials = np.tile(spends, (*nodes.shape, 1))
        for j, own in enumerate(nodes):
            trials[j, :, j] = own
        found = self.values(trials.reshape(-1, len(spends))) - self.values(spends[None])
        return found.reshape(nodes.shape)


def between(low, high):
    return Constraints(sparse.eye_array(len(low), format="csr"), low, high)


def search_of(outcome, low, high, price=0.0):
    return BudgetSearch(Function(outcome), between(low, high), price)


def cheapest(search, goal, start):
    def judge(spends):
        return search.objective.values(spends[None])[0]

    return search.cheapest(goal, start, search.best(None, start), judge)


def bumpy(seed, count, *, interacting):
    """S-shaped, peaked and convex curves, and perhaps pairs that help or hinder each other."""
    rng = np.random.default_rng(seed)
    shapes = [
        lambda x, k: x**6 / (x**6 + k**6),
        lambda x, k: (x / k) ** 2 * np.exp(1 - (x / k) ** 2),
        lambda x, k: (x / 2) ** (1 + k),
        lambda x, k: np.log1p(x / k) / 2,
    ]
    curves = [(shapes[rng.integers(4)], rng.uniform(0.4, 1.6)) for _ in range(count)]
    heights = rng.uniform(0.5, 1.5, count)
    pairs = np.triu(rng.normal(0, 1, (count, count)), 1) * interacting

    def outcome(spends):
        each = np.column_stack([f(x, k) for (f, k), x in zip(curves, spends.T, strict=True)])
        return 10 + each @ heights + ((each @ pairs) * each).sum(axis=1)

    return search_of(outcome, np.zeros(count), np.full(count, 2.0))


GRID = np.array(list(product(np.linspace(0, 2, 17), repeat=4)))


def test_curves_of_any_shape_get_the_split_that_brute_force_finds():
    gains, nodes = np.random.default_rng(0).normal(size=(4, 5)), np.tile(np.arange(5.0), (4, 1))
    ways = np.array(list(product(range(5), repeat=4)))
    pair = sparse.csr_array(np.array([[1.0, 1, 0, 0]]))
    limits = between(np.zeros(4), np.full(4, 4.0)).plus(pair, np.zeros(1), np.full(1, 5.0))
    for total in range(14):
        allowed = ways[(ways.sum(axis=1) == total) & (ways[:, :2].sum(axis=1) <= 5)]
        spends = limits.with_total(total).best(nodes, gains, exact=True)
        found = sum(np.interp(x, range(5), curve) for x, curve in zip(spends, gains, strict=True))
        assert found == pytest.approx(gains[np.arange(4), allowed].sum(axis=1).max(), abs=0.02)
    assert limits.with_total(14).best(nodes, gains) is None


@pytest.mark.parametrize("interacting", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_split_is_the_global_best(seed, interacting):
    search = bumpy(seed, 4, interacting=interacting)
    total = 2 + seed % 4
    plan = search.best(total, np.ones(4))
    others = search.objective.values(GRID[GRID.sum(axis=1) == total])
    assert plan.outcome >= others.max() - 0.002 * np.ptp(others)
    assert plan.spends.sum() == pytest.approx(total, rel=1e-9)
    assert ((plan.spends >= 0) & (plan.spends <= 2 + 1e-12)).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_spend_for_a_goal_is_the_least(seed):
    search = bumpy(seed, 4, interacting=seed % 2)
    outcomes = search.objective.values(GRID)
    goal = 10 + 0.6 * (outcomes.max() - 10)
    spends = cheapest(search, goal, np.ones(4))
    assert search.objective.values(spends[None])[0] >= goal
    assert spends.sum() <= GRID[outcomes >= goal].sum(axis=1).min() + 0.01


def test_a_pair_that_works_only_together_is_found_from_a_plan_without_either():
    def outcome(x):
        return np.sqrt(x[:, :8]).sum(axis=1) + 0.8 * x[:, 8] * x[:, 9]

    search = search_of(outcome, np.zeros(10), np.full(10, 8.0))
    assert search.best(8, np.r_[np.ones(8), 0, 0]).outcome >= 0.8 * 16


def test_marginal_returns_are_equal_across_drivers_of_very_different_size():
    sizes = np.array([1e6, 3e4, 1e3, 50])
    weights = sizes * np.array([1.0, 1.3, 0.8, 1.2])
    search = search_of(lambda x: np.log(x) @ weights, sizes / 2, sizes * 1.5)
    best = weights / weights.sum() * sizes.sum()
    assert search.best(sizes.sum(), sizes).spends == pytest.approx(best, rel=0.01)


def test_where_nothing_matters_nothing_moves():
    start = np.array([1.0, 2.0, 3.0])
    plan = search_of(lambda x: np.full(len(x), 7.0), start / 2, start * 2).best(6, start)
    assert plan.spends.tolist() == start.tolist()


def test_bounds_far_beyond_reach_do_not_blunt_the_search():
    weights, start = np.array([1.0, 2.0, 5.0]), np.ones(3)
    search = search_of(lambda x: np.log(x) @ weights, np.full(3, 0.01), np.array([1e12, 1e9, 9]))
    assert search.best(8, start).spends == pytest.approx(weights, rel=0.01)
    assert cheapest(search, np.log(weights) @ weights, start) == pytest.approx(weights, rel=0.01)
    profit = BudgetSearch(search.objective, search.constraints, price=1.0)
    assert profit.best(None, start).spends == pytest.approx(weights, rel=0.01)
