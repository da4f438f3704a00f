"""Peak memory and time of every journey method, on a very long log and on very many channels.

    python benchmarks/journeys_scale.py [--touches 100000000] [--stream]

The long log takes about 1.5 GB in the temporary folder, and some minutes.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import ceil
from pathlib import Path

from measure import run_process

from apportion.samples.journey_streams import simulate_stream
from apportion.samples.journeys import COLUMNS, simulate_journeys

PART_TOUCHES = 2_000_000


def write_part(folder, is_stream, part):
    if is_stream:
        log = simulate_stream("stream", 284_000, seed=part).table
    else:
        log = (
            simulate_journeys("intent", 560_000, part)
            .table.head(PART_TOUCHES)
            .drop(columns="score")
        )
    log["user"] += part * 1_000_000
    log.to_parquet(folder / f"{part}.parquet", index=False)
    return len(log)


def write_wide(file):
    simulate_journeys("500_channels", 100_000).table.to_parquet(file, index=False)


def measure(job, source):
    options = [f"--{role}={name}" for role, name in COLUMNS.items()]
    options += ["--trait=tier", "--value=revenue", "--format=csv"]
    run = run_process(sys.executable, "-m", "apportion", "journeys", source, *options)
    print(f"{job}, all nine methods: {run.seconds:.0f} s, peak {run.peak_gb:.2f} GB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--touches", type=int, default=100_000_000)
    parser.add_argument("--stream", action="store_true", help="a log for the hazard model")
    args = parser.parse_args()
    parts = range(ceil(args.touches / PART_TOUCHES))
    with tempfile.TemporaryDirectory() as name:
        wide, long = Path(name, "wide.parquet"), Path(name, "long")
        long.mkdir()
        with ProcessPoolExecutor(2) as workers:  # Their memory does not count as this process's.
            workers.submit(write_wide, wide).result()
            touches = sum(workers.map(partial(write_part, long, args.stream), parts))
        measure("500 channels, 100,000 users", wide)
        measure(f"{touches:,} touches in Parquet", long)


if __name__ == "__main__":
    main()
