"""Lift tests as observations of the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from apportion.arrays import Flags, Floats
from apportion.drivers.lift_tests import LiftTest
from apportion.drivers.records import Records
from apportion.drivers.smooth.model.inputs import Encoder, Inputs
from apportion.drivers.smooth.model.period_days import PeriodDays

_LEAST_OVERLAP = 0.5
_LEAST_PATTERN = 0.25
"""Spend that is left after a cut shows its pattern if it is at least this share of the cut."""
_LEAST_SEEN = 0.05
"""Keeps a very late peak from multiplying a test's lift without bound."""
_ROUNDING = 1.02
"""A test's stated spend may be a little more than the table shows."""


@dataclass(frozen=True, eq=False)
class PlacedTest:
    """The records that a test touched, as they were and as they would have been without it."""

    test: LiftTest
    variable: int
    recorded: Inputs
    untested: Inputs
    direction: float
    """1, or -1 where the table cannot include the change, so that it is put on top instead."""
    overlap: float
    """The share of the test's periods and groups that are among the records."""

    @property
    def error(self) -> float:
        width = self.test.upper - self.test.lower
        return float(width / 2 / ndtri((1 + self.test.level) / 2))

    def share_seen(self, encoder: Encoder, latents: Mapping[int, Floats]) -> float:
        """The share of the lift that falls in the records, and not after them or in gaps."""
        variable = encoder.variables[self.variable]
        assert variable.response
        recorded, untested = (
            inputs.windows(self.variable, variable.lags)
            for inputs in (self.recorded, self.untested)
        )
        change = recorded - untested
        carried = variable.response.carried(change, latents[self.variable])
        return self.overlap * max(float(carried.sum() / change[:, 0].sum()), _LEAST_SEEN)


def placed_test(test: LiftTest, encoder: Encoder, inputs: Inputs) -> PlacedTest | None:
    """None where the test cannot be placed among the records."""
    days, names = PeriodDays.of(encoder.records), [variable.name for variable in encoder.variables]
    if days is None or test.driver not in names:
        return None
    j = names.index(test.driver)
    variable = encoder.variables[j]
    records, (first, stop) = encoder.records, test.periods_in(days.calendar)
    tested = _tested_groups(test, records)
    since = tested[records.group_codes] & (inputs.periods >= first)
    during = since & (inputs.periods < stop)
    seen = records.sizes[records.group_codes[during]].sum()
    overlap = float(seen / records.sizes[tested].sum() / (stop - first))
    if variable.response is None or overlap < _LEAST_OVERLAP:
        return None

    cells = inputs.cells[during]
    units = variable.unit * (inputs.sizes[during] if variable.per_size else np.ones(len(cells)))
    is_spend = variable.response.curve == "saturating"
    if is_spend and test.driver in records.national:
        units = units * records.national.shares[records.table.index[during]]
    series = inputs.series[j].copy()
    change, spent = test.spend_change * overlap, float(series[cells] @ units)
    direction = -1.0 if is_spend and change > _ROUNDING * spent else 1.0
    if is_spend and direction > 0 and spent > _LEAST_PATTERN * -change:
        series[cells] *= max(1 - change / spent, 0)
    else:
        series[cells] -= direction * change / units.sum()
    touched = since & (inputs.periods < stop + variable.lags - 1)
    recorded = inputs.take(np.flatnonzero(touched))
    untested = replace(
        recorded,
        series=[series if k == j else other for k, other in enumerate(inputs.series)],
        unsteered={j: inputs.series[j]},
    )
    return PlacedTest(test, j, recorded, untested, direction, overlap)


def _tested_groups(test: LiftTest, records: Records) -> Flags:
    """By the group's code."""
    if records.settings.group is None or not test.groups:
        return np.ones(len(records.sizes), bool)
    return records.table[records.settings.group].cat.categories.isin(test.groups)


def with_tests_undone(inputs: Inputs, tests: Sequence[PlacedTest]) -> Inputs:
    """A test moves spend by decree, so whatever usually moves with that spend stays behind."""
    unsteered: dict[int, Floats] = {}
    for experiment in tests:
        j = experiment.variable
        change = inputs.series[j] - experiment.untested.series[j]
        unsteered[j] = unsteered.get(j, inputs.series[j]) - change * (experiment.direction > 0)
    return replace(inputs, unsteered=unsteered)
