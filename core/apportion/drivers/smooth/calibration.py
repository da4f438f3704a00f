"""Bringing lift tests into a fit."""

from dataclasses import replace

import numpy as np

from apportion.drivers.smooth.lifts import experiment_of, with_tests_undone
from apportion.drivers.smooth.search import Search
from apportion.drivers.smooth.terms import Prior, Term
from apportion.drivers.smooth.verdicts import Foresight


def foresights_of(search: Search) -> list[Foresight]:
    """What the records alone say of each lift test."""
    state, problem = search.state, search.state.problem
    foresights = []
    for test in problem.reader.records.settings.lift_tests:
        experiment = experiment_of(test, problem.reader, problem.inputs)
        if experiment is None:
            foresights.append(Foresight(test, None, np.nan))
            continue
        expected, slopes = state.lift(experiment)
        error = float(np.sqrt(slopes @ search.covariance @ slopes + experiment.error**2))
        foresights.append(Foresight(test, expected, (test.lift - expected) / error))
    return foresights


def calibrate(search: Search, steps: int, tolerance: float) -> None:
    """A tested driver may have a hidden twin, which moves with it but is not its effect.

    Where test and records conflict the twin takes up the difference, and so the test prevails.
    """
    state, problem = search.state, search.state.problem
    tests = problem.reader.records.settings.lift_tests
    placed = (experiment_of(test, problem.reader, problem.inputs) for test in tests)
    experiments = tuple(filter(None, placed))
    twins = [
        Term("hidden", (j,), Prior(0.5, 0.5), state.latents[j][None])
        for j in sorted({experiment.variable for experiment in experiments})
    ]
    inputs = with_tests_undone(problem.inputs, experiments)
    tested = state.but(problem=replace(problem, inputs=inputs, experiments=experiments))
    search.state = tested.with_terms(twins, 0.25)
    search.run(steps, tolerance)
