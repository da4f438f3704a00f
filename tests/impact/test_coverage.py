"""A small run of benchmarks/impact_coverage.py's question, which catches a badly sized interval."""

import numpy as np
import pytest
from scipy import stats

from apportion import analyses
from apportion.results import no_progress
from apportion.samples.cohort import Market, adoption
from apportion.samples.programmes import overlapping
from apportion.samples.survey import satisfaction

RUNS = 40


@pytest.mark.parametrize(
    ("key", "simulate"),
    [
        ("cohort", lambda seed: adoption(120, seed=seed, starts=(20, 22))),
        (
            "cohort",
            lambda seed: adoption(
                60, 0, seed, untreated=0, starts=(24, 24), market=Market(shocks=0)
            ),
        ),
        ("programmes", lambda seed: overlapping(150, seed=seed)),
        ("survey", lambda seed: satisfaction(150, seed)),
    ],
    ids=["cohort", "cohort with nobody untreated", "programmes", "survey"],
)
def test_errors_are_as_large_as_the_intervals_say(key, simulate):
    analysis, errors = analyses.load(key), []
    for seed in range(RUNS):
        made = simulate(seed)
        result = analysis.run(made.table, analysis.settings.parse(made.choices), no_progress)
        measured, truth = next(iter(made.truth.items()))
        row = result.row(*measured)
        errors.append((row.estimate - truth) / (row.upper - row.lower) * 2 * 1.96)
    lowest, highest = stats.chi2.interval(0.999, RUNS)
    assert lowest < np.square(errors).sum() < highest
