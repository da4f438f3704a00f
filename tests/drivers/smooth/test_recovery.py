"""The smooth model finds what simulations put in."""

import numpy as np
import pandas as pd
import pytest

from apportion.drivers.smooth.inference import model_selection
from apportion.samples.mix_worlds import WORLDS, Mix, mix


def test_noisy_worlds_are_recovered_and_their_intervals_hold(fitted):
    errors, held = [], []
    for name in ("plain", "multiplying", "correlated noise", "useless and harmful", "monthly"):
        for seed in (100, 101, 102):
            world = WORLDS[name](seed)
            fit, truth = fitted(world.table, **world.roles), world.lost_without()
            lower, upper = fit.lost.interval(0.9)
            errors.append(fit.error(truth))
            held.extend((lower <= truth) & (truth <= upper))
    assert np.mean(errors) < 0.16
    assert 0.78 < np.mean(held) < 0.98


@pytest.mark.parametrize(
    "recipe",
    [
        Mix(noise=0.003, delayed=True),
        Mix(noise=0.003, curves="straight"),
        Mix(noise=0.003, price_is_driver=True),
        Mix(noise=0.005, wander=0.005, channels=3),
        Mix(noise=0.01, periods=500, step="D", longest_mean_lag=8, channels=2),
        Mix(noise=0.01, periods=500, step="D", curves="free", longest_mean_lag=0.5),
        Mix(noise=0.01, periods=80, regions=6, channels=3),
        Mix(noise=0.01, periods=3000, step="D", mean_count=25, multiply=True, channels=2),
    ],
    ids=["delayed", "straight", "price", "wander", "daily", "free", "panel", "counts"],
)
def test_clear_data_give_the_truth(fitted, recipe):
    world = mix(7, recipe)
    assert fitted(world.table, **world.roles).error(world.lost_without()) < 0.1


@pytest.mark.parametrize(("multiply", "words"), [(False, "add"), (True, "multiply")])
def test_the_evidence_tells_adding_from_multiplying(fitted, multiply, words):
    world = mix(1, Mix(noise=0.004, multiply=multiply))
    forms = fitted(world.table, **world.roles).model.forms
    assert forms["weight"].sum() == pytest.approx(1)
    assert forms.loc[forms["form"].str.contains(words), "weight"].sum() > 0.9


def test_a_product_without_noise_is_exact(fitted, rng):
    table = pd.DataFrame(rng.uniform(0, 9, (800, 3)), columns=["a", "b", "c"])
    table["sales"] = table["a"] * table["b"] - 2 * table["c"]
    fit = fitted(table, drivers=("a", "b", "c"), neutral=dict.fromkeys("abc", 0.0))
    joint = (table["a"] * table["b"]).mean()
    assert fit.error([joint, joint, -2 * table["c"].mean()]) < 0.001
    assert list(fit.model.patterns["pattern"]) == ["Interaction of a and b"]


def test_curves_are_followed_and_named(fitted, rng):
    curves = {
        "Peaked": lambda x: 9 * x * np.exp(-x / 1.6),
        "Arched": lambda x: x * (4 - x),
        "Rising, S-shaped": lambda x: 4 / (1 + np.exp(5 - 2.5 * x)),
        "Rising in a step": lambda x: 3.0 * (x > 2),
        "Rising ever faster": lambda x: x**3 / 12,
        "Falling in a straight line": lambda x: -x,
        "Not known": lambda x: 0 * x,
    }
    table = pd.DataFrame({name: rng.uniform(0, 4, 2500) for name in curves})
    table["sales"] = sum(curves[name](table[name]) for name in curves) + rng.normal(-20, 0.5, 2500)
    model = fitted(table, drivers=tuple(curves)).model
    assert list(model.shapes["curve"]) == list(curves)
    levels = np.array([0.3, 1.0, 1.7, 2.5, 3.7])
    for name, curve in curves.items():
        error = model.expect([{name: level} for level in levels]).value - curve(levels)
        assert np.ptp(error) < 0.3, name
    assert not model.patterns["pattern"].str.contains("Interaction").any()


def test_each_of_many_peaked_curves_is_found(fitted, rng):
    table = pd.DataFrame(rng.uniform(0, 1, (1500, 30))).add_prefix("x")
    drivers, effects = tuple(table), np.sin(np.pi * table.to_numpy()) * (np.arange(30) < 26)
    table["sales"] = 5 + effects.sum(axis=1) + rng.normal(0, 0.1, len(table))
    fit = fitted(table, quick=True, drivers=drivers, neutral=dict.fromkeys(drivers, 0.0))
    assert fit.error(effects.mean(axis=0)) < 0.05


def test_terms_that_a_sample_chose_are_fitted_on_all_the_records(fitted, monkeypatch, rng):
    monkeypatch.setattr(model_selection, "_TRYING_RECORDS", 5000)
    table = pd.DataFrame(rng.uniform(0, 1, (32_000, 2)), columns=["a", "b"])
    joint = table["a"] * table["b"]
    table["sales"] = 3 + joint + table["b"] + rng.normal(0, 0.3, len(table))
    fit = fitted(table, drivers=("a", "b"), neutral=dict.fromkeys("ab", 0.0))
    assert len(fit.model.posteriors[0].inputs) == len(table)
    assert fit.error([joint.mean(), (joint + table["b"]).mean()]) < 0.03


def test_half_life_and_delay_are_recovered(fitted, rng):
    spend = rng.gamma(2, 1, (2, 200)) * (rng.random((2, 200)) < 0.4)
    slow = np.convolve(spend[0], 0.5 ** (np.arange(30) / 2))[:200]
    late = np.convolve(spend[1], [0, 0.05, 0.2, 1, 0.3, 0.1])[:200]
    table = pd.DataFrame({"date": pd.date_range("2020-01-06", periods=200, freq="7D")})
    table["slow"], table["late"] = spend
    table["sales"] = 50 + 9 * np.tanh(slow / 5) + 9 * np.tanh(late / 4) + rng.normal(0, 0.3, 200)
    shapes = fitted(table, drivers=("slow", "late"), date="date").model.shapes.set_index("driver")
    assert shapes.loc["slow", "half_life"] == pytest.approx(2, rel=0.15)
    assert list(shapes["peak_delay"]) == pytest.approx([0, 3], abs=0.3)


def test_simpsons_paradox(fitted):
    cells = [(1, "m", 270, 450), (0, "m", 105, 150), (1, "f", 30, 150), (0, "f", 135, 450)]
    rows = [(treated, sex, int(i < well)) for treated, sex, well, n in cells for i in range(n)]
    table = pd.DataFrame(rows, columns=["treated", "sex", "sales"])
    model = fitted(table, drivers=("treated",), confounders=("sex",)).model
    untreated, treated = model.expect([{"treated": 0.0}, {"treated": 1.0}]).value
    assert treated - untreated == pytest.approx(-0.1, abs=0.003)


def test_a_yes_no_target_stays_a_chance(fitted):
    world = WORLDS["yes/no"](0)
    fit = fitted(world.table, **world.roles)
    assert fit.error(world.lost_without()) < 0.15
    chances = fit.model.predict([{}, dict.fromkeys(world.drivers, 1000.0)])
    assert chances.min() >= 0
    assert chances.max() <= 1


def test_a_categorical_driver_and_its_interaction(fitted, rng):
    table = pd.DataFrame({"offer": rng.choice(list("abc"), 600), "heat": rng.normal(size=600)})
    effect = table["offer"].map({"a": 0, "b": 2, "c": -1}) * (1 + table["heat"])
    table["sales"] = effect + np.sin(2 * table["heat"]) + rng.normal(0, 0.2, 600)
    fit = fitted(table, drivers=("offer",), confounders=("heat",), neutral={"offer": "a"})
    assert fit.error([effect.mean()]) < 0.1


def test_many_small_groups_without_dates_do_not_confound(fitted, rng):
    stores = rng.integers(0, 1500, 8000)
    appeal = rng.normal(size=1500)[stores]
    table = pd.DataFrame({"store": stores, "staff": rng.poisson(np.exp(0.6 * appeal))})
    table["sales"] = 3 * appeal + 0.5 * table["staff"] + rng.normal(size=8000)
    fit = fitted(table, drivers=("staff",), group="store")
    assert fit.error([0.5 * table["staff"].mean()]) < 0.1


def test_copies_share_a_known_total(fitted, rng):
    table = pd.DataFrame({"a": rng.gamma(2, 1, 300) * (rng.random(300) < 0.7)})
    table["b"] = table["a"] * rng.normal(1, 0.001, 300)
    table["sales"] = 20 + 2 * table["a"] + rng.normal(size=300)
    lost = fitted(table, drivers=("a", "b")).lost
    assert lost.value.sum() == pytest.approx(2 * table["a"].mean(), rel=0.1)
    assert lost.rows[1:, 0].std() > 4 * lost.rows[1:].sum(axis=1).std()


def test_a_wild_period_is_named_and_does_not_bend_the_fit(fitted):
    world = mix(2, Mix())
    spiked = world.table.copy()
    spiked.loc[60, "sales"] *= 4
    clean, fit = (fitted(table, **world.roles) for table in (world.table, spiked))
    assert fit.error(clean.lost.value) < 0.05
    assert [check.name for check in fit.model.checks] == ["Sampling", "Unusual periods"]
    assert f"{spiked.loc[60, 'date']:%Y-%m-%d}" in fit.model.checks[1].seen
    assert [check.name for check in clean.model.checks] == ["Sampling"]


def test_the_published_example_of_pymc_marketing(fitted, shared):
    table = pd.read_csv(shared / "data" / "pymc_mmm_example.csv")
    roles = {"drivers": ("x1", "x2"), "confounders": ("event_1", "event_2"), "date": "date_week"}
    lost = fitted(table, target="y", neutral={"x1": 0, "x2": 0}, **roles).lost
    truth = np.array([274_848, 65_906]) / len(table)
    lower, upper = lost.interval(0.95)
    assert lost.value == pytest.approx(truth, rel=0.15)
    assert ((lower < truth) & (truth < upper)).all()


def test_drivers_that_work_only_as_three_do_nothing_alone(fitted, rng):
    table = pd.DataFrame(rng.uniform(0, 2, (1500, 3)), columns=list("abc"))
    table["sales"] = 10 + 5 * table.a * table.b * table.c + rng.normal(0, 1, 1500)
    model = fitted(table, drivers=list("abc")).model
    off = [dict.fromkeys(names, 0.0) for names in ("abc", "ab", "c")]
    # Pairs alone put the corner, which lies outside the records, at 15.
    assert model.expect(off).value == pytest.approx(10, abs=1.5)
    assert "Interaction of a, b and c" in list(model.patterns["pattern"])


def test_a_jump_in_the_level_is_not_taken_for_a_driver(fitted):
    world = mix(7, Mix(noise=0.01))
    target = world.roles["target"]
    jump = 0.3 * world.table[target].mean() * (np.arange(len(world.table)) >= 70)
    fit = fitted(world.table.assign(**{target: world.table[target] + jump}), **world.roles)
    assert "A lasting step in the level" in list(fit.model.patterns["pattern"])
    assert fit.error(world.lost_without()) < 0.1
