"""Dates and times as people write them, with one order of day and month for a whole column."""

import re
import unicodedata
from calendar import monthrange
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.options import DateOrder
from apportion.tables.parse.clock_changes import on_one_clock
from apportion.tables.read.cells import GAPS, Cells, distinct, sample

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
_MONTHS = (
    "january janvier januar enero gennaio janeiro januari",
    "february fevrier februar febrero febbraio fevereiro februari",
    "march mars marz mrz marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dicembre dezembro",
)
_MOMENT = (
    r"(?i)^(?P<day>.*?)(?:(?:[\sT,]+|\sat\s)(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?[\s\x{202f}]*(?P<half>[ap]m)?"
    r"\s*(?:Z|UTC|GMT|[A-Z]{1,2}[SD]T|[CEW]ET|MES?Z)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_NO_DATE = GAPS | {"0", "0.0", "0000-00-00", "00:00:00", "never"}
"""A spreadsheet gives a 0 among dates as midnight."""
_PERIODS = (
    r"(?P<year>\d{4})[ /-]?(?P<kind>[qwm])(?:eek ?|k ?)?(?P<count>\d\d?)",
    r"[kc]?(?P<kind>[qw])(?:eek|k)? ?(?P<count>\d\d?)[ ,/-]+(?P<year>\d{4})",
    r"(?P<year>\d{4})(?P<kind>[/-])(?P<count>\d\d)",
    r"(?P<count>\d\d?)(?P<kind>[/-])(?P<year>(?:19|20)\d\d)",
)
_FILLER = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b"


def written_dates(cells: Cells) -> dict[DateOrder, np.ndarray]:
    """The column under each order that makes every cell a date or a gap."""
    head = sample(cells, 20).to_pylist()
    if not all(is_date(text) or text.casefold() in _NO_DATE for text in head):
        return {}
    with suppress(pa.ArrowInvalid):
        return {"year-first": cells.cast(pa.timestamp("us")).to_numpy()}
    texts, places = distinct(cells)
    parts = pc.extract_regex(texts, _MOMENT)
    times = None if parts.null_count else _clock(parts)
    if times is None:
        return {}
    clock, offsets = times
    timed = pc.not_equal(parts.field("hour"), "").to_numpy(zero_copy_only=False)
    days, day_places = distinct(pa.chunked_array([parts.field("day")]))
    gaps = np.array([text.casefold() in _NO_DATE for text in days.to_pylist()])
    readings = {}
    for order in ORDERS:
        found = np.array([_day(text, order) for text in days.to_pylist()], "datetime64[us]")
        if np.array_equal(np.isnat(found), gaps) and not gaps.all():
            moments = found[day_places] + clock
            zoned = timed & ~np.isnat(moments)
            if zoned.any() and np.ptp(offsets[zoned]) and np.ptp(clock[zoned]):
                moments[zoned] = on_one_clock(moments[zoned], offsets[zoned])
            readings[order] = np.append(moments, np.datetime64("NaT"))[places]
    return readings


def is_date(text: str) -> bool:
    day = re.split(r"(?:[\sT,]+|\sat\s)\d\d?:\d\d", text[:80], maxsplit=1)[0]
    return any(_day(day, order) for order in ORDERS)


def _clock(parts: pa.StructArray) -> tuple[np.ndarray, np.ndarray] | None:
    """The time of day, and its offset from UTC."""

    def number(name: str, width: int = 1) -> np.ndarray:
        values: np.ndarray = pc.utf8_rpad(parts.field(name), width, "0").cast("int64").to_numpy()
        return values

    half = pc.utf8_lower(parts.field("half")).to_numpy(zero_copy_only=False)
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "pm"))
    if number("hour").max() > 24:
        return None
    seconds = hour * 3600 + number("minute") * 60 + number("second")
    behind = parts.field("sign").to_numpy(zero_copy_only=False) == "-"
    offset = np.where(behind, -60, 60) * (number("zone_hour") * 60 + number("zone_minute"))
    return np.asarray(seconds * 1_000_000 + number("fraction", 6), "m8[us]"), offset.astype("m8[s]")


@lru_cache(maxsize=10_000)
def _day(text: str, order: DateOrder) -> date | None:
    if len(edges := re.split(r" (?:[-–]|to|bis) ", text)) == 2:
        return _start_of_span(_day(edges[0], order), _day(edges[1], order))
    text = unicodedata.normalize("NFKD", text.casefold())
    text = re.sub(_FILLER, "", re.sub("[\u0300-\u036f]", "", text)).strip(" ,")
    if not re.fullmatch(r"[0-9a-z ,./'年月日-]{5,40}", text):
        return None
    try:
        found = _period(text) or _named_month(text) or _in_figures(text, order)
    except (ValueError, OverflowError):
        return None
    return found if found and found.year >= 1700 else None


def _start_of_span(first: date | None, last: date | None) -> date | None:
    """A week or a month that is written as its two edges. Other spans stay text."""
    if not first or not last:
        return None
    days = (last - first).days + 1
    is_month = first.day == 1 and days == monthrange(first.year, first.month)[1]
    return first if days == 7 or is_month else None


def week_code(text: str) -> float:
    """202353 for “2023-W53” or “FY2023 Week 53”, on whichever calendar; NaN for any other text."""
    for pattern in _PERIODS:
        found = re.fullmatch(pattern, text.casefold().replace("fy", "").strip())
        if found and found["kind"] == "w":
            return 100 * int(found["year"]) + int(found["count"])
    return np.nan


def _period(text: str) -> date | None:
    """The first day of a month, a quarter or an ISO week."""
    for pattern in _PERIODS:
        if found := re.fullmatch(pattern, text):
            year, count = int(found["year"]), int(found["count"])
            if year > 2200:
                return None
            if found["kind"] == "w":
                return date.fromisocalendar(year, count, 1)
            return date(year, 3 * count - 2 if found["kind"] == "q" else count, 1)
    return None


def _named_month(text: str) -> date | None:
    words, figures = re.findall("[a-z]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or len(words[0]) < 3 or len(figures) not in (1, 2):
        return None
    months = [n for n, names in enumerate(_MONTHS, 1) if f" {words[0]}" in f" {names}"]
    year, *day = figures if len(figures[0]) == 4 else figures[::-1]
    # "Mar-26" is how spreadsheets write a month; "March 26" is a day without a year.
    if len(months) != 1 or not (day or len(year) == 4 or re.fullmatch(r"[a-z]+[-']\d\d", text)):
        return None
    return date(_year(year), months[0], int(day[0]) if day else 1)


def _in_figures(text: str, order: DateOrder) -> date | None:
    found = re.fullmatch(r"(\d{1,4})([./年-]) ?(\d\d?)(?:\2|月) ?(\d{1,4})[.日]?", text)
    if not found:
        return None
    first, separator, second, third = found.groups()
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    if separator == "." and len(first + second + third) < 6:
        return None  # A version number.
    if order == "day-first":
        return date(_year(third), int(second), int(first))
    if order == "month-first":
        return date(_year(third), int(first), int(second))
    short = separator == "-" and len(third) == 2
    return date(_year(first), int(second), int(third)) if short else None


def _year(figures: str) -> int:
    year = int(figures)
    return year + (2000 if year < 69 else 1900) if len(figures) == 2 else year
