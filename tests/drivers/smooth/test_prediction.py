"""The promises of the `DriverModel` interface, and the invariances of a fit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from apportion.drivers.measures.effects import response_curve
from apportion.drivers.model import Scaled
from apportion.drivers.smooth import fit_smooth
from apportion.drivers.smooth.model.inputs import CHUNK
from apportion.errors import InputError
from apportion.samples.mix_worlds import Mix, mix, shoppers

SCENARIOS = [
    {},
    {"channel_1": 0.0},
    {"channel_1": 800.0, "price": 19.0},
    {"channel_1": Scaled(0.83), "channel_2": Scaled(1.37)},
]


@pytest.fixture(scope="module", params=[False, True], ids=["sum", "product"])
def panel(request, fitted):
    world = mix(3, Mix(periods=90, regions=8, channels=3, noise=0.01, multiply=request.param))
    fit = fitted(world.table, **world.roles)
    fit.world = world
    return fit


def test_expect_is_the_mean_of_predict(panel):
    model = panel.model
    drawn = model.expect(SCENARIOS)
    assert len(drawn.rows) > 200
    assert drawn.value == pytest.approx(model.predict(SCENARIOS).mean(axis=1), rel=1e-9)
    assert drawn.value == pytest.approx(model.expect(SCENARIOS, draws=False).rows[0], rel=1e-9)


def test_a_draw_is_the_same_in_every_answer_and_thread(panel):
    fresh = fit_smooth(panel.records)
    with ThreadPoolExecutor(4) as threads:
        apart = list(threads.map(lambda scenario: fresh.expect([scenario]).rows, SCENARIOS))
    assert np.array_equal(np.hstack(apart), panel.model.expect(SCENARIOS).rows)


def test_scaling_follows_the_true_function(panel):
    world, factors = panel.world, (0.0, 0.55, 0.83, 1.37)
    scaled = (world.table.assign(channel_1=world.table["channel_1"] * f) for f in factors)
    truth = np.array([(world.mean(table) - world.mean(world.table)).mean() for table in scaled])
    found = panel.model.expect([{}, *({"channel_1": Scaled(f)} for f in factors)]).value
    assert found[1:] - found[0] == pytest.approx(truth, rel=0.12)


def test_forecasts_of_the_fitted_records_are_their_predictions(panel):
    model, table = panel.model, panel.records.table.drop(columns="sales")
    assert model.forecast(table).value == pytest.approx(model.predict([{}])[0], rel=1e-9)
    more = model.forecast(table.assign(channel_2=table["channel_2"] * 1.37), draws=False)
    assert more.value == pytest.approx(model.predict([{"channel_2": Scaled(1.37)}])[0], rel=1e-5)


def test_spend_carries_over_into_a_forecast(fitted):
    world = mix(4, Mix(noise=0.005, longest_mean_lag=4))
    records = fitted(world.table, quick=True, **world.roles).records
    model = fit_smooth(records.subset(np.arange(140)), quick=True)
    future = records.table.iloc[140:].drop(columns="sales")
    found = model.forecast(future).value
    assert np.abs(found / world.mean(world.table)[140:] - 1).mean() < 0.01
    assert model.forecast(future[::-1]).value[::-1] == pytest.approx(found)

    dark = dict.fromkeys(world.drivers, 0.0)
    stopped = pd.concat([world.table[:140], world.table[140:].assign(**dark)])
    fading = model.forecast(future.assign(**dark)).value
    assert fading[0] > 1.1 * fading[10]
    assert fading[:3] == pytest.approx(world.mean(stopped)[140:143], rel=0.03)


def test_no_spend_and_no_carry_over_contribute_exactly_nothing(fitted):
    world = mix(5, Mix(multiply=True))
    table = world.table.copy()
    table.loc[:19, "channel_1"] = 0
    model = fitted(table, **world.roles, no_carry_over=("channel_2",)).model
    factual, *without = model.predict([{}, {"channel_1": 0.0}, {"channel_2": 0.0}])
    assert (factual == without[0])[:20].all()
    assert np.array_equal(factual == without[1], table["channel_2"] == 0)
    just_off = (table["channel_1"] == 0) & (table["channel_1"].shift() > 0)
    assert (factual > without[0])[just_off].all()


def test_names_units_and_order_change_nothing(fitted):
    world = mix(6, Mix())
    names = {name: f"z{-number}" for number, name in enumerate(world.drivers)}
    other = world.table.assign(sales=world.table["sales"] * 1000, price=world.table["price"] / 7)
    other = other.assign(channel_2=other["channel_2"] / 1000).rename(columns=names)
    other = other.sample(frac=1, random_state=0).iloc[:, ::-1]
    roles = {"confounders": ("price",), "date": "date"}
    first = fitted(world.table, drivers=world.drivers, **roles).lost
    second = fitted(other, drivers=tuple(names.values())[::-1], **roles).lost
    assert second.rows[:, ::-1] / 1000 == pytest.approx(
        first.rows, abs=1e-5 * world.table["sales"].mean()
    )


def test_blanks_and_gaps_are_not_zeros(fitted):
    world = mix(8, Mix(noise=0.004, always_on=True, longest_mean_lag=3, channels=2))
    table = world.table.copy()
    table.loc[10:150:10, "sales"] = np.nan
    fit = fitted(table.drop([33, 77, 115]), **world.roles)
    truth = world.mean(world.table)[world.table["date"].isin(fit.records.table["date"])]
    assert fit.model.predict([{}])[0] == pytest.approx(truth, rel=0.012)


def test_many_records_are_fitted_in_chunks(fitted):
    world = shoppers(0, rows=2 * CHUNK + 7, drivers=2)
    fit = fitted(world.table, quick=True, **world.roles)
    assert fit.error(world.lost_without()) < 0.1
    more = [{}, {"messages_1": Scaled(1.3)}]
    gain = np.diff(fit.model.expect(more, draws=False).value)
    assert gain == pytest.approx(np.diff(fit.model.predict(more).mean(axis=1)), rel=0.01)


def test_a_hundred_drivers_and_fifty_holidays(fitted, rng):
    spend = rng.gamma(2, 1, (480, 100)) * (rng.random((480, 100)) < 0.6)
    heights = np.where(np.arange(100) < 10, 3.0, 0.0)
    table = pd.DataFrame(spend).add_prefix("x")
    holidays = pd.get_dummies(np.arange(480) % 60, prefix="day").iloc[:, :50]
    sales = np.tanh(spend / 2) @ heights + holidays @ rng.normal(0, 2, 50) + rng.normal(size=480)
    everything = pd.concat([table, holidays, (sales - 10).rename("sales")], axis=1)
    fit = fitted(everything, quick=True, drivers=tuple(table), confounders=tuple(holidays))
    assert fit.error(np.tanh(spend / 2).mean(axis=0) * heights) < 0.2


def test_a_scenario_must_name_what_the_model_knows(panel):
    with pytest.raises(InputError, match="neither a driver nor a confounder"):
        panel.model.expect([{"weather": 1.0}])


def test_a_panels_curve_keeps_each_groups_usual_share(fitted):
    world = mix(3, Mix(periods=104, regions=8, channels=2, noise=0.01, longest_mean_lag=0.01))
    fit, table = fitted(world.table, **world.roles), world.table
    curve = response_curve(fit.model, fit.records, "channel_1")
    spend = table["channel_1"]
    shares = spend.groupby(table["region"]).transform("mean") / spend.mean()
    levels = [level for level in curve.levels if level <= curve.seen.quantile(0.95)]
    truth = [world.mean(table.assign(channel_1=level * shares)).mean() for level in levels]
    assert curve.expected.value[: len(levels)] == pytest.approx(truth, abs=0.04 * np.ptp(truth))
    assert max(curve.levels) < 0.7 * spend.max()


def test_what_never_changes_within_a_group_keeps_its_own_levels(fitted):
    world = mix(0, Mix(periods=30, regions=12, channels=1))
    table = world.table.assign(shops=world.table["region"].factorize()[0] + 5.0)
    fit = fitted(table, quick=True, **world.roles | {"confounders": ("shops",)})
    assert response_curve(fit.model, fit.records, "shops").levels == list(range(5, 17))
