"""The search, on functions whose best plan is known or can be found by brute force."""

from itertools import product

import numpy as np
import pytest

from apportion.drivers.budget.dynamic_programming import BestSplits
from apportion.drivers.budget.optimiser import BudgetSearch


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

    return BudgetSearch(outcome, np.zeros(count), np.full(count, 2.0))


GRID = np.array(list(product(np.linspace(0, 2, 17), repeat=4)))


def test_the_lattice_matches_brute_force():
    curves = [np.random.default_rng(size).normal(size=size) for size in (4, 1, 6, 3)]
    splits = BestSplits.of(curves)
    ways = list(product(*(range(len(curve)) for curve in curves)))
    for steps, gain in enumerate(splits.gains):
        best = max(
            sum(c[k] for c, k in zip(curves, w, strict=True)) for w in ways if sum(w) == steps
        )
        taken = splits.split(steps)
        assert taken.sum() == steps
        assert [gain, sum(c[k] for c, k in zip(curves, taken, strict=True))] == pytest.approx(
            [best] * 2
        )


@pytest.mark.parametrize("interacting", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_split_is_the_global_best(seed, interacting):
    search = bumpy(seed, 4, interacting=interacting)
    total = 2 + seed % 4
    plan = search.best(total, np.ones(4))
    others = search.outcome(GRID[GRID.sum(axis=1) == total])
    assert plan.outcome >= others.max() - 0.002 * np.ptp(others)
    assert plan.spends.sum() == pytest.approx(total, rel=1e-9)
    assert ((search.low <= plan.spends) & (plan.spends <= search.high)).all()


@pytest.mark.parametrize("seed", range(8))
def test_the_spend_for_a_goal_is_the_least(seed):
    search = bumpy(seed, 4, interacting=seed % 2)
    outcomes, peak = search.outcome(GRID), search.best(None, np.ones(4))
    goal = 10 + 0.6 * (outcomes.max() - 10)
    plan = search.cheapest(goal, np.ones(4), peak)
    assert plan.outcome >= goal
    assert plan.spends.sum() <= GRID[outcomes >= goal].sum(axis=1).min() + 0.01


def test_a_pair_that_works_only_together_is_found_from_a_plan_without_either():
    def outcome(x):
        return np.sqrt(x[:, :8]).sum(axis=1) + 0.8 * x[:, 8] * x[:, 9]

    search = BudgetSearch(outcome, np.zeros(10), np.full(10, 8.0))
    assert search.best(8, np.r_[np.ones(8), 0, 0]).outcome >= 0.8 * 16


def test_marginal_returns_are_equal_across_drivers_of_very_different_size():
    sizes = np.array([1e6, 3e4, 1e3, 50])
    weights = sizes * np.array([1.0, 1.3, 0.8, 1.2])
    search = BudgetSearch(lambda x: np.log(x) @ weights, sizes / 2, sizes * 1.5)
    best = weights / weights.sum() * sizes.sum()
    assert search.best(sizes.sum(), sizes).spends == pytest.approx(best, rel=0.01)


def test_where_nothing_matters_nothing_moves():
    start = np.array([1.0, 2.0, 3.0])
    plan = BudgetSearch(lambda x: np.full(len(x), 7.0), start / 2, start * 2).best(6, start)
    assert plan.spends.tolist() == start.tolist()


def test_bounds_far_beyond_reach_do_not_blunt_the_search():
    weights, start = np.array([1.0, 2.0, 5.0]), np.ones(3)
    search = BudgetSearch(lambda x: np.log(x) @ weights, np.full(3, 0.01), np.array([1e12, 1e9, 9]))
    assert search.best(8, start).spends == pytest.approx(weights, rel=0.01)
    cheapest = search.cheapest(np.log(weights) @ weights, start, search.best(None, start))
    assert cheapest.spends == pytest.approx(weights, rel=0.01)
    profit = BudgetSearch(lambda x: search.outcome(x) - x.sum(axis=1), search.low, search.high)
    assert profit.best(None, start).spends == pytest.approx(weights, rel=0.01)
