"""A refit with one more driver, a real one's values out of step, which should earn nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from apportion.arrays import Ints
from apportion.drivers.measures.contributions import Contributions
from apportion.drivers.model import DriverModel, Estimates
from apportion.drivers.model_choice import refit
from apportion.drivers.records import Records
from apportion.drivers.trials import trial_positions
from apportion.results import Check, Verdict
from apportion.wording import outcome, percent

T = TypeVar("T")


class Placebo(NamedTuple):
    earned: Estimates
    is_paid: bool


def fitted_placebo(model: DriverModel, records: Records) -> Placebo:
    settings, trial = records.settings, records.subset(trial_positions(records))
    copied = next(name for name in records.ranked if name in settings.drivers)
    placebo = max(settings.columns, key=len) + " placebo"
    fooled = refit(model, with_placebo(trial, copied, placebo))
    worth = fooled.expect([{}, {placebo: fooled.neutral[placebo]}]).rows
    return Placebo(Estimates(worth[:, :1] - worth[:, 1:]), placebo in fooled.roi_priors)


def placebo_check(placebo: Placebo, found: Contributions) -> Check:
    earned = placebo.earned
    (lower,), (upper,) = earned.interval(0.95)
    credit = np.abs(found.bases["data"].type1[0]).sum() or np.inf
    share = abs(earned.value[0]) / credit
    seen = (
        f"A made-up driver earns {outcome(earned.value[0])} a record, "
        f"{percent(share)} of what the real ones earn."
    )
    by_chance = lower <= 0 <= upper
    if placebo.is_paid and lower > 0:
        # The prior on ROI credits any spend a little, so zero is in the interval if nearly so.
        by_chance = lower < 0.05 * credit
    if share < (0.1 if by_chance else 0.05):
        return Check("Placebo driver", "pass", seen)
    verdict: Verdict = "review" if by_chance or share < 0.2 else "fail"
    advice = "Contributions of that size can be chance. Add data, or a missing confounder."
    return Check("Placebo driver", verdict, seen, advice)


def with_placebo(records: Records, copied: str, placebo: str) -> Records:
    """It is treated as the copied driver is, less any range or test, which vouch for that one."""
    settings, column = records.settings, records.table[copied]

    def alike(given: Mapping[str, T]) -> dict[str, T]:
        return {**given, placebo: given[copied]} if copied in given else {**given}

    update = {
        "drivers": (*settings.drivers, placebo),
        "kinds": alike(settings.kinds),
        "signs": alike(settings.signs),
        "no_carry_over": settings.no_carry_over + (placebo,) * (copied in settings.no_carry_over),
    }
    return replace(
        records,
        table=records.table.assign(**{placebo: column.array[_out_of_step(records)]}),
        incomplete=records.incomplete.assign(**{placebo: records.incomplete[copied]}),
        settings=settings.model_copy(update=update),
        kinds=alike(records.kinds),
        neutral=alike(records.neutral),
        unit_costs=alike(records.unit_costs),
        sized=alike(records.sized),
    )


def _out_of_step(records: Records) -> Ints:
    rows = np.arange(len(records))
    if records.settings.group:
        return np.lexsort([np.random.default_rng(0).random(len(rows)), records.group_codes])
    if records.calendar:
        # Running time backwards keeps the bursts and drift that can fool a model.
        return np.roll(rows[::-1], len(rows) // 3)
    return np.random.default_rng(0).permutation(rows)
