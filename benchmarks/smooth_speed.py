"""The default driver analysis beside its peers' fits, and its growth to a million records.

    python benchmarks/smooth_speed.py [--peer PyMC-Marketing pymc/bin/python]... [--large panel]

A peer's fit alone is set beside two times of Apportion's: a whole `apportion contributions --spend`
process, from start-up to the printed intervals and checks, and its fit alone. `smooth_peers.py`
says how the peers are installed and run. PyMC-Marketing's first run also fills its compiler's
cache, so quote a second run.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from measure import compare, run_process
from smooth_peers import fit_peer


def write_world(kind, rows, file):
    """Saves a world and prints its roles as options, in a process of its own to spare memory."""
    from apportion.samples.mix_worlds import Mix, mix, shoppers

    rows = int(rows)
    if kind == "weekly":
        world = mix(0, Mix(periods=rows, channels=5))
    elif kind == "panel":
        world = mix(0, Mix(periods=250, regions=rows // 250, channels=10, noise=0.1))
    else:
        world = shoppers(0, rows, drivers=10)
    (world.table.to_csv if file.endswith(".csv") else world.table.to_parquet)(file, index=False)
    role = "--driver={0} --neutral={0}=0" if kind == "shoppers" else "--spend={0}"
    print(*map(role.format, world.drivers))
    print(*(f"--confounder={name}" for name in world.confounders))
    print(*(f"--{role}={world.roles[role]}" for role in ("date", "group") if world.roles[role]))


def analyse(kind, rows, file, repeats=1):
    roles = run_process(sys.executable, __file__, "--write", kind, rows, file).output.split()
    command = sys.executable, "-m", "apportion", "contributions", file, "--target=sales", *roles
    return min(run_process(*command) for _ in range(repeats))


def time_fit(file):
    """Prints the seconds of a process's first fit, which is what is timed of a peer."""
    from apportion.drivers import DriverSettings
    from apportion.drivers.records import prepare
    from apportion.drivers.smooth import fit_smooth

    table = pd.read_csv(file, parse_dates=["date"])
    channels = list(table.columns.drop(["date", "sales", "price"]))
    roles = {"target": "sales", "confounders": ["price"], "date": "date"}
    settings = DriverSettings(drivers=channels, costs=dict.fromkeys(channels, 1), **roles)
    start = time.perf_counter()
    fit_smooth(prepare(table, settings))
    print(time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", nargs=2, action="append", default=[], metavar=("NAME", "PYTHON"))
    parser.add_argument("--large", nargs="*", default=["shoppers"], choices=["shoppers", "panel"])
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    parser.add_argument("--fit", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.fit:
        return time_fit(arguments.fit)
    if arguments.write:
        return write_world(*arguments.write)

    with tempfile.TemporaryDirectory() as folder:
        for peer, python in arguments.peer:
            file = Path(folder, "weekly.csv")
            command = analyse("weekly", 156, file, repeats=3).seconds
            fits = (run_process(sys.executable, __file__, "--fit", file) for _ in range(3))
            fit = min(float(run.output) for run in fits)
            peers, _ = fit_peer(peer, python, pd.read_csv(file))
            compare("156 weeks, 5 channels, the whole command", command, f"{peer}'s fit", peers)
            compare("156 weeks, 5 channels, the fit alone", fit, f"{peer}'s fit", peers)
        for kind in arguments.large:
            for rows in (250_000, 1_000_000):
                run = analyse(kind, rows, Path(folder, "large.parquet"))
                print(f"{kind}, {rows:,} × 10 drivers: {run.seconds:.3g} s, {run.peak_gb:.2f} GB")
    return None


if __name__ == "__main__":
    main()
