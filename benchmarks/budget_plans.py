"""How much of the attainable gain do budget plans win, and does the gain's interval hold it?

    python benchmarks/budget_plans.py [--seeds 4] [--world NAME]...

Each plan splits today's total within ±50% of each driver's spend, and is judged by the function
that made the data. The attainable gain is the best that SciPy's SLSQP finds on that function from
several starts.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import BudgetSettings, analyse_budget
from apportion.samples.mix_worlds import WORLDS

LEVEL = 0.9
QUICK = ("plain", "multiplying", "straight lines", "delayed peaks", "wandering level")
QUICK += ("correlated noise", "always on", "useless and harmful", "monthly", "free-form curves")


def score(world):
    drivers = analyse_drivers(world.table, DriverSettings(**world.roles, level=LEVEL))
    names = [name for name in world.drivers if name not in world.conditions]
    now = world.table[names].mean().to_numpy()
    bounds = {name: (0.5 * spend, 1.5 * spend) for name, spend in zip(names, now, strict=True)}
    plan = analyse_budget(drivers, BudgetSettings(bounds=bounds))
    today = world.mean(world.table).mean()

    def true_gain(factors):
        scaled = world.table[names] * factors
        return world.mean(world.table.assign(**scaled)).mean() - today

    won = true_gain(np.array([plan.planned[name] for name in names]) / now)
    said = plan.row("(target)", "gain")
    return {
        "won": won / today,
        "attainable": max(attainable(true_gain, now, today), won) / today,
        "promised": said.estimate / today,
        "held": said.lower <= won <= said.upper,
    }


def attainable(true_gain, now, scale):
    same_total = {"type": "eq", "fun": lambda factors: (factors - 1) @ now / now.sum()}
    starts = np.random.default_rng(0).uniform(0.5, 1.5, (3, len(now)))
    tries = [
        minimize(
            lambda factors: -100 * true_gain(factors) / scale,
            start,
            method="SLSQP",
            bounds=[(0.5, 1.5)] * len(now),
            constraints=same_total,
            options={"eps": 1e-3, "ftol": 1e-4},
        ).x
        for start in (np.ones(len(now)), *starts)
    ]
    return max(true_gain(found) for found in tries if abs(same_total["fun"](found)) < 1e-6)


def summary(scores):
    return {
        "share of the attainable gain won": scores["won"].sum() / scores["attainable"].sum(),
        "promised ÷ won": scores["promised"].sum() / scores["won"].sum(),
        f"{LEVEL:.0%} intervals that hold": scores["held"].mean(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--world", action="append", choices=list(WORLDS))
    args = parser.parse_args()
    scores = {
        name: pd.DataFrame([score(WORLDS[name](seed)) for seed in range(args.seeds)])
        for name in args.world or QUICK
    }
    scores["all"] = pd.concat(scores.values())
    print(
        pd.DataFrame({name: summary(found) for name, found in scores.items()})
        .T.round(2)
        .to_string()
    )


if __name__ == "__main__":
    main()
