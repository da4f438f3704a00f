"""A metric by unit and period, with the period in which each unit was first treated."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from apportion import wording
from apportion.arrays import Flags, Floats, Ints
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.timeline import Timeline, timeline_of, without_never
from apportion.results import Check, Verdict
from apportion.tables import as_numbers, as_yes_no

MOST_CELLS = 50_000_000
_MANY_HOLES = 0.1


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

    def __init__(
        self, table: pd.DataFrame, unit: str | None, period: str, metric: str, gaps: str = "unknown"
    ) -> None:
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
        self._period = place
        self._cell = self._unit[self._kept] * len(self.timeline) + place[self._kept].astype(int)
        self._refuse_repeats(unit)
        self.values = self.laid_out(values)
        self._settle_gaps(metric, gaps)

    def laid_out(self, values: Floats) -> Floats:
        grid = np.full(len(self.units) * len(self.timeline), np.nan)
        grid[self._cell] = values[self._kept]
        return grid.reshape(len(self.units), -1)

    def starts(self, name: str, *, zero_is_never: bool = True) -> Ints:
        """Each unit's start, from its date on any of its rows or from a yes or no on each."""
        values = columns.column(self.table, name)
        # Where 0 is a period, zeros among blanks are starts.
        if (zero_is_never or values.notna().all()) and (treated := _yes_or_no(values)) is not None:
            return self._first_yes(name, self.laid_out(treated))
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

    def _first_yes(self, name: str, treated: Floats) -> Ints:
        begun = np.logical_or.accumulate(treated == 1, axis=1)
        if (stopped := (begun & (treated == 0)).any(axis=1)).any():
            raise InputError(
                f"“{name}” goes back to no for “{self.units[stopped.argmax()]}”, and a treatment "
                "must last to the end. Give each unit's start instead."
            )
        if begun.any() and not (treated[begun[:, -1]] == 0).any():
            if len(self.timeline) > 2:
                raise InputError(f"“{name}” must say when each unit started, not whether it did.")
            begun[:, 0] = False  # With only a before and an after, the start can only be the after.
        return np.asarray((~begun).sum(axis=1), dtype=np.int64)

    def _settle_gaps(self, metric: str, gaps: str) -> None:
        """A table of sales often has no row where nothing was sold. Only the user knows."""
        placed = (self._unit >= 0) & ~np.isnan(self._period)
        listed = np.zeros(self.values.shape, dtype=bool)
        listed[self._unit[placed], self._period[placed].astype(int)] = True
        absent = np.logical_or.accumulate(listed, axis=1) & ~listed
        holes = absent & np.logical_or.accumulate(listed[:, ::-1], axis=1)[:, ::-1]
        unit = self.timeline.unit
        if gaps == "zero":
            self.values[absent] = 0.0
            if holes.any():  # A unit's first row is never a zero, which would tilt its trend.
                self.values[np.arange(len(listed)), listed.argmax(axis=1)] = np.nan
            seen = f"{wording.count(int(absent.sum()), unit)} without a row count as zero."
            self.checks.append(Check("Missing rows", "pass", seen))
            return
        if holes.any():
            common = holes[:, listed.any(axis=0)].sum() > _MANY_HOLES * listed.sum()
            verdict: Verdict = "fail" if common and not (self.values == 0).any() else "review"
            seen = (
                f"{wording.count(int(holes.sum()), unit)} between a unit's first and last had no "
                "row. They count as unknown."
            )
            advice = f"If no row means that “{metric}” was zero, say so (--gaps zero)."
            self.checks.append(Check("Missing rows", verdict, seen, advice))

    def _refuse_repeats(self, unit: str | None) -> None:
        rows = np.bincount(self._cell)
        if rows.max() > 1:
            owner, period = divmod(int(rows.argmax()), len(self.timeline))
            way_out = "Add them up first." if unit else "Choose the unit column, or add them up."
            raise InputError(
                f"“{self.units[owner]}” has {rows.max()} rows for {self.timeline.name(period)}, "
                f"and there must be one a unit and period. {way_out}"
            )


def _yes_or_no(values: "pd.Series[Any]") -> Floats | None:
    if values.dtype.kind == "M":
        return None
    try:
        return np.asarray(as_numbers(as_yes_no(values)))
    except InputError:
        return None
