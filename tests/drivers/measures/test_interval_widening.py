import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import BudgetSettings, analyse_budget


def spend_table(rng, rows=200):
    return pd.DataFrame({name: rng.uniform(-30, 150, rows).clip(0) for name in "abc"})


def analysed(table):
    drivers = [name for name in table if name != "y"]
    return analyse_drivers(table, DriverSettings(target="y", drivers=drivers, level=0.9))


def test_a_synergy_too_weak_to_find_is_still_inside_its_interval():
    held = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = spend_table(rng)
        synergy = 0.001 * table.a * table.b
        table["y"] = table.a - 0.5 * table.b + synergy + rng.normal(0, 20, 200)
        found = analysed(table).measure("synergy_data")
        assert (found.upper - found.lower).between(1e-3, 25).all()
        held.append(found.lower["a × b"] <= synergy.mean() <= found.upper["a × b"])
    assert sum(held) >= 7


@pytest.fixture(scope="module")
def copied():
    rng = np.random.default_rng(0)
    table = spend_table(rng)
    table["copy"] = 2 * table.a * rng.normal(1, 0.01, 200)
    table["y"] = 500 + 30 * np.sqrt(table.a) + 0.2 * table.b + rng.normal(0, 20, 200)
    return analysed(table)


def test_either_of_two_copies_may_have_earned_all_or_nothing(copied):
    truth = 30 * np.sqrt(copied.source.a).mean()
    for name in ("a", "copy"):
        row = copied.row(name, "type1_data")
        assert row.lower == 0
        assert truth < row.upper < 1.15 * truth
        assert copied.evidence[name] != "Raises it"


def test_a_plan_moves_copies_together_and_keeps_their_bounds(copied):
    plan = analyse_budget(copied)
    a, copy = (plan.planned[name] / copied.source[name].mean() for name in ("a", "copy"))
    assert a == pytest.approx(copy, rel=0.02)
    assert a > 1.1
    assert "Moved together" in [check.name for check in plan.checks]
    bounded = analyse_budget(copied, BudgetSettings(bounds={"a": (10, 20)}))
    assert 10 <= bounded.planned["a"] <= 20
    assert bounded.total == pytest.approx(plan.total)


def test_the_next_spend_on_a_copy_may_earn_nothing(copied):
    assert analyse_budget(copied).row("copy", "marginal_roi").lower == 0
