"""Peak memory and time of the whole command, on a million journeys. The target is 4 GB.

python benchmarks/sequences_memory.py [--network NAME]...
"""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import run_process

SIMULATE = """
import sys
from apportion.samples.journeys import simulate_journeys
simulate_journeys("shop", int(sys.argv[1])).table.to_parquet(sys.argv[2])
"""
COLUMNS = "--user user --time time --channel channel --converted converted --trait tier"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--network", action="append")
    parser.add_argument("--users", type=int, default=1_000_000)
    args = parser.parse_args()
    networks = args.network or ["lstm"]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.parquet")
        run_process(sys.executable, "-c", SIMULATE, args.users, log)
        options = [*COLUMNS.split(), *(f"--method={name}" for name in networks), "--format=csv"]
        run = run_process(sys.executable, "-m", "apportion", "journeys", log, *options)
    print(*(line for line in run.output.splitlines() if ",auc," in line), sep="\n")
    print(
        f"{args.users:,} journeys, {', '.join(networks)}: {run.seconds:.0f} s, {run.peak_gb:.2f} GB"
    )


if __name__ == "__main__":
    main()
