"""Numbers that stand for dates, told apart by their size."""

import numpy as np
import pandas as pd

from apportion.tables.kinds.period_names import period_named

YEARS = (1700, 2200)
FIRST_DAY_NUMBER = 20_000
"""A spreadsheet's number for a day in 1954. Lower numbers count periods, or are years."""
_STAMPS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def coded_dates(numbers: "pd.Series[float]") -> tuple["pd.Series[pd.Timestamp]", str]:
    """The dates, NaT where a number is not of the usual one's kind; and what that kind is."""
    middle = numbers.median() if numbers.notna().any() else np.nan
    if YEARS[0] <= middle <= YEARS[1]:
        return _parsed(numbers, "%Y", 4), "a year"
    if FIRST_DAY_NUMBER <= middle <= 80_000:
        days = numbers.where(numbers.between(10_000, 100_000))
        return pd.to_datetime(days, unit="D", origin="1899-12-30").dt.round("s"), "a date"
    if _have_six_digits(numbers):
        return _parsed(numbers, "%Y%m", 6), "a year and a month"
    for digits, form in _STAMPS.items():
        # An hour such as 2026030110 is also an epoch time in 2034, but few of those look like one.
        if 1900 <= middle / 10 ** (digits - 4) <= 2200:
            some = numbers.dropna().head(1000)
            if digits == 8 or _parsed(some, form, digits).count() >= len(some) / 2:
                return _parsed(numbers, form, digits), "a date"
    for per_second in (1, 10**3, 10**6, 10**9):
        if 1e8 <= middle / per_second <= 5e9:
            inside = numbers.between(1e7 * per_second, 9e9 * per_second)
            counts = numbers.where(inside, 0)
            micro = counts // 1000 if per_second > 10**6 else counts * (10**6 // per_second)
            return micro.round().astype("int64").astype("datetime64[us]").where(inside), "a date"
    return pd.Series(pd.NaT, numbers.index, "datetime64[us]"), "a date"


def are_weeks(numbers: "pd.Series[float]", said: bool | None) -> bool:
    """Whether codes such as 202411 are a year and a week, rather than a year and a month."""
    if not _have_six_digits(numbers):
        return False
    if said is not None:
        return said
    last = (numbers % 100).groupby(numbers // 100).max().to_numpy()
    if len(last) > 1:  # A year that ends on its 12th or 13th period is not made of weeks.
        return bool(np.median(last[:-1]) > 13)
    # Up to 12 codes of one year fit either reading, and then only the heading can tell.
    return bool(last[0] > 12 or period_named(str(numbers.name)) == "week")


def _have_six_digits(numbers: "pd.Series[float]") -> bool:
    return bool(numbers.notna().any() and 1.9e5 <= numbers.median() <= 2.2e5)


def _parsed(numbers: "pd.Series[float]", form: str, digits: int) -> "pd.Series[pd.Timestamp]":
    places, codes = pd.factorize(numbers, use_na_sentinel=False)
    year = np.asarray(codes) / 10 ** (digits - 4)
    whole = codes.where((np.asarray(codes) % 1 == 0) & (year >= YEARS[0]) & (year <= YEARS[1]))
    found = pd.to_datetime(whole.astype("Int64").astype("string"), format=form, errors="coerce")
    return pd.Series(found[places], numbers.index)
