"""The default driver analysis beside PyMC-Marketing's fit, and its growth to a million records.

    python3.12 -m venv peer && peer/bin/pip install pymc-marketing nutpie
    python benchmarks/smooth_speed.py --peer-python peer/bin/python

Apportion's time is a whole `apportion contributions` process, from start-up to the printed
intervals. PyMC-Marketing's is `fit` alone, with four chains of nutpie, geometric carry-over,
logistic saturation, two yearly harmonics and a trend. Its first run also fills its compiler's
cache, so quote a second run. Without --peer-python, only the growth is measured.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from measure import compare, run_process


def fit_peer(file):
    import pandas as pd
    from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation

    table = pd.read_csv(file, parse_dates=["date"])
    table["trend"] = table.index / len(table)
    table["price"] = (table["price"] - table["price"].mean()) / table["price"].std()
    model = MMM(
        date_column="date",
        target_column="sales",
        channel_columns=[name for name in table if name.startswith("channel")],
        control_columns=["price", "trend"],
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(),
        yearly_seasonality=2,
    )
    start = time.perf_counter()
    model.fit(
        table.drop(columns="sales"),
        table["sales"],
        chains=4,
        nuts_sampler="nutpie",
        random_seed=0,
        progressbar=False,
    )
    print(time.perf_counter() - start)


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
    print(*(f"--driver={name} --neutral={name}=0" for name in world.drivers))
    print(*(f"--confounder={name}" for name in world.confounders))
    print(*(f"--{role}={world.roles[role]}" for role in ("date", "group") if world.roles[role]))


def analyse(kind, rows, file, repeats=1):
    roles = run_process(sys.executable, __file__, "--write", kind, rows, file).output.split()
    command = sys.executable, "-m", "apportion", "contributions", file, "--target=sales", *roles
    return min(run_process(*command) for _ in range(repeats))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python")
    parser.add_argument("--large", nargs="*", default=["shoppers"], choices=["shoppers", "panel"])
    parser.add_argument("--fit-peer", help=argparse.SUPPRESS)
    parser.add_argument("--write", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.fit_peer:
        return fit_peer(arguments.fit_peer)
    if arguments.write:
        return write_world(*arguments.write)

    with tempfile.TemporaryDirectory() as folder:
        if arguments.peer_python:
            file = Path(folder, "weekly.csv")
            ours = analyse("weekly", 156, file, repeats=3).seconds
            peers = run_process(arguments.peer_python, __file__, "--fit-peer", file).output
            compare("156 weeks, 5 drivers", ours, "PyMC-Marketing", float(peers.split()[-1]))
        for kind in arguments.large:
            for rows in (250_000, 1_000_000):
                run = analyse(kind, rows, Path(folder, "large.parquet"))
                print(f"{kind}, {rows:,} × 10 drivers: {run.seconds:.3g} s, {run.peak_gb:.2f} GB")
    return None


if __name__ == "__main__":
    main()
