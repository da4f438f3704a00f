"""The channels' parts of a year's change against the truth.

    python benchmarks/change_accuracy.py [--seeds 10] [--first-seed 0] [--world NAME]...

The last 52 weeks are compared with the 52 before. A channel's true part is the change in what
would be lost without it. The worlds are the reference ones, which lie in ../shared/worlds.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from apportion import DriverSettings, analyse_change, analyse_drivers

sys.path.append(str(Path(__file__).parents[2] / "shared" / "worlds"))
from driver_worlds import misattribution
from field_worlds import WORLDS

YEAR = pd.Timedelta(weeks=52)


def told_the_truth(world, earned, base, change):
    """Each part, from an estimator that lacks only the ROIs, and the base's trend and season.

    It is told each curve and carry-over, which channels are useless, and the noise and the prior
    of `unequal`. It gives the posterior medians, from Metropolis chains.
    """
    table, rng = world.table, np.random.default_rng(0)
    rois = earned.sum() / table[world.drivers].sum()
    per_roi = (earned / rois).loc[:, rois > 0]
    weeks, count = np.arange(len(table)), per_roi.shape[1]
    angle = 2 * np.pi * table["date"].dt.day_of_year.to_numpy() / 365.25
    waves = [wave(k * angle) for k in (1, 2) for wave in (np.sin, np.cos)]
    free = base[:, None] * np.column_stack([np.ones(len(weeks)), weeks / len(weeks) - 0.5, *waves])
    spread = 0.02 * world.mean(table)
    noise = np.outer(spread, spread) * 0.3 ** np.abs(weeks[:, None] - weeks)
    weighed = np.linalg.solve(noise + free @ free.T, per_roi.to_numpy()).T
    precision, score = weighed @ per_roi.to_numpy(), weighed @ (table["sales"].to_numpy() - base)
    prior = np.linalg.inv(0.6**2 * np.eye(count) + 0.5**2)

    def density(logs):
        roi, centred = np.exp(logs), logs - np.log(2)
        return (roi * (score - roi @ precision / 2) - centred * (centred @ prior) / 2).sum(axis=1)

    logs, kept = np.full((200, count), np.log(2)), []
    for _ in range(300):
        for j in range(count):
            tried = logs.copy()
            tried[:, j] += rng.normal(0, rng.choice([0.1, 0.6]), len(logs))
            is_taken = np.log(rng.random(len(logs))) < density(tried) - density(logs)
            logs = np.where(is_taken[:, None], tried, logs)
        kept.append(logs)
    parts = np.exp(np.median(np.vstack(kept[100:]), axis=0)) * change(per_roi)
    return parts.reindex(world.drivers, fill_value=0).to_dict()


def score(name, seed):
    world = WORLDS[name](seed)
    table, drivers = world.table, world.drivers
    age = table["date"].max() - table["date"]

    def change(values):
        return values[age < YEAR].sum() - values[(age >= YEAR) & (age < 2 * YEAR)].sum()

    mean = world.mean(table)
    earned = pd.DataFrame({d: mean - world.mean(table.assign(**{d: 0.0})) for d in drivers})
    base, truth = mean - earned.sum(axis=1).to_numpy(), change(earned)
    settings = DriverSettings(
        target="sales",
        drivers=drivers,
        date="date",
        group=world.group,
        costs={name: name for name in drivers},
        country="US" if "--country" in world.options else None,
        level=0.9,
    )
    found = analyse_change(analyse_drivers(table, settings)).measure("due_to")
    parts = found.loc[drivers]
    wrong = (parts["estimate"] - truth).abs().sum()
    moved = truth.abs().sum() + abs(change(base)) + abs(change(table["sales"] - mean))
    scores = {
        "of the channels' parts": misattribution(parts["estimate"].to_dict(), truth.to_dict()),
        "of all true parts": wrong / moved,
        "of the actual change": wrong / abs(found["estimate"]["(total)"]),
        "90% intervals that hold": truth.between(parts["lower"], parts["upper"]).mean(),
    }
    if name == "unequal":
        best = told_the_truth(world, earned, base, change)
        scores["told the truth"] = misattribution(best, truth.to_dict())
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--world", action="append", choices=["unequal", "peaks", "drift", "regional"]
    )
    args = parser.parse_args()
    for name in args.world or ["unequal"]:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        scores = pd.DataFrame([score(name, seed) for seed in seeds], seeds)
        print(
            name, pd.concat([scores, scores.agg(["mean", "median"])]).round(3).to_string(), sep="\n"
        )


if __name__ == "__main__":
    main()
