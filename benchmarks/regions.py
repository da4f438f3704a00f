"""How much of the contributions by region and channel is misattributed, on the `regional` world.

python benchmarks/regions.py [--seeds 20] [--first 0] [--worlds ../shared/worlds]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from apportion import DriverSettings
from apportion.drivers.measures.by_group import GroupContributions
from apportion.drivers.model import Estimates
from apportion.drivers.records import prepare
from apportion.drivers.smooth import fit_smooth

# The world's own noise, its memory, and the spread of log ROI between regions.
NOISE, MEMORY, SPREAD = 0.03, 0.3, 0.45


def told_the_curves(lost, spends, expected, sales):
    """Posterior medians for one channel, given all but each region's strength and level."""

    def whitened(values):
        relative = values / expected / NOISE
        return (relative[:, 1:] - MEMORY * relative[:, :-1]) / np.sqrt(1 - MEMORY**2)

    level = whitened(expected - lost)
    effect, noise = (
        each - level * (each * level).sum(1, keepdims=True) / (level**2).sum(1, keepdims=True)
        for each in (whitened(lost), whitened(sales - expected))
    )
    log_rois = np.log(lost.sum(1) / spends.sum(1))
    logs = np.linspace(-2.5, 2.5, 501)[:, None]
    errors = np.expm1(logs)
    fits = errors * (effect * noise).sum(1) - errors**2 * (effect**2).sum(1) / 2
    fits -= ((logs + log_rois - log_rois.mean()) / SPREAD) ** 2 / 2
    weights = np.exp(fits - fits.max(0)).cumsum(0)
    return lost.mean(1) * np.exp(logs[(weights < weights[-1] / 2).sum(0), 0])


def score(world):
    table, names = world.table, world.drivers
    roles = {"target": world.target, "date": world.date, "group": world.group}
    records = prepare(table, DriverSettings(**roles, drivers=names, costs={n: n for n in names}))
    parts = GroupContributions.of(fit_smooth(records), records, shares_apply=True).parts
    found = Estimates(np.stack([each.type1 for each in parts.values()], axis=1))

    def by_region(values):
        return np.reshape(values, (len(parts), -1))

    expected, sales = by_region(world.mean(table)), by_region(table[world.target])
    lost = {name: expected - by_region(world.mean(table.assign(**{name: 0.0}))) for name in names}
    true = np.column_stack([each.mean(1) for each in lost.values()])
    told = [told_the_curves(lost[name], by_region(table[name]), expected, sales) for name in names]
    spends = table.groupby(world.group)[names].mean().to_numpy()
    lower, upper = found.interval(0.9)
    estimates = {
        "by region": found.value,
        "one ROI a channel": spends * found.value.sum(0) / spends.sum(0),
        "told the curves": np.column_stack(told),
    }
    return {
        **{name: np.abs(each - true).sum() / true.sum() for name, each in estimates.items()},
        "90% intervals hold": np.mean((lower <= true) & (true <= upper)),
        "national": np.abs((found.value - true).sum(0)).sum() / true.sum(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--worlds", type=Path, default=Path("../shared/worlds"))
    args = parser.parse_args()
    sys.path.insert(0, str(args.worlds))
    from field_worlds import regional

    seeds = range(args.first, args.first + args.seeds)
    scores = pd.DataFrame([score(regional(seed)) for seed in seeds], seeds)
    print(pd.concat([scores, scores.mean().to_frame("mean").T]).map("{:.1%}".format).to_string())
