"""One column as numbers, dates or yes and no, whether it came from the reader or from pandas.

Blanks stay blank. Any other value that does not fit is refused, with its row.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from apportion.errors import InputError
from apportion.tables.columns import quoted
from apportion.tables.kinds.period_names import WeekNumbering
from apportion.tables.options import AmbiguousColumnError
from apportion.tables.parse import dates, numbers
from apportion.tables.parse.categories import YES_NO
from apportion.tables.parse.clock_changes import local_times
from apportion.tables.parse.conversion import Converted, Habits, to_dates, to_numbers
from apportion.tables.parse.date_codes import are_weeks, coded_dates
from apportion.tables.periods.weeks import Weeks, numbering_shown
from apportion.tables.read.cells import GAPS, Cells, distinct, trimmed


class WeekCodes(NamedTuple):
    """A column of weeks, each as a number such as 202553."""

    codes: "pd.Series[float]"
    numbering: WeekNumbering | None
    """Where the column shows it."""


def as_numbers(column: "pd.Series[Any]") -> "pd.Series[float]":
    """Floats, with NaN for blanks. Yes is 1 and no is 0.

    >>> as_numbers(pd.Series(["$1,200.50", "($80.00)"])).tolist()
    [1200.5, -80.0]
    """
    if column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
        _refuse_any(column, np.isinf(values), "a finite number")
        return _like(column, values)
    cells = text_cells(column)
    if found := to_numbers(str(column.name), cells, Habits(plain_points=True)):
        return _like(column, _settled(found).to_numpy(float))
    if _fits(cells, lambda text: text.casefold() in YES_NO).all():
        return as_numbers(as_yes_no(column))
    _refuse_any(column, ~_fits(cells, lambda text: bool(numbers.shape_of(text))), "a number")
    raise _mixture(column, cells, lambda part: to_numbers("", part, Habits("point")), "number")


def as_dates(column: "pd.Series[Any]", *, weeks: bool | None = None) -> "pd.Series[pd.Timestamp]":
    """Dates and times without a zone, with NaT for blanks.

    Besides dates it takes years, months, quarters, weeks, codes from yyyymm to yyyymmddhhmmss,
    a spreadsheet's day numbers, and epoch times from seconds to nanoseconds. A period becomes its
    first day. `weeks` says whether 202411 is a week or a month; by default the column shows which.

    >>> as_dates(pd.Series(["2026-W02"])).tolist()
    [Timestamp('2026-01-05 00:00:00')]
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        times = pd.DatetimeIndex(column)
        return _like(column, local_times(times) if times.tz else times.as_unit("us"))
    if coded := week_codes(column, weeks=weeks):
        return week_starts(column, coded.codes, Weeks.of(coded.codes, coded.numbering or "iso"))
    if column.dtype.kind in "iuf":
        return _coded(column, column if column.dtype == np.int64 else as_numbers(column))
    cells = text_cells(column)
    if found := to_dates(str(column.name), cells, Habits()):
        return _like(column, _settled(found).to_numpy())
    if cells.null_count == len(cells) or numbers.written_numbers(cells):
        return _coded(column, as_numbers(column))
    strays = ~_fits(cells, dates.is_date)
    words = strays & ~_fits(cells, str.isdigit)
    _refuse_any(column, words if words.any() else strays, "a date")
    raise _mixture(column, cells, dates.written_dates, "date")


def week_codes(column: "pd.Series[Any]", *, weeks: bool | None = None) -> WeekCodes | None:
    """The column's weeks, if each value is a year and a week's number."""
    first = column.dropna().head(1)
    if column.dtype.kind in "bM" or first.empty:
        return None
    if not np.isnan(dates.week_code(str(first.iloc[0]))):
        cells = text_cells(column)
        texts, places = distinct(cells)
        codes = _like(column, np.array([*map(dates.week_code, texts.to_pylist()), np.nan])[places])
        if not _fits(cells, lambda text: not np.isnan(dates.week_code(text))).all():
            return None
        return WeekCodes(codes, numbering_shown(codes, written=True))
    if not re.fullmatch(r"\s*\d{6}(\.0)?\s*", str(first.iloc[0])):
        return None
    codes = as_numbers(column)
    if not are_weeks(codes, weeks):
        return None
    return WeekCodes(codes, numbering_shown(codes, written=False))


def week_starts(
    column: "pd.Series[Any]", codes: "pd.Series[float]", weeks: Weeks
) -> "pd.Series[pd.Timestamp]":
    starts = weeks.starts(codes)
    wanted = "a week of its year"
    if weeks.numbering == "iso":
        wanted = "an ISO week. For other weeks, prepare the file and say how they are numbered"
    _refuse_any(column, (codes.notna() & starts.isna()).to_numpy(), wanted)
    return _like(column, starts.to_numpy())


def as_yes_no(column: "pd.Series[Any]") -> "pd.Series[bool]":
    """True and False from yes/no, true/false or 1/0; nullable where there are blanks.

    >>> as_yes_no(pd.Series(["Yes", "no", "1"])).tolist()
    [True, False, True]
    """
    if column.dtype.kind in "biuf":
        values = column.to_numpy(float, na_value=np.nan)
    else:
        texts, places = distinct(text_cells(column))
        words = [text.casefold().removesuffix(".0") for text in texts.to_pylist()]
        known = (np.nan if word in GAPS else YES_NO.get(word, -1) for word in words)
        values = np.array([*known, np.nan], float)[places]
    blank = np.isnan(values)
    _refuse_any(column, ~blank & (values != 0) & (values != 1), "yes or no, or 1 or 0")
    return _like(column, pd.arrays.BooleanArray(values == 1, blank) if blank.any() else values == 1)


def text_cells(column: "pd.Series[Any]") -> Cells:
    text = pa.array(column.astype("string[pyarrow]")).cast(pa.string())
    return trimmed(text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text]))


def _coded(column: "pd.Series[Any]", codes: "pd.Series[float]") -> "pd.Series[pd.Timestamp]":
    found, wanted = coded_dates(codes)
    values = found.to_numpy("M8[us]")
    _refuse_any(column, codes.notna().to_numpy() & np.isnat(values), wanted)
    return _like(column, values)


def _settled(found: Converted) -> "pd.Series[Any]":
    if found.question:
        raise AmbiguousColumnError(found.question)
    return found.values


def _like(column: "pd.Series[Any]", values: Any) -> "pd.Series[Any]":
    series: pd.Series[Any] = pd.Series(values, index=column.index, name=column.name)
    return series


def _fits(cells: Cells, test: Callable[[str], bool]) -> np.ndarray:
    texts, places = distinct(cells)
    fitting = (text.casefold() in GAPS or test(text) for text in texts.to_pylist())
    return np.array([*fitting, True]).take(places)


def _refuse_any(column: "pd.Series[Any]", wrong: np.ndarray, wanted: str) -> None:
    if wrong.any():
        row, more = int(np.argmax(wrong)), int(wrong.sum()) - 1
        others = f" Nor {'is' if more == 1 else 'are'} {more:,} more." if more else ""
        raise InputError(f"{_cell(column, row)}, which is not {wanted}.{others}")


def _mixture(
    column: "pd.Series[Any]", cells: Cells, read: Callable[[Cells], object], kind: str
) -> InputError:
    """Name the first row that cannot be read in the same way as those above it."""
    good, bad = 0, len(cells)
    while bad - good > 1:
        middle = (good + bad) // 2
        readable = read(cells[:middle]) or _fits(cells[:middle], lambda _: False).all()
        good, bad = (middle, bad) if readable else (good, middle)
    return InputError(
        f"{_cell(column, bad - 1)}, which is not written like the {kind}s above it. "
        "Use one format for the whole column."
    )


def _cell(column: "pd.Series[Any]", row: int) -> str:
    return f"Row {row + 1:,} of column “{column.name}” holds {quoted([column.iloc[row]])}"
