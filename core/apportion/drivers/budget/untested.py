"""Past spend as it would have been without the lift tests, so that no plan repeats a test."""

import numpy as np

from apportion.arrays import Floats
from apportion.drivers.budget.horizon import timeline_of
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.records import Records

ALWAYS_ON = 0.8
"""A judgement: the share of records in which a channel that is not flighted has spend."""
_SHOWN = 0.5
"""A judgement: how much of a test's stated change the records must show."""


def without_tests(records: Records, name: str, spend: Floats) -> tuple[Floats, list[LiftTest]]:
    """A channel's spend in every record, and the tests whose spend was set to the usual level.

    That is each group's mean in as many periods on either side. A test is left as it is if the
    records do not show its change, as with a holdout of users, or if the channel runs in flights.
    """
    spend, undone = spend.copy(), []
    for test in (test for test in records.settings.lift_tests if test.driver == name):
        first, stop = test.periods_in(timeline_of(records)[0])
        periods, codes = np.asarray(records.periods), records.group_codes
        is_there = np.full(len(spend), not test.groups)
        for group in test.groups:
            is_there[records.groups[group]] = True
        during = is_there & (first <= periods) & (periods < stop)
        near = is_there & ~during & (2 * first - stop <= periods) & (periods < 2 * stop - first)
        counts = np.bincount(codes[near], minlength=codes.max() + 1)
        during &= counts[codes] > 0
        if not during.any() or (spend[near] > 0).mean() <= ALWAYS_ON:
            continue
        units = records.table[name].to_numpy(float)
        if name in records.national:
            units = units * records.national.shares[records.table.index]
        usual_units, usual_spend = (
            (np.bincount(codes[near], each[near], len(counts)) / counts.clip(1))[codes[during]]
            for each in (units, spend)
        )
        if (units[during] - usual_units).sum() / test.spend_change > _SHOWN:
            spend[during] = usual_spend
            undone.append(test)
    return spend, undone
