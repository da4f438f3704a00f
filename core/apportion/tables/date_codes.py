"""Numbers that stand for dates, told apart by their size."""

import re

import numpy as np
import pandas as pd

_STAMPS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_WEEK = r"(?i)week|(?<![a-z])(wk|kw|cw)(?![a-z])|woche|semaine|semana|settimana|yyww"


def coded_dates(
    numbers: "pd.Series[float]", weeks: bool | None
) -> tuple["pd.Series[pd.Timestamp]", str]:
    """The dates, NaT where a number is not of the usual one's kind; and what that kind is."""
    middle = numbers.median() if numbers.notna().any() else np.nan
    if 1700 <= middle <= 2200:
        return _parsed(numbers, "%Y", 4), "a year"
    if 20_000 <= middle <= 80_000:
        days = numbers.where(numbers.between(10_000, 100_000))
        return pd.to_datetime(days, unit="D", origin="1899-12-30").dt.round("s"), "a date"
    if 1.9e5 <= middle <= 2.2e5:
        if _are_weeks(numbers) if weeks is None else weeks:
            return _parsed(numbers * 10 + 1, "%G%V%u", 7), "a week of the ISO calendar"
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


def _are_weeks(numbers: "pd.Series[float]") -> bool:
    """Whether codes such as 202411 are a year and a week, rather than a year and a month."""
    last = (numbers % 100).groupby(numbers // 100).max().to_numpy()
    if len(last) > 1:  # A year that ends on its 12th or 13th period is not made of weeks.
        return bool(np.median(last[:-1]) > 13)
    # Up to 12 codes of one year fit either reading, and then only the heading can tell.
    return bool(last[0] > 12 or re.search(_WEEK, str(numbers.name)))


def _parsed(numbers: "pd.Series[float]", form: str, digits: int) -> "pd.Series[pd.Timestamp]":
    places, codes = pd.factorize(numbers, use_na_sentinel=False)
    year = np.asarray(codes) / 10 ** (digits - 4)
    whole = codes.where((np.asarray(codes) % 1 == 0) & (year >= 1700) & (year <= 2200))
    found = pd.to_datetime(whole.astype("Int64").astype("string"), format=form, errors="coerce")
    return pd.Series(found[places], numbers.index)
