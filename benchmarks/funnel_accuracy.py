"""Total and direct effects in funnels of several kinds, against their truth.

    python benchmarks/funnel_accuracy.py [--seeds 10] [--first-seed 0] [--model smooth]

TV's error is its mean absolute error, as a share of its true total effect.
"""

import argparse

import numpy as np
import pandas as pd

from apportion import DriverSettings
from apportion.drivers.measures.contributions import contributions
from apportion.drivers.model import Estimates
from apportion.drivers.model_choice import fit
from apportion.drivers.records import prepare
from apportion.samples.funnel import search_funnel
from apportion.samples.funnel_worlds import trials, visits

WORLDS = {
    "Queries stand for demand, and feed search": search_funnel,
    "Visits, as a confounder": visits,
    "Visits, as a non-confounder": lambda seed: visits(seed, "non_confounders"),
    "Visits, as a driver": lambda seed: visits(seed, "drivers"),
    "Effects multiply": lambda seed: visits(seed, multiplies=True),
    "A chain: awareness, then visits": lambda seed: visits(seed, chain=True),
    "Six regions of unequal size": lambda seed: visits(seed, regions=6),
    "No dates; a yes/no driver": trials,
    "No dates; a yes/no confounder": lambda seed: trials(seed, "confounders"),
}


def score(made, model):
    records = prepare(made.table, DriverSettings(**made.choices))
    total, direct = (made.truth["TV", measure] for measure in ("type1_data", "direct_part"))
    found = contributions(fit(records, model), records)
    both = Estimates(np.column_stack([found.bases["data"].type1[:, 0], found.paths.direct[:, 0]]))
    (lower, upper), truth = both.interval(0.9), np.array([total, direct])
    errors, held = np.abs(both.value - truth) / total, (lower <= truth) & (truth <= upper)
    return {"Total": errors[0], "held": held[0], "Direct": errors[1], "held ": held[1]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--model", default="smooth")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    scores = {
        name: pd.DataFrame(score(make(seed), args.model) for seed in seeds).mean()
        for name, make in WORLDS.items()
    }
    print(pd.DataFrame(scores).T.map("{:.0%}".format))
