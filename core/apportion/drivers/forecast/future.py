"""A user's later rows, checked and typed like the fitted records."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from apportion.drivers.records import Records
from apportion.errors import DoesNotApplyError, InputError
from apportion.results import Check
from apportion.tables import as_numbers, as_yes_no, find_column
from apportion.tables.columns import matching, plain, quoted
from apportion.tables.periods.labels import read_periods
from apportion.wording import count, listing, number

_MONTH_SLACK_DAYS = 3  # Months differ in length by this much.
_FURTHEST = 10
"""Times the length of the records. A date beyond that is a slip of the keyboard."""
_NEAR_RANGE = 0.5
"""Of a variable's recorded range. Ordinary bursts of spend seldom go further past it."""


def future_columns(records: Records) -> list[str]:
    """Those that a forecast needs."""
    settings = records.settings
    if settings.date is None:
        raise DoesNotApplyError("A forecast needs dates. Name the date column.", setting="date")
    group = [settings.group] if settings.group else []
    return [settings.date, *group, *settings.drivers, *settings.confounders]


def rows_to_fill(records: Records) -> pd.DataFrame:
    """The next quarter's dates for each group, with the other columns blank."""
    date, *_ = needed = future_columns(records)
    assert records.calendar
    ahead = records.calendar.periods_in("quarter")
    dates = records.calendar.following(records.table[date].max(), ahead).to_series()
    rows = pd.DataFrame({date: labels(dates, records)})
    if group := records.settings.group:
        rows = rows.merge(pd.DataFrame({group: records.table[group].cat.categories}), how="cross")
    return rows.reindex(columns=needed)


def future_rows(records: Records, table: pd.DataFrame) -> pd.DataFrame:
    """The needed columns, in the order of their dates."""
    date, *others = needed = future_columns(records)
    if missing := [name for name in needed if not matching(list(table.columns), name)]:
        raise InputError(
            f"The future rows lack {quoted(missing, 30)}. They need the date, any group, and every "
            f"driver and confounder, and have {quoted(table.columns, 30)}."
        )
    given = pd.DataFrame({name: table[find_column(table, name)].array for name in needed})
    given = given.dropna(how="all")
    if given.empty:
        raise InputError("There are no future rows.")
    try:
        rows = pd.DataFrame({name: typed_like(given[name], records) for name in others})
        rows[date] = _dates(given[date], records)
    except InputError as error:
        raise InputError(f"In the future rows: {error}", setting=error.setting) from error
    if blanks := [f"“{name}” in {count(n, 'row')}" for name, n in rows.isna().sum().items() if n]:
        raise InputError(
            f"The future rows have blanks: {listing(blanks)}. A forecast needs every value, so "
            "write 0 where nothing will be spent, and your best guess elsewhere."
        )
    keys = [date, *filter(None, [records.settings.group])]
    _require_later(rows[date], records)
    _require_in_step(rows[keys], records)
    return rows.sort_values(keys, ignore_index=True)


def dated_keys(records: Records, table: pd.DataFrame) -> pd.DataFrame:
    """Each row's date, past or future, and its group if the table has that column."""
    date, group = str(records.settings.date), records.settings.group
    if table.empty:
        raise InputError("There are no rows.")
    keys = pd.DataFrame({date: _dates(table[find_column(table, date)], records)})
    if group and matching(list(table.columns), group):
        keys[group] = typed_like(table[find_column(table, group)].rename(group), records)
    if blanks := [f"“{name}” in {count(n, 'row')}" for name, n in keys.isna().sum().items() if n]:
        raise InputError(f"The rows lack {listing(blanks)}.")
    _require_in_step(keys, records)
    return keys


def labels(dates: "pd.Series[pd.Timestamp]", records: Records) -> list[str]:
    """Dates as 2027-01-04, with the time if periods are shorter than a day; or their numbers."""
    assert records.calendar
    if records.numbering:
        return [str(period) for period in records.as_written(dates)]
    return list(dates.dt.strftime("%Y-%m-%d" + " %H:%M" * (records.calendar.step_days < 1)))


def future_checks(records: Records, rows: pd.DataFrame) -> Iterator[Check]:
    yield _gaps(records, rows)
    if group := records.settings.group:
        yield _groups(records, rows, group)
    yield range_check(records, rows)


def typed_like(column: "pd.Series[Any]", records: Records) -> "pd.Series[Any]":
    name = str(column.name)
    if records.kinds[name] == "category":
        return _known_categories(column, records.table[name].cat.categories)
    is_worded = records.kinds[name] == "yes_no" and column.dtype.kind not in "biuf"
    values = as_yes_no(column).astype(float) if is_worded else as_numbers(column)
    return values.fillna(0) if records.settings.blanks.get(name) == "zero" else values


def _known_categories(column: "pd.Series[Any]", known: "pd.Index[str]") -> "pd.Series[Any]":
    """Each value in the records' spelling."""
    texts = column.astype("string")
    exact, loose = set(known), {_comparable(name): name for name in known}
    if column.dtype.kind == "b":  # Where "No" is a column's only value, it is read as yes or no.
        for name in known:
            with suppress(InputError):
                loose[_comparable(str(as_yes_no(pd.Series([name])).iloc[0]))] = name
    spelled = {t: t if t in exact else loose.get(_comparable(t)) for t in texts.dropna().unique()}
    if unknown := [text for text, name in spelled.items() if name is None]:
        raise InputError(
            f"“{column.name}” has {quoted(unknown)}, of which the records know nothing. They have "
            f"{quoted(known, 12)}. Correct the spelling, or leave those rows out."
        )
    return texts.map(spelled).astype(pd.CategoricalDtype(known))


def _comparable(name: str) -> str:
    """A column of codes with a blank in it is read as 1.0, 2.0."""
    return plain(name).removesuffix(".0")


def _dates(column: "pd.Series[Any]", records: Records) -> "pd.Series[pd.Timestamp]":
    periods, numbering = read_periods(column), records.numbering
    if periods.are_dates == bool(numbering):
        have, need = ("dates", "numbers") if numbering else ("numbers", "dates")
        raise InputError(f"“{column.name}” holds {have}, but the records have {need}.")
    if numbering is None:
        return periods.values.astype("M8[us]")
    places = (periods.values - numbering.first) / numbering.step
    _require_near(places.abs().max(), f"period {periods.values.abs().max():.0f}", records)
    days = (places * numbering.calendar.step_days * 86_400).round().astype("m8[s]")
    dates: pd.Series[pd.Timestamp] = (numbering.calendar.first + days).astype("M8[us]")
    return dates


def _require_near(period: float, label: str, records: Records) -> None:
    assert records.periods is not None
    if period > (1 + _FURTHEST) * (records.periods.max() + 1):
        raise InputError(f"The records are too short to forecast {label}. Is it a stray date?")


def _require_later(dates: "pd.Series[pd.Timestamp]", records: Records) -> None:
    last = records.table[str(records.settings.date)].nlargest(1)
    if (early := dates <= last.iloc[0]).any():
        raise InputError(
            f"The future rows must come after the last record, {labels(last, records)[0]}. Found "
            f"{count(int(early.sum()), 'row')} from {labels(dates.nsmallest(1), records)[0]} to "
            "then: leave them out."
        )


def _require_in_step(keys: pd.DataFrame, records: Records) -> None:
    calendar, date, group = records.calendar, str(records.settings.date), records.settings.group
    assert calendar
    assert records.periods is not None
    dates, periods = keys[date], calendar.periods(keys[date])

    def first_of(wrong: Any) -> str:
        return labels(dates[wrong].nsmallest(1), records)[0]

    def days_off(some: "pd.Series[pd.Timestamp]") -> "pd.Series[float]":
        days = (some - calendar.first) / pd.Timedelta(days=1)
        return (days - calendar.periods(some) * calendar.step_days).abs()

    _require_near(periods.max(), first_of(periods == periods.max()), records)
    slack = _MONTH_SLACK_DAYS if calendar.step_months else min(calendar.step_days, 1) / 4
    astray = days_off(dates) > days_off(records.table[date]).max() + slack
    is_later = dates > records.table[date].max()
    if (astray := astray | (is_later & (periods <= records.periods.max()))).any():
        (wanted,) = labels(calendar.following(records.table[date].max(), 1).to_series(), records)
        raise InputError(
            f"The future row for {first_of(astray)} is out of step with the records, whose next "
            f"{calendar.unit} is {wanted}. Give one row a {calendar.unit}, dated as they are."
        )
    if (repeated := keys.assign(**{date: periods}).duplicated()).any():
        within = f" within one “{group}”" if group in keys else ""
        raise InputError(
            f"The future rows have {first_of(repeated)} more than once{within}. Keep one row a "
            f"{calendar.unit}."
        )


def _gaps(records: Records, rows: pd.DataFrame) -> Check:
    calendar, date = records.calendar, str(records.settings.date)
    assert calendar
    assert records.periods is not None
    last, periods = records.periods.max(), calendar.periods(rows[date])
    every = pd.Series(calendar.following(records.table[date].max(), periods.max() - last))
    # Rows that await their target still say what was spent.
    awaiting = records.incomplete.dropna(subset=[date, *records.settings.drivers])[date]
    missing = every[~np.isin(calendar.periods(every), [*periods, *calendar.periods(awaiting)])]
    if calendar.unit == "day":
        missing = missing[missing.dt.day_of_week.isin(records.table[date].dt.day_of_week.unique())]
    if missing.empty:
        return Check("Gaps", "pass", "The future rows follow the records without a gap.")
    runs = missing.groupby(missing.index - np.arange(len(missing)))
    spans = (" to ".join(dict.fromkeys(labels(run.iloc[[0, -1]], records))) for _, run in runs)
    seen = (
        f"No row is given for {count(len(missing), calendar.unit)}: {listing(spans)}. What carries "
        "over from then is guessed from the rows on either side."
    )
    return Check("Gaps", "review", seen, "Add those rows, even if you need no forecast of them.")


def _groups(records: Records, rows: pd.DataFrame, group: str) -> Check:
    dates = rows[str(records.settings.date)].nunique()
    lacking = dates - rows[group].value_counts(sort=False)[list(records.groups)]
    if not lacking.any():
        return Check("Groups", "pass", f"Each date sums all {count(len(lacking), 'group')}.")
    cases = (f"{name} ({count(n, 'date')})" for name, n in lacking.items() if n)
    seen = f"The sums leave out the groups without a row: {listing(cases, most=12)}."
    return Check("Groups", "review", seen, "Add their rows if the sums should be of all groups.")


def range_check(records: Records, rows: pd.DataFrame) -> Check:
    settings, cases = records.settings, []
    groups, future_groups = records.group_codes, records.group_codes_in(rows)
    for name in (*settings.drivers, *settings.confounders):
        if records.kinds[name] == "category":
            continue
        ends = records.table[name].groupby(groups).agg(["min", "max"])
        low, high = ends.reindex(future_groups).to_numpy(float).T
        values = rows[name].to_numpy(float)
        beyond = np.maximum(low - values, values - high) - _NEAR_RANGE * (high - low)
        if beyond[row := beyond.argmax()] > 0:
            recorded = f"{number(low[row])} to {number(high[row])}"
            cases.append(f"{name} is {number(values[row])}, against a recorded {recorded}")
    if not cases:
        return Check("Within the records", "pass", "No future value is far outside those recorded.")
    advice = "Check the units. The model has not seen such values, so its forecast may be off."
    return Check("Within the records", "review", f"{'; '.join(cases[:6])}.", advice)
