"""Time to the same held-out AUC, beside a plain padded PyTorch model of the same size.

    python -m venv peer && peer/bin/pip install torch torchdiffeq numpy scikit-learn
    python benchmarks/sequences_speed.py --peer-python peer/bin/python

Each side trains in a fresh process on the same users, with 32 hidden units. The clock covers
laying out the data, compiling and training; importing libraries and scoring are off it. The AUC to
reach is just under the lower of the two sides' best. Targets: 2 times for the LSTM, and 5 times for
the ODE-LSTM.
"""

import argparse
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from measure import compare, run_process

from apportion.journeys import JourneySettings, prepare_journeys
from apportion.journeys.neural import SequenceSettings
from apportion.journeys.neural.splits import UserSplits
from apportion.journeys.scores import ranking
from apportion.samples.journeys import WORLDS, simulate_journeys

MARGINS = (0.001, 0.003)
"""Below the best AUC. The first is the headline; the second is an easier mark."""


def journeys_of(args):
    simulation = simulate_journeys(args.world, args.users)
    return prepare_journeys(simulation.table, JourneySettings(**simulation.choices)).journeys


def save_for_peer(splits, path):
    arrays = {}
    for name in ("training", "held_out"):
        part = getattr(splits, name)
        arrays |= {f"{name}_{key}": getattr(part, key) for key in ("codes", "offsets", "ages")}
        arrays[f"{name}_traits"] = pd.get_dummies(part.traits).to_numpy(np.float32)
        arrays[f"{name}_converted"] = part.conversions
    np.savez(path, **arrays)


def train_ours(kind, journeys, now):
    import optax  # noqa: F401

    started, spent, splits = now(), 0.0, UserSplits.of(journeys)
    from apportion.journeys.neural.network import SequenceNetwork
    from apportion.journeys.neural.trainer import rounds

    untrained = SequenceNetwork.untrained(kind, splits.reader, splits.training, SequenceSettings())
    for network, _ in islice(rounds(untrained, splits.training, np.random.default_rng(0)), 10):
        spent += now() - started
        print(spent, ranking(splits.held_out, network.predict(splits.held_out)).auc)
        started = now()


def trace(*command):
    return np.loadtxt(run_process(*command).output.splitlines(), ndmin=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python")
    parser.add_argument("--network", action="append", choices=["lstm", "ode_lstm"])
    parser.add_argument("--world", default="shop", choices=WORLDS)
    parser.add_argument("--users", type=int, default=235_000, help="70%% of them are trained on")
    parser.add_argument("--clock", default="perf_counter", choices=["perf_counter", "process_time"])
    parser.add_argument("--ours", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.ours:
        return train_ours(args.ours, journeys_of(args), getattr(time, args.clock))
    if not args.peer_python:
        parser.error("give --peer-python")
    with tempfile.TemporaryDirectory() as folder:
        data, peer = Path(folder, "journeys.npz"), Path(__file__).with_name("sequences_peer.py")
        save_for_peer(UserSplits.of(journeys_of(args)), data)
        for kind in args.network or ("lstm", "ode_lstm"):
            ours = trace(sys.executable, __file__, *sys.argv[1:], "--ours", kind)
            theirs = trace(args.peer_python, peer, kind, data, args.clock)
            best = [side[:, 1].max() for side in (ours, theirs)]
            print(f"{kind}: best AUC, Apportion {best[0]:.4f}, PyTorch {best[1]:.4f}")
            for mark in min(best) - np.array(MARGINS):
                seconds = [side[side[:, 1] >= mark][0, 0] for side in (ours, theirs)]
                compare(f"{kind} to AUC {mark:.4f}", seconds[0], "PyTorch", seconds[1])
    return None


if __name__ == "__main__":
    main()
