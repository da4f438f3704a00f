"""The forecast, from a fitted analysis and later rows to its result."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from apportion.drivers.analysis import DriverResult
from apportion.drivers.forecast.future import future_checks, future_rows, labels
from apportion.drivers.model import Estimates
from apportion.drivers.records import Records
from apportion.drivers.window import selection_of
from apportion.errors import InputError
from apportion.results import Check, Measure, Result, tidy
from apportion.wording import bracketed, count, number

EXPECTED = Measure(
    "expected",
    "Expected",
    "outcome",
    "Summed over any groups. The interval is for what will be observed, noise included.",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class ForecastResult(Result):
    """One row for each future date."""

    MEASURES = (EXPECTED,)

    records: Records
    times: "pd.Series[Any]"
    """Each row's date, or its period's number."""


def forecast(fitted: DriverResult, future: pd.DataFrame) -> ForecastResult:
    """The target on each date of `future`: later rows with the drivers and the confounders.

    >>> from apportion import DriverSettings, analyse_drivers
    >>> from apportion.samples.mix_worlds import Mix, mix
    >>> world = mix(0, Mix(channels=2))
    >>> fitted = analyse_drivers(world.table[:-2], DriverSettings(**world.roles))
    >>> list(forecast(fitted, world.table[-2:].drop(columns="sales")).measure("expected").index)
    ['2021-08-09', '2021-08-16']
    """
    chosen, fitted = fitted.in_all_periods[1], fitted.whole
    records, date = fitted.records, str(fitted.settings.date)
    rows = future_rows(records, future)
    if where := selection_of(chosen, records):
        rows = rows[rows[str(records.settings.group)].isin(chosen.groups)]
        if rows.empty:
            raise InputError(f"No future row is {where}.", setting="only")
    assert records.calendar
    _, starts = np.unique(records.calendar.periods(rows[date]), return_index=True)
    sums = Estimates(np.add.reduceat(fitted.model.simulate(rows).rows, starts, axis=1))
    dates = rows[date].iloc[starts].reset_index(drop=True)
    items = labels(dates, records)
    return ForecastResult(
        table=tidy(sums.tabulate(EXPECTED, items, fitted.settings.level)),
        checks=(*future_checks(chosen, rows), *_of_the_fit(fitted, dates)),
        summary=(f"For the records {where}: " if where else "") + _summary(records, items, sums),
        claim="assumed",
        guesses=fitted.guesses,
        records=chosen,
        times=records.as_written(dates),
    )


def _of_the_fit(fitted: DriverResult, dates: "pd.Series[pd.Timestamp]") -> Iterator[Check]:
    """What the analysis knows that bears on a forecast."""
    records, held_out = fitted.records, fitted.contest.folds[-1].held_out
    assert records.calendar
    assert records.periods is not None
    ahead = int(records.calendar.periods(dates).max() - records.periods.max())
    if ahead > (span := int(np.ptp(records.periods)) + 1) / 2:
        unit, tested = records.calendar.unit, int(np.ptp(records.periods[held_out])) + 1
        seen = (
            f"The forecast reaches {count(ahead, unit)} past records that cover {span:,}. The "
            f"backtest looked {count(tested, unit)} ahead."
        )
        yield Check("Horizon", "review", seen, "Later dates rest mostly on the trend going on.")
    yield from (check for check in records.checks if check.verdict != "pass")
    for check in fitted.checks:
        if check.name == "Backtest" or (check.verdict == "fail" and check not in records.checks):
            yield check


def _summary(records: Records, items: list[str], sums: Estimates) -> str:
    assert records.calendar
    settings, unit = records.settings, records.calendar.unit
    (lower, *_), (upper, *_) = sums.interval(settings.level)
    bounds = bracketed(lower, upper)
    when = f"{unit} {items[0]}" if records.numbering else items[0]
    first = f"The forecast of {settings.target} is {number(sums.value[0])}{bounds} for {when}"
    if len(items) == 1:
        return f"{first}."
    total = f"{number(sums.value.sum())} over the {count(len(items), unit)} to {items[-1]}"
    return f"{first}, and adds up to {total}."
