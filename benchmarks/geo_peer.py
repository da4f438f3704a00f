"""Geo tests beside Google's meridian-geox, which runs in an environment of its own.

    python -m venv geox && geox/bin/pip install meridian-geox
    python benchmarks/geo_peer.py geox/bin/python readouts [RUNS]
    python benchmarks/geo_peer.py geox/bin/python design

Both read the same tables: 40 regions, 4 of them treated at random, with a lift of 5%. Then both
design a test of 28 days for 200 regions. The peer has its defaults, except that its readouts draw
fewer placebos, which set only its interval. Times are of the call alone, the first in its process.
"""

import json
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from measure import compare, run_process

LENGTH, DESIGNED, COUNT = 28, 200, 20


def timed(work):
    """Its answer, and seconds by the clock and of the processor."""
    wall, processor = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - processor


def peer(task, folder):
    import meridian_geox as geox
    from meridian_geox.api import PerCellDesign

    def read(file):
        table = pd.read_csv(file, parse_dates=["date"])
        return table.rename(columns={"region": "location", "sales": "conversions"})

    def config(**more):
        return geox.DesignConfig(experiment_duration=timedelta(days=LENGTH), alpha=0.05, **more)

    def lift(file):
        table, test = read(file), json.loads(file.with_suffix(".json").read_text())
        design = geox.Design(
            designs={"cell_1": PerCellDesign(set(test["treated"]), 0.0, 0.0, 0.0, 0.0)},
            control_geos=set(table["location"]) - set(test["treated"]),
            excluded_geos=set(),
            design_config=config(geo_assignment_rule=geox.GeoAssignmentRule.RANDOM),
            constraints=geox.Constraints(),
            data=table[table["date"] < test["start"]],
        )
        dates = {"analysis_start_date": test["start"], "analysis_end_date": table["date"].max()}
        settings = geox.AnalysisConfig(design=design, **dates, n_placebo_candidates=500)
        return float(geox.analyze(table, settings).results["cell_1"].lift.point_estimate)

    if task == "readouts":
        print(json.dumps([lift(file) for file in sorted(Path(folder).glob("test*.csv"))]))
        return
    table = read(Path(folder, "history.csv"))
    _, *seconds = timed(lambda: geox.run_design(table, config(), geox.Constraints()))
    print(json.dumps(seconds))


def ask_peer(python, task, folder):
    return json.loads(run_process(python, __file__, "--peer", task, folder).output.splitlines()[-1])


def design(python, folder):
    from geo import ROLES, USUAL

    from apportion import GeoDesignSettings, analyse_geo_design
    from apportion.samples.geo import GeoWorld, long_table

    history = long_table(GeoWorld(DESIGNED).sales(USUAL.history, np.random.default_rng(0)))
    history.to_csv(Path(folder, "history.csv"), index=False)
    settings = GeoDesignSettings(**ROLES, periods=LENGTH, count=COUNT)
    _, *ours = timed(lambda: analyse_geo_design(history, settings))
    theirs = ask_peer(python, "design", folder)
    for clock, mine, other in zip(("wall", "processor"), ours, theirs, strict=True):
        compare(f"Design for {DESIGNED} regions, {clock} time", mine, "meridian-geox", other)


def readouts(python, folder, runs=40):
    from geo import FIRST_SEED, LIFT, USUAL, root_mean_square

    from apportion import analyse_geo_test

    baselines, lifts = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + int(runs)):
        sales = USUAL.sales(seed)
        treated = USUAL.at_random(sales, seed)
        table, test = USUAL.tested(sales, treated, LIFT)
        table.to_csv(file := Path(folder, f"test{seed}.csv"), index=False)
        file.with_suffix(".json").write_text(test.model_dump_json())
        baselines.append(sales[treated, USUAL.history :].sum())
        lifts.append(analyse_geo_test(table, test).row("(test)", "lift").estimate)
    found = {"Apportion": lifts, "meridian-geox": ask_peer(python, "readouts", folder)}
    for name, each in found.items():
        error = root_mean_square(np.divide(each, baselines) - LIFT)
        print(f"{name}: RMSE {error:.2%} of the baseline")


def main(python, task, *runs):
    with tempfile.TemporaryDirectory() as folder:
        {"design": design, "readouts": readouts}[task](python, folder, *runs)


if __name__ == "__main__":
    peer(*sys.argv[2:]) if sys.argv[1] == "--peer" else main(*sys.argv[1:])
