"""The order in which each form is built up: plain curves first, then whatever they leave over."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from apportion.arrays import Ints
from apportion.drivers.records import Records
from apportion.drivers.smooth.inference.candidate_terms import (
    promising_free_forms,
    promising_locals,
    promising_pairs,
    promising_products,
    promising_step,
    with_best_carry_over,
)
from apportion.drivers.smooth.inference.gauss_newton import ModeSearch
from apportion.drivers.smooth.inference.linearisation import State, first_state
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.inputs import CHUNK, Encoder
from apportion.drivers.smooth.model.links import family_of
from apportion.drivers.smooth.model.parameters import Problem
from apportion.drivers.smooth.model.terms import plain_terms, time_terms
from apportion.results import Progress

HOPELESS = 15.0
"""A gap in log evidence that further steps are not expected to close."""
_FAINT = 1e-4
"""The prior variance with which a doubtful term enters."""
_TELLING_GAIN = 0.15
"""Per record: enough to cut the noise by a quarter, and so to uncover finer terms."""
_RUN = 60


class FitEffort(NamedTuple):
    steps: int
    tolerance: float
    candidates: int
    sweeps: int
    averages: bool
    """Whether both kinds of start are tried and the forms averaged, or the best form alone kept."""


def searched_forms(
    records: Records, forms: Sequence[ModelForm], progress: Progress, effort: FitEffort
) -> dict[ModelForm, ModeSearch]:
    """Every form at its mode. Where records are many, forms are compared on a sample."""
    rows = _sample_of(records)
    searches = _compared(records, forms, rows, progress, effort)
    if rows is None:
        return searches

    progress(0.6, "Fitting all the records")
    winner = max(searches, key=lambda form: searches[form].evidence)
    whole = ModeSearch(_reread(searches[winner].state, from_zero=winner.from_zero))
    # The losers are kept by name alone, with no evidence, to free their features.
    searches = dict.fromkeys(searches, ModeSearch(whole.state))
    _offer(whole, effort._replace(steps=min(effort.steps, 4)), trial_steps=1)
    return searches | {winner: whole}


def _compared(
    records: Records,
    forms: Sequence[ModelForm],
    rows: Ints | None,
    progress: Progress,
    effort: FitEffort,
) -> dict[ModelForm, ModeSearch]:
    family = family_of(records.target)
    encoders = {sized: Encoder.of(records, sized=sized) for sized in {form.sized for form in forms}}
    searches = {}
    for done, form in enumerate(forms):
        progress(0.5 * done / len(forms), "Learning curves and carry-over")
        searches[form] = _plain(
            _part(first_state(encoders[form.sized], form, family), rows), effort
        )

    progress(0.5, "Looking for bends and interactions")
    best = -np.inf
    ranked = sorted(forms, key=lambda form: -searches[form].evidence)
    if not effort.averages:
        ranked = [form for form in ranked if form is next(f for f in ranked if f.link == form.link)]
    for form in ranked:
        _widen(searches[form], effort, rival=best)
        best = max(best, searches[form].evidence)
    for form in forms:
        search = searches[form]
        contends = effort.averages and search.evidence > best - HOPELESS
        if contends and _starts_active(search.state.problem):
            searches[replace(form, from_zero=True)] = _from_zero(search, rows, effort)
    return searches


def _plain(state: State, effort: FitEffort) -> ModeSearch:
    search = ModeSearch(state)
    search.run(3, effort.tolerance)
    search.drop_idle_terms()
    latents = [term for term in plain_terms(state.problem.encoder) if term.kind == "latents"]
    search.state = with_best_carry_over(search.state).with_terms(latents, 1.0)
    search.run(effort.steps, 3 * effort.tolerance)
    return search


def _widen(search: ModeSearch, effort: FitEffort, rival: float = -np.inf) -> None:
    """Offers more terms for as long as they change the fit, and the form can still win."""
    for _ in range(3):
        before = search.evidence
        _offer(search, effort)
        gain = search.evidence - before
        changed = gain > max(HOPELESS, _TELLING_GAIN * len(search.state.problem.target))
        if not changed or search.evidence + gain / 2 < rival - HOPELESS:
            return


def _offer(search: ModeSearch, effort: FitEffort, trial_steps: int = 2) -> None:
    state = _rebased(search.state)
    encoder = state.problem.encoder
    pairs = promising_pairs(state)
    offered = promising_free_forms(state) + pairs + promising_products(state, pairs)
    offered += promising_locals(state) + promising_step(state)
    # Time's many features are costly on a large table, and its sample has already judged them.
    if len(state.problem.inputs) <= CHUNK:
        offered = time_terms(encoder, state.problem.inputs) + offered
    present = {(term.kind, term.variables) for term in state.terms}
    new = {(t.kind, t.variables): t for t in offered if (t.kind, t.variables) not in present}
    search.term_evidence = {
        t: s for t, s in search.term_evidence.items() if (t.kind, t.variables) not in new
    }
    search.state = state.with_terms(list(new.values()), _FAINT)
    search.run(trial_steps, effort.tolerance)
    search.drop_idle_terms()
    search.run(effort.steps, effort.tolerance)


def _rebased(state: State) -> State:
    """Carry-over narrows a driver's range, and a free-form curve must not bend outside it."""
    encoder = state.problem.encoder
    carrying = [j for j, variable in enumerate(encoder.variables) if variable.lags > 1]
    if not carrying or len(state.problem.inputs) > CHUNK:
        return state
    _, features = next(state.chunks())
    rebased = encoder.rebased({j: features.carried(j) for j in carrying})
    return state.but(problem=replace(state.problem, encoder=rebased))


def _from_zero(warm: ModeSearch, rows: Ints | None, effort: FitEffort) -> ModeSearch:
    openings = [term for term in warm.term_evidence if term.kind == "opening"]
    cold = warm.copy(_part(_reread(warm.state.without(openings), from_zero=True), rows))
    cold.term_evidence = {
        term: found for term, found in cold.term_evidence.items() if term not in openings
    }
    cold.run(effort.steps, effort.tolerance)
    if cold.evidence > warm.evidence + HOPELESS:
        _widen(cold, effort)
    return cold


def _reread(state: State, *, from_zero: bool) -> State:
    encoder = state.problem.encoder
    inputs = encoder.read(from_zero=from_zero)
    return state.but(problem=replace(state.problem, inputs=inputs, target=encoder.records.target))


def _starts_active(problem: Problem) -> bool:
    inputs = problem.inputs
    firsts = inputs.cells[np.diff(inputs.groups, prepend=-1) != 0]
    return any(
        variable.is_activity and variable.lags > 1 and series[firsts - 1].any()
        for variable, series in zip(problem.encoder.variables, inputs.series, strict=True)
    )


def _sample_of(records: Records) -> Ints | None:
    """With dates, runs of consecutive records, so that correlated noise still shows."""
    if len(records) <= CHUNK:
        return None
    run = _RUN if records.calendar else 1
    starts = np.random.default_rng(0).choice(len(records) // run, CHUNK // run, replace=False)
    rows: Ints = (run * np.sort(starts)[:, None] + np.arange(run)).ravel()
    return rows


def _part(state: State, rows: Ints | None) -> State:
    if rows is None:
        return state
    inputs, target = state.problem.inputs.take(rows), state.problem.target[rows]
    return state.but(problem=replace(state.problem, inputs=inputs, target=target))
