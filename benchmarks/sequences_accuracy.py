"""Each network against the truth, on simulated logs, beside the Incremental model.

    python benchmarks/sequences_accuracy.py [--world NAME]... [--network NAME]... [--seeds 0 1]

"AUC short" is the true chances' AUC less the model's, on the same held-out users: the target is
0.01. "Misattributed" is the share of the credit that is on the wrong channel: the target is 8%.
The world "noise" has shuffled outcomes, where the AUC should be near 0.5 and no signal be found.
In the worlds whose touches stop at the conversion, such as "stream", the target is 15%.
"Held" counts the channels whose interval holds the truth.
"""

import argparse

import numpy as np
import pandas as pd

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.journeys.neural import NETWORKS, SequenceSettings, analyse_sequences
from apportion.journeys.scores import ranking
from apportion.samples.journey_streams import STREAMS, simulate_stream
from apportion.samples.journeys import WORLDS, simulate_journeys


def score(world, seed, users, networks):
    simulate = simulate_stream if world in STREAMS else simulate_journeys
    simulation = simulate("fading" if world == "noise" else world, users, seed)
    log = simulation.table
    if world == "noise":
        last = log.drop_duplicates("user", keep="last").index
        log.loc[last, "converted"] = np.random.default_rng(seed).permutation(log["converted"][last])
    source = analyse_journeys(log, JourneySettings(**simulation.choices, methods=("incremental",)))
    result = analyse_sequences(source, SequenceSettings(networks=networks))
    truth = pd.Series(simulation.effects)
    wrong = result.shares().sub(truth / truth.abs().sum(), axis=0).abs().sum() / 2
    for method, ranked in result.rankings.items():
        line = f"{world:10} seed {seed}  {method:15} AUC {ranked.auc:.3f}"
        if world == "noise":
            print(f"{line}  {'SIGNAL' if result.has_signal else 'no signal'}", flush=True)
            continue
        if world not in STREAMS:
            line += f"  AUC short {best_auc(simulation, result) - ranked.auc:.4f}"
        credit = (result if method in networks else source).measure(method).loc[truth.index]
        held = truth.between(credit["lower"], credit["upper"]).sum()
        print(f"{line}  misattributed {wrong[method]:.1%}  {held} of {len(truth)} held", flush=True)


def best_auc(simulation, result):
    user_of = np.zeros(len(simulation.chance), int)
    user_of[result.source.journeys.user] = result.source.prepared.details["user"].astype(int)
    user = result.held_out.user
    is_first = np.diff(user, prepend=-1) != 0  # No later journey converts.
    return ranking(result.held_out, simulation.chance[user_of[user]] * is_first).auc


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", action="append", choices=[*WORLDS, *STREAMS, "noise"])
    parser.add_argument("--network", action="append", choices=NETWORKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--users", type=int, default=100_000)
    args = parser.parse_args()
    for world in args.world or ("fading", "ordered", "intent", "stream", "noise"):
        for seed in args.seeds:
            score(world, seed, args.users, tuple(args.network or NETWORKS))


if __name__ == "__main__":
    main()
