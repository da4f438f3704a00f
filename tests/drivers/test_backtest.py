"""The backtest, the stability check and the placebo, on sound mixes and on broken ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from apportion import DriverSettings, LiftTest, analyse_drivers
from apportion.drivers import model_choice
from apportion.drivers.checks.held_out import stability_check
from apportion.drivers.checks.placebo import with_placebo
from apportion.drivers.naive_forecast import naive_forecast
from apportion.drivers.records import prepare
from apportion.drivers.trials import folds, known_by_then, shortened
from apportion.samples.mix_worlds import Mix, mix

WORLD = mix(3, Mix(periods=156, channels=3))
PAID = DriverSettings(**WORLD.roles, costs=dict.fromkeys(WORLD.drivers, 1))


def check(result, name):
    return next(found for found in result.checks if found.name == name)


@pytest.fixture(scope="module")
def sound():
    return analyse_drivers(WORLD.table, PAID)


def counting(step, periods, regions=1):
    """Records whose target gives away its own period and region."""
    dates = pd.date_range("2019-01-07", periods=periods, freq=step)
    table = pd.DataFrame(
        {"date": np.tile(dates, regions), "region": np.repeat(range(regions), periods)}
    )
    table["sales"] = np.tile(np.arange(periods), regions) + 1e6 * table["region"]
    table["tv"] = np.random.default_rng(0).random(len(table))
    group = "region" if regions > 1 else None
    return prepare(table, DriverSettings(target="sales", drivers=["tv"], date="date", group=group))


@pytest.mark.parametrize(
    ("step", "periods", "regions", "name", "lag", "drops"),
    [
        ("7D", 156, 1, "the same week last year", 52, [0, 4, 8, 13]),
        ("7D", 156, 3, "the same week last year", 52, [0, 4, 8, 13]),
        ("D", 800, 1, "the same weekday last year", 364, [0, 28, 56, 91]),
        ("ME", 48, 1, "the same month last year", 12, [0, 1, 2, 3]),
        ("QS", 24, 1, "the same quarter last year", 4, [0, 1]),
    ],
)
def test_the_rival_is_the_same_period_a_year_earlier(step, periods, regions, name, lag, drops):
    records = counting(step, periods, regions)
    trials, _ = folds(records)
    rival = naive_forecast(records, trials)
    assert rival.name == name
    held_out = np.concatenate([fold.held_out for fold in trials])
    assert rival.values == pytest.approx(records.target[held_out] - lag)
    assert list(shortened(records)) == drops
    for fold in trials:
        assert records.periods[fold.fitted].max() + 1 == records.periods[fold.held_out].min()


def test_without_an_earlier_year_the_rival_uses_only_what_was_known():
    weeks = counting("7D", 40)
    rival = naive_forecast(weeks, folds(weeks)[0])
    assert rival.name == "the average of the 5 weeks before"
    assert list(rival.values) == [27] * 5 + [32] * 5
    days = counting("D", 80)
    rival = naive_forecast(days, folds(days)[0])
    assert rival.name == "the same weekday in the last known week"
    assert list(rival.values[:10]) == [53, 54, 55, 56, 57, 58, 59, 53, 54, 55]


def test_a_sound_mix_passes_and_its_first_figures_are_the_reported_ones(sound):
    for name in ("Backtest", "Stability", "Placebo driver"):
        assert check(sound, name).verdict == "pass"
    sales = WORLD.table["sales"]
    assert sound.contest.naive.values == pytest.approx(sales.shift(52).tail(26))
    roi = sound.measure("type1_data")["estimate"] / WORLD.table[list(WORLD.drivers)].mean()
    assert sound.stability.estimates[0] == pytest.approx(roi[list(sound.stability.drivers)])


def test_later_records_do_not_inform_a_refit(sound):
    table = WORLD.table.copy()
    table.loc[143:, "sales"] *= 3
    table.loc[143, "sales"] = np.nan
    table.loc[143:, "channel_1"] += 5000
    dates = {"start": table["date"][140].date(), "end": table["date"][147].date()}
    test = LiftTest(driver="channel_1", **dates, spend_change=-900, lift=-9, lower=-10, upper=-8)
    changed = prepare(table, PAID.model_copy(update={"lift_tests": (test,)}))
    earlier = known_by_then(changed, np.arange(143))
    assert earlier.incomplete.empty
    foreseen = model_choice.refit(sound.model, earlier).forecast(WORLD.table[143:], draws=False)
    assert foreseen.value == pytest.approx(sound.contest.predicted["smooth"][-13:])


def test_a_resumed_refit_estimates_from_its_own_records():
    world = mix(0, Mix(periods=156, channels=21))
    settings = DriverSettings(**world.roles)
    model = model_choice.fit(prepare(world.table, settings), "smooth", quick=True)
    assert model.refit_options["start"]
    # In the earlier records alone, the first channel is made to add 8% of sales.
    table, name = world.table.copy(), world.drivers[0]
    added = 0.08 * table["sales"].mean()
    table["sales"] += added * table[name] / table[name][:130].mean()
    table.loc[130:, "sales"] *= 5

    def worth(table):
        earlier = known_by_then(prepare(table, settings), np.arange(130))
        return -np.diff(model_choice.refit(model, earlier).expect([{}, {name: 0}]).value)[0]

    assert worth(table) - worth(world.table) == pytest.approx(added, rel=0.35)


def test_refits_are_shared_and_the_network_is_spared(monkeypatch):
    sizes, refit = [], model_choice.refit
    monkeypatch.setattr(
        model_choice, "refit", lambda model, part: sizes.append(len(part)) or refit(model, part)
    )
    result = analyse_drivers(WORLD.table, PAID)
    assert sorted(sizes) == [130, 143, 148, 152]
    assert list(result.contest.predicted) == ["smooth"]


def test_a_late_burst_that_an_unrecorded_event_flatters_is_not_stable():
    table = WORLD.table.copy()
    table.loc[143:, "channel_1"] = table.loc[143:, "channel_1"] * 100 + 50_000
    table.loc[143:, "sales"] *= 1.6
    result = analyse_drivers(table, PAID)
    assert check(result, "Stability").verdict == "fail"
    assert "channel_1" in check(result, "Stability").seen


def test_drivers_that_stop_working_lose_to_last_year():
    table = WORLD.table.copy()
    table.loc[130:, list(WORLD.drivers)] = 0
    assert check(analyse_drivers(table, PAID), "Backtest").verdict == "fail"


def test_a_channel_that_is_new_has_no_earlier_return():
    table = WORLD.table.assign(new=np.r_[np.zeros(146), np.linspace(500, 1500, 10)])
    table["sales"] += 3 * table["new"]
    roles = {"drivers": (*WORLD.drivers, "new"), "costs": PAID.costs | {"new": 1.0}}
    result = analyse_drivers(table, PAID.model_copy(update=roles))
    assert list(np.isnan(result.stability.estimates[:, -1])) == [False, False, False, True]
    assert check(result, "Stability").verdict == "pass"


def test_the_placebo_is_treated_as_the_driver_that_it_copies(sound):
    said = {"signs": {"channel_1": "positive"}, "no_carry_over": ("channel_1",)}
    records = replace(sound.records, settings=sound.settings.model_copy(update=said))
    fooled = with_placebo(records, "channel_1", "made up")
    assert fooled.unit_costs["made up"] == 1
    assert fooled.settings.signs["made up"] == "positive"
    assert "made up" in fooled.settings.no_carry_over
    assert sorted(fooled.table["made up"]) == sorted(records.table["channel_1"])


def test_a_placebo_that_the_data_credit_fails_under_costs_too(sound):
    copied = next(name for name in sound.records.ranked if name in WORLD.drivers)
    made_up = with_placebo(sound.records, copied, "made up").table["made up"]
    table = WORLD.table.assign(sales=WORLD.table["sales"] + 6 * made_up)
    assert check(analyse_drivers(table, PAID), "Placebo driver").verdict == "fail"


@pytest.mark.parametrize(
    ("factor", "beyond_chance", "verdict"),
    [(1.1, True, "pass"), (1.2, True, "review"), (1.4, False, "pass"), (1.6, False, "review")],
)
def test_a_move_counts_by_its_size_and_by_whether_it_can_be_chance(
    sound, factor, beyond_chance, verdict
):
    found = sound.stability
    moved = replace(
        found,
        estimates=found.estimates[0] * np.c_[[1, 1, 1, factor]],
        beyond_chance=np.full_like(found.beyond_chance, beyond_chance),
    )
    judged = stability_check(moved, sound.records)
    assert judged.verdict == verdict
    assert f"{factor - 1:.1%}" in judged.seen
