"""Reading a 200 MB CSV, clean and with decimal commas and currency signs, beside pandas.read_csv.

    python benchmarks/reading.py [--megabytes 200]

Both files hold the same table, and both are set beside pandas on the clean one. Each read runs
in a process of its own; imports are not timed, but count towards peak memory.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from measure import run_process

MONEY = ("sales", "tv", "search", "social", "price")


def write(folder, megabytes):
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    def in_euros(cents):
        whole, part = cents // 100, pc.utf8_lpad(pa.array(cents % 100).cast("string"), 2, "0")
        thousands, rest = (pa.array(n).cast("string") for n in divmod(whole, 1000))
        grouped = pc.binary_join_element_wise(thousands, pc.utf8_lpad(rest, 3, "0"), ".")
        return pc.binary_join_element_wise(
            pc.if_else(whole < 1000, rest, grouped), ",", part, " €", ""
        )

    random, rows = np.random.default_rng(0), int(megabytes * 1e6 / 72)
    labels = {
        "date": np.datetime64("2020-01-01") + random.integers(0, 2000, rows),
        "region": pa.array([f"Region {n}" for n in range(40)]).take(random.integers(0, 40, rows)),
        "visits": random.integers(0, 100_000, rows),
        "orders": random.integers(0, 500, rows),
    }
    cents = {name: random.integers(0, 10**7 // 2**n, rows) for n, name in enumerate(MONEY)}
    for name, delimiter, money in (("clean", ",", lambda c: c / 100), ("euros", ";", in_euros)):
        table = pa.table(labels | {column: money(values) for column, values in cents.items()})
        style = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_style="none")
        pyarrow.csv.write_csv(table, Path(folder, f"{name}.csv"), style)


def read(reader, path):
    import pandas as pd

    from apportion.tables import read_table

    wall, cpu = time.perf_counter(), time.process_time()
    table = pd.read_csv(path) if reader == "pandas" else read_table(path).table
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(wall, cpu, sum(table[name].sum() for name in MONEY))


def measured(reader, path):
    runs = [run_process(sys.executable, __file__, "--read", reader, path) for _ in range(2)]
    return *min(tuple(map(float, run.output.split())) for run in runs), runs[0].peak_gb


def main(megabytes):
    os.environ.pop("OMP_NUM_THREADS", None)  # Arrow obeys it and pandas does not.
    with tempfile.TemporaryDirectory() as folder:
        run_process(sys.executable, __file__, "--write", folder, "--megabytes", megabytes)
        clean, euros = Path(folder, "clean.csv"), Path(folder, "euros.csv")
        peer_wall, peer_cpu, peer_total, peer_peak = measured("pandas", clean)
        print(f"pandas, clean: {peer_wall:.2f} s ({peer_cpu:.2f} s of CPU), {peer_peak:.2f} GB")
        for path, target in ((clean, 1.5), (euros, 4)):
            wall, cpu, total, peak = measured("apportion", path)
            assert abs(total / peer_total - 1) < 1e-12, "the readers disagree"
            print(
                f"Apportion, {path.stem} ({path.stat().st_size / 1e6:.0f} MB): {wall:.2f} s, "
                f"{wall / peer_wall:.2f}× pandas (target {target}×; CPU {cpu / peer_cpu:.2f}×); "
                f"{peak:.2f} GB, {peak / peer_peak:.2f}× (target 2×)"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--write", help=argparse.SUPPRESS)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write(args.write, args.megabytes)
    elif args.read:
        read(*args.read)
    else:
        main(args.megabytes)
