"""What real marketing mixes have: unequal budgets, holidays, drift, prices and outliers."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from apportion.drivers.measures.effects import direct_effect
from apportion.drivers.records import prepare
from apportion.drivers.settings import DriverSettings
from apportion.drivers.smooth import fit_smooth
from apportion.drivers.smooth.model.events import Event, calendar_events, day_numbers
from apportion.drivers.smooth.model.inputs import Encoder

WEEKS = pd.date_range("2022-01-03", periods=182, freq="7D")
BLACK_FRIDAYS = pd.to_datetime(["2022-11-25", "2023-11-24", "2024-11-29"])


def bursts(rng, mean, count=182):
    spend = rng.gamma(3, 1, count) * (lfilter([1], [1, -0.5], rng.normal(size=count)) > -0.3)
    return spend * mean / spend.mean()


def effect(spend, roi, retention=0.3):
    raw = np.sqrt(1 + 3 * lfilter([1 - retention], [1, -retention], spend) / spend.mean()) - 1
    return raw * roi * spend.sum() / raw.sum()


def mix(rng, spends, effects, base=100_000, noise=0.02):
    mean = base + sum(effects)
    sales = mean * (1 + noise * rng.normal(size=len(mean)))
    return pd.DataFrame({"date": WEEKS[: len(mean)], **spends, "sales": sales})


def paid(names):
    return {"drivers": tuple(names), "costs": dict.fromkeys(names, 1), "date": "date"}


def rois(fit):
    return fit.lost.rows / fit.records.table[list(fit.records.settings.drivers)].mean().to_numpy()


def weeks_of(days):
    return np.isin(np.arange(len(WEEKS)), (days - WEEKS[0]).days // 7)


def test_a_tiny_channel_takes_its_roi_from_the_others_and_says_so(fitted, rng):
    spends = {
        name: bursts(rng, mean) for name, mean in zip("abcd", [6e3, 4e3, 2e3, 8], strict=True)
    }
    fit = fitted(mix(rng, spends, [effect(spend, 2) for spend in spends.values()]), **paid(spends))
    found = rois(fit)
    assert found[0] == pytest.approx(2, rel=0.35)
    widths = [np.ptp(np.quantile(draws, [0.1, 0.9])) for draws in found[1:].T]
    priors = [np.ptp(np.quantile(fit.model.roi_priors[name], [0.1, 0.9])) for name in spends]
    assert widths[0] < 0.4 * priors[0]
    assert widths[3] == pytest.approx(priors[3], rel=0.3)


def test_clear_data_overrule_the_other_channels(fitted, rng):
    spends = {
        name: bursts(rng, mean) for name, mean in zip("abcd", [6e3, 4e3, 2e3, 99], strict=True)
    }
    effects = map(effect, spends.values(), [1.5, 1.5, 1.5, 150])
    assert rois(fitted(mix(rng, spends, effects), **paid(spends)))[0, 3] == pytest.approx(
        150, rel=0.1
    )


@pytest.mark.parametrize("known", [(6.0, 9.0), (0.0, 0.5)])
def test_a_range_holds_nine_draws_in_ten_where_the_data_are_silent(fitted, rng, known):
    spends = {"tv": bursts(rng, 5000), "podcast": bursts(rng, 1)}
    table = mix(rng, spends, [effect(spends["tv"], 2)])
    draws = rois(fitted(table, **paid(spends), roi_priors={"podcast": known}))[1:, 1]
    assert np.mean((known[0] < draws) & (draws < known[1])) == pytest.approx(0.9, abs=0.07)


def test_the_currency_and_the_targets_unit_change_no_share(fitted, rng):
    spends = {"tv": bursts(rng, 5000), "radio": bursts(rng, 300)}
    table = mix(rng, spends, [effect(spend, 2) for spend in spends.values()])
    other = table.assign(
        tv=table["tv"] * 150, radio=table["radio"] * 150, sales=table["sales"] / 40
    )
    first, second = (fitted(each, **paid(spends)).lost.value for each in (table, other))
    assert second * 40 == pytest.approx(first, rel=1e-3)


@pytest.mark.parametrize("country", ["US", None])
def test_a_peak_that_spend_follows_is_neither_its_credit_nor_missed_next_year(fitted, rng, country):
    peak = weeks_of(BLACK_FRIDAYS)
    spends = {"tv": bursts(rng, 4000) + 12_000 * peak, "search": bursts(rng, 3000)}
    effects = [effect(spends["tv"], 1), effect(spends["search"], 2)]
    fit = fitted(
        mix(rng, spends, effects, 100_000 * (1 + 0.7 * peak)), **paid(spends), country=country
    )
    assert rois(fit)[0] == pytest.approx([1, 2], rel=0.25)
    assert fit.model.patterns["pattern"].str.contains("Black Friday|Thanksgiving|November").any()

    earlier = fit_smooth(fit.records.subset(np.arange(140)), quick=True)
    later = fit.records.table[140:]
    ahead = earlier.forecast(later.drop(columns="sales"), draws=False).value
    assert later["date"].iloc[ahead.argmax()] == pd.Timestamp("2024-11-25")
    assert ahead.max() == pytest.approx(later["sales"].max(), rel=0.15)


def test_easter_is_followed_as_it_moves(fitted, rng):
    easter = weeks_of(pd.to_datetime(["2022-04-17", "2023-04-09", "2024-03-31", "2025-04-20"]))
    spends = {"tv": bursts(rng, 4000)}
    table = mix(rng, spends, [effect(spends["tv"], 2)], 100_000 * (1 + 0.3 * easter))
    model = fitted(table[:160], **paid(spends), country="DE").model
    ahead = model.forecast(table[160:].drop(columns="sales").assign(tv=0.0), draws=False).value
    assert table["date"][160 + ahead.argmax()] == pd.Timestamp("2025-04-14")


def test_only_the_channel_that_wears_out_drifts_and_a_window_shows_it(fitted, rng):
    spends = {"video": bursts(rng, 5000), "search": bursts(rng, 5000)}
    worn = effect(spends["video"], 3) * np.linspace(1.5, 0.3, len(WEEKS))
    table = mix(rng, spends, [worn, effect(spends["search"], 2)], noise=0.01)
    model = fitted(table, **paid(spends)).model
    assert model.drifting == ["video"]
    for window in (np.arange(52), np.arange(130, 182)):
        with_it, without = model.within(window).expect([{}, {"video": 0.0}]).value
        assert with_it - without == pytest.approx(worn[window].mean(), rel=0.15)


def test_spend_that_saturates_before_it_carries_over(fitted, rng):
    spend = bursts(rng, 5000)
    gain = lfilter([0.4], [1, -0.6], 30_000 * spend / (spend + 4000))
    fit = fitted(mix(rng, {"tv": spend}, [gain], noise=0.004), **paid(["tv"]))
    assert "saturates before" in fit.model.forms["form"][0]
    assert fit.error([gain.mean()]) < 0.05


def test_a_week_of_outliers_is_named_in_full_and_bends_nothing(fitted, rng):
    table = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=420), "ads": bursts(rng, 500, 420)}
    )
    table["sales"] = 9000 + effect(table["ads"].to_numpy(), 1.5) + rng.normal(0, 250, 420)
    table.loc[322:331, "sales"] *= 4
    fit = fitted(table, drivers=("ads",), date="date")
    assert fit.error([750]) < 0.12
    (check,) = (check for check in fit.model.checks if check.name == "Unusual periods")
    assert all(f"{day:%Y-%m-%d}" in check.seen for day in table["date"][322:332])


@pytest.mark.parametrize("buying", [1.0, 0.05])
def test_a_long_tail_of_customers_is_no_outlier(fitted, rng, buying):
    table = pd.DataFrame({"emails": rng.poisson(1.5, 8000)})
    amounts = rng.lognormal(3, 1, 8000) * (rng.random(8000) < buying)
    table["sales"] = amounts * (1 + 0.4 * table["emails"])
    model = fitted(table, quick=True, drivers=("emails",)).model
    assert model.expect([{}]).value[0] == pytest.approx(table["sales"].mean(), rel=0.04)


def chain(rng, weeks=120, stores=12):
    prices = np.repeat(rng.uniform(1.5, 3, weeks).round(3), stores)
    shocks = np.repeat(rng.normal(0, 0.3, weeks), stores) + rng.normal(0, 0.2, weeks * stores)
    return pd.DataFrame({"price": prices, "sales": 5000 * prices**-2.0 * np.exp(shocks - 0.065)})


def test_stores_that_share_a_weeks_price_count_as_one_week(fitted, rng):
    errors, held = [], []
    for _ in range(36):
        fit = fitted(chain(rng), quick=True, drivers=("price",), kinds={"price": "condition"})
        slope = direct_effect(fit.model, fit.records, "price")
        truth = -2 * 5000 * fit.records.table["price"].mean() ** -3
        errors.append(abs(slope.value[0] / truth - 1))
        held.append(np.prod(np.subtract(slope.interval(0.9), truth)) < 0)
    assert np.median(errors) < 0.15
    assert np.mean(held) > 0.7  # Taken as independent, these rows give intervals that hold 50%.


def test_a_price_is_an_elasticity_that_levels_off_outside_the_data(fitted, rng):
    table = pd.DataFrame({"price": rng.uniform(1, 4, 500)})
    table["sales"] = 900 * table["price"] ** -2.5 * rng.lognormal(0, 0.05, 500)
    model = fitted(table, drivers=("price",), kinds={"price": "condition"}).model
    free, cheap, low, middle, high = model.expect(
        [{"price": p} for p in (0, 0.1, 1.1, 2, 3.9)]
    ).value
    assert [low, middle, high] == pytest.approx(900 * np.array([1.1, 2, 3.9]) ** -2.5, rel=0.03)
    assert low < cheap <= free < 10 * low


def test_what_is_then_observed_lies_within_a_simulations_interval(fitted, rng):
    held = []
    for _ in range(5):
        spends = {"tv": bursts(rng, 5000)}
        table = mix(rng, spends, [effect(spends["tv"], 2)])
        model = fitted(table[:150], quick=True, **paid(spends)).model
        lower, upper = model.simulate(table[150:].drop(columns="sales")).interval(0.9)
        held.extend(table["sales"][150:].between(lower, upper))
    assert 0.83 < np.mean(held) < 0.97


@pytest.mark.parametrize(
    ("heading", "dates"),
    [
        ("Week ending", pd.date_range("2022-01-09", periods=60, freq="7D")),
        ("Month", pd.date_range("2019-01-31", periods=60, freq="ME")),
        ("Month", pd.date_range("2019-01-01", periods=60, freq="MS")),
    ],
)
def test_a_holiday_falls_in_the_period_that_covers_it(rng, heading, dates):
    table = pd.DataFrame({heading: dates, "tv": rng.random(60), "sales": rng.random(60)})
    records = prepare(table, DriverSettings(target="sales", drivers=["tv"], date=heading))
    may_day = Event("1 May", day_numbers([date(2022, 5, 1)]))
    shares = Encoder.of(records, sized=False).seasonality.shares(may_day, records.periods)
    (found,) = dates[shares > 0]
    assert found.to_period("M") == pd.Period("2022-05")
    assert heading == "Month" or found == pd.Timestamp("2022-05-01")


def test_a_country_keeps_its_own_christmas():
    events = {event.name: event for event, _ in calendar_events("RU", range(2024, 2025))}
    assert events["Christmas Day"].days.tolist() == day_numbers([date(2024, 1, 7)]).tolist()


def test_a_priced_yes_or_no_has_a_prior_on_its_roi(fitted, rng):
    spends = {"tv": bursts(rng, 5000), "sponsor": rng.random(len(WEEKS)) < 0.2}
    table = mix(rng, spends, [effect(spends["tv"], 2)])
    roles = paid(spends) | {"costs": {"tv": 1, "sponsor": 10}, "roi_priors": {"sponsor": (3, 5)}}
    assert rois(fitted(table, **roles))[0, 1] / 10 == pytest.approx(4, rel=0.15)
