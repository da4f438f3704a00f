"""How often forecast intervals hold, and how often the checks object to sound and broken mixes.

    python benchmarks/smooth_checks.py [--seeds 10] [--first-seed 0] [--world NAME]...

Each analysis sees all but a world's last quarter, which it then forecasts with 90% intervals; a
panel's are of the sum over regions. Odd seeds give the channels their costs.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from apportion import DriverSettings, analyse_drivers, forecast
from apportion.samples.mix_worlds import MIXES, mix

CHECKS = ("Backtest", "Stability", "Placebo driver")
QUARTERS = {"7D": 13, "MS": 3, "D": 91}


def lost_feed(table, channels):
    """The last half year's spend was not recorded."""
    table.loc[table.index[-26:], channels] = 0.0


def flattered_burst(table, channels):
    """A channel's budget leaps in the last quarter, just as an unrecorded event lifts sales."""
    late, channel = table.index[-13:], channels[0]
    table.loc[late, channel] = 3 * table[channel][:13].to_numpy() + 2 * table[channel].mean()
    table.loc[late, "sales"] *= 1 + 0.2 * table.loc[late, channel] / table.loc[late, channel].mean()


def wrong_unit(table, channels):
    """A channel's last two months are in cents."""
    table.loc[table.index[-8:], channels[0]] *= 100


FAULTS = {"lost feed": lost_feed, "flattered burst": flattered_burst, "wrong unit": wrong_unit}


def score(name, seed):
    recipe = MIXES["plain" if name in FAULTS else name]
    world = mix(seed, replace(recipe, periods=recipe.periods + QUARTERS[recipe.step]))
    is_later = world.table["date"] > world.table["date"].unique()[recipe.periods - 1]
    past, later = world.table[~is_later].copy(), world.table[is_later]
    channels = [driver for driver in world.drivers if driver not in world.conditions]
    if name in FAULTS:
        FAULTS[name](past, channels)
    costs = dict.fromkeys(channels, seed % 2)
    fitted = analyse_drivers(past, DriverSettings(**world.roles, costs=costs, level=0.9))
    verdicts = {check.name: check.verdict for check in fitted.checks}
    found = forecast(fitted, later).measure("expected")
    observed = later.groupby("date")["sales"].sum().to_numpy()
    held = np.mean((found["lower"] <= observed) & (observed <= found["upper"]))
    return {
        "intervals hold": np.nan if name in FAULTS else held,
        **{f"{check}: no pass": verdicts[check] != "pass" for check in CHECKS},
        **{f"{check}: fail": verdicts[check] == "fail" for check in CHECKS},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", action="append", choices=[*MIXES, *FAULTS])
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    means = {
        name: pd.DataFrame([score(name, seed) for seed in seeds]).mean()
        for name in arguments.world or [*MIXES, *FAULTS]
    }
    table = pd.DataFrame(means).T
    table.loc["all sound worlds"] = table.drop(index=list(FAULTS), errors="ignore").mean()
    print(table.to_string(float_format="{:.0%}".format, na_rep=""))


if __name__ == "__main__":
    main()
