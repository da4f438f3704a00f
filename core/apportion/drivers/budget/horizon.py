"""The coming periods that a plan is for, and their records as they would be without one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from apportion.arrays import Floats, Ints
from apportion.drivers.budget.settings import BudgetSettings
from apportion.drivers.forecast.future import labels
from apportion.drivers.records import Records
from apportion.drivers.window import dated_between, ends_of
from apportion.errors import DoesNotApplyError, InputError
from apportion.tables.periods.calendar import DAYS_A_YEAR, Calendar
from apportion.wording import count

# Chosen limits on memory: a forecast holds every draw for every record.
MOST_PERIODS = 1000
MOST_RECORDS = 100_000

_CALENDAR_RULES: tuple[Callable[[Any], Any], ...] = (
    lambda when: when.day_of_week,
    lambda when: when.month,
    lambda when: when.day,
    lambda when: when.days_in_month - when.day,
    lambda when: 100 * when.month + when.day,
)


class Horizon(NamedTuple):
    """Periods ahead of the last record, which is 0. Both ends are included."""

    first: int
    last: int


def timeline_of(records: Records) -> tuple[Calendar, str, Ints]:
    """The calendar, the date column, and each record's period ahead of the last."""
    if records.calendar is None or records.periods is None:
        raise DoesNotApplyError("A coming period needs a date column.", setting="date")
    return records.calendar, str(records.settings.date), records.periods - records.periods.max()


def periods_ahead(records: Records, dates: "pd.Series[pd.Timestamp]") -> Ints:
    calendar, date, _ = timeline_of(records)
    ahead: Ints = calendar.periods(dates) - calendar.periods(records.table[date].nlargest(1))
    return ahead


def coming_dates(records: Records, periods: int) -> "pd.Series[pd.Timestamp]":
    calendar, date, _ = timeline_of(records)
    return pd.Series(calendar.following(records.table[date].max(), periods))


def horizon_of(records: Records, settings: BudgetSettings, supplied: Ints) -> Horizon:
    """`supplied` holds the periods of the user's future rows, which count if nothing else does."""
    calendar, date, _ = timeline_of(records)
    dates = coming_dates(records, MOST_PERIODS + 1)
    if (
        dated_between(records, records.table[date].nlargest(1), settings.start, None, "start")[0]
        and settings.start is not None
    ):
        raise InputError(
            f"A plan is for what is still to come, and the records run to {ends_of(records)[1]}. "
            f"Start it on {labels(dates[:1], records)[0]} or later.",
            setting="start",
        )
    ahead = 1 + np.flatnonzero(dated_between(records, dates, settings.start, settings.end, "end"))
    if settings.horizon is not None:
        length = settings.horizon
        length = length if isinstance(length, int) else calendar.periods_in(length)
        ahead = np.append(ahead[:1], ahead[:1] + min(length, MOST_PERIODS + 1) - 1)
    elif settings.end is None:
        ahead = (
            np.intersect1d(ahead, supplied)
            if len(supplied)
            else ahead[: calendar.periods_in("quarter")]
        )
    if not len(ahead):
        raise InputError(
            f"No coming {calendar.unit} is dated in that period. The next one is "
            f"{labels(dates[:1], records)[0]}.",
            setting="end",
        )
    most = min(MOST_PERIODS, MOST_RECORDS // max(len(records.groups), 1))
    if ahead[-1] > most:
        raise InputError(
            f"With these records, a plan can reach {count(most, calendar.unit)} ahead at most.",
            setting="horizon",
        )
    return Horizon(int(ahead[0]), int(ahead[-1]))


def coming_rows(records: Records, chosen: Records, periods: int) -> tuple[pd.DataFrame, Ints]:
    """The next records of the `chosen` groups that are still running, by group and date, and the
    positions of the records that they repeat."""
    calendar, date, when = timeline_of(records)
    past, codes = records.table.drop(columns=records.settings.target), records.group_codes
    is_recent = when > -max(calendar.periods_in("month"), 4)
    running = np.intersect1d(codes[is_recent], chosen.group_codes)
    if not len(running):
        raise InputError("The chosen groups have no recent records to plan from.", setting="only")
    cycle, ahead = cycle_of(records), np.tile(np.arange(periods), len(running))
    wanted = pd.DataFrame({"when": 1 - cycle + ahead % cycle, "group": running.repeat(periods)})
    known = pd.DataFrame({"when": when, "group": codes, "row": np.arange(len(past))})
    sources = (
        pd.merge_asof(
            wanted.reset_index().sort_values("when"),
            known.sort_values("when"),
            on="when",
            by="group",
            direction="nearest",
        )
        .sort_values("index")["row"]
        .to_numpy()
    )
    future = past.iloc[sources].reset_index(drop=True)
    future[date] = coming_dates(records, periods).to_numpy()[ahead]
    for name in (*records.settings.drivers, *records.settings.confounders):
        is_confounder = name in records.settings.confounders
        if (
            is_confounder
            and (ruled := _by_calendar(past[name], past[date], future[date])) is not None
        ):
            future[name] = ruled.astype(past[name].dtype).fillna(future[name])
        elif records.kinds[name] == "numeric" and past[name].min() > 0:
            future[name] *= growth(records, past[name].to_numpy())  # A price that rose stays up.
    # Weekdays without any record, such as weekends, stay without one.
    is_open = future[date].dt.day_of_week.isin(past[date].dt.day_of_week.unique()).to_numpy()
    is_open = is_open | (calendar.unit != "day")
    return future[is_open].reset_index(drop=True), sources[is_open]


def cycle_of(records: Records) -> int:
    """A year or, where less is recorded, all of it; in whole weeks, so that weekdays line up."""
    calendar, _, when = timeline_of(records)
    year = max(round((DAYS_A_YEAR if calendar.step_months else 364) / calendar.step_days), 1)
    week, recorded = calendar.periods_in("week"), 1 - int(when.min())
    return year if year <= recorded else recorded // week * week or recorded


def has_a_year(records: Records) -> bool:
    return records.calendar is not None and cycle_of(records) * records.calendar.step_days > 360


def growth(records: Records, values: Floats) -> float:
    """The last quarter against the same one a cycle earlier, or 1 where that is unknown."""
    calendar, _, when = timeline_of(records)
    quarter, cycle = calendar.periods_in("quarter"), cycle_of(records)
    earlier = (-cycle - quarter < when) & (when <= -cycle)
    if len(np.unique(when[earlier])) < quarter / 2 or values[earlier].mean() <= 0:
        return 1.0
    return float(values[when > -quarter].mean() / values[earlier].mean())


def _by_calendar(
    values: "pd.Series[Any]", dates: "pd.Series[Any]", coming: "pd.Series[Any]"
) -> "pd.Series[Any] | None":
    """A confounder's coming values, if it is a trend or is fixed by the weekday, day or month."""
    if values.dtype.kind == "f" and values.nunique() > 4:
        days, ahead = ((d - dates.min()) / pd.Timedelta(days=1) for d in (dates, coming))
        if abs(values.corr(days)) > 0.9999:
            return pd.Series(np.polyval(np.polyfit(days, values, 1), ahead))
    for rule in _CALENDAR_RULES:
        alike = values.groupby(rule(dates.dt))
        # A rule that few dates have put to the test may hold by chance.
        if alike.ngroups <= 0.7 * dates.nunique() and alike.nunique().max() == 1:
            found: pd.Series[Any] = rule(coming.dt).map(alike.first())
            return found
    return None
