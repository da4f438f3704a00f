"""Every analysis from Python and as a command, at its usual size and at ten times that.

    python benchmarks/interfaces.py [KEY]...

The command is `apportion run PROJECT --data FILE.csv`: start-up, reading, analysis and printing.
"""

import sys
import tempfile
import time
from pathlib import Path

from measure import run_process

KEYS = (
    *("drivers", "budget", "change", "funnel", "regions", "journeys", "experiment"),
    *("geo_design", "geo_test", "cohort", "programmes", "instrument", "shocks", "survey"),
)
ANALYSES = {"funnel": "drivers", "regions": "drivers"}


def simulate(key, times):
    """A sample's world, on a seed that no demo or test uses."""
    from apportion.samples import (
        cohort,
        drivers,
        experiment,
        funnel,
        geo,
        instrument,
        journeys,
        programmes,
        regions,
        shocks,
        survey,
    )

    simulator, size_name, size = {
        "drivers": (drivers.marketing_mix, "days", 1095),
        "budget": (drivers.marketing_mix, "days", 1095),
        "change": (drivers.marketing_mix, "days", 1095),
        "funnel": (funnel.search_funnel, "weeks", 156),
        "regions": (regions.regional_mix, "weeks", 104),
        "geo_design": (geo.regional_history, "regions", 40),
        "geo_test": (geo.regional_test, "regions", 40),
        "journeys": (journeys.simulate_journeys, "users", 40_000),
        "experiment": (experiment.offers, "users", 4000),
        "cohort": (cohort.adoption, "units", 1200),
        "programmes": (programmes.overlapping, "units", 1500),
        "instrument": (instrument.recommendation, "rows", 1500),
        "shocks": (shocks.recommender_log, "products", 300),
        "survey": (survey.satisfaction, "rows", 800),
    }[key]
    return simulator(seed=4321, **{size_name: size * times})


def from_python(key, times, folder):
    from apportion import analyses
    from apportion.projects import Project

    analysis, simulation, project = (
        analyses.load(ANALYSES.get(key, key)),
        simulate(key, int(times)),
        Project(),
    )
    root = (analysis.builds_on or analysis).key
    simulation.table.to_csv(Path(folder, "data.csv"), index=False)
    project.load(root, simulation.table)
    project.choices[root] = dict(simulation.choices)
    project.save(Path(folder, "project.apportion"))
    start = time.perf_counter()
    project.result(analysis)
    print(len(simulation.table), time.perf_counter() - start)


def main(keys):
    command = [sys.executable, "-m", "apportion"]
    print(f"apportion --help: {run_process(*command, '--help').seconds:.2f} s")
    print("analysis rows python_s command_s command_peak_gb")
    for key in keys:
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                rows, seconds = run_process(
                    sys.executable, __file__, "--python", key, times, folder
                ).output.split()
                files = [Path(folder, "project.apportion"), "--data", Path(folder, "data.csv")]
                whole = run_process(*command, "run", *files, "--analysis", ANALYSES.get(key, key))
            print(
                f"{key} {int(rows):,} {float(seconds):.2f} {whole.seconds:.2f} {whole.peak_gb:.2f}"
            )


if __name__ == "__main__":
    from_python(*sys.argv[2:]) if "--python" in sys.argv else main(sys.argv[1:] or KEYS)
