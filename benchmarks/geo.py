"""The accuracy of geo tests and of their designs, on simulated regions.

    python benchmarks/geo.py readout [RUNS] [WORLD...]
    python benchmarks/geo.py design [RUNS] [WORLD...]

A design is made from the history alone, and judged by a readout on the periods that follow.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from apportion import GeoDesignSettings, GeoTestSettings, analyse_geo_design, analyse_geo_test
from apportion.samples.geo import GeoWorld, long_table, region_name

ROLES = {"region": "region", "period": "date", "metric": "sales"}
LIFT = 0.05
FIRST_SEED = 1000


@dataclass(frozen=True)
class Trial:
    world: GeoWorld = GeoWorld()  # noqa: RUF009 (it is frozen)
    history: int = 180
    length: int = 28
    count: int = 4
    every: str = "D"
    largest: bool = False
    missing: float = 0.0

    def sales(self, seed):
        return self.world.sales(self.history + self.length, np.random.default_rng(seed))

    def at_random(self, sales, seed):
        if self.largest:
            return np.argsort(-sales[:, : self.history].sum(axis=1))[: self.count]
        return np.random.default_rng([1, seed]).choice(len(sales), self.count, replace=False)

    def tested(self, sales, treated, lift, seed=0):
        """The table, and the settings that read it."""
        sales = sales.copy()
        sales[treated, self.history :] *= 1 + lift
        table = long_table(sales, self.every)
        names, start = list(map(region_name, treated)), f"{table['date'][self.history]:%F}"
        table = table[np.random.default_rng([2, seed]).random(len(table)) >= self.missing]
        return table, GeoTestSettings(**ROLES, treated=names, start=start)

    def read(self, sales, treated, lift, seed=0):
        """The lift's error and half-width as shares of the baseline, and whether it was found."""
        found = analyse_geo_test(*self.tested(sales, treated, lift, seed)).row("(test)", "lift")
        baseline = sales[treated, self.history :].sum()
        error, margin = found.estimate / baseline - lift, (found.upper - found.estimate) / baseline
        return {"error": error, "margin": margin, "found": found.lower > 0}


USUAL = Trial()
TRIALS = {
    "usual": USUAL,
    "largest": replace(USUAL, count=1, largest=True),
    "half": Trial(GeoWorld(24), history=49, length=21, count=12),
    "short": Trial(history=90, length=15, count=2),
    "few": Trial(GeoWorld(5), count=2),
    "drift": Trial(GeoWorld(drift=0.01)),
    "trend": Trial(GeoWorld(trend=0.2)),
    "holiday": Trial(GeoWorld(peak=0.5)),
    "tails": Trial(GeoWorld(heavy_tails=True)),
    "counts": Trial(GeoWorld(typical=1)),
    "missing": replace(USUAL, missing=0.04),
    "weekly": Trial(history=26, length=6, every="7D"),
    "yearly": Trial(GeoWorld(39, drift=0.02, trend=0.1), 19, 12, count=1, every="YS"),
}


def readout(trial, seeds):
    worlds = ((seed, trial.sales(seed)) for seed in seeds)
    runs = pd.DataFrame(trial.read(y, trial.at_random(y, seed), LIFT, seed) for seed, y in worlds)
    return {
        "RMSE": root_mean_square(runs["error"]),
        "half-width": runs["margin"].mean(),
        "coverage": (runs["error"].abs() <= runs["margin"]).mean(),
        "5% lift found": runs["found"].mean(),
    }


def design(trial, seeds):
    settings = GeoDesignSettings(**ROLES, periods=trial.length, count=trial.count)
    promised, chosen, random = [], [], []
    for seed in seeds:
        sales = trial.sales(seed)
        plan = analyse_geo_design(long_table(sales[:, : trial.history], trial.every), settings)
        promised.append(plan.row("(test)", "detectable_lift").estimate)
        treated = [at for at in range(len(sales)) if region_name(at) in plan.regions]
        chosen.append(trial.read(sales, treated, promised[-1]))
        random.append(trial.read(sales, trial.at_random(sales, seed), 0.0))
    chosen, random = pd.DataFrame(chosen), pd.DataFrame(random)
    return {
        "promised": np.mean(promised),
        "power": chosen["found"].mean(),
        "coverage": (chosen["error"].abs() <= chosen["margin"]).mean(),
        "detected": detected(chosen),
        "at random": detected(random),
        "RMSE": root_mean_square(chosen["error"]),
        "RMSE at random": root_mean_square(random["error"]),
    }


def detected(runs):
    """The lift that four in five of these tests would have found, up or down."""
    return np.quantile([runs["margin"] - runs["error"], runs["margin"] + runs["error"]], 0.8)


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


def main(task, runs=200, *names):
    seeds = range(FIRST_SEED, FIRST_SEED + int(runs))
    for name in names or TRIALS:
        figures = {"readout": readout, "design": design}[task](TRIALS[name], seeds)
        print(f"{name:8}", *(f"{key} {value:.2%} " for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
