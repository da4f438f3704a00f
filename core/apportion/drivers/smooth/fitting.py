"""Fits every form, weighs them by their evidence, and samples those that count."""

import numpy as np
from scipy.special import softmax

from apportion.drivers.records import Records
from apportion.drivers.smooth.calibration import calibrate, foresights_of
from apportion.drivers.smooth.forms import Form, forms_for
from apportion.drivers.smooth.libraries import Collapsed, library_of
from apportion.drivers.smooth.model import SmoothModel
from apportion.drivers.smooth.posterior import Posterior
from apportion.drivers.smooth.sampling import sample
from apportion.drivers.smooth.search import Search
from apportion.drivers.smooth.stages import HOPELESS, Effort, searched_forms
from apportion.drivers.smooth.verdicts import convergence_check, freak_check, lift_checks
from apportion.drivers.threads import one_thread
from apportion.results import Progress, no_progress

DRAWS = 400
_LEAST_WEIGHT = 0.03
_FULL = Effort(steps=10, tolerance=0.15, candidates=1024, sweeps=32, averages=True)
_QUICK = Effort(steps=5, tolerance=0.6, candidates=256, sweeps=8, averages=False)


@one_thread()
def fit_smooth(
    records: Records,
    progress: Progress = no_progress,
    *,
    quick: bool = False,
    form: Form | None = None,
) -> SmoothModel:
    """`quick` fits less precisely, as for scoring on held-out records. `form` skips the others."""
    forms = [form] if form else forms_for(records)
    effort = _QUICK if quick else _FULL
    searches = searched_forms(records, forms, progress, effort)
    leader = max(searches.values(), key=lambda search: search.evidence)
    least = leader.evidence - HOPELESS * effort.averages
    rivals = {form: search for form, search in searches.items() if search.evidence >= least}
    foresights = foresights_of(leader)
    if any(foresight.expected is not None for foresight in foresights):
        progress(0.7, "Weighing the lift tests")
        for search in rivals.values():
            calibrate(search, 2 * effort.steps, effort.tolerance)
    weights = softmax([search.evidence for search in rivals.values()])
    weights[weights < _LEAST_WEIGHT] = 0
    weights /= weights.sum()

    progress(0.8, "Drawing the intervals")
    counts = np.diff(np.rint(DRAWS * weights.cumsum()), prepend=0).astype(int)
    posteriors = [
        _posterior(form, search, weight, count, effort)
        for (form, search), weight, count in zip(rivals.items(), weights, counts, strict=True)
        if weight
    ]
    checks = (
        *convergence_check(float(weights @ [search.unsettled for search in rivals.values()])),
        *freak_check(leader.state.noise, records),
        *lift_checks(foresights, records),
    )
    return SmoothModel(records, tuple(searches), tuple(posteriors), checks)


def _posterior(form: Form, search: Search, weight: float, draws: int, effort: Effort) -> Posterior:
    state, rng = search.state, np.random.default_rng(0)
    places = {t.variables[0]: place for t, place in state.places.items() if t.kind == "latents"}
    libraries = {}
    for j in state.latents:
        place = places.get(j, slice(0))
        libraries[j] = library_of(state, j, search.covariance[place, place], effort.candidates)
    collapsed = Collapsed.of(state, {j: library.shapes for j, library in libraries.items()})
    sweeps = max(_QUICK.sweeps, round(effort.sweeps * weight**0.5))
    drawn = sample(collapsed, libraries, draws, sweeps, rng)
    latent_draws = drawn.latents
    for term, found in search.supports.items():
        # A free-form curve follows the mode's carry-over, of which the sampler then learns little.
        if term.kind == "bends" and found.chance > 0.5 and (j := term.variables[0]) in places:
            covariance = search.covariance[places[j], places[j]]
            latent_draws[j] = rng.multivariate_normal(state.latents[j], covariance, draws)
    coefficients, levels = collapsed.completed(drawn.curves, rng)
    return Posterior(
        form=form,
        weight=float(weight),
        reader=state.problem.reader,
        link=state.problem.link,
        inputs=state.problem.inputs,
        latents=state.latents,
        latent_draws=latent_draws,
        coefficients={t: coefficients[:, place] for t, place in collapsed.state.places.items()},
        levels=np.column_stack([levels, levels.mean(axis=1)]),
        supports={t: search.supports[t] for t in state.terms if t in search.supports},
        freedom=search.freedom,
        noise=state.noise,
    )
