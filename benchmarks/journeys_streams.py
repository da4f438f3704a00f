"""Incremental credit on logs that stop at the conversion, in worlds of known truth.

python benchmarks/journeys_streams.py [--users 30000] [--seeds 3] [--world NAME]...
"""

import argparse

import pandas as pd

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.samples.journey_streams import STREAMS, simulate_stream

METHODS = ("incremental", "last_touch", "markov")


def score(world, users, seed):
    simulation = simulate_stream(world, users, seed)
    settings = JourneySettings(**simulation.choices, methods=METHODS, order=1, level=0.9)
    result, truth = analyse_journeys(simulation.table, settings), pd.Series(simulation.effects)
    wrong = result.shares().sub(truth / truth.abs().sum(), axis=0).abs().sum() / 2
    found = result.measure("incremental").loc[truth.index]
    wrong["total off by"] = abs(found["estimate"].sum() / truth.sum() - 1)
    wrong["90% intervals that hold"] = truth.between(found["lower"], found["upper"]).mean()
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=30_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--world", action="append", choices=STREAMS)
    args = parser.parse_args()
    table = {
        world: sum(score(world, args.users, 100 * seed + place) for seed in range(args.seeds))
        for place, world in enumerate(STREAMS)
        if world in (args.world or STREAMS)
    }
    print((pd.DataFrame(table).T / args.seeds).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
