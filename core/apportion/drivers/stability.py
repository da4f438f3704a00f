"""How each driver's return, or contribution, moves as the last periods are dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apportion.arrays import Flags, Floats
from apportion.drivers.model import DriverModel, Estimates, lost_in
from apportion.drivers.model_choice import Refits
from apportion.drivers.records import Records
from apportion.drivers.trials import known_by_then, shortened, still_drivers

_QUICK_FIT_ERROR = 0.35
"""How far a quick fit may stray from a full one on the same records, in posterior deviations.

On simulated mixes the root mean square is 0.2, with tails heavier than a normal's.
"""
_BEYOND_CHANCE = 2.5  # Standard errors. About one move in eighty is so large by chance.


@dataclass(frozen=True, eq=False)
class Stability:
    """Arrays have a row for each number of dropped periods, and a column a driver."""

    dropped: tuple[int, ...]
    """The first is 0."""
    drivers: tuple[str, ...]
    """The paid ones, if any are."""
    is_roi: bool
    """Otherwise the estimates are Type 1 contributions."""
    estimates: Floats
    """Unknown for a driver that had not begun."""
    lower: Floats
    upper: Floats
    weights: Floats
    """What turns an estimate into the target a record: the mean cost, or 1."""
    beyond_chance: Flags
    is_sample: bool

    @property
    def moves(self) -> Floats:
        """Each estimate's move as a share of all of them together, so ROIs count by their spend."""
        parts = self.estimates * self.weights
        shares: Floats = np.nan_to_num(np.abs(parts - parts[0])) / (np.nansum(abs(parts[0])) or 1)
        return shares


def stability(refits: Refits) -> Stability:
    records, kept = refits.records, shortened(refits.records)
    drivers = [name for name in records.settings.drivers if name in records.unit_costs]
    drivers = drivers or list(records.settings.drivers)
    parts = [known_by_then(records, positions) for positions in kept.values()]
    answers = [
        _answers(refits.on(positions), part, drivers)
        for positions, part in zip(kept.values(), parts, strict=True)
    ]
    lower, upper = np.swapaxes([each.interval(records.settings.level) for each in answers], 0, 1)
    beyond_chance = [
        _differs(answer, answers[0]) & ~np.isin(drivers, _tested_since(part, records))
        for answer, part in zip(answers, parts, strict=True)
    ]
    return Stability(
        dropped=tuple(kept),
        drivers=tuple(drivers),
        is_roi=bool(records.unit_costs),
        estimates=np.array([answer.value for answer in answers]),
        lower=lower,
        upper=upper,
        weights=_weights(parts[0], drivers),
        beyond_chance=np.array(beyond_chance),
        is_sample=len(parts[0]) < len(records),
    )


def _answers(model: DriverModel, records: Records, drivers: Sequence[str]) -> Estimates:
    lost = lost_in(model, ({name: model.neutral[name]} for name in drivers))
    weights = _weights(records, drivers)
    unknown = np.isin(drivers, [*still_drivers(records), *model.left_out]) | (weights <= 0)
    return Estimates(lost / np.where(unknown, np.nan, weights))


def _weights(records: Records, drivers: Sequence[str]) -> Floats:
    if not records.unit_costs:
        return np.ones(len(drivers))
    return np.array([records.unit_costs[name] * records.table[name].mean() for name in drivers])


def _differs(earlier: Estimates, later: Estimates) -> Flags:
    """Hausman's test: new records move a sound estimate by the variance that they take from it."""
    before, after = earlier.rows[1:].var(axis=0), later.rows[1:].var(axis=0)
    variance = (before - after).clip(0) + _QUICK_FIT_ERROR**2 * np.maximum(before, after)
    differs: Flags = (earlier.value - later.value) ** 2 > _BEYOND_CHANCE**2 * variance
    return differs


def _tested_since(part: Records, records: Records) -> list[str]:
    """A lift test is meant to move its driver's estimate."""
    tests = records.settings.lift_tests
    return [test.driver for test in tests if test not in part.settings.lift_tests]
