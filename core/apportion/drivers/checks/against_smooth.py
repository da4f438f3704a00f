"""How far a model that works on states lies from the smooth model."""

import numpy as np

from apportion.drivers.model import DriverModel, Estimates, lost_in
from apportion.drivers.model_choice import fit
from apportion.drivers.records import Records
from apportion.drivers.trials import trial_positions
from apportion.results import Check, Verdict
from apportion.wording import listing, outcome, percent

NAME = "Beside the smooth model"
_MOST_RECORDS = 3000  # Chosen for speed. With fewer, the smooth model's interval is only wider.
_FAR, _VERY_FAR = 0.1, 0.3
"""Judgements: the share of all the effect that lies outside the smooth model's intervals."""


def lost_without(model: DriverModel) -> Estimates:
    """Each driver's Type 1 contribution on the data basis, in the order of `model.neutral`."""
    return Estimates(lost_in(model, ({name: level} for name, level in model.neutral.items())))


def against_smooth(model: DriverModel, records: Records) -> list[Check]:
    if all(model.steps(name) is None for name in records.settings.drivers):
        return []
    some = trial_positions(records, _MOST_RECORDS)
    smooth = lost_without(fit(records.subset(some), "smooth", quick=True))
    return [gap_check(list(model.neutral), lost_without(model.within(some)), smooth)]


def gap_check(drivers: list[str], network: Estimates, smooth: Estimates) -> Check:
    lower, upper = smooth.interval(0.95)
    outside = np.abs(network.value - network.value.clip(lower, upper))
    whole = max(np.abs(smooth.value).sum(), (upper - lower).sum() / 2) or 1.0
    if outside.sum() < _FAR * whole:
        return Check(NAME, "pass", "The network's contributions are near the smooth model's.")
    worst = [j for j in np.argsort(-outside)[:3] if outside[j] > 0.1 * outside.max()]
    cases = (
        f"{drivers[j]} {outcome(network.value[j])} against {outcome(smooth.value[j])}"
        for j in worst
    )
    gap = np.abs(network.value - smooth.value).sum() / whole
    seen = (
        f"The network is far from the smooth model: they differ by {percent(gap)} of the drivers' "
        f"effect. As Type 1, it gives {listing(cases)}."
    )
    verdict: Verdict = "fail" if outside.sum() > _VERY_FAR * whole else "review"
    advice = "Use the smooth model, or the structured learner with more states."
    return Check(NAME, verdict, seen, advice, setting="model")
