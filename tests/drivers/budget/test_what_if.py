import numpy as np
import pandas as pd
import pytest

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import (
    BudgetSettings,
    analyse_budget,
    analyse_returns,
    measures,
    projection_of,
    what_if,
)
from apportion.errors import DoesNotApplyError, InputError
from apportion.samples.budget import hidden_demand


def test_a_what_if_matches_the_truth_and_warns_outside_the_range(drivers, table, truth):
    returns = analyse_returns(drivers, BudgetSettings(costs={"video": 0}))
    found = what_if(returns, {"TV": 0.7 * table["tv"].mean(), "video": 1.2 * table["video"].mean()})
    changed = table.assign(tv=0.7 * table["tv"], video=1.2 * table["video"])
    gain = found.row("(target)", "gain_what_if")
    assert gain.lower < (truth(changed) - truth(table)).mean() < gain.upper
    assert found.spend == pytest.approx(returns.spend - 0.3 * table["tv"].mean())
    assert found.checks[0].verdict == "pass"
    assert what_if(returns, {"tv": 1000}).checks[0].verdict == "review"


def test_the_interval_allows_for_a_curve_that_bends_beyond_the_records(fit):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"ads": rng.uniform(0, 100, 400)})

    def sales(ads):
        return 50 + np.minimum(ads, 100)

    table["sales"] = sales(table["ads"]) + rng.normal(0, 1, 400)
    returns = analyse_returns(fit(table, drivers=("ads",), confounders=()))
    gains = {}
    for factor in (0.6, 1.6):
        gain = what_if(returns, {"ads": factor * returns.spend}).row("(target)", "gain_what_if")
        assert gain.lower < (sales(factor * table["ads"]) - sales(table["ads"])).mean() < gain.upper
        gains[factor] = gain
    assert gains[0.6].upper - gains[0.6].lower < 0.2 * (gains[1.6].upper - gains[1.6].lower)
    assert gains[1.6].lower > 0


def test_no_spend_loses_exactly_the_type_1_contribution(drivers):
    returns = analyse_returns(drivers)
    gain = what_if(returns, {"search": 0}).row("(target)", "gain_what_if")
    assert -gain.estimate == pytest.approx(returns.drivers.row("search", "type1_data").estimate)


@pytest.mark.parametrize("amounts", [{"tv": -1}, {"tv": np.nan}, {"promo": 1}, {"weather": 3}])
def test_what_cannot_be_changed_is_refused(drivers, amounts):
    with pytest.raises(InputError, match=next(iter(amounts))):
        what_if(analyse_returns(drivers), amounts)


def test_a_projection_needs_dates(drivers):
    with pytest.raises(DoesNotApplyError):
        projection_of(analyse_returns(drivers), {})


def test_a_projection_follows_the_calendar_and_adds_up_the_groups():
    rng, days, ahead = np.random.default_rng(0), 400, 40
    dates = pd.date_range("2024-01-01", periods=days + ahead)
    table = pd.DataFrame({"day": np.tile(dates, 2), "shop": np.repeat(["a", "b"], len(dates))})
    table["weekday"], table["payday"] = table["day"].dt.day_name(), table["day"].dt.day == 25
    table["ads"] = np.concatenate([np.resize(rng.gamma(3, 30, 364), len(dates)) for _ in "ab"])
    mean = 500 + 80 * table["payday"] + 40 * (table["weekday"] == "Sunday") + 0.5 * table["ads"]
    is_past = table["day"] < dates[days]
    past = table.assign(sales=mean + rng.normal(0, 3, len(table)))[is_past]
    roles = {"drivers": ["ads"], "confounders": ["weekday", "payday"], "group": "shop"}
    settings = DriverSettings(target="sales", date="day", model="smooth", **roles)
    returns = analyse_returns(analyse_drivers(past, settings))

    found = projection_of(returns, {"ads": 1.2 * past["ads"].mean()}, ahead)
    coming = table.assign(mean=mean)[~is_past].groupby("day")[["mean", "ads"]].sum()
    assert found.table["date"].tolist() == list(dates[days:])
    planned = 1.2 * past["ads"].mean() * 2 * ahead * coming["ads"] / coming["ads"].sum()
    assert found.table["spend_changed"].to_numpy() == pytest.approx(planned)
    means = coming["mean"] + 0.5 * (found.table["spend_now"].to_numpy() - coming["ads"])
    assert found.table["expected_now"].to_numpy() == pytest.approx(means, rel=0.006)
    assert (
        found.gain.lower < 0.5 * (planned.sum() - found.table["spend_now"].sum()) < found.gain.upper
    )
    with pytest.raises(InputError, match="1,000 days ahead"):
        projection_of(returns, {}, 5000)


def test_a_lift_test_moves_a_confounded_return_to_the_truth():
    sample = hidden_demand()
    truth = sample.truth["Search", "roi"]
    before, after = (
        analyse_returns(analyse_drivers(sample.table, DriverSettings(**choices))).row(
            "Search", "roi"
        )
        for choices in (sample.choices | {"lift_tests": ()}, sample.choices)
    )
    assert before.lower > truth
    assert after.lower < truth < after.upper
    assert abs(after.estimate - truth) < abs(before.estimate - truth) / 2


def test_a_projection_leaves_a_hidden_cause_alone():
    against_truth = []
    for sample in map(hidden_demand, range(3)):
        returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
        lost = -projection_of(returns, {"Search": 0}, periods=52).gain.estimate / 52
        assert lost == pytest.approx(returns.row("Search", "type1_data").estimate, rel=0.15)
        against_truth.append(lost / sample.truth["Search", "type1_data"])
    assert np.mean(against_truth) == pytest.approx(1, rel=0.2)


def test_every_measure_in_a_table_is_declared_and_every_declared_one_is_used(drivers):
    plan = analyse_budget(drivers, BudgetSettings(costs={"video": "video cost"}, value=2))
    scenario = what_if(plan.returns, {"tv": 90})
    assert set(scenario.measures.values()) == set(scenario.MEASURES)
    for result in (drivers, plan.returns, plan):
        assert set(result.measures.values()) <= set(result.MEASURES)
    assert set(plan.MEASURES) - set(plan.measures.values()) <= {
        *(*measures.OF_A_WHAT_IF, *measures.OF_ACTUALS, measures.GAIN_AFTERWARDS),
        *(measures.DIRECT_ROI, measures.INDIRECT_ROI),
        *(measures.INDUCED_SPEND, measures.ROI_WITH_INDUCED),
    }
