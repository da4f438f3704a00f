"""The order in which each form is built up: plain curves first, then whatever they leave over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from apportion.arrays import Floats, Ints
from apportion.drivers.records import Records
from apportion.drivers.smooth.inference.candidate_terms import (
    promising_drifts,
    promising_free_forms,
    promising_locals,
    promising_pairs,
    promising_products,
    promising_step,
    with_best_carry_over,
)
from apportion.drivers.smooth.inference.gauss_newton import ModeSearch
from apportion.drivers.smooth.inference.linearisation import State, first_state
from apportion.drivers.smooth.inference.recurring_peaks import promising_peaks
from apportion.drivers.smooth.model import priors
from apportion.drivers.smooth.model.forms import ModelForm
from apportion.drivers.smooth.model.inputs import CHUNK, Encoder
from apportion.drivers.smooth.model.parameters import Problem
from apportion.drivers.smooth.model.terms import holiday_terms, plain_terms, time_terms
from apportion.drivers.trials import is_costly
from apportion.results import Progress
from apportion.threads import each_of

HOPELESS = 15.0
"""A gap in log evidence that further steps are not expected to close."""
_CLOSE = 5.0
"""Forms within this gap of the best get variants: others would have under 1% of the weight."""
_FAINT = 1e-4
"""The prior variance with which a doubtful term enters."""
_TELLING_GAIN = 0.15
"""Per record: enough to cut the noise by a quarter, and so to uncover finer terms."""
_LITTLE_ADSTOCK = 0.07
"""With less, it cannot matter whether adstock or saturation comes first."""
_RUN = 60
_SAMPLED_VALUES, _LEAST_SAMPLE = 60_000, 3000
"""Records × variables, and records, on which the forms are compared. Chosen for speed."""
_TRYING_RECORDS, _TRYING_STRIDE = 4 * CHUNK, 6
"""Optional terms are tried on so many records, or a sixth of a larger table."""


class FitEffort(NamedTuple):
    steps: int
    tolerance: float
    candidates: int
    sweeps: int
    averages: bool
    """Whether both kinds of start are tried and the forms averaged, or the best form alone kept."""
    shapes: int = 24
    """With these, a likely curve is off by about 2% of its variation where the data say least."""
    offered: int = 24
    """Half as many take a third less time. Only the best-known curves then mix more slowly."""


def searched_forms(
    records: Records, forms: Sequence[ModelForm], progress: Progress, effort: FitEffort
) -> dict[ModelForm, ModeSearch]:
    """Every form at its mode. Where records are many, forms are compared on a sample."""
    sizings, is_huge = {form.sized for form in forms}, len(records) > CHUNK
    made = each_of(lambda sized: Encoder.of(records, sized=sized), sizings, in_parallel=is_huge)
    encoders = dict(zip(sizings, made, strict=True))
    variables = len(records.settings.drivers) + len(records.settings.confounders)
    most = min(max(_SAMPLED_VALUES // variables, _LEAST_SAMPLE), CHUNK)
    rows = _sample_of(records, most, beyond=min(2 * most, CHUNK))
    firsts = each_of(
        lambda form: _part(first_state(encoders[form.sized], form), rows),
        forms,
        in_parallel=is_huge,
    )
    searches = _compared(dict(zip(forms, firsts, strict=True)), rows, progress, effort)
    if rows is None:
        return searches

    progress(0.6, "Fitting all the records")
    winner = max(searches, key=lambda form: _log_posterior(form, searches[form]))
    state = _reread(searches[winner].state, from_zero=winner.from_zero)
    # The losers are kept by name alone, with no evidence, to free their features.
    searches = dict.fromkeys(searches, ModeSearch(state))
    return searches | {winner: _on_all_records(state, effort)}


def _on_all_records(state: State, effort: FitEffort) -> ModeSearch:
    """With many records the model is close to linear around its mode, and steps are costly."""
    records = state.problem.encoder.records
    most = max(_TRYING_RECORDS, len(records) // _TRYING_STRIDE)
    rows = _sample_of(records, most, beyond=2 * _TRYING_RECORDS)
    search = ModeSearch(_part(state, rows))
    if rows is None:
        _offer(search, effort._replace(steps=2 if len(records) > _TRYING_RECORDS else 4), 1)
        return search
    search.run(1, effort.tolerance)
    _offer(search, effort._replace(steps=3), 1)
    search.state = _reread(search.state, from_zero=state.problem.inputs.from_zero)
    search.run(4, effort.tolerance)
    return search


def _compared(
    starts: dict[ModelForm, State], rows: Ints | None, progress: Progress, effort: FitEffort
) -> dict[ModelForm, ModeSearch]:
    forms, searches = list(starts), {}
    is_large = is_costly(starts[forms[0]].problem.encoder.records)
    progress(0.0, "Learning curves and carry-over")
    plain = each_of(lambda form: _plain(starts.pop(form), effort), forms, in_parallel=is_large)
    for form, search in zip(forms, plain, strict=True):
        searches[form] = search
        progress(0.5 * len(searches) / len(forms), "Learning curves and carry-over")

    progress(0.5, "Looking for bends and interactions")
    best = -np.inf
    ranked = sorted(forms, key=lambda form: -searches[form].evidence)
    # Further terms seldom change which way of sizing the groups is right.
    leaders = {form.link: searches[form].evidence for form in reversed(ranked)}
    reach = HOPELESS * effort.averages
    ranked = [form for form in ranked if searches[form].evidence >= leaders[form.link] - reach]
    widened = each_of(
        lambda form: _widened(searches[form], effort, best), ranked, in_parallel=is_large
    )
    for done, (form, search) in enumerate(zip(ranked, widened, strict=True), 1):
        progress(0.5 + 0.05 * done / len(ranked), "Looking for bends and interactions")
        searches[form] = search
        # Forms that are fitted at once must not see each other, or timing would move the answer.
        best = best if is_large else max(best, search.evidence)
    if not effort.averages:
        return searches
    progress(0.55, "Trying other kinds of carry-over")
    leading = _leading(searches)
    varied = each_of(
        lambda form: _with_variants(form, searches[form], rows, effort),
        leading,
        in_parallel=is_large,
    )
    for variants in list(varied):
        searches |= variants
    return searches


def _with_variants(
    form: ModelForm, usual: ModeSearch, rows: Ints | None, effort: FitEffort
) -> dict[ModelForm, ModeSearch]:
    """Variants that the data cannot tell apart give nearly the same answers, so one is enough."""
    searches = {form: usual}

    def likelier(rival: ModelForm, search: ModeSearch) -> ModelForm:
        searches[rival] = search
        loser, winner = sorted((form, rival), key=lambda f: _log_posterior(f, searches[f]))
        searches[loser] = ModeSearch(replace(searches[loser].state, known=None))
        return winner

    if _carried_share(usual.state) > _LITTLE_ADSTOCK:
        form = likelier(replace(form, saturates_first=True), _saturating_first(usual, effort))
    if _starts_active(usual.state.problem):
        likelier(replace(form, from_zero=True), _from_zero(searches[form], rows, effort))
    return searches


def log_posteriors(searches: Mapping[ModelForm, ModeSearch]) -> Floats:
    """Of the forms, against the likeliest."""
    scores: Floats = np.array([_log_posterior(form, search) for form, search in searches.items()])
    return scores - float(scores.max())


def _log_posterior(form: ModelForm, search: ModeSearch) -> float:
    return search.evidence + form.log_prior(search.state.problem.encoder.variables)


def _leading(searches: Mapping[ModelForm, ModeSearch]) -> list[ModelForm]:
    gaps = zip(searches, -log_posteriors(searches), strict=True)
    return [form for form, gap in gaps if gap < _CLOSE]


def _carried_share(state: State) -> float:
    """The share of the saturating drivers' effects that comes after the period of its cause."""
    carried = total = 0.0
    for term, (size, *_) in state.coefficients.items():
        if term.kind == "curve":
            variable = state.problem.encoder.variables[j := term.variables[0]]
            if variable.saturates and variable.response and variable.response.adstock:
                carried += abs(size) * (1 - variable.response.adstock.weights(state.latents[j])[0])
                total += abs(size)
    return carried / total if total else 0.0


def _saturating_first(usual: ModeSearch, effort: FitEffort) -> ModeSearch:
    problem = usual.state.problem
    problem = replace(problem, encoder=problem.encoder.saturating_first())
    return _continued(usual, usual.copy(usual.state.but(problem=problem)), effort)


def _continued(parent: ModeSearch, variant: ModeSearch, effort: FitEffort) -> ModeSearch:
    """A variant of a form starts from that form's mode, and is given up if it starts far behind."""
    variant.run(2, effort.tolerance)
    if variant.evidence > parent.evidence - _CLOSE:
        variant.run(effort.steps, effort.tolerance)
    return _widened(variant, effort) if variant.evidence > parent.evidence + HOPELESS else variant


def _plain(state: State, effort: FitEffort) -> ModeSearch:
    state = state.with_terms(holiday_terms(state.problem.encoder), 0.1)
    if any(variable.cost for variable in state.problem.encoder.variables):
        state = _with_seasons_held(state, effort)
    search = _with_peaks(state, effort)
    latents = [term for term in plain_terms(state.problem.encoder) if term.kind == "latents"]
    search.state = with_best_carry_over(search.state).with_terms(latents, 1.0)
    # A curve that is fitted first would bend to explain a change over time.
    search.run(1, effort.tolerance)
    search.state = search.state.with_terms(promising_drifts(search.state), _FAINT)
    search.run(effort.steps, 3 * effort.tolerance)
    return search


def _with_peaks(state: State, effort: FitEffort) -> ModeSearch:
    """Terms that could half explain a recurring peak wait until the peaks have been looked for."""
    fine = [t for t in state.terms if t.kind in ("year_detail", "shocks") and not t.is_held]
    search = ModeSearch(state.without(fine))
    search.run(3, effort.tolerance)
    if peaks := promising_peaks(search.state):
        search.state = search.state.with_terms(peaks, 1.0).with_plain_noise()
    if peaks or fine:
        search.state = search.state.with_terms(fine, 0.01)
        search.run(2, effort.tolerance)
    search.drop_idle_terms()
    return search


def _with_seasons_held(state: State, effort: FitEffort) -> State:
    """Seasons and holidays stay at least as strong as the target shows them without any driver."""
    if not state.problem.encoder.seasonality:
        return state
    search = _with_peaks(state.without([t for t in state.terms if t.kind == "curve"]), effort)
    for term in search.state.terms:
        if term.recurs and term.prior:
            found = search.term_evidence[term]
            held = replace(term, prior=priors.held(term.prior, found.chance, found.variance))
            state = state.without([term]).with_terms([held], found.variance)
    return state


def _widened(search: ModeSearch, effort: FitEffort, rival: float = -np.inf) -> ModeSearch:
    """Offers more terms for as long as they change the fit, and the form can still win."""
    for _ in range(3):
        before = search.copy(search.state)
        _offer(search, effort)
        gain = search.evidence - before.evidence
        if gain < -_CLOSE:
            # A free-form term can take over its driver's curve, and lead the steps astray.
            return before
        changed = gain > max(HOPELESS, _TELLING_GAIN * len(search.state.problem.target))
        if not changed or search.evidence + gain / 2 < rival - HOPELESS:
            break
    return search


def _offer(search: ModeSearch, effort: FitEffort, trial_steps: int = 2) -> None:
    state = _rebased(search.state)
    encoder = state.problem.encoder
    pairs = promising_pairs(state)
    offered = promising_free_forms(state) + pairs + promising_products(state, pairs)
    offered = [
        replace(t, prior=t.prior and t.prior.scaled(state.problem.scope(*t.variables)))
        for t in offered
    ]
    offered += promising_step(state) + promising_drifts(state)
    # A small sample has too little of each group.
    if len(state.problem.inputs) == len(encoder.records) or state.problem.is_chunked:
        offered += promising_locals(state)
    # Time's many features are costly on a large table, and its sample has already judged them.
    if not state.problem.is_chunked:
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
    if not carrying or state.problem.is_chunked:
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
    return _continued(warm, cold, effort)


def _reread(state: State, *, from_zero: bool) -> State:
    encoder = state.problem.encoder
    inputs = encoder.read(from_zero=from_zero)
    problem = replace(state.problem, inputs=inputs, target=encoder.records.target)
    state = state if len(inputs) == len(state.problem.inputs) else state.with_plain_noise()
    return state.but(problem=problem)


def _starts_active(problem: Problem) -> bool:
    inputs = problem.inputs
    firsts = inputs.cells[np.diff(inputs.groups, prepend=-1) != 0]
    return any(
        variable.is_activity and variable.lags > 1 and series[firsts - 1].any()
        for variable, series in zip(problem.encoder.variables, inputs.series, strict=True)
    )


def _sample_of(records: Records, most: int, beyond: int) -> Ints | None:
    """With dates, runs of consecutive records, so that correlated noise still shows."""
    if len(records) <= beyond:
        return None
    run = _RUN if records.calendar else 1
    starts = np.random.default_rng(0).choice(len(records) // run, most // run, replace=False)
    rows: Ints = (run * np.sort(starts)[:, None] + np.arange(run)).ravel()
    return rows


def _part(state: State, rows: Ints | None) -> State:
    if rows is None:
        return state
    inputs, target = state.problem.inputs.take(rows), state.problem.target[rows]
    return state.with_plain_noise().but(
        problem=replace(state.problem, inputs=inputs, target=target)
    )
