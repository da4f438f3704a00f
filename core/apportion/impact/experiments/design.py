"""Who was in which arm, and which rows belong together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from apportion import wording
from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.experiments.settings import MOST_ARMS, ExperimentSettings
from apportion.impact.experiments.units import randomised_column
from apportion.impact.timeline import Timeline, timeline_of
from apportion.results import Check, Verdict
from apportion.tables import find_column
from apportion.tables.cells import in_parallel


@dataclass(frozen=True, eq=False)
class Design:
    arms: list[str]
    control: int
    arm: Ints
    """Each row's arm, or -1 for a row that is left out."""
    unit: Ints | None
    """Each row's unit; None where every row is a unit of its own."""
    crossed: bool
    """Whether the same units met several arms by design."""
    timeline: Timeline | None
    period: Ints | None
    start: int
    checks: list[Check]

    @cached_property
    def members(self) -> list[Ints]:
        """For each arm, its rows."""
        return in_parallel(lambda arm: np.flatnonzero(self.arm == arm), range(len(self.arms)))

    @cached_property
    def tested(self) -> list[Ints]:
        """For each arm, its rows from the start on."""
        period = self.period
        if period is None or not self.start:
            return self.members
        return [rows[period[rows] >= self.start] for rows in self.members]

    @cached_property
    def sizes(self) -> Ints:
        """The units in each arm."""
        unit = self.unit
        return np.array(
            [
                len(r) if unit is None else np.count_nonzero(np.bincount(unit[r]))
                for r in self.members
            ]
        )

    @cached_property
    def has_repeats(self) -> bool:
        """Whether units keep to one arm, and some have several rows."""
        return not self.crossed and self.sizes.sum() < sum(map(len, self.members))

    @cached_property
    def split_changes(self) -> bool:
        """Whether the arms' shares of new units differ between periods, as in a gradual rollout."""
        if self.period is None or self.crossed:
            return False
        rows = np.concatenate(self.members)
        entries = pd.DataFrame({"arm": self.arm[rows], "period": self.period[rows]})
        if self.unit is not None:
            entries = entries.groupby(self.unit[rows]).min()
        seen = entries.value_counts().unstack(fill_value=0).to_numpy()
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        degrees = (seen.shape[0] - 1) * (seen.shape[1] - 1)
        return bool(degrees and chdtrc(degrees, ((seen - expected) ** 2 / expected).sum()) < 0.001)

    @property
    def holds_totals(self) -> bool:
        """Whether there is just one row for each arm and period."""
        return self.period is not None and self.unit is self.period


def design_of(table: pd.DataFrame, settings: ExperimentSettings) -> Design:
    arm, arms, control = _arms(table, settings)
    blanks = {settings.arm: arm < 0}
    timeline, period, start = None, None, 0
    if settings.period:
        timeline = timeline_of(columns.column(table, settings.period))
        place = timeline.place(columns.column(table, settings.period))
        blanks[settings.period] = np.isnan(place)
        period = np.nan_to_num(place).astype(np.int64)
        start = timeline.period_of(settings.start) if settings.start else 0

    unit = None
    if settings.unit:
        unit = columns.identifiers(table, settings.unit)[0]
        blanks[settings.unit] = unit < 0
    kept, checks = columns.complete_rows(blanks)
    arm = arm if kept.all() else np.where(kept, arm, -1)

    crossed = False
    if settings.unit and unit is not None:
        unit = unit.clip(0)
        mixed, crossed = _in_several_arms(arm, unit, len(arms))
        if not crossed:
            checks += _unit_checks(settings.unit, unit[kept], int(mixed.sum()), chosen=True)
            arm = np.where(mixed[unit], -1, arm)
    elif not settings.independent_rows:
        name, doubts = randomised_column(_without_role(table, settings), arm, control)
        checks += doubts
        if name is not None:
            # A column that the user did not choose never takes a row out.
            unit = columns.identifiers(table, name)[0]
            unit = np.where(unit < 0, unit.max() + np.cumsum(unit < 0), unit)
            mixed = _in_several_arms(arm, unit, len(arms))[0]
            checks += _unit_checks(name, unit[kept], int(mixed.sum()), chosen=False)
    if unit is None and period is not None:
        if np.bincount((period * len(arms) + arm)[kept]).max() == 1:
            unit, crossed = period, True
            seen = "There is one row for each arm and period, so arms are paired by period."
            advice = "That assumes the arms were alike before. If not, use the cohort analysis."
            checks.append(Check("Totals only", "review", seen, advice))
        elif settings.test == "paired":
            raise InputError("A paired test needs the unit column, which says what is paired.")
    return Design(arms, control, arm, unit, crossed, timeline, period, start, checks)


def _arms(table: pd.DataFrame, settings: ExperimentSettings) -> tuple[Ints, list[str], int]:
    found = columns.labels(table, settings.arm)
    if len(found.names) > MOST_ARMS:
        raise InputError(
            f"“{settings.arm}” holds {len(found.names)} arms; the limit is {MOST_ARMS}."
        )
    found = found._replace(
        names=[*found.names, *(n for n in settings.split if found.find(n) is None)]
    )
    listed = wording.listing(f"“{name}”" for name in found.names) or "blank"
    for name in (settings.control, *settings.costs):
        if found.find(name) is None:
            raise InputError(
                f"Too little data: no row is in an arm “{name}”. The arms are {listed}."
            )
    if len(found.names) < 2:
        raise InputError(f"Too little data: the only arm is {listed}, so the split is 100% to 0%.")
    return found.codes, found.names, found.find(settings.control) or 0


def _without_role(table: pd.DataFrame, settings: ExperimentSettings) -> list["pd.Series[Any]"]:
    roles = (settings.arm, settings.period, *settings.metrics, *settings.before)
    taken = {find_column(table, name) for name in (*roles, *settings.confounders) if name}
    return [column for name, column in table.items() if name not in taken]


def _in_several_arms(arm: Ints, unit: Ints, arms: int) -> tuple[Flags, bool]:
    """For each unit whether it met several arms, and whether most did."""
    met = sum(np.bincount(unit[arm == each], minlength=unit.max() + 1) > 0 for each in range(arms))
    mixed = np.asarray(met) > 1
    return mixed, bool(mixed.sum() > np.count_nonzero(met) / 2)


def _unit_checks(name: str, unit: Ints, mixed: int, *, chosen: bool) -> list[Check]:
    units, checks = np.count_nonzero(np.bincount(unit)), []
    if units < len(unit):
        seen = f"The tests allow for {len(unit):,} rows coming from {units:,} values of “{name}”."
        advice = (
            "It is taken as the unit, since its values keep to one arm. If it was not what was "
            "randomised, choose the unit or say that the rows are independent."
        )
        checks.append(
            Check("Repeated rows", "pass", seen)
            if chosen
            else Check("Repeated rows", "review", seen, advice)
        )
    if mixed:
        values = f"{wording.count(mixed, 'value')} of “{name}” found in more than one arm."
        advice = "Check how users were assigned."
        advice += "" if chosen else " To leave them out, choose it as the unit."
        verdict: Verdict = "fail" if mixed > units / 20 else "review"
        seen = f"{'Left out' if chosen else 'Kept'} {values}"
        checks.append(Check("One arm each", verdict, seen, advice))
    return checks
