"""A user's table, checked and typed for the driver models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.calendar import Calendar, calendar_of
from apportion.drivers.settings import DriverSettings, Level
from apportion.results import Check

Kind: TypeAlias = Literal["numeric", "yes_no", "category"]


@dataclass(frozen=True, eq=False)
class Records:
    """Complete rows, sorted by group and date, or by content where there are no dates.

    Numbers and yes/no columns (0 or 1) are floats; categories and the group are categorical. The
    index is each record's position in the user's table.
    """

    table: pd.DataFrame
    settings: DriverSettings
    """The user's, less any variable that was set aside."""
    kinds: Mapping[str, Kind]
    neutral: Mapping[str, Level]
    calendar: Calendar | None
    incomplete: pd.DataFrame
    """Rows left out for a blank, typed like `table`. Their spend may still carry over."""
    checks: tuple[Check, ...] = ()

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def target(self) -> Floats:
        return self.table[self.settings.target].to_numpy(float)

    @cached_property
    def periods(self) -> Ints | None:
        """Each record's period, counted from the first date; a missing date leaves a gap."""
        return self.calendar.periods(self.table[self.settings.date]) if self.calendar else None

    def subset(self, positions: Ints) -> "Records":
        """The records at these ascending positions, as for fitting with some held out."""
        return replace(self, table=self.table.iloc[positions])


def prepare(table: pd.DataFrame, settings: DriverSettings) -> Records:
    typed = pd.DataFrame(index=pd.RangeIndex(len(table)))
    kinds: dict[str, Kind] = {}
    for name in settings.columns:
        column = table[name].reset_index(drop=True)
        if name == settings.date:
            typed[name] = pd.to_datetime(column)
        elif name == settings.group or column.dtype.kind not in "biuf":
            typed[name], kinds[name] = column.astype("category"), "category"
        else:
            typed[name] = column.astype(float)
            kinds[name] = "yes_no" if column.dropna().isin([0, 1]).all() else "numeric"
    complete = typed.notna().all(axis=1)
    order = [name for name in (settings.group, settings.date) if name] or [settings.target]
    kept = typed[complete].sort_values(order)
    neutral = {
        name: settings.neutral.get(
            name, kept[name].mode()[0] if kinds[name] == "category" else float(kept[name].min())
        )
        for name in settings.drivers
    }
    calendar = calendar_of(kept[settings.date]) if settings.date else None
    return Records(kept, settings, kinds, neutral, calendar, typed[~complete])
