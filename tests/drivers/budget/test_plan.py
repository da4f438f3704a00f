from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apportion.drivers.budget import BudgetSettings, analyse_budget, analyse_returns, what_if
from apportion.drivers.budget.outcome import Outcome
from apportion.drivers.budget.planner import Planner
from apportion.drivers.budget.spending import Spending
from apportion.drivers.budget.today import today_of
from apportion.errors import InputError
from apportion.report.plan import section

PAID = {"tv": "tv", "search": "search", "radio": "radio", "video": "video cost"}


def planned(drivers, **choices):
    return analyse_budget(drivers, BudgetSettings.parse({"costs": PAID} | choices))


def verdict(result, name):
    return next(check for check in result.checks if check.name == name)


@pytest.fixture(scope="module")
def today(table):
    return {name: table[column].mean() for name, column in PAID.items()}


@pytest.fixture(scope="module")
def true_gain(table, truth, today):
    def gain(spends):
        columns = {name: table[name].to_numpy() for name in table}
        scaled = {name: columns[name] * spends[name] / today[name] for name in today}
        return (truth(columns | scaled) - truth(columns)).mean()

    return gain


def test_the_plan_wins_what_brute_force_on_the_truth_wins(drivers, today, true_gain):
    result = planned(drivers, bounds={name: (x / 2, x * 1.5) for name, x in today.items()})
    total, rivals = sum(today.values()), []
    for factors in product(np.linspace(0.5, 1.5, 11), repeat=3):
        spends = {
            name: f * today[name] for name, f in zip(("tv", "radio", "video"), factors, strict=True)
        }
        spends["search"] = total - sum(spends.values())
        if 0.5 <= spends["search"] / today["search"] <= 1.5:
            rivals.append(true_gain(spends))
    gain = result.row("(target)", "gain")
    assert true_gain(result.planned) >= 0.99 * max(rivals)
    assert gain.lower < true_gain(result.planned) < gain.upper
    assert result.row("radio", "spend_now").estimate == pytest.approx(today["radio"])
    assert result.planned["radio"] == pytest.approx(today["radio"] / 2)
    assert "Your minimum" in verdict(result, "Limits that bind").seen
    assert what_if(result, result.moves).row("(target)", "gain_what_if")[2:] == pytest.approx(
        gain[2:]
    )


@pytest.fixture(scope="module")
def both_models(drivers, table, fit):
    return [drivers, fit(table, model="network")]


@given(
    model=st.integers(0, 1),
    ends=st.lists(st.tuples(st.floats(0, 1), st.floats(1, 3)), min_size=4, max_size=4),
    locked=st.sets(st.sampled_from(sorted(PAID))),
)
def test_no_bound_breaks_and_today_is_never_better(both_models, today, model, ends, locked):
    bounds = {
        n: (low * x, high * x) for (n, x), (low, high) in zip(today.items(), ends, strict=True)
    }
    bounds = {name: pair for name, pair in bounds.items() if name not in locked}
    result = planned(both_models[model], bounds=bounds, locked=sorted(locked))
    for name, (low, high) in bounds.items():
        assert low * (1 - 1e-12) <= result.planned[name] <= high * (1 + 1e-12)
    for name in locked:
        assert result.planned[name] == pytest.approx(today[name], rel=1e-12)
    assert result.total == pytest.approx(sum(today.values()), rel=1e-9)
    assert result.row("(target)", "gain").estimate >= -1e-9


def test_a_model_without_priors_does_not_promise_the_luck_of_useless_channels(fit):
    promised, modelled = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.gamma(3, 30, (150, 5)), columns=list("abcde"))
        table["sales"] = 500 + table.sum(axis=1) + rng.normal(0, 60, 150)
        roles = {"drivers": tuple("abcde"), "confounders": (), "plain_names_are_money": True}
        drivers = fit(table, model="network", **roles)
        plan = analyse_budget(drivers)  # Every 1 brings 1, so no split truly gains.
        promised.append(plan.row("(target)", "gain").estimate)
        modelled.append(plan.spending.modelled_gain[0])
        assert what_if(plan, plan.moves).spending.gain[0] == pytest.approx(promised[-1])
    assert 0 <= np.mean(promised) < 0.5 * np.mean(modelled)


def test_the_smooth_model_judges_the_networks_plan(both_models):
    smooth, network = map(planned, both_models)
    gain = network.row("(target)", "gain")
    fair = what_if(smooth, network.planned).row("(target)", "gain_what_if")
    assert gain.estimate == pytest.approx(fair.estimate) != network.spending.modelled_gain[0]
    assert gain[3:] == pytest.approx(fair[3:], abs=0.1 * (fair.upper - fair.lower))


def test_default_bounds_stay_where_the_data_speak_and_given_ones_warn(drivers, table, today):
    for share in (0.1, 1, 2):
        result = planned(drivers, total=share * sum(today.values()), reach=5)
        assert result.total == pytest.approx(share * sum(today.values()))
        for name, spend in result.planned.items():
            active = table[name][table[name] > 0]
            assert (active * spend / today[name] > active.max()).mean() <= 0.201
        assert verdict(result, "Observed range").verdict == "pass"
    far = planned(drivers, total=2000, bounds={"search": (1500, None)})
    assert far.planned["search"] >= 1500
    assert "search" in verdict(far, "Observed range").seen


def test_an_impossible_total_gets_the_feasible_range(drivers):
    with pytest.raises(InputError, match="feasible range is 40 to 80"):
        planned(drivers, total=100, bounds=dict.fromkeys(PAID, (10, 20)))


def test_a_goal_is_met_with_no_spend_to_spare(drivers, today):
    goal = drivers.contributions.factual
    result = planned(drivers, goal=goal)
    assert result.row("(target)", "expected_planned").estimate == pytest.approx(goal, rel=1e-6)
    assert result.total < 0.9 * sum(today.values())
    bounds = {
        name: (limit.low, limit.high) for name, limit in result.limits.items() if name in PAID
    }
    less = planned(drivers, total=0.995 * result.total, bounds=bounds)
    assert less.row("(target)", "expected_planned").estimate < goal
    with pytest.raises(InputError, match="The most that they allow"):
        planned(drivers, goal=2 * goal)


def test_at_the_most_profit_the_last_unit_of_spend_breaks_even(drivers):
    result = planned(drivers, most_profit=True, value=5)
    assert not result.limits["search"].binding(result.planned["search"])
    assert result.row("search", "marginal_roi_planned").estimate == pytest.approx(1, abs=0.02)
    assert result.row("(target)", "profit_gain").lower > 0


def test_the_frontier_spans_the_bounds_and_passes_through_the_plan(drivers, true_gain):
    result = planned(drivers)
    frontier = result.frontier
    assert frontier["total"].iloc[0] == pytest.approx(sum(x.low for x in result.limits.values()))
    assert frontier["total"].iloc[-1] == pytest.approx(sum(x.high for x in result.limits.values()))
    assert result.row("(target)", "expected_planned").estimate in frontier["expected"].tolist()
    assert frontier["gain"].tolist() == pytest.approx(list(map(true_gain, result.splits)), abs=0.7)


def test_the_order_of_rows_and_drivers_changes_nothing(drivers, table, fit):
    other = fit(table.iloc[::-1], drivers=drivers.settings.drivers[::-1])
    assert dict(planned(other).planned) == pytest.approx(dict(planned(drivers).planned), rel=1e-4)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"bounds": {"weather": (0, 1)}}, "never moved"),
        ({"bounds": {"promo": (0, 1)}}, "no cost"),
        ({"bounds": {"tv": (5, 1)}}, "above its upper"),
        ({"bounds": {"tv": (0, 1)}, "locked": ["tv"]}, "locked"),
        ({"total": 5, "goal": 5}, "one of"),
        ({"most_profit": True}, "value"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(drivers, choices, message):
    with pytest.raises(InputError, match=message):
        planned(drivers, **choices)


def test_the_reports_section_shows_the_results_own_numbers(both_models):
    for drivers in both_models:
        result = planned(drivers)
        blocks = {block.title: block for block in section(result).blocks}
        channels = blocks["Each driver's ROI"].frame.set_index("Driver")
        assert (
            channels.loc["tv", "Contribution"]
            == result.returns.drivers.row("tv", "type1_data").estimate
        )
        assert blocks["The plan"].frame["Planned"].iloc[-1] == result.total


def test_a_large_networks_plan_is_as_good_as_one_searched_on_every_record(table, fit, monkeypatch):
    drivers = fit(table.sample(12_000, replace=True, random_state=0), model="network")
    settings = BudgetSettings(costs=PAID)
    reference = today_of(analyse_returns(drivers, settings))

    def searched_gain():
        planner = next(Planner.ever_freer(Outcome(reference), settings))
        return Spending(planner.outcome, planner.split(reference.total)).gain[0]

    quick = searched_gain()
    monkeypatch.setattr("apportion.drivers.budget.outcome._MOST_RECORDS", 10**9)
    assert quick >= 0.97 * searched_gain() > 0
