"""Plans and what-ifs use total effects, and pay for the spend that they induce."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from apportion import (
    BudgetSettings,
    DriverSettings,
    analyse_budget,
    analyse_drivers,
    analyse_returns,
)
from apportion.drivers.budget import what_if
from apportion.drivers.budget.next_test import gain_curve


@pytest.fixture(scope="module")
def today(result):
    """A plan starts from the last year."""
    return analyse_returns(result.within("2024-12-30"))


def test_without_tv_there_is_less_search_to_pay_for(today):
    found, total = what_if(today, {"TV": 0}), today.row("TV", "type1_data")
    saved = today.row("TV", "spend_now").estimate + today.row("TV", "induced_spend").estimate
    assert today.spend - found.spend == pytest.approx(saved, rel=0.01)
    gain = found.row("(target)", "gain_what_if")
    assert -gain.estimate == pytest.approx(total.estimate, rel=0.02)
    assert gain.upper - gain.lower > 0.8 * (total.upper - total.lower)


def test_a_plan_really_gains_what_it_says_for_the_money_that_it_names(sample, result, today):
    table, plan, drivers = sample.table, analyse_budget(result), list(result.settings.drivers)
    planned = plan.measure("spend_planned")["estimate"][drivers]
    assert planned.sum() == pytest.approx(today.spend)

    # The simulation's Search is the spend at today's queries, so TV's part of it is taken out.
    usual = today.measure("spend_now")["estimate"][drivers].copy()
    usual["Search"] = what_if(today, {"TV": planned["TV"]}).row("Search", "spend_what_if").estimate
    steered = table.assign(**table[drivers] * planned / usual)
    truth = (sample.expected(steered) - sample.expected(table))[-52:].mean()
    gain = plan.row("(target)", "gain")
    assert 0 < gain.lower < truth < gain.upper


def test_tv_is_worth_its_total_effect_in_a_coming_period(result):
    plan = analyse_budget(result, BudgetSettings(horizon=26))
    tv, search = (plan.row(name, "spend_now").estimate for name in ("TV", "Search"))
    dark = what_if(plan, {"TV": 0})
    assert dark.row("Search", "spend_what_if").estimate < 0.9 * search
    assert 1 < -dark.row("(target)", "gain_what_if").estimate / tv < 1.7


def test_a_test_of_tv_is_weighed_with_search_at_its_planned_amount(result):
    """Otherwise TV would bring Search's sales without Search's cost."""
    plan = analyse_budget(result.within("2024-12-30"))
    curve = gain_curve(plan.returns, "TV", 0.5, 1.0)
    held = {"TV": curve.spends[0], "Search": plan.reference.amounts["Search"]}
    lost = -what_if(plan.returns, held).row("(target)", "gain_what_if").estimate
    assert curve.gains[0, -1] == pytest.approx(lost, rel=0.15)


def test_spend_that_is_held_passes_nothing_on():
    rng, weeks = np.random.default_rng(0), 60
    table = pd.DataFrame({"Week": pd.date_range("2024-01-01", periods=weeks, freq="7D")})
    table["TV"] = (rng.random(weeks) < 0.6) * rng.lognormal(7, 0.4, weeks)
    table["Search"] = 0.5 * table["TV"] + rng.normal(800, 100, weeks)
    table["Retargeting"] = 0.5 * table["Search"] + rng.normal(300, 40, weeks)
    chain = ["TV", "Search", "Retargeting"]
    table["Sales"] = 2 * table[chain].sum(axis=1) + rng.normal(20_000, 100, weeks)
    roles = {"target": "Sales", "drivers": chain, "date": "Week", "feeds": list(pairwise(chain))}
    settings = DriverSettings(**roles, model="network", plain_names_are_money=True)
    returns = analyse_returns(analyse_drivers(table, settings))
    now = what_if(returns).spending.amounts
    assert what_if(returns, {"TV": 0}).spending.amounts["Retargeting"] < 0.9 * now["Retargeting"]
    held = what_if(returns, {"TV": 0, "Search": now["Search"]})
    assert held.spending.amounts == pytest.approx(now | {"TV": 0})
