"""Incremental credit for conversions and for value, with the model's held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from apportion.arrays import Floats, Ints
from apportion.journeys import scores
from apportion.journeys.data.journeys import Journeys, require_both_outcomes, sums
from apportion.journeys.data.prepared import ChannelEstimates, Credit, PreparedJourneys
from apportion.journeys.hazard.loss import base_conversions, shares_of_conversions
from apportion.journeys.hazard.moments import SILENCE, Moments, sample_moments
from apportion.journeys.hazard.pace import SILENCES
from apportion.journeys.incremental.fitting import fit_incremental, refit
from apportion.journeys.incremental.model import IncrementalModel
from apportion.journeys.incremental.removal import remove_each, remove_from_moments
from apportion.journeys.progress import stage
from apportion.results import Progress
from apportion.stats.diagnostics import Diagnostics, diagnose

FEWEST_OUTCOMES = 20
"""Of conversions, and of the rest. With fewer, the held-out fifth has next to none."""
SCORING_SWEEPS = 30
"""Scores need only the posterior mean."""
_TRIAL_TOUCHES = 1_200_000
"""At most, in the fit that is scored. More no longer move its scores."""
_CREDIT_SWEEPS = 320
"""Intervals need the posterior's spread too."""


class IncrementalCredit(NamedTuple):
    model: IncrementalModel
    credit: Credit
    base: float
    """The conversions that are expected with no touch at all."""
    held_out: scores.Ranking
    aure: float
    by_exposure: dict[str, Floats]
    """The credit of each exposure: in conversions under "", and in value under "_value"."""
    diagnostics: Diagnostics
    """Of each channel's credit."""
    base_after_touches: float = 0.0
    """The part of the base that is a rise after any touch, which no channel gets."""

    def moved_to(
        self, credit: Credit, base: float, prepared: PreparedJourneys
    ) -> "IncrementalCredit":
        """With another credit, to which the exposures' parts then add up."""
        if credit is self.credit:
            return self
        totals = (each.estimate / prepared.scale for each in credit if each)
        by_exposure = {
            suffix: adding_up_to(total, parts, prepared.journeys.exposures.channel)
            for total, (suffix, parts) in zip(totals, self.by_exposure.items(), strict=True)
        }
        return self._replace(credit=credit, by_exposure=by_exposure, base=base)


class _Losses(NamedTuple):
    """Among the fitted journeys."""

    totals: list[ChannelEstimates]
    """In conversions, and in value if there is one."""
    by_exposure: list[Floats]
    """The same, for each exposure."""
    base: float
    slopes: sparse.csr_array
    base_after_touches: float = 0.0


def incremental_credit(prepared: PreparedJourneys, progress: Progress) -> IncrementalCredit:
    """Score a fit to four users in five, then fit to all."""
    journeys, scale = prepared.journeys, prepared.scale
    require_both_outcomes(journeys, FEWEST_OUTCOMES, "Incremental credit")
    moments = sample_moments(prepared.timelines) if prepared.timelines else None
    rows = moments.rows if moments else journeys
    trial, slopes, held_out, aure = _held_out_scores(rows, progress)
    fitting = stage(progress, 0.6, 0.9)
    model = refit(trial, rows, fitting, sweeps=_CREDIT_SWEEPS, watched=slopes)
    progress(0.9, "Deleting each channel's touches")
    worths = [np.ones(len(rows))]
    if rows.value is not None:
        worths.append(expected_value(model, rows, rows.value))
    if moments:
        losses = _of_moments(model, moments, journeys, worths)
    else:
        losses = _of_journeys(model, journeys, worths)
    counted, *valued = (ChannelEstimates(scale * e, scale * error) for e, error in losses.totals)
    mean_error = np.sqrt(journeys.value_variance / journeys.conversions.sum())
    value = None
    if valued:
        estimate, error = valued[0]
        value = ChannelEstimates(estimate, np.hypot(error, counted.estimate * mean_error))
    return IncrementalCredit(
        model,
        Credit(counted, value),
        scale * losses.base,
        held_out,
        aure,
        dict(zip(("", "_value"), losses.by_exposure, strict=False)),
        diagnose((losses.slopes @ model.draws.T).T[None]),
        scale * losses.base_after_touches,
    )


def _of_journeys(model: IncrementalModel, journeys: Journeys, worths: list[Floats]) -> _Losses:
    worths = [journeys.weights * worth for worth in worths]
    removal = remove_each(model, journeys, *worths)
    by_exposure = [removal.lost * worth[journeys.exposures.journey] for worth in worths]
    base = float(journeys.weights @ removal.base_chance)
    return _Losses(removal.totals, by_exposure, base, removal.slopes)


def _of_moments(
    model: IncrementalModel, moments: Moments, journeys: Journeys, worths: list[Floats]
) -> _Losses:
    """A channel's total is shared among conversions by its part in their hazard."""
    removal = remove_from_moments(model, moments, *worths)
    shares = shares_of_conversions(moments, journeys, removal.odds, removal.odds_without)
    of, channel = journeys.exposures[:2]
    outcomes = [each for each in (journeys.conversions, journeys.value) if each is not None]
    by_exposure = [
        adding_up_to(total.estimate, shares * outcome[of], channel)
        for total, outcome in zip(removal.totals, outcomes, strict=True)
    ]
    base = base_conversions(moments, removal.odds, removal.odds_untouched)
    settled = removal.odds_untouched / _rise_after_touches(model, moments.rows)
    after_touches = base - base_conversions(moments, removal.odds, settled)
    return _Losses(removal.totals, by_exposure, base, removal.slopes, after_touches)


def _rise_after_touches(model: IncrementalModel, moments: Journeys) -> Floats:
    """Each moment's base hazard over what it is at the median silence, if that is lower."""
    if moments.traits is None or SILENCE not in moments.traits:
        return np.ones(len(moments))
    silences, curve = moments.traits[SILENCE].to_numpy(), model.mean[model.traits.silence_columns]
    median = np.quantile(silences, 0.5, weights=moments.nulls, method="inverted_cdf")
    rise = np.interp(silences, SILENCES, curve) - np.interp(median, SILENCES, curve)
    return np.asarray(np.exp(rise.clip(0)))


def adding_up_to(totals: Floats, parts: Floats, channel: Ints) -> Floats:
    """Each channel's parts, moved in proportion to their sizes, or evenly if all are zero."""
    width = len(totals)
    sizes = np.abs(parts) + (sums(channel, np.abs(parts), width) == 0)[channel]
    missing = totals - sums(channel, parts, width)
    return np.asarray(parts + missing[channel] * sizes / sums(channel, sizes, width)[channel])


def _held_out_scores(
    journeys: Journeys, progress: Progress
) -> tuple[IncrementalModel, sparse.csr_array, scores.Ranking, float]:
    """A first fit, the slopes of its credit, and its scores."""
    fitted, scored = journeys.split()
    stride = 1 if fitted.user is None else 1 + len(fitted.codes) // _TRIAL_TOUCHES
    some = fitted if stride == 1 else fitted.take(np.arange(0, len(fitted), stride))
    trial = fit_incremental(some, stage(progress, 0, 0.5), sweeps=SCORING_SWEEPS)
    progress(0.5, "Scoring the model on held-out users")
    ranked, judged = _thinned(fitted), _thinned(scored).with_ages()
    removal = remove_each(trial, ranked, ranked.weights)
    aure = scores.removal_curve(trial.predict, judged, removal.totals[0].estimate).aure
    return trial, removal.slopes, scores.ranking(scored, trial.predict(scored)), aure


def _thinned(journeys: Journeys) -> Journeys:
    """AURE averages predictions and not outcomes, so some tens of thousands of users settle it."""
    stride = 1 if journeys.user is None else max(1, len(journeys) // 30_000)
    return journeys.take(np.arange(0, len(journeys), stride))


def expected_value(model: IncrementalModel, journeys: Journeys, value: Floats) -> Floats:
    """A ridge regression of converters' values on their traits and the channels that they met."""
    exposures, counts = journeys.exposures, journeys.conversions
    column = np.minimum(model.touches.rank[exposures.channel], 50)
    met = sparse.csr_array((np.ones(len(column)), (exposures.journey, column)), (len(counts), 51))
    columns = sparse.hstack([model.traits.columns(journeys)[0], met], format="csr")
    mean, centre = value.sum() / counts.sum(), counts @ columns / counts.sum()
    weighted = sparse.diags_array(counts) @ columns
    gram = (columns.T @ weighted).toarray() - counts.sum() * np.outer(centre, centre)
    penalty = 100 * np.eye(len(gram))  # Each shifts the value by about a tenth of its spread.
    slopes = np.linalg.solve(gram + penalty, (value - mean * counts) @ columns)
    return np.asarray(mean + columns @ slopes - centre @ slopes)
