"""Plans for a year, beside the fit that they rest on, and one edit.

    python benchmarks/budget_speed.py [--cpu] [--case NAME]...

The fit is the model's alone, without its checks and the contributions. A plan includes the returns
and the gain's interval.
"""

import argparse
import time

from apportion import BudgetSettings, DriverSettings, analyse_budget, analyse_drivers, what_if
from apportion.drivers.model_choice import fit
from apportion.samples.mix_worlds import Mix, mix

CASES = {
    "weekly": (Mix(channels=10, periods=208), "smooth"),
    "multiplying": (Mix(channels=10, periods=208, multiply=True, noise=0.01), "smooth"),
    "daily": (Mix(channels=10, periods=1100, step="D", curves="free"), "smooth"),
    "50 regions": (Mix(channels=5, periods=104, regions=50), "smooth"),
    "network": (Mix(channels=10, periods=208), "network"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--case", action="append", choices=list(CASES))
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter

    def timed(work, *arguments):
        start = clock()
        return work(*arguments), clock() - start

    for name in args.case or CASES:
        recipe, model = CASES[name]
        world = mix(0, recipe)
        costs = {channel: channel for channel in world.drivers}
        settings = DriverSettings(**world.roles, model=model, costs=costs)
        drivers, analysing = timed(analyse_drivers, world.table, settings)
        _, fitting = timed(fit, drivers.records, model)
        year = BudgetSettings(horizon="year")
        plan, planning = timed(analyse_budget, drivers, year)
        if recipe.regions > 1:
            freer = "between regions", timed(analyse_budget, drivers.within(by_group=True), year)[1]
        else:
            weekly = BudgetSettings(horizon="year", move_weeks=True)
            freer = "between weeks", timed(analyse_budget, drivers, weekly)[1]
        _, editing = timed(what_if, plan, {"channel_1": 0.8 * plan.planned["channel_1"]})
        print(
            f"{name}: fit {fitting:.2f} s, whole analysis {analysing:.2f} s, "
            f"plan {planning:.2f} s, {freer[0]} {freer[1]:.2f} s, edit {editing:.3f} s"
        )


if __name__ == "__main__":
    main()
