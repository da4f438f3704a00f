"""How much of the attainable gain do plans win, and is the gain that they promise honest?

    python benchmarks/budget_plans.py [--seeds 10] [--first-seed 0] [--world NAME]... [--model NAME]

Each world is fitted without its last two quarters. Plans split the total of the first of them,
within ±50% of each driver's spend, and are judged by the function that made the data, over both.
The attainable gain is the best that SciPy's SLSQP finds on that function from several starts, with
each driver's pattern kept. A plan that moves money between weeks can win more than that.

Each run has a seed of its own. Worlds with one seed share their spend, curves and noise, so their
errors would not average out.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from apportion import BudgetSettings, DriverSettings, analyse_budget, analyse_drivers
from apportion.samples.mix_worlds import WORLDS
from apportion.tables.periods.calendar import calendar_of

LEVEL = 0.9
QUICK = ("plain", "multiplying", "straight lines", "delayed peaks", "wandering level")
QUICK += ("correlated noise", "always on", "useless and harmful", "monthly")
PLANS = {"channels": {}, "cautious": {"cautious": True}, "weeks too": {"move_weeks": True}}


def scores(world, model):
    table, dates = world.table, world.table["date"].drop_duplicates().sort_values()
    quarter = calendar_of(dates).periods_in("quarter")
    is_later = table["date"] >= dates.iloc[-2 * quarter]
    is_planned = is_later & (table["date"] < dates.iloc[-quarter])
    names = [name for name in world.drivers if name not in world.conditions]
    costs = {name: name for name in names}
    settings = DriverSettings(**world.roles, level=LEVEL, costs=costs, model=model)
    drivers, now = analyse_drivers(table[~is_later], settings), table[is_planned][names]
    usual = world.mean(table)[is_later].sum()

    def true_gain(spends):
        changed = table.copy()
        changed.loc[is_planned, names] = spends
        return world.mean(changed)[is_later].sum() / usual - 1

    most = attainable(lambda factors: true_gain(now * factors), now.sum().to_numpy())
    bounds = {name: (0.5 * spend, 1.5 * spend) for name, spend in now.sum().items()}
    shared = {"horizon": quarter, "future": table[is_later], "bounds": bounds}
    keys = list(filter(None, (settings.group, "date")))
    for kind, choices in PLANS.items():
        plan = analyse_budget(drivers, BudgetSettings(**shared, **choices))
        won = true_gain(table[is_planned][keys].merge(plan.schedule)[names].to_numpy())
        said, lower, upper = np.divide(plan.row("(target)", "gain")[2:], usual)
        yield {"plan": kind, "won": won, "most": most, "said": said, "held": lower <= won <= upper}


def attainable(true_gain, now):
    same_total = {"type": "eq", "fun": lambda factors: (factors - 1) @ now / now.sum()}
    starts = np.random.default_rng(0).uniform(0.5, 1.5, (3, len(now)))
    tries = [
        minimize(
            lambda factors: -100 * true_gain(factors),
            start,
            method="SLSQP",
            bounds=[(0.5, 1.5)] * len(now),
            constraints=same_total,
            options={"eps": 1e-3, "ftol": 1e-4},
        ).x
        for start in (np.ones(len(now)), *starts)
    ]
    return max(true_gain(found) for found in tries if abs(same_total["fun"](found)) < 1e-6)


def summary(runs):
    return pd.Series(
        {
            "share of the attainable gain": runs["won"].sum() / runs["most"].sum(),
            "promised ÷ won": runs["said"].sum() / runs["won"].sum(),
            f"{LEVEL:.0%} intervals that hold": runs["held"].mean(),
            "did worse": (runs["won"] < -1e-9).mean(),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="runs of each world")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", action="append", choices=list(WORLDS))
    parser.add_argument("--model", choices=["smooth", "network"], default="smooth")
    args = parser.parse_args()
    runs = pd.DataFrame(
        {"world": name, **score}
        for seed, name in enumerate((args.world or QUICK) * args.seeds, args.first_seed)
        for score in scores(WORLDS[name](seed), args.model)
    )
    runs = pd.concat([runs, runs.assign(world="all")])
    print(runs.groupby(["plan", "world"], sort=False).apply(summary).round(2).to_string())


if __name__ == "__main__":
    main()
