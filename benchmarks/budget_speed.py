"""A plan for 10 drivers, beside the fit that it rests on, and one what-if.

    python benchmarks/budget_speed.py

The fit is the model's alone, without the held-out trial and the contributions. Each plan is the
first on its model, so nothing is cached for it. It includes the returns and the gain's interval.
"""

import argparse
import time

from apportion.drivers import DriverSettings, analyse_drivers
from apportion.drivers.budget import analyse_budget, what_if
from apportion.drivers.model_choice import fit
from apportion.samples.mix_worlds import Mix, mix

CASES = {
    "weekly, adding": (Mix(channels=10, periods=208), "smooth"),
    "weekly, multiplying": (Mix(channels=10, periods=208, multiply=True, noise=0.01), "smooth"),
    "daily, free-form": (Mix(channels=10, periods=1100, step="D", curves="free"), "smooth"),
    "panel of 12": (Mix(channels=10, periods=104, regions=12), "smooth"),
    "daily, network": (Mix(channels=10, periods=1100, step="D"), "network"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter

    def timed(work, *arguments):
        start = clock()
        return work(*arguments), clock() - start

    for name, (recipe, model) in CASES.items():
        world = mix(0, recipe)
        settings = DriverSettings(**world.roles, model=model)
        drivers, analysing = timed(analyse_drivers, world.table, settings)
        _, fitting = timed(fit, drivers.records, model)
        plan, planning = timed(analyse_budget, drivers)
        _, asking = timed(what_if, plan.returns, {"channel_1": 300, "channel_2": 900})
        _, tracing = timed(getattr, plan, "frontier")
        print(
            f"{name}: plan {planning:.2f} s, fit {fitting:.2f} s ({fitting / planning:.2f}× the "
            f"plan), whole analysis {analysing:.2f} s, what-if {asking:.3f} s, "
            f"frontier {tracing:.2f} s"
        )


if __name__ == "__main__":
    main()
