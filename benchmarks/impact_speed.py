"""The impact analyses against the plain ways of doing the same work.

    python benchmarks/impact_speed.py [experiment] [cohort] [survey]

The peers are pandas, NumPy and statsmodels, which come with the product. Where a peer would take
minutes, it is timed on a sample and scaled up, and the output says so.
"""

import sys
import tempfile
import warnings
from pathlib import Path

from measure import best_seconds, compare, run_process

APPORTION = (sys.executable, "-m", "apportion")
UNITS, PEER_UNITS = 100_000, 100


def write(kind, path):
    """Runs in a process of its own, so that the data counts in nobody's peak memory."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    if kind == "experiment":
        rng, rows = np.random.default_rng(0), 10_000_000
        arm = rng.integers(2, size=rows)
        table = pa.table(
            {
                "user_id": rng.permutation(rows),
                "arm": pa.array(["control", "treatment"]).take(arm),
                "spend": rng.gamma(2, 10 + 0.02 * arm).round(2),
            }
        )
    else:
        from apportion.samples.cohort import adoption

        table = pa.Table.from_pandas(adoption(UNITS, leaving=0).table.drop(columns="signed"))
        days = {"month": pa.date32(), "adopted": pa.date32()}
        table = table.cast(pa.schema([(f.name, days.get(f.name, f.type)) for f in table.schema]))
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def fastest(*command):
    """Of five, since a virtual machine's first touch of memory can add half to a short run."""
    return min(run_process(*command) for _ in range(5))


def experiment(folder):
    file = folder / "experiment.csv"
    run_process(sys.executable, __file__, "--write", "experiment", file)
    roles = ("--arm", "arm", "--control", "control", "--metric", "spend")
    ours = fastest(*APPORTION, "experiment", file, *roles)
    readers = {
        "pandas.read_csv": "from pandas import read_csv as read",
        "Apportion's reader": "from apportion.tables import read_table as read",
    }
    print(f"Experiment, 10 million rows: {ours.seconds:.3g} s, {ours.peak_gb:.2g} GB")
    for name, load in readers.items():
        reading = fastest(sys.executable, "-c", f"{load}; read({str(file)!r})").seconds
        print(f"  {ours.seconds / reading:.3g}× the {reading:.3g} s of only reading it with {name}")


def cohort(folder):
    file = folder / "cohort.csv"
    run_process(sys.executable, __file__, "--write", "cohort", file)
    roles = ("--unit", "customer", "--period", "month", "--metric", "usage")
    ours = run_process(*APPORTION, "cohort", file, *roles, "--treated-at", "adopted")

    import pandas as pd
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    table = pd.read_csv(file, nrows=36 * 3 * PEER_UNITS).dropna()
    units = [rows for _, rows in table.groupby("customer")][:PEER_UNITS]
    histories = [rows["usage"][rows["month"] < rows["adopted"]].to_numpy() for rows in units]
    treated = pd.read_csv(file, usecols=["adopted"])["adopted"].count() / 36

    def forecast_each():
        with warnings.catch_warnings(action="ignore"):
            for history in histories:
                ExponentialSmoothing(history, trend="add").fit().forecast(36 - len(history))

    peer = best_seconds(forecast_each, 1) * treated / PEER_UNITS
    name = f"Holt's method in statsmodels for each treated unit (scaled from {PEER_UNITS})"
    compare(f"Cohort, {UNITS:,} units by 36 months, from the file", ours.seconds, name, peer)
    print(f"  peak memory {ours.peak_gb:.2g} GB")


def survey(_):
    import numpy as np
    import pandas as pd

    from apportion.impact import SurveySettings, analyse_survey
    from apportion.stats import shapley

    rng = np.random.default_rng(0)
    drivers = rng.normal(size=(1000, 15)) + rng.normal(size=(1000, 1))
    score = drivers @ rng.random(15) + rng.normal(0, 5, 1000)
    table = pd.DataFrame(drivers).add_prefix("x")
    settings = SurveySettings(outcome="score", drivers=tuple(table))
    table["score"] = score
    found = {}

    def analyse():
        found["ours"] = analyse_survey(table, settings).measure("r2_share")["estimate"]

    def refit_each():
        x, y = drivers - drivers.mean(axis=0), score - score.mean()
        left = [np.linalg.lstsq(x[:, some], y)[1][0] for some in shapley.all_coalitions(15)]
        found["peer"] = shapley.exact_values(1 - np.array(left) / (y @ y))

    ours, peer = best_seconds(analyse), best_seconds(refit_each, 1)
    compare("Survey, 15 drivers, with intervals", ours, "refitting each subset once", peer)
    print(f"  the shares differ by at most {np.abs(found['ours'] - found['peer']).max():.1g}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for job in (experiment, cohort, survey):
                if job.__name__ in sys.argv or len(sys.argv) == 1:
                    job(Path(scratch))
