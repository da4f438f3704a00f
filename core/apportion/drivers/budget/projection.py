"""The coming periods, as things are and under a change of spend."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.arrays import Floats
from apportion.drivers.budget.measures import GAIN, measured
from apportion.drivers.budget.roi import ReturnsResult
from apportion.drivers.budget.what_if import what_if
from apportion.drivers.model import Estimates
from apportion.drivers.records import Records
from apportion.errors import DoesNotApplyError, InputError
from apportion.results import Row
from apportion.tables.periods.calendar import Calendar
from apportion.wording import count

# Chosen limits on memory: a projection holds every draw for every record.
MOST_PERIODS = 1000
MOST_RECORDS = 100_000
_CALENDAR_RULES: tuple[Callable[[Any], Any], ...] = (
    lambda when: when.day_of_week,
    lambda when: when.month,
    lambda when: when.day,
    lambda when: when.days_in_month - when.day,
    lambda when: 100 * when.month + when.day,
)


@dataclass(frozen=True, eq=False)
class Projection:
    """Groups are added up by date, except that a yes/no target is averaged."""

    table: pd.DataFrame
    """By date: `spend` and `expected`, `_now` and `_changed`, the latter with its bounds."""
    gain: Row
    """Over all the periods. Adstock past the last is not counted."""
    assumption: str


def projection_of(
    returns: ReturnsResult, amounts: Mapping[str, float], periods: int | None = None
) -> Projection:
    """The coming periods, as things are and with new `amounts`. Both inherit the same adstock.

    >>> from apportion.drivers import DriverSettings, analyse_drivers
    >>> from apportion.drivers.budget import analyse_returns
    >>> from apportion.samples.budget import hidden_demand
    >>> sample = hidden_demand()
    >>> returns = analyse_returns(analyse_drivers(sample.table, DriverSettings(**sample.choices)))
    >>> len(projection_of(returns, {"TV": 12_000}, periods=13).table)
    13
    """
    records, model = returns.drivers.whole.records, returns.drivers.whole.model
    calendar, date = records.calendar, records.settings.date
    if calendar is None or date is None:
        raise DoesNotApplyError("A projection needs a date column.")
    future, cycle = _future(
        records, calendar, date, usual_periods(records) if periods is None else periods
    )
    changes = what_if(returns, amounts).amounts
    changed = future.copy()
    for name, amount in changes.items():
        changed[name] *= amount / returns.channels[name].amount

    dates, starts = np.unique(future[date], return_index=True)
    is_rate = records.kinds[records.settings.target] == "yes_no"
    sizes = np.diff(starts, append=len(future))
    shares = 1 / sizes if is_rate else 1.0

    def by_date(table: pd.DataFrame) -> Floats:
        expected = model.forecast(table, unsteered=future).rows
        return np.add.reduceat(expected, starts, axis=1) * shares

    now = by_date(future)
    then = by_date(changed) if changes else now
    then = then + returns.allowance(changes, len(then))[:, None] * sizes * shares
    lower, upper = Estimates(then).interval(returns.level)
    table = pd.DataFrame(
        {
            "date": records.as_written(pd.Series(dates)),
            "spend_now": np.add.reduceat(_spends(returns, future), starts),
            "spend_changed": np.add.reduceat(_spends(returns, changed), starts),
            "expected_now": now[0],
            "expected_changed": then[0],
            "lower": lower,
            "upper": upper,
        }
    )
    gains = (then - now).mean(axis=1) if is_rate else (then - now).sum(axis=1)
    assumption = (
        f"Drivers and confounders repeat their values of {count(cycle, calendar.unit)} earlier, "
        "except that confounders which follow the calendar keep following it."
    )
    return Projection(table, measured("", GAIN, gains, returns.level), assumption)


def usual_periods(records: Records) -> int:
    """About a quarter of a year."""
    return int(np.clip(round(91 / records.calendar.step_days), 4, 91)) if records.calendar else 0


def _future(
    records: Records, calendar: Calendar, date: str, periods: int
) -> tuple[pd.DataFrame, int]:
    """The coming records in order of date, and how many periods back they are copied from."""
    settings, group = records.settings, records.settings.group
    past, when = records.table.drop(columns=settings.target), calendar.periods(records.table[date])
    last = int(when.max())
    codes = past[group].cat.codes.to_numpy(np.int64) if group else np.zeros(len(past), np.int64)
    running = np.unique(codes[when > last - 4])
    most = min(MOST_PERIODS, MOST_RECORDS // len(running))
    if not 1 <= periods <= most:
        raise InputError(f"A projection of these records covers 1 to {most:,} periods.")

    cycle, ahead = _cycle(calendar, last + 1), np.arange(periods).repeat(len(running))
    wanted = pd.DataFrame(
        {"when": last + 1 - cycle + ahead % cycle, "group": np.tile(running, periods)}
    )
    known = pd.DataFrame({"when": when, "group": codes, "row": np.arange(len(past))})
    sources = pd.merge_asof(
        wanted.reset_index().sort_values("when"),
        known.sort_values("when"),
        on="when",
        by="group",
        direction="nearest",
    ).sort_values("index")
    future = past.iloc[sources["row"].to_numpy()].reset_index(drop=True)
    future[date] = calendar.following(past[date].max(), periods)[ahead]
    # Weekdays without any record, such as weekends, stay without one.
    is_open = future[date].dt.day_of_week.isin(past[date].dt.day_of_week.unique())
    if calendar.unit == "day" and is_open.any():
        future = future[is_open].reset_index(drop=True)
    for name in settings.confounders:
        if (values := _by_calendar(past[name], past[date], future[date])) is not None:
            future[name] = values.astype(past[name].dtype).fillna(future[name])
    return future, cycle


def _cycle(calendar: Calendar, recorded: int) -> int:
    """A year or, where less is recorded, all of it; in whole weeks, so that weekdays line up."""
    year = max(round((365.25 if calendar.step_months else 364) / calendar.step_days), 1)
    week = max(round(7 / calendar.step_days), 1)
    return year if year <= recorded else recorded // week * week or recorded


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


def _spends(returns: ReturnsResult, table: pd.DataFrame) -> Floats:
    spends = np.zeros(len(table))
    for name in returns.paid:
        channel = returns.channels[name]
        follows = name in table and channel.level > 0
        spends += channel.spend * (table[name].to_numpy(float) / channel.level if follows else 1)
    return spends
