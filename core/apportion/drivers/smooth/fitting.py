"""Fits every form, weighs them by their evidence, and samples those that count."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from apportion.arrays import Ints
from apportion.drivers.records import Records
from apportion.drivers.smooth.forms import Form, first_state, forms_for
from apportion.drivers.smooth.inputs import CHUNK, Reader
from apportion.drivers.smooth.libraries import Collapsed, library_of
from apportion.drivers.smooth.lifts import experiment_of
from apportion.drivers.smooth.links import family_of
from apportion.drivers.smooth.model import SmoothModel
from apportion.drivers.smooth.posterior import Posterior
from apportion.drivers.smooth.proposals import promising_pairs, with_best_carry_over
from apportion.drivers.smooth.sampling import sample
from apportion.drivers.smooth.search import Search
from apportion.drivers.smooth.state import Problem
from apportion.drivers.smooth.terms import Prior, Term, free_form_terms, plain_terms
from apportion.drivers.smooth.verdicts import Foresight, convergence_check, lift_checks
from apportion.results import Progress, no_progress

DRAWS = 400
_LEAST_WEIGHT = 0.03
_HOPELESS = 8.0
"""A gap in log evidence that further steps will not close."""
_FAINT = 1e-4
"""The prior variance with which a doubtful term enters."""
_RUN = 60


class _Effort(NamedTuple):
    steps: int
    tolerance: float
    candidates: int
    sweeps: int


_FULL, _QUICK = _Effort(12, 0.1, 1024, 40), _Effort(6, 0.5, 256, 10)


def fit_smooth(
    records: Records, progress: Progress = no_progress, *, quick: bool = False
) -> SmoothModel:
    """`quick` fits the same model less precisely, as for scoring on held-out records."""
    # More threads only slow down matrices this small, and would change their rounding.
    with threadpool_limits(1, "blas"):
        return _fit(records, progress, _QUICK if quick else _FULL)


def _fit(records: Records, progress: Progress, effort: _Effort) -> SmoothModel:
    searches = _searches(records, progress, effort)
    leader = max(searches.values(), key=lambda search: search.evidence)
    foresights = _foresights(leader)
    if any(foresight.expected is not None for foresight in foresights):
        progress(0.7, "Weighing the lift tests")
        for search in searches.values():
            if search.evidence > leader.evidence - 2 * _HOPELESS or search is leader:
                _calibrate(search, effort)
        searches = {
            form: search if search.state.problem.experiments else replace(search, evidence=-np.inf)
            for form, search in searches.items()
        }
    weights = softmax([search.evidence for search in searches.values()])
    weights[weights < _LEAST_WEIGHT] = 0
    weights /= weights.sum()

    progress(0.8, "Drawing the intervals")
    counts = np.diff(np.rint(DRAWS * weights.cumsum()), prepend=0).astype(int)
    posteriors = [
        _posterior(form, search, weight, count, effort)
        for (form, search), weight, count in zip(searches.items(), weights, counts, strict=True)
        if weight
    ]
    unsettled = weights @ [search.unsettled for search in searches.values()]
    checks = (*convergence_check(unsettled), *lift_checks(foresights, records))
    return SmoothModel(records, tuple(searches), tuple(posteriors), checks)


def _searches(records: Records, progress: Progress, effort: _Effort) -> dict[Form, Search]:
    """Every form at its mode. Forms are compared on a sample where records are many."""
    family = family_of(records.target)
    forms = forms_for(records, family)
    readers = {sized: Reader.of(records, sized=sized) for sized in {form.sized for form in forms}}
    rows = _sample_of(records)
    searches, problems = {}, {}
    for done, form in enumerate(forms):
        progress(0.6 * done / len(forms), "Learning curves and carry-over")
        state = first_state(readers[form.sized], form, family)
        problems[form] = state.problem
        rivals = {form: _parametric(Search(state.but(problem=_part(state.problem, rows))), effort)}
        if _starts_active(state.problem):
            cold = replace(form, from_zero=True)
            problems[cold] = replace(
                state.problem, inputs=state.problem.reader.read(from_zero=True)
            )
            warm = rivals[form]
            rivals[cold] = warm.copy(warm.state.but(problem=_part(problems[cold], rows)))
            rivals[cold].run(effort.steps, effort.tolerance)
        best = max(search.evidence for search in rivals.values())
        for search in rivals.values():
            if search.evidence > best - _HOPELESS:
                _free(search, effort)
        searches |= rivals
    if rows is None:
        return searches

    progress(0.6, "Fitting all the records")
    winner = max(searches, key=lambda form: searches[form].evidence)
    whole = Search(searches[winner].state.but(problem=problems[winner]))
    _free(whole, effort._replace(steps=2))
    return {
        form: whole if form == winner else replace(search, evidence=-np.inf)
        for form, search in searches.items()
    }


def _parametric(search: Search, effort: _Effort) -> Search:
    search.run(3, effort.tolerance)
    state = with_best_carry_over(search.state)
    latents = [term for term in plain_terms(state.problem.reader) if term.kind == "latents"]
    search.state = state.with_terms(latents, 1.0)
    search.run(effort.steps, 3 * effort.tolerance)
    return search


def _free(search: Search, effort: _Effort) -> None:
    """Offers free-form curves and interactions, again while the last offer changed the fit."""
    for _ in range(3):
        state, before = search.state, search.evidence
        present = {(term.kind, term.variables) for term in state.terms}
        offered = [*free_form_terms(state.problem.reader), *promising_pairs(state)]
        new = [term for term in offered if (term.kind, term.variables) not in present]
        renewed = {(term.kind, term.variables) for term in new}
        search.supports = {
            term: found
            for term, found in search.supports.items()
            if (term.kind, term.variables) not in renewed
        }
        search.state = state.with_terms(new, _FAINT)
        search.run(2, effort.tolerance)
        search.drop_idle_terms()
        search.run(effort.steps, effort.tolerance)
        if not _HOPELESS < search.evidence - before < np.inf:
            return


def _starts_active(problem: Problem) -> bool:
    inputs = problem.inputs
    firsts = inputs.cells[np.diff(inputs.groups, prepend=-1) != 0]
    return any(
        variable.is_activity and variable.lags > 1 and series[firsts - 1].any()
        for variable, series in zip(problem.reader.variables, inputs.series, strict=True)
    )


def _sample_of(records: Records) -> Ints | None:
    """With dates, runs of consecutive records, so that correlated noise still shows."""
    if len(records) <= CHUNK:
        return None
    run = _RUN if records.calendar else 1
    starts = np.random.default_rng(0).choice(len(records) // run, CHUNK // run, replace=False)
    rows: Ints = (run * np.sort(starts)[:, None] + np.arange(run)).ravel()
    return rows


def _part(problem: Problem, rows: Ints | None) -> Problem:
    if rows is None:
        return problem
    return replace(problem, inputs=problem.inputs.take(rows), target=problem.target[rows])


def _foresights(search: Search) -> list[Foresight]:
    """What the records alone say of each lift test."""
    state, problem = search.state, search.state.problem
    foresights = []
    for test in problem.reader.records.settings.lift_tests:
        experiment = experiment_of(test, problem.reader, problem.inputs)
        if experiment is None:
            foresights.append(Foresight(test, None, np.nan))
            continue
        expected, slopes = state.lift(experiment)
        error = np.sqrt(slopes @ search.covariance @ slopes + experiment.error**2)
        foresights.append(Foresight(test, expected, (test.lift - expected) / error))
    return foresights


def _calibrate(search: Search, effort: _Effort) -> None:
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
    tested = state.but(problem=replace(problem, experiments=experiments))
    search.state = tested.with_terms(twins, 0.25)
    search.run(2 * effort.steps, effort.tolerance)


def _posterior(form: Form, search: Search, weight: float, draws: int, effort: _Effort) -> Posterior:
    state, rng = search.state, np.random.default_rng(0)
    places = {t.variables[0]: place for t, place in state.places.items() if t.kind == "latents"}
    libraries = {}
    for j in state.latents:
        place = places.get(j, slice(0))
        libraries[j] = library_of(state, j, search.covariance[place, place], effort.candidates)
    collapsed = Collapsed.of(state, {j: library.shapes for j, library in libraries.items()})
    sweeps = max(_QUICK.sweeps, round(effort.sweeps * weight**0.5))
    drawn = sample(collapsed, libraries, draws, sweeps, rng)
    coefficients, levels = collapsed.completed(drawn.curves, rng)
    return Posterior(
        form=form,
        weight=float(weight),
        reader=state.problem.reader,
        link=state.problem.link,
        inputs=state.problem.inputs,
        latents=state.latents,
        latent_draws=drawn.latents,
        coefficients={t: coefficients[:, place] for t, place in collapsed.state.places.items()},
        levels=np.column_stack([levels, levels.mean(axis=1)]),
        supports={t: search.supports[t] for t in state.terms if t in search.supports},
        freedom=search.freedom,
        noise=state.noise,
    )
