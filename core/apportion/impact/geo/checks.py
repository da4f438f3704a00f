"""Reasons to trust a synthetic control, or not to."""

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags
from apportion.impact.estimates import FEWEST_PEERS, Estimate
from apportion.impact.geo.comparison import GeoComparison
from apportion.impact.timeline import Timeline
from apportion.results import Check

_UNSETTLED = 4.0
"""Of the expected variance. Errors twice as large as the history foretold; a judgement."""


def comparison_checks(comparison: GeoComparison, timeline: Timeline, during: Flags) -> list[Check]:
    seen = comparison.seen(during)
    lift = comparison.relative_gap(seen)
    return [
        *comparison.checks,
        *_unseen_periods(timeline, during & ~seen),
        *_history(comparison, timeline, int(during.sum())),
        _placebo_dates(comparison, timeline, lift),
        _placebo_regions(comparison.placebo_regions, lift),
    ]


def lasting_lift(comparison: GeoComparison, during: Flags, after: Flags, unit: str) -> list[Check]:
    """`after` are the periods that follow all that were counted."""
    after = comparison.seen(after)
    if not after.any():
        return []
    later, span = comparison.total(after), wording.count(int(after.sum()), unit)
    if later.p_value >= 0.05:
        return [Check("Cool-down", "pass", f"No clear lift is left in the next {span}.")]
    is_alike = later.value * comparison.total(during).value > 0
    what = "The lift went on" if is_alike else "Some of the lift was given back"
    seen = f"{what} in the next {span}: {wording.outcome(later.value, signed=True)}."
    return [Check("Cool-down", "review", seen, "Count them as a cool-down.", "cooldown")]


def _unseen_periods(timeline: Timeline, unseen: Flags) -> list[Check]:
    if not unseen.any():
        return []
    seen = (
        f"The test has too few figures in {wording.count(int(unseen.sum()), timeline.unit)}, the "
        f"first being {timeline.name(int(unseen.argmax()))}. Totals give those the average lift."
    )
    return [Check("Missing periods", "review", seen, "Fill them in if you can.")]


def _history(comparison: GeoComparison, timeline: Timeline, length: int) -> list[Check]:
    history = comparison.fit.history
    seen = (
        f"The control is fitted to {wording.count(len(history), timeline.unit)} from "
        f"{timeline.name(history[0])}, for a test of {length:,}."
    )
    if len(history) >= length:
        return [Check("History", "pass", seen)]
    advice = "Add history: regions may drift apart in ways that so short a one cannot show."
    return [Check("History", "review", seen, advice)]


def _placebo_dates(comparison: GeoComparison, timeline: Timeline, lift: Estimate) -> Check:
    name, found = "Placebo dates", comparison.placebo_lifts()
    if not found:
        return Check(name, "review", "The history is too short for a pretend test.", "Add history.")
    periods, worst = min(found, key=lambda each: each[1].p_value)
    size = wording.percent(worst.value, signed=True)
    if worst.p_value * len(found) >= 0.05:
        largest = max(abs(each.value) for _, each in found)
        seen = (
            f"No clear lift shows in {wording.count(len(found), 'pretend test')} before the start. "
            f"The largest gap is {wording.percent(largest)}."
        )
        return Check(name, "pass", seen)
    seen = f"A pretend test from {timeline.name(periods[0])} shows a lift of {size}."
    grave = worst.p_value * len(found) < 0.005 and abs(worst.value) > abs(lift.value) / 4
    advice = "Nothing had happened yet, so the control may be off by as much. Check the dates."
    return Check(name, "fail" if grave else "review", seen, advice)


def _placebo_regions(regions: pd.DataFrame, lift: Estimate) -> Check:
    name = "Placebo regions"
    if len(regions) < FEWEST_PEERS // 2:
        seen = "There are too few control regions to see how far such regions stray by chance."
        return Check(name, "review", seen, "The interval rests mostly on the history.")
    scores = (regions["gap"] / regions["error"]).abs()
    seen = (
        f"Taken in turn as treated, {int((scores >= abs(lift.value / lift.error)).sum()):,} of "
        f"{len(regions):,} control regions show a lift as clear as the test's."
    )
    if np.mean(scores**2) < _UNSETTLED:
        return Check(name, "pass", seen)
    advice = "The controls were far less steady than before, and the interval is wider for it."
    return Check(name, "review", seen, advice)
