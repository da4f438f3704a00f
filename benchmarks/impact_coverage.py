"""How often the impact analyses' 95% intervals hold the truth, in seeded simulations.

    python benchmarks/impact_coverage.py [--runs 50] [--first-seed 0] [WORD ...]

Words pick the worlds whose names hold them. Every other run has no effect at all. With 400 runs
a true 95% is measured to within about 2 points in one world.
"""

import argparse
import zlib
from functools import partial

import numpy as np
import pandas as pd

from apportion import impact
from apportion.samples.cohort import Market, adoption, launch, lingering, long_table
from apportion.samples.experiment import offers
from apportion.samples.instrument import recommendation
from apportion.samples.programmes import overlapping
from apportion.samples.sample import Simulation
from apportion.samples.shocks import recommender_log
from apportion.samples.survey import satisfaction

CALM = Market(season=0, shocks=0, persistence=0)
ARMS = {"arm": "arm", "control": "0", "metrics": ["y"]}
PANEL = {"unit": "customer", "period": "month", "metric": "usage", "treated_at": "adopted"}


def two_arms(seed, on, *, yes_no=False):
    """Arms of unequal size and spread, on a skewed metric or a rare yes."""
    rng = np.random.default_rng(seed)
    arm = rng.random(2000) < 0.3
    lift = on * (0.02 if yes_no else 0.3)
    y = rng.random(2000) < 0.05 + lift * arm if yes_no else rng.exponential(1 + lift * arm)
    return Simulation(pd.DataFrame({"arm": arm * 1, "y": y}), ARMS, {("1", "lift"): lift})


def visits(seed, on):
    """Users with from one to many rows, and no word of it in the settings."""
    rng = np.random.default_rng(seed)
    user = np.repeat(np.arange(300), rng.geometric(0.2, 300))
    y = rng.normal(size=300)[user] + rng.normal(size=len(user)) + on * (user % 2)
    table = pd.DataFrame({"user_id": user, "arm": user % 2, "y": y})
    return Simulation(table, ARMS, {("1", "lift"): on})


def orders(seed, on):
    """One row an order. The treatment brings more orders, of the same size."""
    rng = np.random.default_rng(seed)
    user = np.repeat(
        np.arange(600), 1 + rng.poisson(rng.gamma(2, 1, 600) + on * np.resize([0, 1], 600))
    )
    table = pd.DataFrame({"user": user, "arm": user % 2, "y": rng.lognormal(3, 0.8, len(user))})
    return Simulation(table, ARMS, {("1", "incremental"): on * 300 * np.exp(3 + 0.8**2 / 2)})


def rollout(seed, on):
    rng = np.random.default_rng(seed)
    day = rng.integers(14, size=3000)
    arm = 1 * (rng.random(3000) < np.where(day < 7, 0.1, 0.5))
    y = rng.random(3000) < 0.05 + 0.01 * day + 0.03 * on * arm
    table = pd.DataFrame({"day": day, "arm": arm, "y": y})
    return Simulation(table, ARMS | {"period": "day"}, {("1", "lift"): 0.03 * on})


def cohort(seed, on, units=300, **world):
    made = adoption(units, 8.0 * on, seed, **world)
    truth = {key: value for key, value in made.truth.items() if key[1] == "impact"}
    return Simulation(made.table, {**made.choices, "other_dates": []}, truth)


def other_panel(seed, on, paths, treated):
    """A panel of another make, in which the first `treated` of 200 units gain 1."""
    rng, time = np.random.default_rng(seed), np.arange(24)
    start = np.where(np.arange(200) < treated, rng.integers(14, 19, 200), np.inf)
    values = paths(rng, time, np.isfinite(start)[:, None]) + on * (time >= start[:, None])
    return Simulation(long_table(values, adopted=start), PANEL, {("(treatment)", "impact"): on})


def counts(rng, time, treated):
    size = rng.gamma(2, 2, (200, 1)) * (1 + treated)
    return rng.poisson(size * (1 + 0.01 * time) * (1 + 0.3 * np.sin(time * np.pi / 6)))


def lines_with_percentage_noise(rng, time, treated):
    lines = rng.lognormal(4, 0.7, (200, 1)) * (1 + (0.01 + 0.02 * treated) * time)
    return lines * rng.lognormal(0, 0.1, lines.shape)


def skewed_with_zeros(rng, time, treated):
    size = rng.lognormal(2, 1.3, (200, 1)) * (1 + treated)
    spend = size * (1 + 0.4 * (time % 12 == 11)) * rng.lognormal(0, 0.5, (200, len(time)))
    return spend * (rng.random(spend.shape) < 0.5)


def fading_counts(rng, time, treated):
    return rng.poisson(rng.gamma(2, 5, (200, 1)) * (1 + treated) * np.exp(-0.06 * time))


def new_customers(rng, time, _):
    age = time - rng.integers(-12, 10, (200, 1))
    usage = rng.lognormal(4, 0.4, (200, 1)) * (1 - 0.6 * np.exp(-age.clip(0) / 4))
    return np.where(age >= 0, usage + rng.normal(0, 5, age.shape), np.nan)


def lapsing(seed, on):
    """Only customers who have not yet lapsed can be treated, and only they gain."""
    rng, time = np.random.default_rng(seed), np.arange(24)
    life = rng.geometric(0.03, 600)
    start = np.where(rng.random(600) < 0.5, rng.integers(12, 20, 600), np.inf)
    start[start >= life] = np.inf
    active, after = time < life[:, None], time >= start[:, None]
    spend = rng.lognormal(4, 0.6, (600, 1)) * rng.lognormal(0, 0.2, active.shape)
    table = long_table((spend + 5 * on * after) * active, adopted=start)
    return Simulation(table, PANEL, {("(treatment)", "impact"): 5 * on * active[after].mean()})


def wandering_market(rng, time, _, uneven=0.0):
    lines = rng.normal(100, 9, (200, 1)) + rng.normal(0.3, 0.2, (200, 1)) * time
    market = rng.normal(1, uneven, (200, 1)) * rng.normal(0, 3, len(time)).cumsum()
    return lines + market + rng.normal(0, 2, lines.shape)


def parallel(seed, on):
    made = cohort(seed, on, market=Market(periods=8, growth=0), starts=(2, 4))
    truth = {("(treatment)", "impact_vs_untreated"): made.truth["(treatment)", "impact"]}
    return Simulation(made.table, made.choices, truth)


def series(seed, on, drift=0.0, **choices):
    made = launch(40.0 * on, seed)
    made.table["North"] += np.random.default_rng([seed, 1]).normal(0, drift, 140).cumsum()
    truth = {("(treatment)", "impact"): 40.0 * on}
    return Simulation(made.table, {**made.choices, **choices}, truth)


def weekly_series(seed, on):
    """Two years of seasonal sales, whose noise is in percent and passes."""
    rng, week = np.random.default_rng(seed), np.arange(117)
    season = 0.15 * np.sin(2 * np.pi * week / 52.18 + rng.uniform(0, 7))
    sales = 1000 * np.exp(0.002 * week + season + 0.05 * lingering(rng, 0.6, 1, len(week))[0])
    dates = pd.date_range("2024-01-01", periods=len(week), freq="7D")
    table = pd.DataFrame({"week": dates, "sales": sales + 100 * on * (week >= 104)})
    choices = {"period": "week", "metric": "sales", "start": f"{dates[104]:%F}"}
    return Simulation(table, choices, {("(treatment)", "impact"): 100 * on})


def programmes(seed, on, synergy=0.0, **world):
    return overlapping(400, (6.0 * on, 3.0 * on, 0.0), seed, synergy=synergy * on, **world)


def instrument(seed, on, instruments=("homepage slot", "radio mention"), strength=1.0):
    made = recommendation(500, 0.05 * on, seed, strength=strength)
    return Simulation(made.table, {**made.choices, "instruments": instruments}, made.truth)


def survey(seed, on, rows):
    return satisfaction(rows, seed) if on else satisfaction(rows, seed, slopes=(0.0,) * 5)


WORLDS = {
    "experiment": {
        "skewed numbers, unequal arms": two_arms,
        "a rare yes or no": partial(two_arms, yes_no=True),
        "repeated rows of one user": visits,
        "more orders a user": orders,
        "a gradual rollout in a rising market": rollout,
        "three arms over time, with variance reduction": lambda s, on: offers(150, 1.5 * on, s),
    },
    "cohort": {
        "growers choose the treatment; season, shocks, leavers": cohort,
        "the same, compounding": partial(cohort, market=Market(compounding=True, growth=0.8)),
        "the same, 40 units": partial(cohort, units=40),
        "the same, lasting noise": partial(cohort, market=Market(persistence=0.9)),
        "treated after a bad month": partial(cohort, after_dip=1),
        "treated after a bad quarter, on one date": partial(cohort, after_dip=3, starts=(24, 24)),
        "small counts, seasonal": partial(other_panel, paths=counts, treated=100),
        "straight growth, noise in percent": partial(
            other_panel, paths=lines_with_percentage_noise, treated=100
        ),
        "skewed revenue, half of it zero": partial(
            other_panel, paths=skewed_with_zeros, treated=100
        ),
        "fading counts, the treated larger": partial(other_panel, paths=fading_counts, treated=100),
        "new customers ramp up and level off": partial(
            other_panel, paths=new_customers, treated=100
        ),
        "customers lapse, and only the active are treated": lapsing,
        "three treated units in a wandering market": partial(
            other_panel, paths=wandering_market, treated=3
        ),
        "the same, each unit feeling it more or less": partial(
            other_panel, paths=partial(wandering_market, uneven=0.2), treated=3
        ),
        "all treated; growth only": partial(cohort, untreated=0, market=CALM),
        "all treated on one date; growth only": partial(
            cohort, untreated=0, market=CALM, starts=(24, 24)
        ),
        "all treated; season and shocks": partial(cohort, untreated=0),
        "all treated on one date; season and shocks": partial(cohort, untreated=0, starts=(26, 26)),
        "all treated; compounding": partial(
            cohort, untreated=0, market=CALM._replace(compounding=True, growth=0.8)
        ),
        "too short to forecast: difference in differences": parallel,
        "one series with three controls": series,
        "one series that drifts from its controls": partial(series, drift=2.0),
        "one series alone": partial(series, controls=[]),
        "one series alone, weekly and seasonal": weekly_series,
    },
    "programmes": {
        "effects that add up; season and shocks": programmes,
        "a synergy": partial(programmes, synergy=4.0),
        "all treated; growth only": partial(programmes, untreated=0, market=CALM),
    },
    "instrument": {
        "two strong instruments": instrument,
        "one middling instrument (F near 15)": partial(
            instrument, instruments=["homepage slot"], strength=0.3
        ),
        "one weak instrument (F near 3)": partial(
            instrument, instruments=["homepage slot"], strength=0.12
        ),
    },
    "shocks": {"four in ten break the rule": lambda s, on: recommender_log(100, 0.03 * on, s)},
    "survey": {
        "100 answers": partial(survey, rows=100),
        "1,000 answers": partial(survey, rows=1000),
    },
}


def coverage(key, world, seeds):
    """The share of intervals that hold the truth: with an effect, and with none."""
    analyse = getattr(impact, f"analyse_{key}")
    settings = getattr(impact, f"{key.title()}Settings")
    held = {True: [], False: []}
    for seed in seeds:
        made = world(seed, seed % 2)
        result = analyse(made.table, settings.parse(made.choices))
        for (item, measure), truth in made.truth.items():
            row = result.row(item, measure)
            gap = result.measure("effects_ruled_out")
            ruled_out = ((gap["lower"] < truth) & (truth < gap["upper"])).any()
            held[bool(seed % 2)].append(row.lower <= truth <= row.upper and not ruled_out)
    return np.mean(held[True]), np.mean(held[False])


def print_row(key, name, some, none):
    shares = " | ".join(f"{share:.1%}" for share in ((some + none) / 2, some, none))
    print(f"| {key} | {name} | {shares} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    print("| Analysis | World | All runs | With an effect | With none |\n|---|---|---|---|---|")
    for key, worlds in WORLDS.items():
        found = []
        for name, world in worlds.items():
            if not args.words or any(word in f"{key}: {name}" for word in args.words):
                # Each world has seeds of its own, so that worlds do not share their luck.
                first = args.first_seed + zlib.crc32(f"{key}: {name}".encode())
                found.append(coverage(key, world, range(first, first + args.runs)))
                print_row(key, name, *found[-1])
        if len(found) > 1:
            print_row(key, "**all these worlds**", *np.mean(found, axis=0))


if __name__ == "__main__":
    main()
