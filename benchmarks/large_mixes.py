"""Large mixes through the command, side by side with release 0.1.0.

    git worktree add ../release 87f3ac0
    python benchmarks/large_mixes.py ../release [--job 50-regions]... [--seed 0]

Both run in this environment, on the same file. The release knows nothing of spend, so it is told
to compare each channel with zero.
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import run_process

JOBS = {
    "50-regions": {"periods": 208, "regions": 50, "channels": 30},
    "210-regions": {"periods": 156, "regions": 210, "channels": 10},
    "100-drivers": {"periods": 520, "channels": 100},
    "million-rows": {"periods": 250, "regions": 4000, "channels": 10},
}


def write_world(job, seed, file):
    """Returns the channels, and what would truly be lost without each."""
    from apportion.samples.mix_worlds import Mix, mix

    world = mix(seed, Mix(noise=0.1 if "regions" in JOBS[job] else 0.05, **JOBS[job]))
    world.table.to_parquet(file, index=False)
    return dict(zip(world.drivers, world.lost_without().tolist(), strict=True))


def measured(checkout, file, job, role, truth):
    os.environ["PYTHONPATH"] = str(checkout / "core")
    options = [word for name in truth for word in role.format(name).split()]
    options += ["--group=region"] * ("regions" in JOBS[job])
    roles = "--target=sales", "--date=date", "--confounder=price", "--format=csv"
    run = run_process(sys.executable, "-m", "apportion", "contributions", file, *roles, *options)
    rows = (line.split(",") for line in run.output.splitlines())
    wrong = sum(abs(float(row[2]) - truth[row[0]]) for row in rows if row[1] == "type1_data")
    share = wrong / sum(map(abs, truth.values()))
    return run.seconds, f"{run.seconds:.3g} s, {run.peak_gb:.2f} GB, {share:.1%} misattributed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--job", action="append", choices=JOBS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "mix.parquet")
        for job in arguments.job or JOBS:
            with ProcessPoolExecutor(1) as worker:  # Its memory does not count as this process's.
                truth = worker.submit(write_world, job, arguments.seed, file).result()
            was, then = measured(
                arguments.release, file, job, "--driver={0} --neutral={0}=0", truth
            )
            seconds, now = measured(Path(__file__).parents[1], file, job, "--spend={0}", truth)
            print(f"{job}: {now}; the release {then}; {was / seconds:.2f}× as fast", flush=True)


if __name__ == "__main__":
    main()
