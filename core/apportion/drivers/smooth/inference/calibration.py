"""Bringing lift tests into a fit."""

from dataclasses import replace

import numpy as np

from apportion.drivers.smooth.inference.checks import LiftForecast
from apportion.drivers.smooth.inference.gauss_newton import ModeSearch
from apportion.drivers.smooth.inference.linearisation import State
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.lift_tests import placed_test, with_tests_undone
from apportion.drivers.smooth.model.terms import Term


def lift_forecasts(search: ModeSearch) -> list[LiftForecast]:
    """What the records alone say of each lift test."""
    state, problem = search.state, search.state.problem
    forecasts = []
    for test in problem.encoder.records.settings.lift_tests:
        placed = placed_test(test, problem.encoder, problem.inputs)
        if placed is None:
            forecasts.append(LiftForecast(test, None, np.nan))
            continue
        expected, slopes = state.lift(placed)
        error = float(np.sqrt(slopes @ search.covariance @ slopes + placed.error**2))
        forecasts.append(LiftForecast(test, expected, (test.lift - expected) / error))
    return forecasts


def calibrate(search: ModeSearch, steps: int, tolerance: float) -> None:
    """A tested driver may have a hidden cause, which moves with it but is not its effect.

    Where test and records conflict that cause takes up the difference, and so the test prevails.
    """
    state, problem = search.state, search.state.problem
    given = problem.encoder.records.settings.lift_tests
    placed = (placed_test(test, problem.encoder, problem.inputs) for test in given)
    tests = tuple(filter(None, placed))
    causes = [
        Term("hidden", (j,), priors.HIDDEN_CAUSE).anchored(state.latents)
        for j in sorted({placed.variable for placed in tests})
    ]
    # A test speaks for all the periods, unless the records show that the effect has changed.
    state = state.without(
        [
            term
            for term in state.terms
            if term.kind == "drift" and search.term_evidence[term].chance < 0.5
            if any(term.variables == cause.variables for cause in causes)
        ]
    )
    inputs = with_tests_undone(problem.inputs, tests)
    tested = state.but(problem=replace(problem, inputs=inputs, tests=tests))
    search.state = tested.with_terms(causes, 0.25)
    search.run(steps, tolerance)


def with_untested_causes(state: State) -> State:
    """They move exactly as the curves do, so they leave the mode alone and widen the posterior."""
    variables = state.problem.encoder.variables
    tested = {placed.variable for placed in state.problem.tests}
    variances = {
        Term("untested", (j,)).anchored(state.latents): (priors.UNTESTED_HIDDEN_SHARE * size) ** 2
        for term, (size, *_) in state.coefficients.items()
        if term.kind == "curve" and variables[j := term.variables[0]].cost and j not in tested
    }
    state = state.with_terms(list(variances), 1.0)
    return state.but(variances={**state.variances, **{t: v + 1e-12 for t, v in variances.items()}})
