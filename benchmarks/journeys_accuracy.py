"""The share of credit that each method puts on the wrong channel, in worlds of known truth.

    python benchmarks/journeys_accuracy.py [--users 100000] [--seeds 1]

Last touch and Markov of order 1 are what other tools offer; here they are solved exactly.
"""

import argparse

import pandas as pd

from apportion.journeys import JourneySettings, analyse_journeys
from apportion.samples.journeys import WORLDS, simulate_journeys

METHODS = ("incremental", "last_touch", "markov", "shapley")


def score(world, users, seed):
    simulation = simulate_journeys(world, users, seed)
    settings = JourneySettings(**simulation.choices, methods=METHODS, order=1)
    result, truth = analyse_journeys(simulation.table, settings), pd.Series(simulation.effects)
    truth = truth[list(result.journeys.channels)]  # A small run may never draw a rare channel.
    wrong = result.shares().sub(truth / truth.abs().sum(), axis=0).abs().sum() / 2
    found = result.measure("incremental").loc[truth.index]
    wrong["95% intervals that hold"] = truth.between(found["lower"], found["upper"]).mean()
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    worlds = [world for world in WORLDS if world != "no_effect"]  # It has no shares to get wrong.
    table = {
        world: sum(score(world, args.users, 100 * seed + place) for seed in range(args.seeds))
        for place, world in enumerate(worlds)
    }
    print((pd.DataFrame(table).T / args.seeds).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
