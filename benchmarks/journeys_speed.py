"""Journey credit against ChannelAttribution (from paths) and DP6 (from a CSV of touches).

    uv venv peers
    uv pip install --python peers/bin/python ChannelAttribution marketing-attribution-models \
        matplotlib seaborn
    python benchmarks/journeys_speed.py --peer-python peers/bin/python

Paths are timed from a data frame of text in memory; touches as whole processes. Apportion's times
include its intervals, which neither peer gives.
"""

import argparse
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from measure import best_seconds, compare, run_process

from apportion.journeys import JourneySettings, analyse_journeys, prepare_journeys
from apportion.samples.journeys import (
    COLUMNS,
    SHOP,
    JourneyWorld,
    SimulatedChannel,
    simulate_journeys,
)

CHANNEL_ATTRIBUTION = """
import json, sys, timeit
import pandas as pd
from ChannelAttribution import heuristic_models, markov_model
paths = pd.read_csv(sys.argv[1])
def markov(order):
    options = dict(var_null="nulls", order=order, verbose=False, flg_pro=False)
    return lambda: markov_model(paths, "path", "conversions", **options)
jobs = [lambda: heuristic_models(paths, "path", "conversions", flg_pro=False), markov(1), markov(3)]
print(json.dumps([min(timeit.repeat(job, number=1, repeat=3)) for job in jobs]))
"""
DP6 = """
import sys
import polars as pl
from mam.core import MAM
log = pl.read_csv(sys.argv[1], try_parse_dates=True)
log = log.with_columns(pl.col("converted").cast(pl.Boolean))
mam = MAM(df=log, format_type="session", channels_colname="channel", user_id_colname="user",
          journey_with_conv_colname="converted", datetime_colname="time")
for result in (mam.run_linear(), mam.run_time_decay(half_life_hours=168), mam.run_markov(),
               mam.run_shapley()):
    print(result.to_polars())
"""


def write_inputs(folder):
    world = JourneyWorld(SHOP | {"Affiliate": SimulatedChannel(0.3, 4.0)}, mean_touches=4)
    log = simulate_journeys(world, 1_080_000).table[list(COLUMNS)]
    log.head(4_000_000).to_csv(folder / "touches.csv", index=False)
    paths = prepare_journeys(log, JourneySettings(**COLUMNS)).paths
    table = {"path": paths.written(), "conversions": paths.conversions, "nulls": paths.nulls}
    table = pd.DataFrame(table).astype({"conversions": int, "nulls": int})
    table.sample(min(257_000, len(table)), random_state=0).to_csv(folder / "paths.csv", index=False)


def from_paths(file, peer_python):
    paths = pd.read_csv(file)
    output = run_process(peer_python, "-c", CHANNEL_ATTRIBUTION, file).output
    jobs = {
        "first, last and linear": {"methods": ("first_touch", "last_touch", "linear")},
        "Markov, order 1": {"methods": ("markov",), "order": 1, "non_conversions": "nulls"},
        "Markov, order 3": {"methods": ("markov",), "order": 3, "non_conversions": "nulls"},
    }
    for (job, more), peers in zip(jobs.items(), json.loads(output.splitlines()[-1]), strict=True):
        settings = JourneySettings(path="path", conversions="conversions", **more)
        ours = best_seconds(partial(analyse_journeys, paths, settings))
        compare(f"{len(paths):,} paths, {job}", ours, "ChannelAttribution", peers)


def from_touches(file, peer_python):
    options = [f"--{role}={name}" for role, name in COLUMNS.items()]
    options += [f"--method={name}" for name in ("linear", "time_decay", "markov", "shapley")]
    calls = (sys.executable, "-m", "apportion", "journeys", file, *options), (
        peer_python, "-c", DP6, file,
    )  # fmt: skip
    # The first run of each also compiles its modules.
    ours, peers = (min(run_process(*call) for _ in range(4)) for call in calls)
    compare("4,000,000 touches in a CSV, four methods", ours.seconds, "DP6", peers.seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True)
    peer_python = parser.parse_args().peer_python
    with tempfile.TemporaryDirectory() as folder:
        # Both sides start from compiled modules, as they would after an ordinary install.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(folder, "compiled")))
        write_inputs(Path(folder))
        from_paths(Path(folder, "paths.csv"), peer_python)
        from_touches(Path(folder, "touches.csv"), peer_python)


if __name__ == "__main__":
    main()
