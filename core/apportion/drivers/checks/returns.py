"""Whether the paid drivers' returns can be believed, and how much of them the data showed."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from apportion.drivers.funnel.checks import ABOUT_LINKS
from apportion.drivers.measures.contributions import Contributions
from apportion.drivers.measures.roi_draws import Update, roi_by_period, roi_draws
from apportion.drivers.model import DriverModel, Estimates
from apportion.drivers.records import Records
from apportion.results import Check, Verdict
from apportion.tables.kinds.quantities import quantity_named
from apportion.wording import bracketed, listing, number, outcome, percent

ABOUT_RETURNS = (
    "Media share",
    "Plausible ROI",
    "Prior and data",
    "Earlier results",
    "Changing effects",
    *ABOUT_LINKS,
)
"""The names of these checks, which returns and plans repeat."""

# Judgements of what is rare in published mix models.
_MOST_MEDIA_SHARE = 0.4
_MOST_TIMES_ALL_MEDIA = 5
_MOST_MONEY_ROI = 100
_PINNED = 0.7
"""The data show a figure clearly if its 95% interval starts above this share of it."""
_MEASURE_IT = (
    "Look for a missing confounder, such as holidays or promotions, and for spend in other units. "
    "A lift test, or a range for the ROI, will settle it."
)


def return_checks(
    model: DriverModel,
    records: Records,
    source: pd.DataFrame,
    found: Contributions,
    moves: Mapping[str, Update],
) -> Iterator[Check]:
    paid = [name for name in records.unit_costs if name not in model.left_out]
    if not paid:
        return
    if found.shares_apply and found.factual > 0:
        yield _media_share(model, records, paid)
    yield _plausible_roi(model, records, source)
    if moves:
        yield _prior_check(records, moves)
    yield from _earlier_fit(records)
    if drifting := [name for name in paid if name in model.drifting]:
        yield _drift(model, records, source, drifting)


def _doubt(figure: Estimates) -> Verdict:
    """For a figure that is rare. It fails unless the data clearly show it, or have no interval."""
    (lower,), _ = figure.interval(0.95)
    return "fail" if lower < _PINNED * figure.value[0] else "review"


def _media_share(model: DriverModel, records: Records, paid: list[str]) -> Check:
    rows = model.expect([{}, {name: model.neutral[name] for name in paid}]).rows
    share = Estimates(1 - rows[:, 1:] / rows[:, :1])
    (lower,), (upper,) = share.interval(records.settings.level)
    bounds = bracketed(lower, upper, percent)
    lost = f"{percent(share.value[0])} of {records.settings.target}"
    seen = f"Without the paid drivers, {lost} would go over all the records{bounds}."
    if share.value[0] <= _MOST_MEDIA_SHARE:
        return Check("Media share", "pass", seen)
    seen += f" Over {_MOST_MEDIA_SHARE:.0%} is rare in an established business."
    return Check("Media share", _doubt(share), seen, _MEASURE_IT)


def _plausible_roi(model: DriverModel, records: Records, source: pd.DataFrame) -> Check:
    """Against the other media, which holds in any unit, and against 1 if the target is money."""
    target, paid, rois = (
        records.settings.target,
        records.unit_costs,
        roi_draws(model, records, source),
    )
    spends = np.array([records.unit_costs[name] * records.table[name].mean() for name in paid])
    usual = float(np.nan_to_num(np.abs(rois.value)) @ spends / spends.sum())
    most = _MOST_TIMES_ALL_MEDIA * usual
    if quantity_named(target) == "other_money":
        most = min(most, _MOST_MONEY_ROI)
    doubts = {
        f"{name} ({number(roi[0])})": _doubt(Estimates(roi[:, None]))
        for name, roi in zip(paid, rois.rows.T, strict=True)
        if roi[0] > max(most, records.roi_ranges.get(name, (0, 0))[1])
    }
    seen = (
        f"Before any overlap, the drivers' own ROIs average {outcome(usual)} in {target} for each "
        "1 spent"
    )
    if not doubts:
        return Check("Plausible ROI", "pass", f"{seen}, and none is far above that.")
    seen += f". Over {number(most)} is hard to believe: {listing(doubts, most=10)}."
    verdict: Verdict = "fail" if "fail" in doubts.values() else "review"
    return Check("Plausible ROI", verdict, seen, _MEASURE_IT, setting="roi_priors")


def _prior_check(records: Records, moves: Mapping[str, Update]) -> Check:
    unmoved = [name for name, update in moves.items() if update.hardly_moved]
    if not unmoved:
        return Check("Prior and data", "pass", "The data moved every ROI from its prior.")
    given = [name for name in unmoved if name in records.roi_ranges]
    pooled = [name for name in unmoved if name not in given]
    rests = {"the range that was given": given, "what is usual, and on the other channels": pooled}
    seen = " ".join(
        f"The data hardly moved the ROI of {listing(names, most=20)}. It rests on {ground}."
        for ground, names in rests.items()
        if names
    )
    advice = "Vary that spend more, run a lift test, or give a range that you can defend."
    return Check("Prior and data", "review", seen, advice, setting="roi_priors")


def _earlier_fit(records: Records) -> Iterator[Check]:
    if (earlier := records.settings.started_from) and records.roi_ranges:
        seen = f"Ranges for ROI were taken from “{earlier.name}”."
        if not earlier.shared:
            yield Check("Earlier results", "pass", f"{seen} It had other records than these.")
            return
        seen += (
            f" {earlier.shared:,} of its {earlier.records:,} records are in this table too, so the "
            "ranges were widened to what the rest can show."
        )
        advice = "The shared records still pull on where the ranges lie. One fit of all is better."
        yield Check("Earlier results", "review", seen, advice, setting="roi_priors")


def _drift(model: DriverModel, records: Records, source: pd.DataFrame, names: list[str]) -> Check:
    by_period, sentences = roi_by_period(model, records, source), []
    for name in names:
        j = list(records.unit_costs).index(name)
        known = {
            label: roi.value[j] for label, roi in by_period.items() if np.isfinite(roi.value[j])
        }
        figures = listing((f"{number(roi)} in {label}" for label, roi in known.items()), most=12)
        returned = (
            f": in {records.settings.target}, each 1 spent brought {figures}" if figures else ""
        )
        sentences.append(f"The effect of {name} changes over time{returned}.")
    advice = "To plan from how it works now, choose a recent window."
    return Check("Changing effects", "review", " ".join(sentences), advice, setting="window_from")
