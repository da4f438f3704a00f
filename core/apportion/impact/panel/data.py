"""A metric by unit and period, with the period in which each unit was first treated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Flags, Floats, Ints
from apportion.caching import cached_property
from apportion.errors import InputError
from apportion.impact import columns
from apportion.impact.columns import Labels
from apportion.impact.panel.gaps import require_meaning_of_blanks, settle_gaps
from apportion.impact.panel.total_unit import total_among
from apportion.impact.repeats import counted_once
from apportion.impact.timeline import Timeline, timeline_of, without_never
from apportion.results import Check, Guess
from apportion.tables.columns import quoted
from apportion.tables.kinds.missing_values import MANY, Blank
from apportion.tables.kinds.period_names import Edge
from apportion.tables.kinds.treatments import MOST_GROUPS, treated_rows
from apportion.tables.preparation.recipe import EDGES

MOST_CELLS = 50_000_000
"""400 MB for each array of the panel, and a forecast holds several."""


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
        """A change this small is arithmetic's own error, which must never look like an effect."""
        return 1e-9 * float(np.nanmax(np.abs(self.values)))

    def only(self, kept: Flags) -> "Panel":
        if kept.all():
            return self
        return Panel(self.values[kept], self.start[kept], self.timeline, self.units[kept])

    def treating(self, units: Flags) -> "Panel":
        """With all other units never treated."""
        if units.all():
            return self
        return replace(self, start=np.where(units, self.start, len(self.timeline)))

    def until(self, stops: Ints) -> "Panel":
        """Without each treated unit's periods from its stop on."""
        ended = self.treated[:, None] & (np.arange(len(self.timeline)) >= stops[:, None])
        return replace(self, values=np.where(ended, np.nan, self.values)) if ended.any() else self

    def since(self, period: int) -> "Panel":
        """Without the periods before this one."""
        timeline = replace(self.timeline, labels=self.timeline.labels[period:])
        return Panel(self.values[:, period:], self.start - period, timeline, self.units)

    def brought_forward(self, periods: int) -> "Panel":
        """As if treatment had come earlier, with nothing from the real treatment in it."""
        start = np.where(self.treated, self.start - periods, self.start)
        return replace(self, values=np.where(self.before, self.values, np.nan), start=start)


class LongTable:
    """A long table laid out by unit and period. Without a unit column it is one series."""

    def __init__(
        self,
        table: pd.DataFrame,
        unit: str | None,
        period: str,
        metric: str,
        gaps: Blank | None = None,
        blanks: Blank | None = None,
        dated_by: Edge | None = None,
    ) -> None:
        self.table = table
        self.timeline = timeline_of(columns.column(table, period), dated_by)
        self._guesses_edge = dated_by is None and self.timeline.weeks is None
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
        self.checks: list[Check] = []
        if blanks == "zero" and (blank := np.isnan(values)).any():
            values = np.where(blank, 0.0, values)
            seen = f"Counted the {blank.sum():,} blanks in “{metric}” as zero."
            self.checks.append(Check("Blank metric", "pass", seen))
        lacking = {period: np.isnan(place), metric: np.isnan(values)}
        kept, left_out = columns.complete_rows(lacking | ({unit: self._unit < 0} if unit else {}))
        if (total := total_among(self._unit[kept], place[kept], values[kept])) is not None:
            seen = f"Left out “{self.units[total]}”, which is the sum of the others."
            left_out.append(Check("Total", "pass", seen))
            kept &= self._unit != total
            self._unit = np.where(self._unit == total, -1, self._unit - (self._unit > total))
            self.units = self.units.delete(total)
        placed = (self._unit >= 0) & ~lacking[period]
        cell = self._unit * len(self.timeline) + np.where(placed, place, 0).astype(np.int64)

        def describe(row: int) -> str:
            when = self.timeline.name(int(place[row]))
            return f"“{self.units[self._unit[row]]}” in {when}" if unit else when

        way_out = "Add them up first." if unit else "Choose the unit column, or add them up."
        self._kept, repeats = counted_once(table, kept, cell, describe, way_out)
        self._cell = cell[self._kept]
        grid = self.laid_out(values)
        listed = np.zeros(grid.shape, dtype=bool)
        listed.ravel()[cell[placed]] = True
        if blanks is None and lacking[metric].any():
            require_meaning_of_blanks(grid, listed, metric)
        settled = settle_gaps(grid, listed, metric, self.timeline.unit, gaps)
        self.values, self.guesses = settled.values, settled.guesses
        self._gaps_are_zeros = settled.meaning == "zero"
        self.checks += [*left_out, *repeats, *settled.checks]

    def laid_out(self, values: Floats) -> Floats:
        grid = np.full(len(self.units) * len(self.timeline), np.nan)
        grid[self._cell] = values[self._kept]
        return grid.reshape(len(self.units), -1)

    def period_of(self, start: str) -> int:
        self._note_edge(pd.Series([start], name="start"))
        return self.timeline.period_of(start)

    def groups(self, name: str) -> Labels | None:
        """Each unit's label, if the column gives it just one, and the same few to all."""
        if columns.column(self.table, name).nunique() > MOST_GROUPS:
            return None
        codes, names = columns.labels(self.table, name)
        unit, codes = self._unit[self._kept], codes[self._kept]
        by_unit = np.full(len(self.units), -1)
        by_unit[unit[codes >= 0]] = codes[codes >= 0]
        # A label among blanks may be a tick in the periods that were treated.
        differs = (by_unit[unit] != codes) & ((codes >= 0) | (len(names) < 2))
        return None if differs.any() else Labels(by_unit, names)

    def in_groups(self, name: str, labels: Sequence[str]) -> Flags:
        """The units that have one of these labels in a column."""
        if (found := self.groups(name)) is None:
            message = f"“{name}” does not put each unit in one group."
            raise InputError(message, setting="treated_groups")
        groups = found.with_blanks()
        if unknown := [label for label in labels if groups.find(label) is None]:
            message = (
                f"No unit has {quoted(unknown)} in “{name}”, which holds {quoted(groups.names)}."
            )
            raise InputError(message, setting="treated_groups")
        return np.isin(groups.codes, np.array(list(map(groups.find, labels))))

    def marked(self, name: str) -> Flags | None:
        """The treated units, if the column says which they are and not when they started."""
        treated = treated_rows(columns.column(self.table, name))
        if treated is None:
            return None
        marks = self.laid_out(treated)
        yes = (marks == 1).any(axis=1)
        return None if self._noes(marks)[yes].any() else np.asarray(yes)

    def starts(
        self,
        name: str,
        *,
        zero_is_never: bool = True,
        common: int | None = None,
        may_end: bool = False,
    ) -> Ints:
        """Each unit's start: by its date, a yes or no on each row, or a mark and a `common` one.

        A caller that lets a treatment end must heed its `stops`.
        """
        periods = len(self.timeline)
        # Where 0 is a period, zeros among blanks are starts.
        may_be_flags = zero_is_never or columns.column(self.table, name).notna().all()
        treated = treated_rows(columns.column(self.table, name)) if may_be_flags else None
        if treated is None:
            start = self._dates(name, zero_is_never=zero_is_never)
        elif (marked := self.marked(name)) is None:
            start = self._first_yes(name, self.laid_out(treated), common, may_end=may_end)
        elif common is None and periods > 2 and marked.any():
            raise InputError(
                f"“{name}” says whether each unit was treated, not when. Give the start too.",
                setting="start",
            )
        else:  # With only a before and an after, the start can only be the after.
            start = np.where(marked, 1 if common is None else common, periods)
        if common is not None and (start[start < periods] != common).any():
            raise InputError(
                f"“{name}” already says when each unit started, and not all did in "
                f"{self.timeline.name(common)}. Leave out the one start for all.",
                setting="start",
            )
        return start

    def stops(self, name: str) -> Ints:
        """The period in which each unit's yes goes back to no, or else the number of periods."""
        periods = len(self.timeline)
        treated = treated_rows(columns.column(self.table, name))
        if treated is None:
            return np.full(len(self.units), periods)
        marks = self.laid_out(treated)
        yes = marks == 1
        if not (marks == 0).any() and yes.sum(axis=1).max() <= 1:
            return np.full(len(self.units), periods)  # A single tick marks only the start.
        after_last = ~np.logical_or.accumulate(yes[:, ::-1], axis=1)[:, ::-1]
        ended = (after_last & self._noes(marks)).any(axis=1) & yes.any(axis=1)
        return np.asarray(np.where(ended, after_last.argmax(axis=1), periods), dtype=np.int64)

    def stop_after(self, end: str | None) -> int:
        """The period after the last treated one, which may not have come yet."""
        if end is None or self.timeline.place(pd.Series([end], name="end"))[0] >= len(
            self.timeline
        ):
            return len(self.timeline)
        return self.period_of(end) + 1

    def panel(self, start: Ints) -> Panel:
        return Panel(self.values, start, self.timeline, self.units)

    def _noes(self, marks: Floats) -> Flags:
        """In a column without a no, a blank is one."""
        rows = ~np.isnan(self.laid_out(np.zeros(len(self.table))))
        return np.asarray(marks == 0 if (marks == 0).any() else rows & np.isnan(marks))

    def _dates(self, name: str, *, zero_is_never: bool) -> Ints:
        values = columns.column(self.table, name)
        values = without_never(values, zero_is_never=zero_is_never)
        place = self.timeline.place(values)
        self._note_edge(values)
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

    def _note_edge(self, starts: "pd.Series[Any]") -> None:
        """A start between two weeks' dates lies in one or the other, as their days are counted."""
        if not self._guesses_edge:
            return
        starts = starts.dropna().drop_duplicates()
        one, other = (replace(self.timeline, dated_by=edge).place(starts) for edge in EDGES)
        if ((one != other) & (other >= 0) & (one < len(self.timeline))).any():
            taken, self._guesses_edge = self.timeline.dated_by, False
            sentence = (
                f"A start falls between two of the table's dates. Each of those is taken for the "
                f"{EDGES[taken].lower()} of its {self.timeline.unit}."
            )
            self.guesses.append(Guess(sentence, ("dated_by",), taken, EDGES))

    def _first_yes(self, name: str, treated: Floats, common: int | None, *, may_end: bool) -> Ints:
        begun = np.logical_or.accumulate(treated == 1, axis=1)
        ended = np.logical_or.accumulate(begun & (treated == 0), axis=1)
        if (again := (ended & (treated == 1)).any(axis=1)).any():
            raise InputError(
                f"“{name}” goes back to no for “{self.units[int(again.argmax())]}”, and then to "
                "yes again. Keep the rows up to the second treatment, or give each unit's start."
            )
        if ended.any() and not may_end:
            unit = self.units[int(ended[:, -1].argmax())]
            raise InputError(
                f"“{name}” goes back to no for “{unit}”, and here a "
                "treatment must last to the end. Keep the rows up to its end, or use Cohort."
            )
        start, ever = np.asarray((~begun).sum(axis=1), dtype=np.int64), begun[:, -1]
        if (
            common is not None
            and common <= start.min()
            and not (~begun & (treated == 0))[ever, common:].any()
        ):
            start[ever] = common  # A unit with no row for that period has its first yes later.
        if self._gaps_are_zeros and np.isnan(treated[ever]).sum() > MANY * treated[ever].size:
            raise InputError(
                f"“{name}” is known only where there is a row, so every unit seems to start with a "
                "sale, which would overstate the impact. Give each unit's start as a date, or say "
                "that a period without a row is unknown.",
                setting="gaps",
            )
        return start
