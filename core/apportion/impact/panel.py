"""A metric by unit and period, with the period in which each unit was first treated."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.timeline import Timeline, timeline_of, without_never
from apportion.results import Check

MOST_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Panel:
    values: Floats
    """Units × periods, NaN where a unit was not seen."""
    start: Ints
    """Each unit's first treated period; the number of periods for a unit that is not treated."""
    timeline: Timeline
    units: "pd.Index[Any]"

    @cached_property
    def seen(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def treated(self) -> Flags:
        return self.start < len(self.timeline)

    @cached_property
    def since_start(self) -> Ints:
        return np.arange(len(self.timeline)) - self.start[:, None]

    @cached_property
    def before(self) -> Flags:
        return self.seen & (self.since_start < 0)

    @cached_property
    def after(self) -> Flags:
        return self.seen & (self.since_start >= 0)

    @cached_property
    def rounding(self) -> float:
        """A change this small is arithmetic's own error, which must never look like a finding."""
        return 1e-9 * float(np.nanmax(np.abs(self.values)))

    def only(self, kept: Flags) -> "Panel":
        if kept.all():
            return self
        return Panel(self.values[kept], self.start[kept], self.timeline, self.units[kept])

    def since(self, period: int) -> "Panel":
        """Without the periods before this one."""
        timeline = replace(self.timeline, labels=self.timeline.labels[period:])
        return Panel(self.values[:, period:], self.start - period, timeline, self.units)

    def brought_forward(self, periods: int) -> "Panel":
        """As if treatment had come earlier, with nothing from the real treatment in it."""
        start = np.where(self.treated, self.start - periods, self.start)
        return replace(self, values=np.where(self.before, self.values, np.nan), start=start)


class Rows:
    """A long table laid out by unit and period. Without a unit column it is one series."""

    def __init__(self, table: pd.DataFrame, unit: str | None, period: str, metric: str) -> None:
        self.table = table
        self.timeline = timeline_of(columns.column(table, period))
        self._unit, self.units = np.zeros(len(table), dtype=np.int64), pd.Index([metric])
        if unit is not None:
            self._unit, self.units = columns.identifiers(table, unit)
        if len(self.units) * len(self.timeline) > MOST_CELLS:
            raise InputError(
                f"{len(self.units):,} units by {len(self.timeline):,} periods is past the limit of "
                f"{MOST_CELLS:,} cells. Add the rows up by week or month."
            )
        place = self.timeline.place(columns.column(table, period))
        values = columns.numbers(table, metric)
        blanks = {period: np.isnan(place), metric: np.isnan(values)}
        self.checks: list[Check]
        self._kept, self.checks = columns.complete_rows(
            blanks | ({unit: self._unit < 0} if unit else {})
        )
        self._cell = self._unit[self._kept] * len(self.timeline) + place[self._kept].astype(int)
        self._refuse_repeats(unit)
        self.values = self.laid_out(values)

    def laid_out(self, values: Floats) -> Floats:
        grid = np.full(len(self.units) * len(self.timeline), np.nan)
        grid[self._cell] = values[self._kept]
        return grid.reshape(len(self.units), -1)

    def starts(self, name: str, *, zero_is_never: bool = True) -> Ints:
        """Each unit's start, from a column that gives it on one or all of the unit's rows."""
        values = columns.column(self.table, name)
        if values.dtype.kind == "b":
            raise InputError(f"“{name}” must say when each unit started, not whether it did.")
        place = self.timeline.place(without_never(values, zero_is_never=zero_is_never))
        given = ~np.isnan(place) & (self._unit >= 0)
        unit, place = self._unit[given], place[given]
        start = np.full(len(self.units), np.inf)
        start[unit] = place
        if (differs := start[unit] != place).any():
            raise InputError(
                f"“{name}” gives “{self.units[unit[differs].min()]}” more than one start. "
                "Keep each unit's first."
            )
        return np.asarray(start.clip(max=len(self.timeline)), dtype=np.int64)

    def panel(self, start: Ints) -> Panel:
        return Panel(self.values, start, self.timeline, self.units)

    def _refuse_repeats(self, unit: str | None) -> None:
        rows = np.bincount(self._cell)
        if rows.max() > 1:
            owner, period = divmod(int(rows.argmax()), len(self.timeline))
            way_out = "Add them up first." if unit else "Choose the unit column, or add them up."
            raise InputError(
                f"“{self.units[owner]}” has {rows.max()} rows for {self.timeline.name(period)}, "
                f"and there must be one a unit and period. {way_out}"
            )
