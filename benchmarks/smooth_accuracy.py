"""The smooth model against the truth, on the simulated worlds of `apportion.samples.mix_worlds`.

    python benchmarks/smooth_accuracy.py [--seeds 10] [--first-seed 0] [--world NAME]...
        [--peer PyMC-Marketing pymc/bin/python]...

Misattribution is the absolute error of the drivers' Type 1 contributions, as a share of their true
total. Least squares has the same columns, a trend, two yearly harmonics and a level for each group.
A peer (see `smooth_peers.py`) needs worlds of one dated series, whose price is a confounder.
"""

import argparse

import numpy as np
import pandas as pd
from smooth_peers import fit_peer

from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.drivers.settings import DriverSettings
from apportion.drivers.smooth import fit_smooth
from apportion.samples.mix_worlds import WORLDS


def smooth(world):
    model = fit_smooth(prepare(world.table, DriverSettings(**world.roles)))
    means = model.expect([{}, *({name: level} for name, level in world.neutral.items())]).rows
    return Estimates(means[:, :1] - means[:, 1:])


def least_squares(world):
    table = world.table
    columns = [*world.drivers, *world.confounders, *table.columns.intersection(["region"])]
    design = pd.get_dummies(table[columns], dtype=float).assign(constant=1.0)
    if "date" in table:
        design["years"] = years = (table["date"] - table["date"].min()).dt.days / 365.25
        for k in (1, 2):
            design[f"sin {k}"] = np.sin(2 * np.pi * k * years)
            design[f"cos {k}"] = np.cos(2 * np.pi * k * years)
    slopes = np.linalg.lstsq(design, table["sales"])[0][: len(world.drivers)]
    return slopes * [table[name].mean() - level for name, level in world.neutral.items()]


def score(world, peers):
    truth, found = world.lost_without(), {"Apportion": smooth(world)}
    for peer, python in peers:
        _, draws = fit_peer(peer, python, world.table)
        found[peer] = Estimates(np.vstack([draws.mean(axis=0), draws]))
    scores = {}
    for name, estimates in found.items():
        lower, upper = estimates.interval(0.9)
        scores[f"{name}: misattributed"] = (
            np.abs(estimates.value - truth).sum() / np.abs(truth).sum()
        )
        scores[f"{name}: 90% intervals that hold"] = np.mean((lower <= truth) & (truth <= upper))
    scores["least squares"] = np.abs(least_squares(world) - truth).sum() / np.abs(truth).sum()
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--world", action="append", choices=WORLDS)
    parser.add_argument("--peer", nargs=2, action="append", default=[], metavar=("NAME", "PYTHON"))
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    means = {
        name: pd.DataFrame([score(WORLDS[name](seed), arguments.peer) for seed in seeds]).mean()
        for name in arguments.world or WORLDS
    }
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
