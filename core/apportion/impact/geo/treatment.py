"""Where and when a geo test ran, from the user's word or from a column of the table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from apportion.arrays import Flags, Ints
from apportion.errors import InputError
from apportion.impact.geo.regions import named, region_names
from apportion.impact.geo.settings import GeoTestSettings
from apportion.impact.panel.data import LongTable
from apportion.results import Guess
from apportion.tables.columns import find_column, quoted
from apportion.tables.kinds import impact_roles


class Treatment(NamedTuple):
    regions: Flags
    start: int
    stop: int
    """The period after the last treated one."""
    guesses: tuple[Guess, ...]


def treatment_in(rows: LongTable, settings: GeoTestSettings) -> Treatment:
    names, periods = region_names(rows.units), len(rows.timeline)
    treated = named(names, settings.treated, "treated")
    column, guesses = settings.treated_at, list[Guess]()
    if not (column or (settings.treated and settings.start)):
        column, guesses = _guessed_column(rows, settings)
    if settings.treated_groups and column:
        treated |= rows.in_groups(column, settings.treated_groups)
        column = None
    start = rows.period_of(settings.start) if settings.start else None
    stop = rows.stop_after(settings.end)
    if column:
        starts = rows.starts(column, common=start, may_end=True)
        treated = treated if settings.treated else starts < periods
        if not (flagged := treated & (starts < periods)).any():
            raise InputError(f"“{column}” marks no treated region.", setting="treated_at")
        start = _shared(rows, starts, flagged, f"By “{column}”, the regions start", min)
        if not settings.end:
            stop = _shared(rows, rows.stops(column), flagged, f"By “{column}”, they stop", max)
    if not treated.any():
        raise InputError("Name the treated regions.", setting="treated")
    if start is None:
        raise InputError("Give the start of the test.", setting="start")
    if stop <= start:
        raise InputError("The test cannot end before it starts.", setting="end")
    return Treatment(treated, start, stop, tuple(guesses))


def _guessed_column(rows: LongTable, settings: GeoTestSettings) -> tuple[str | None, list[Guess]]:
    free = impact_roles.Unassigned(rows.table)
    roles = (settings.region, settings.period, settings.metric, settings.spend)
    free.taken = [find_column(rows.table, name) for name in roles if name]
    region, period = free.taken[:2]
    found = [*impact_roles.starts(free, region, period, may_end=True), *impact_roles.marks(free)]
    if not found:
        return None, []
    sentence = f"“{found[0]}” is taken to say which regions were treated, or when."
    return found[0], [Guess(sentence, ("treated_at",), found[0], {name: name for name in found})]


def _shared(
    rows: LongTable, moments: Ints, treated: Flags, who: str, outermost: Callable[[Ints], int]
) -> int:
    """The one period of all treated regions. One with no rows in between may seem to differ."""
    shared = int(outermost(moments[treated]))
    periods = np.arange(len(rows.timeline))
    between = (periods < moments[:, None]) != (periods < shared)
    if (differs := treated & (between & ~np.isnan(rows.values)).any(axis=1)).any():
        raise InputError(
            f"{who} at different times: see {quoted(region_names(rows.units[differs]))}. A geo "
            "test has one start and one end. Cohort takes dates that differ.",
            setting="treated_at",
        )
    return shared
