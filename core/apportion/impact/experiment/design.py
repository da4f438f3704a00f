"""Who was in which arm, and which rows belong together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.estimates import sums_by
from apportion.impact.experiment.arms import arms_of
from apportion.impact.experiment.robots import robots_by_activity, robots_by_rows
from apportion.impact.experiment.settings import ExperimentSettings
from apportion.impact.experiment.totals import Totals, totals_in
from apportion.impact.experiment.units import UnitSearch, search_for_units
from apportion.impact.repeats import copies_guess, copies_in
from apportion.impact.timeline import Timeline, timeline_of
from apportion.results import Check, Guess, Verdict
from apportion.stats.contingency import independence_p
from apportion.tables import find_column
from apportion.tables.read.cells import in_parallel

MISMATCH_P = 0.001
"""The usual level for a sample ratio mismatch: every test is checked, so alarms must be rare."""


@dataclass(frozen=True, eq=False)
class Design:
    arms: list[str]
    control: int
    arm: Ints
    """Each row's arm, or -1 for a row that is left out."""
    timeline: Timeline | None
    period: Ints | None
    start: int
    size_column: str | None
    size: Floats | None
    """The units in each row, where a column counts them."""
    checks: tuple[Check, ...]
    guesses: tuple[Guess, ...]
    unit: Ints | None = None
    """Each row's unit, or the stratum of a total; None where every row stands alone."""
    crossed: bool = False
    """Whether the same units met several arms by design."""
    holds_totals: bool = False
    """Whether the rows are totals, such as one for each arm and day."""
    previous: Ints | None = None
    """For dated totals: the row before each in its arm and segment, or -1 for the first."""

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
        if self.holds_totals and self.size is not None and self.unit is not None:
            size, strata = np.nan_to_num(self.size), self.unit
            seen = [sums_by(strata[rows], size[rows], strata.max() + 1) for rows in self.tested]
            return independence_p(np.array(seen)) < MISMATCH_P
        if self.period is None or self.crossed or self.holds_totals:
            return False
        rows = np.concatenate(self.members)
        entries = pd.DataFrame({"arm": self.arm[rows], "period": self.period[rows]})
        if self.unit is not None:
            entries = entries.groupby(self.unit[rows]).min()
        return independence_p(entries.value_counts().unstack(fill_value=0).to_numpy()) < MISMATCH_P

    @cached_property
    def headcounts(self) -> Ints:
        """The units in each arm, also where rows are totals of them."""
        if not self.holds_totals or self.size is None:
            return self.sizes
        return np.array([round(np.nansum(self.size[rows])) for rows in self.tested])

    def compares_within_periods(self, settings: ExperimentSettings) -> bool:
        return self.split_changes and settings.test in ("auto", "welch") and settings.per == "row"

    def never_beside_control(self, arm: int) -> InputError:
        return InputError(
            f"“{self.arms[arm]}” never ran at the same time as the control, so it cannot be "
            "told from a change over time. Use the cohort analysis."
        )


def design_of(table: pd.DataFrame, settings: ExperimentSettings) -> Design:
    arm, arms, control, guesses = arms_of(table, settings)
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

    totals = totals_in(table, arm, settings)
    size = columns.headcounts(table, totals.size) if totals.size else None
    said = tuple(checks), (*guesses, *totals.guesses)
    design = Design(arms, control, arm, timeline, period, start, totals.size, size, *said)
    if totals.are_rows:
        return _of_totals(design, totals, settings)
    design, search = _without_repeats(table, design, settings)
    if settings.unit and unit is not None:
        return _with_chosen_unit(design, settings.unit, unit.clip(0))
    checks, guesses = [*design.checks, *search.checks], [*design.guesses, *search.guesses]
    if search.unit is not None:
        # A column that the user did not choose takes nobody out for being in two arms.
        unit = columns.identifiers(table, search.unit)[0]
        unit = np.where(unit < 0, unit.max() + np.cumsum(unit < 0), unit)
        mixed = _in_several_arms(design.arm, unit, len(arms))[0]
        checks += _unit_checks(search.unit, unit[design.arm >= 0], int(mixed.sum()), chosen=False)
    elif period is not None and np.bincount((period * len(arms) + arm)[kept]).max() == 1:
        return _of_totals(design, Totals(strata=period), settings)
    elif settings.test == "paired":
        message = "A paired test needs the unit column, which says what is paired."
        raise InputError(message, setting="unit")
    return replace(design, unit=unit, checks=tuple(checks), guesses=tuple(guesses))


def _of_totals(design: Design, totals: Totals, settings: ExperimentSettings) -> Design:
    if totals.copies is not None and totals.copies.any() and settings.repeats == "once":
        design = _without(design, totals.copies, [copies_guess(totals.copies)])
    checks = design.checks
    if design.size is None:
        seen = "There is one row for each arm and period, so arms are paired by period."
        advice = (
            "That assumes arms of one size, which were alike before. If not, give the column that "
            "counts each row's units, or use the cohort analysis."
        )
        checks += (Check("Totals only", "review", seen, advice, "size"),)
    crossed = totals.strata is not None
    design = replace(design, unit=totals.strata, crossed=crossed, previous=totals.previous)
    return replace(design, holds_totals=True, checks=checks)


def _without_repeats(
    table: pd.DataFrame, design: Design, settings: ExperimentSettings
) -> tuple[Design, UnitSearch]:
    """Less robots and rows that were saved twice, and what the other rows show of their units."""
    if settings.independent_rows:
        return design, UnitSearch()

    def searched(design: Design) -> UnitSearch:
        if settings.unit:
            unit = find_column(table, settings.unit)
            return UnitSearch(unit, unit, (unit,))
        return search_for_units(_without_role(table, settings), design.arm, design.control)

    if settings.robots == "set_aside" and design.size is None:
        robots, guesses = robots_by_activity(table, design.arm)
        design = _without(design, robots, guesses) if guesses else design
    search = searched(design)
    if search.users and settings.robots == "set_aside":
        robots, guesses = robots_by_rows(table, search.users, design.arm)
        if robots.any():
            search = searched(design := _without(design, robots, guesses))
    if search.identifiers and settings.repeats == "once":
        metrics = [find_column(table, name) for name in settings.metrics]
        copies = copies_in(table, search.identifiers, metrics, design.arm)
        if copies.any():
            search = searched(design := _without(design, copies, [copies_guess(copies)]))
    return design, search


def _without(design: Design, rows: Flags, guesses: list[Guess]) -> Design:
    return replace(design, arm=np.where(rows, -1, design.arm), guesses=(*design.guesses, *guesses))


def _with_chosen_unit(design: Design, name: str, unit: Ints) -> Design:
    mixed, crossed = _in_several_arms(design.arm, unit, len(design.arms))
    if crossed:
        return replace(design, unit=unit, crossed=True)
    checks = _unit_checks(name, unit[design.arm >= 0], int(mixed.sum()), chosen=True)
    return replace(_without(design, mixed[unit], []), unit=unit, checks=(*design.checks, *checks))


def _without_role(table: pd.DataFrame, settings: ExperimentSettings) -> list["pd.Series[Any]"]:
    taken = {find_column(table, name) for name in settings.named_columns}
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
        checks.append(Check("Repeated rows", "pass", seen))
    if mixed:
        values = f"{wording.count(mixed, 'value')} of “{name}” found in more than one arm."
        advice = "Check how users were assigned."
        advice += "" if chosen else " To leave them out, choose it as the unit."
        verdict: Verdict = "fail" if mixed > units / 20 else "review"
        seen = f"{'Left out' if chosen else 'Kept'} {values}"
        checks.append(Check("One arm each", verdict, seen, advice, "" if chosen else "unit"))
    return checks
