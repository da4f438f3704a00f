"""The contest's winner against the forecaster with the lowest SMAPE, in the cohort's worlds.

    python benchmarks/forecaster_contest.py [--runs 20]

"No trend of its own" is passed over wherever the contest bars it, as it would credit growth.
"""

import argparse
import zlib

import numpy as np
from impact_coverage import WORLDS

from apportion.impact import CohortSettings, analyse_cohort
from apportion.impact.baselines.forecast import FORECASTERS

KEYS = {forecaster.name: key for key, forecaster in FORECASTERS.items()}
IMPACT = "(treatment)", "impact"


def both_rules(made):
    """For each rule: its squared error, and whether its interval held the truth."""
    winner = analyse_cohort(made.table, CohortSettings.parse(made.choices))
    best = winner.contest.query("verdict != 'Ignores growth'")["smape"].idxmin()
    lowest = analyse_cohort(
        made.table, CohortSettings.parse({**made.choices, "forecaster": KEYS[best]})
    )
    truth, rows = made.truth[IMPACT], (winner.row(*IMPACT), lowest.row(*IMPACT))
    return [((row.estimate - truth) ** 2, row.lower <= truth <= row.upper) for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs, found = parser.parse_args().runs, []
    print("| World | Error of the lowest ÷ the winner's | Winner held | Lowest held |")
    print("|---|---|---|---|")
    for name, world in WORLDS["cohort"].items():
        if IMPACT in world(0, 0).truth:
            first = zlib.crc32(name.encode())
            each = [both_rules(world(seed, seed % 2)) for seed in range(first, first + runs)]
            squares, held = np.mean(each, axis=0).T
            found.append((np.sqrt(squares[1] / squares[0]), *held))
            print(f"| {name} | {found[-1][0]:.2f} | {held[0]:.0%} | {held[1]:.0%} |", flush=True)
    ratios, winner, lowest = np.transpose(found)
    held = f"{winner.mean():.1%} | {lowest.mean():.1%}"
    print(f"| **median, and means** | {np.median(ratios):.2f} | {held} |")


if __name__ == "__main__":
    main()
