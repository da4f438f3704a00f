"""Each network against the truth, on simulated logs, beside the Incremental model.

    python benchmarks/sequences_accuracy.py [--world NAME]... [--network NAME]... [--seeds 0 1]

"AUC short" is the true chances' AUC less the model's, on the same held-out users: the target is
0.01. "Misattributed" is the share of the credit that is on the wrong channel: the target is 8%.
The world "noise" has shuffled outcomes, where the AUC should be near 0.5 and no signal be found.
"""

import argparse

import numpy as np
import pandas as pd

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.neural import NETWORKS, SequenceSettings, analyse_sequences
from apportion.journeys.scores import ranking
from apportion.samples.journeys import WORLDS, simulate_journeys


def score(world, seed, users, networks):
    simulation = simulate_journeys("fading" if world == "noise" else world, users, seed)
    log = simulation.table
    if world == "noise":
        last = log.drop_duplicates("user", keep="last").index
        log.loc[last, "converted"] = np.random.default_rng(seed).permutation(log["converted"][last])
    source = analyse_journeys(log, JourneySettings(**simulation.choices, methods=("incremental",)))
    result = analyse_sequences(source, SequenceSettings(networks=networks))
    user_of = np.zeros(users, int)
    user_of[source.journeys.user] = source.prepared.details["user"].astype(int)
    user = result.held_out.user
    is_first = np.diff(user, prepend=-1) != 0  # No later journey converts.
    best = ranking(result.held_out, simulation.chance[user_of[user]] * is_first).auc
    truth = pd.Series(simulation.effects)
    wrong = result.shares().sub(truth / truth.abs().sum(), axis=0).abs().sum() / 2
    for method, ranked in result.rankings.items():
        line = f"{world:10} seed {seed}  {method:15} AUC {ranked.auc:.3f}"
        if world == "noise":
            print(f"{line}  {'SIGNAL' if result.has_signal else 'no signal'}", flush=True)
        else:
            short = best - ranked.auc
            print(f"{line}  AUC short {short:.4f}  misattributed {wrong[method]:.1%}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", action="append", choices=[*WORLDS, "noise"])
    parser.add_argument("--network", action="append", choices=NETWORKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--users", type=int, default=100_000)
    args = parser.parse_args()
    for world in args.world or ("fading", "ordered", "intent", "noise"):
        for seed in args.seeds:
            score(world, seed, args.users, tuple(args.network or NETWORKS))


if __name__ == "__main__":
    main()
