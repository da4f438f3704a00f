"""The effect of a treatment that was not randomised, from something that nudged it at random."""

from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Floats, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import Estimate, bounds_text, excludes_zero, p_text
from apportion.impact.instrument import measures
from apportion.impact.instrument.settings import InstrumentSettings
from apportion.impact.instrument.weak_instruments import reduced_form
from apportion.results import Check, Progress, Result, Row, no_progress, tidy

WEAK_F = 10
"""Staiger and Stock's (1997) rule of thumb."""
_SURE_F = 20
"""Twice that, since an estimated F scatters widely."""
_SURE_F_ALONE = 105
"""Below this, one instrument's usual interval can be too narrow (Lee and others, 2022)."""
_DISAGREEING = 0.01
"""Hansen's p. Between this and the usual 0.05, the check is only for review."""
_FEW_CLUSTERS = 30
"""By rule of thumb, clustered errors are too small below this."""
_BINS = 20
"""The usual number of points in a binned scatter plot."""


@dataclass(frozen=True, kw_only=True, eq=False)
class InstrumentResult(Result):
    """The effect of a treatment, with the strength and the validity of its instruments."""

    MEASURES = measures.MEASURES

    settings: InstrumentSettings
    by_errors: pd.DataFrame
    """The effect's standard error and bounds under each kind of errors."""
    leaks: pd.DataFrame
    """The effect and its bounds, by the share of the instruments' link that takes another path."""
    bins: pd.DataFrame
    """Mean treatment and outcome, controls taken out, in bins of what the instruments predict."""


def analyse_instrument(
    table: pd.DataFrame, settings: InstrumentSettings, progress: Progress = no_progress
) -> InstrumentResult:
    """Estimate a treatment's effect by two-stage least squares.

    >>> from apportion.samples.instrument import recommendation
    >>> sample = recommendation(effect=0.05)
    >>> result = analyse_instrument(sample.table, InstrumentSettings(**sample.choices))
    >>> result.measure("effect")["estimate"].round(2).item()
    0.05
    """
    progress(0.0, "Fitting both stages")
    both, instruments, controls, cluster, checks = _arrays(table, settings)
    level, name, means = settings.level, settings.treatment, both.mean(axis=0)
    spare = len(both) - controls.shape[1] - instruments.shape[1]
    if spare < 5:
        raise InputError(
            f"Too little data: these columns need {len(both) - spare + 5} rows, and "
            f"there are {len(both)}."
        )
    controls = _basis(controls)
    left = both - controls @ (controls.T @ both)
    for column, before, after in zip((settings.outcome, name), both.T, left.T, strict=True):
        if np.linalg.norm(after) <= 1e-10 * np.linalg.norm(before):
            raise InputError(f"“{column}” is constant, or the controls fix it exactly.")
    instruments = _basis(instruments - controls @ (controls.T @ instruments))
    count = instruments.shape[1]
    if not count or np.linalg.norm(instruments.T @ left[:, 1]) < 1e-10 * np.linalg.norm(left[:, 1]):
        raise InputError(
            f"Once the controls are held, the instruments do not move “{name}” at all."
        )
    spare = len(both) - controls.shape[1] - count
    if cluster is not None and cluster.max() <= count:
        raise InputError(
            f"Too little data: “{settings.cluster}” must hold {count + 2} groups or more.",
            setting="cluster",
        )

    kinds = ["classical", "robust", *(["clustered"] if cluster is not None else [])]
    chosen = "clustered" if cluster is not None else settings.errors
    fits = {kind: _fit(left, instruments, controls.shape[1], kind, cluster) for kind in kinds}
    effect, sargan_p = fits[chosen]
    naive = _fit(left, None, controls.shape[1], chosen, cluster)[0]
    form = reduced_form(left, instruments, spare, cluster, classical=chosen == "classical")
    classical_f = reduced_form(left, instruments, spare, None, classical=True).f_statistic(0, 1)
    robust_f, safe = form.f_statistic(0, 1), form.anderson_rubin(level)
    strength = min(classical_f, robust_f)
    weak = strength < (_SURE_F_ALONE if count == 1 else _SURE_F)
    headline = measures.EFFECT.row(name, effect.value, *(safe if weak else effect.interval(level)))
    leak = form.tolerable_leak(level) if excludes_zero(headline) else 0.0
    ruled_out = form.ruled_out(level)
    hansen_p = _hansen_p(left, instruments, chosen, cluster) if count > 1 else nan
    found = [
        headline,
        naive.row(name, measures.NAIVE_EFFECT, level),
        measures.FIRST_STAGE_F.row(name, classical_f),
        *(
            [measures.SARGAN_P.row(name, sargan_p), measures.HANSEN_P.row(name, hansen_p)]
            if count > 1
            else []
        ),
        measures.EFFECT_WEAK_SAFE.row(name, effect.value, *safe),
        *([measures.EFFECTS_RULED_OUT.row(name, nan, *ruled_out)] if ruled_out else []),
        measures.STANDARD_ERROR.row(name, effect.error),
        measures.ROBUST_F.row(name, robust_f),
        measures.TOLERABLE_LEAK.row(name, leak),
    ]
    checks += [_strength_check(strength), _exclusion_check(hansen_p, leak, settings)]
    if cluster is not None and cluster.max() + 1 < _FEW_CLUSTERS:
        seen = f"With only {cluster.max() + 1} groups, the interval may be too narrow."
        checks.append(Check("Clusters", "review", seen, "Gather more groups."))
    shares = np.linspace(-0.25, 1.25, 31)
    bounded = ["estimate", "lower", "upper"]
    by_errors = [(*fit.with_bounds(level), fit.error) for fit, _ in fits.values()]
    leaks = [form.effect(share).with_bounds(level) for share in shares]
    return InstrumentResult(
        table=tidy(found),
        checks=tuple(checks),
        summary=_failures_text(strength, hansen_p, count)
        + _summary(headline, naive, ruled_out, settings),
        claim="assumed",
        settings=settings,
        by_errors=pd.DataFrame(by_errors, kinds, [*bounded, "standard_error"]),
        leaks=pd.DataFrame(leaks, shares, bounded),
        bins=_bins(left + means, instruments @ form.slopes[1]),
    )


def _arrays(
    table: pd.DataFrame, settings: InstrumentSettings
) -> tuple[Floats, Floats, Floats, Ints | None, list[Check]]:
    """Outcome and treatment, instruments, controls and clusters, on the rows that have them all."""
    pair = (settings.outcome, settings.treatment)
    columns.require_one_role_each(table, [*pair, *settings.instruments, *settings.controls])
    values = {name: columns.numbers(table, name)[:, None] for name in pair}
    for name in (*settings.instruments, *settings.controls):
        values[name] = columns.regressors(table, name).to_numpy(float)
    blanks = {name: np.isnan(each.sum(axis=1)) for name, each in values.items()}
    cluster = None
    if settings.cluster:
        cluster = columns.identifiers(table, settings.cluster)[0]
        blanks[settings.cluster] = cluster < 0
    kept, checks = columns.complete_rows(blanks)

    def standardised(names: tuple[str, ...]) -> Floats:
        stacked = np.hstack([np.zeros((kept.sum(), 0)), *(values[name][kept] for name in names)])
        varied = stacked[:, np.ptp(stacked, axis=0) > 0]
        return np.asarray((varied - varied.mean(axis=0)) / varied.std(axis=0))

    both = np.hstack([values[name][kept] for name in pair])
    controls = np.column_stack([np.ones(len(both)), standardised(settings.controls)])
    cluster = None if cluster is None else np.unique(cluster[kept], return_inverse=True)[1]
    return both, standardised(settings.instruments), controls, cluster, checks


def _basis(standardised: Floats) -> Floats:
    """Orthonormal columns that span the same space, so that a redundant column does no harm."""
    axes, strength, _ = np.linalg.svd(standardised, full_matrices=False)
    return axes[:, strength > 1e-8 * np.sqrt(len(axes))]


def _fit(
    both: Floats, instruments: Floats | None, controls: int, errors: str, cluster: Ints | None
) -> tuple[Estimate, float]:
    """The slope and Sargan's p, by two-stage least squares or, with no instruments, by plain."""
    from linearmodels.iv import IV2SLS

    outcome, treatment = both.T
    model = (
        IV2SLS(outcome, treatment, None, None)
        if instruments is None
        else IV2SLS(outcome, None, treatment, instruments)
    )
    options: dict[str, Any] = {"cov_type": "unadjusted" if errors == "classical" else errors}
    degrees = len(both) - controls - 1
    # The controls are already taken out, so their degrees of freedom are counted here.
    factor = len(both) / degrees
    if errors == "clustered" and cluster is not None:
        options["clusters"] = cluster
        factor = (len(both) - 1) / degrees * (cluster.max() + 1) / cluster.max()
        degrees = int(cluster.max())
    fit: Any = model.fit(**options)
    slope = Estimate(
        float(fit.params.iloc[0]), float(fit.std_errors.iloc[0] * factor**0.5), degrees
    )
    several = instruments is not None and instruments.shape[1] > 1
    return slope, float(fit.sargan.pval) if several else nan


def _hansen_p(both: Floats, instruments: Floats, errors: str, cluster: Ints | None) -> float:
    """Sargan's test under the chosen errors. His own rejects sound instruments in clusters."""
    from linearmodels.iv import IVGMM

    options: dict[str, Any] = {"weight_type": "unadjusted" if errors == "classical" else errors}
    options |= {"clusters": cluster} if errors == "clustered" else {}
    fit: Any = IVGMM(both[:, 0], None, both[:, 1], instruments, **options).fit()
    return float(fit.j_stat.pval)


def _bins(both: Floats, predicted: Floats) -> pd.DataFrame:
    edges = np.unique(np.quantile(predicted, np.linspace(0, 1, _BINS + 1)[1:-1]))
    place = np.searchsorted(edges + 1e-9 * predicted.std(), predicted)
    grouped = pd.DataFrame(both, columns=["outcome", "treatment"]).groupby(place)
    return grouped.mean().assign(rows=grouped.size())


def _strength_check(strength: float) -> Check:
    seen = f"The first-stage F is {wording.number(strength)}; below {WEAK_F} an instrument is weak."
    if strength >= _SURE_F:
        return Check("Strength", "pass", seen)
    if strength >= WEAK_F:
        return Check("Strength", "review", seen, "The interval allows for its being near that.")
    advice = "The interval allows for that, but the estimate may be far off. Find a stronger one."
    return Check("Strength", "fail", seen, advice)


def _exclusion_check(p_value: float, leak: float, settings: InstrumentSettings) -> Check:
    name = "Exclusion restriction"
    room = (
        f" The conclusion holds until {wording.percent(leak)} of the link takes another path."
        if leak
        else ""
    )
    if np.isnan(p_value):
        seen = (
            f"Data cannot show that one instrument reaches “{settings.outcome}” by no other path."
        )
        return Check(name, "review", seen + room, "Judge it from how the instrument came about.")
    if p_value >= 0.05:
        return Check(name, "pass", f"The instruments agree ({p_text(p_value)}).{room}")
    seen = f"The instruments give different effects ({p_text(p_value)})."
    advice = "At least one reaches the outcome by another path. Try them one at a time."
    return Check(name, "fail" if p_value < _DISAGREEING else "review", seen, advice, "instruments")


def _failures_text(strength: float, hansen_p: float, instruments: int) -> str:
    """What fails a check comes first in the headline, which is often all that is read."""
    are = "The instrument is" if instruments == 1 else "The instruments are"
    if strength < WEAK_F:
        return f"{are} weak (F = {wording.number(strength)}), so this estimate may be far off. "
    return "The instruments disagree, so this estimate may be far off. " * (hansen_p < _DISAGREEING)


def _summary(
    effect: Row,
    naive: Estimate,
    ruled_out: tuple[float, float] | None,
    settings: InstrumentSettings,
) -> str:
    bounds = bounds_text(effect, settings.level, wording.outcome)
    amount = wording.outcome(effect.estimate, signed=True) + bounds
    plain = f"the plain slope is {wording.outcome(naive.value, signed=True)}"
    if excludes_zero(effect):
        return (
            f"One more unit of {settings.treatment} changes {settings.outcome} by {amount}; "
            f"{plain}."
        )
    only = f", and rules out only {wording.interval(*ruled_out)}" if ruled_out else ""
    return (
        f"There is no clear effect of {settings.treatment} on {settings.outcome}: "
        f"{amount} a unit{only}; {plain}."
    )
