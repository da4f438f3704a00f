"""Fits every form, weighs them by their evidence, and samples those that count."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from apportion.arrays import Floats
from apportion.drivers.records import Records
from apportion.drivers.smooth.inference.calibration import (
    calibrate,
    lift_forecasts,
    with_untested_causes,
)
from apportion.drivers.smooth.inference.checks import (
    convergence_check,
    lift_checks,
    outlier_check,
    sampling_check,
    unused_range_check,
)
from apportion.drivers.smooth.inference.collapsed_likelihood import CollapsedLikelihood
from apportion.drivers.smooth.inference.gauss_newton import ModeSearch
from apportion.drivers.smooth.inference.gibbs import sample
from apportion.drivers.smooth.inference.group_effects import with_group_effects
from apportion.drivers.smooth.inference.model_selection import (
    HOPELESS,
    FitEffort,
    log_posteriors,
    searched_forms,
)
from apportion.drivers.smooth.inference.resuming import kept, resumed
from apportion.drivers.smooth.inference.shape_basis import ShapeProposal, proposal_for
from apportion.drivers.smooth.model.forms import ModelForm, forms_for
from apportion.drivers.smooth.prediction.fitted import SmoothModel
from apportion.drivers.smooth.prediction.posterior import FormPosterior
from apportion.drivers.trials import is_costly
from apportion.results import Check, Progress, no_progress
from apportion.threads import each_of, one_thread

DRAWS = 400
_LEAST_WEIGHT = 0.05
_LONGER = 3  # Chains that mix slowly mostly have half the draws that they need, or more.
_FULL = FitEffort(steps=10, tolerance=0.15, candidates=1024, sweeps=150, averages=True)
_QUICK = FitEffort(steps=5, tolerance=0.6, candidates=256, sweeps=36, averages=False)
_FEW_SHAPES, _MANY_RECORDS, _MANY_DRIVERS = 12, 5000, 50
"""Many records leave a curve little freedom, one of many is small, and a resumed fit checks."""


@one_thread()
def fit_smooth(
    records: Records,
    progress: Progress = no_progress,
    *,
    quick: bool = False,
    form: ModelForm | None = None,
    start: ModeSearch | None = None,
) -> SmoothModel:
    """`quick` fits less precisely, as for scoring on held-out records. `form` skips the others.

    `start` is that form's mode on records among which these are.
    """
    effort = _QUICK if quick else _FULL
    if start or len(records) > _MANY_RECORDS:
        effort = effort._replace(shapes=_FEW_SHAPES)
    if len(records.settings.drivers) > _MANY_DRIVERS:
        effort = effort._replace(shapes=_FEW_SHAPES, candidates=effort.candidates // 2)
        effort = effort._replace(offered=effort.offered // 2) if quick else effort
    if form and start:
        searches = {form: resumed(start, records)}
    else:
        searches = searched_forms(records, [form] if form else forms_for(records), progress, effort)
    gaps = dict(zip(searches, -log_posteriors(searches), strict=True))
    leader = searches[min(gaps, key=gaps.__getitem__)]
    rivals = {form: searches[form] for form in gaps if gaps[form] <= HOPELESS * effort.averages}
    modes = {form: kept(search) for form, search in rivals.items() if is_costly(records)}
    forecasts = lift_forecasts(leader)
    if any(forecast.expected is not None for forecast in forecasts):
        progress(0.7, "Weighing the lift tests")
        for search in rivals.values():
            calibrate(search, 2 * effort.steps, effort.tolerance)
    weights = softmax(log_posteriors(rivals))
    weights[weights < _LEAST_WEIGHT] = 0
    weights /= weights.sum()

    progress(0.8, "Drawing the intervals")
    posteriors, mixing = _sampled(rivals, weights, effort)
    if any(check.verdict != "pass" for check in mixing) and not is_costly(records):
        longer = effort._replace(sweeps=_LONGER * effort.sweeps)
        posteriors, mixing = _sampled(rivals, weights, longer)
    leading = max(posteriors, key=lambda posterior: posterior.weight)
    checks = (
        *mixing,
        *convergence_check(
            float(weights @ [search.unsettled for search in rivals.values()]), leader.state
        ),
        *outlier_check(leader.state.noise, records),
        *unused_range_check(leading.encoder),
        *lift_checks(forecasts, records),
    )
    again = {"form": leading.form, "start": modes.get(leading.form)}
    return SmoothModel(records, tuple(searches), posteriors, checks, refit_options=again)


def _sampled(
    rivals: Mapping[ModelForm, ModeSearch], weights: Floats, effort: FitEffort
) -> tuple[tuple[FormPosterior, ...], list[Check]]:
    """The forms that have weight, and in a full fit how well the leading one's chains mixed."""
    counts = np.diff(np.rint(DRAWS * weights.cumsum()), prepend=0).astype(int)
    weighted = [
        (form, search, weight, count)
        for (form, search), weight, count in zip(rivals.items(), weights, counts, strict=True)
        if weight
    ]
    is_large = len(weighted) > 1 and is_costly(weighted[0][1].state.problem.encoder.records)
    sampled = list(each_of(lambda each: _posterior(*each, effort), weighted, in_parallel=is_large))
    leading, chains = max(sampled, key=lambda pair: pair[0].weight)
    mixing = sampling_check(chains, leading.encoder.variables, leading.term_evidence)
    return tuple(posterior for posterior, _ in sampled), list(mixing) if effort.averages else []


def _posterior(
    form: ModelForm, search: ModeSearch, weight: float, draws: int, effort: FitEffort
) -> tuple[FormPosterior, Floats]:
    """With the chains of its drivers' effects."""
    state, rng = search.state, np.random.default_rng(0)
    places = {t.variables[0]: place for t, place in state.places.items() if t.kind == "latents"}

    def proposal(j: int) -> ShapeProposal:
        place = places.get(j, slice(0))
        covariance = search.covariance[place, place]
        return proposal_for(state, j, covariance, effort.candidates, effort.shapes)

    is_large = is_costly(state.problem.encoder.records)
    made = each_of(proposal, state.latents, in_parallel=is_large)
    proposals = dict(zip(state.latents, made, strict=True))
    collapsed = CollapsedLikelihood.of(
        with_untested_causes(state), {j: proposal.shapes for j, proposal in proposals.items()}
    )
    sweeps = max(_QUICK.sweeps, round(effort.sweeps * weight**0.5))
    drawn = sample(collapsed, proposals, draws, sweeps, effort.offered, rng)
    latent_draws = drawn.latents
    weighed = {t: search.term_evidence[t] for t in state.terms if t in search.term_evidence}
    for term, found in weighed.items():
        # A free-form curve follows the mode's carry-over, of which the sampler then learns little.
        if term.kind == "bends" and found.chance > 0.5 and (j := term.variables[0]) in places:
            covariance = search.covariance[places[j], places[j]]
            latent_draws[j] = rng.multivariate_normal(state.latents[j], covariance, draws)
    coefficients, levels = collapsed.completed(drawn.curves, rng)
    posterior = FormPosterior(
        form=form,
        weight=float(weight),
        encoder=state.problem.encoder,
        link=state.problem.link,
        inputs=state.problem.inputs,
        latents=state.latents,
        latent_draws=latent_draws,
        coefficients={t: coefficients[:, place] for t, place in collapsed.state.places.items()},
        levels=np.column_stack([levels, levels.mean(axis=1)]),
        term_evidence=weighed,
        freedom=search.freedom,
        noise=state.noise,
        prior_effects=drawn.prior_effects,
    )
    if effort.averages:  # A trial fit answers for no group.
        posterior = with_group_effects(posterior, state, rng)
    return posterior, drawn.effects
