"""A column of text to numbers, dates, yes or no, or names."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.columns import quoted
from apportion.tables.kinds.identifiers import names_identifiers
from apportion.tables.options import DateOrder, DecimalMark, Question
from apportion.tables.parse import categories, dates, numbers
from apportion.tables.parse.clock_changes import local_times
from apportion.tables.read.cells import (
    GAPS,
    Cells,
    distinct,
    holds,
    in_parallel,
    is_text,
    sample,
    to_array,
)


@dataclass(frozen=True)
class Habits:
    """How to read values that do not speak for themselves."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    plain_points: bool = False
    """Whether 1.234 is a little over one unless something says otherwise."""


@dataclass(frozen=True, eq=False)
class Converted:
    values: "pd.Series[Any]"
    ways: list[str] = field(default_factory=list)
    """How it was read, to finish "Read these columns ..."."""
    note: str = ""
    question: Question | None = None
    currency: str = ""


def convert(name: str, cells: Cells, habits: Habits, *, keep_case: bool = False) -> Converted:
    if cells.null_count == len(cells):
        return Converted(pd.Series(np.full(len(cells), np.nan)))
    if (found := to_numbers(name, cells, habits)) and not categories.holds_names(name, cells):
        if found.question or not numbers.are_identifiers(cells, found.values.to_numpy()):
            return found
        return Converted(text_series(cells), ["as text, to keep every digit"])
    if found := to_dates(name, cells, habits):
        return found
    if (answers := categories.yes_or_no(cells)) is not None:
        return Converted(answers, ["as yes or no"])
    ways = []
    if holds(cells, "--"):
        cells, ways = pc.if_else(pc.equal(cells, "--"), None, cells), ["with “--” as no value"]
    if stray := _stray_word(name, cells):
        return Converted(text_series(cells), ways, stray)
    names = to_names(name, cells, keep_case=keep_case)
    return Converted(names.values, ways, names.note)


def to_names(name: str, cells: Cells, *, keep_case: bool) -> Converted:
    cells, note = (cells, "") if keep_case else categories.one_spelling(name, cells)
    return Converted(text_series(cells), note=note)


def text_series(cells: Cells) -> "pd.Series[str]":
    wide = in_parallel(lambda chunk: chunk.cast(pa.large_string()), cells.chunks)
    series: pd.Series[str] = pa.chunked_array(wide, pa.large_string()).to_pandas()
    return series


def to_numbers(name: str, cells: Cells, habits: Habits) -> Converted | None:
    if (values := numbers.plain_numbers(cells)) is not None:
        return Converted(pd.Series(values, copy=False))
    if not (written := numbers.written_numbers(cells)):
        return None
    if not (mark := _decimal_mark(written, habits)):
        example = cells.filter(pc.match_substring_regex(cells, r"\d[.,]\d"))[:1]
        one, text = numbers.written_numbers(example) or written, example[0].as_py()
        answers: dict[str, str] = {
            m: f"{one.values(m)[0]:g} ({'with decimals' if sign in text else 'a whole number'})"
            for m, sign in numbers.MARKS.items()
        }
        question = Question(name, "decimal", text, answers)
        return Converted(text_series(cells), question=question)
    values = written.values(mark)
    if np.isinf(values).any():
        return None
    digits = "".join(written.texts)
    has_fraction = numbers.MARKS[mark] in digits
    if not has_fraction and np.all((values % 1 == 0) & (abs(values) < numbers.EXACT_IN_A_FLOAT)):
        values = values.astype(np.int64)
    ways = {
        "with a decimal comma": mark == "comma" and has_fraction,
        "with commas between thousands": mark == "point" and ",9" in digits,
        "with points between thousands": mark == "comma" and ".9" in digits,
        "with spaces between thousands": "9 9" in " ".join("|".join(written.texts).split()),
        "as fractions (12% is 0.12)": written.unit == "%",
        f"without the “{written.unit}”": written.unit not in ("", "%"),
        "with a currency and a dash as zero": bool(written.zeros),
        "with brackets as a minus sign": "(" in digits,
        f"with {quoted(written.gaps)} as no value": bool(written.gaps),
    }
    used = [way for way, is_used in ways.items() if is_used]
    return Converted(pd.Series(values, copy=False), used, currency=written.unit.strip("%"))


def number_values(cells: Cells, mark: DecimalMark) -> np.ndarray | None:
    """The numbers in a column of any type, with `mark` for those that leave it in doubt."""
    if is_text(cells):
        found = to_numbers("", cells, Habits(mark))
        return found.values.to_numpy(float) if found else None
    values: np.ndarray = cells.to_numpy()
    return values if values.dtype.kind in "if" else None


def _decimal_mark(written: numbers.WrittenNumbers, habits: Habits) -> DecimalMark | None:
    if len(written.marks) == 1 or not written.is_marked:
        return max(written.marks)
    if habits.decimal:
        return habits.decimal
    pointed = habits.plain_points and not any("," in text for text in written.texts)
    return "point" if pointed and not numbers.points_may_group(written.cells) else None


def to_dates(name: str, cells: Cells, habits: Habits) -> Converted | None:
    readings = dates.written_dates(cells)
    if not readings:
        return None
    (order, first), *others = readings.items()
    differ = np.any([(other != first) & ~np.isnat(first) for _, other in others], axis=0)
    if np.any(differ):
        row = int(np.argmax(differ))
        example = cells[row].as_py()
        if habits.date_order in readings:
            order = habits.date_order
        elif "." not in example[:3]:  # Nobody writes the month first with points.
            days = {o: pd.Timestamp(values[row]) for o, values in readings.items()}
            answers: dict[str, str] = {o: f"{day.day} {day:%B %Y}" for o, day in days.items()}
            question = Question(name, "date_order", example, answers)
            return Converted(text_series(cells), question=question)
    values = pd.Series(readings[order], copy=True)
    ordered = order != "year-first" and (len(readings) == 1 or np.any(differ))
    ways = [f"as dates, {order.replace('-', ' ')}"] if ordered else []
    if values.isna().sum() > cells.null_count:
        gaps = pc.unique(cells.filter(values.isna().to_numpy()).drop_null()).to_pylist()
        ways.append(f"with {quoted(sorted(gaps))} as no value")
    if pc.any(pc.match_substring_regex(sample(cells, 20), r":\d\d\S* ?\w*[+-]\d")).as_py():
        ways.append("without time zones (in UTC where they come from several zones)")
    return Converted(values, ways)


def habits_shown(columns: list[Cells]) -> tuple[set[DecimalMark], set[DateOrder]]:
    """The decimal marks and date orders that the first cells of some columns leave no doubt of."""
    marks: set[DecimalMark] = set()
    orders: set[DateOrder] = set()
    for head in filter(len, map(sample, columns)):
        if written := numbers.written_numbers(head):
            marks |= written.marks if len(written.marks) == 1 else set()
        elif len(readings := dates.written_dates(head)) == 1:
            orders |= set(readings) - {"year-first"}
    return marks, orders


def is_value(text: str) -> bool:
    """Whether one cell is a number, a date or a gap."""
    return numbers.shape_of(text) is not None or dates.is_date(text)


def holds_values(cells: Cells) -> bool:
    """Whether a column of text starts with mostly numbers or dates."""
    texts = [text for text in sample(cells, 50).to_pylist() if text.casefold() not in GAPS]
    return sum(map(is_value, texts)) > 0.7 * len(texts)


def _stray_word(name: str, cells: Cells) -> str:
    if not holds_values(cells) or categories.holds_names(name, cells) or names_identifiers(name):
        return ""
    texts, places = distinct(cells)
    for place, text in enumerate(texts[:100_000].to_pylist()):
        if not is_value(text):
            row = int(np.argmax(places == place)) + 1
            return f"Kept “{name}” as text, because row {row:,} holds {quoted([text])}."
    return f"Kept “{name}” as text, because its values are not all written in one way."


def stored_series(cells: Cells) -> "pd.Series[Any]":
    """A column that has its type already."""
    if pa.types.is_boolean(cells.type) and cells.null_count:
        return pd.Series(cells.to_pandas(), dtype="boolean")
    if pa.types.is_integer(cells.type) and cells.null_count:
        largest = max(abs(end or 0) for end in pc.min_max(cells).as_py().values())
        if largest >= numbers.EXACT_IN_A_FLOAT:
            return text_series(cells.cast(pa.string()))
    if pa.types.is_timestamp(cells.type) and cells.type.tz not in (None, "UTC"):
        return pd.Series(local_times(pd.DatetimeIndex(cells.to_pandas())))
    if pa.types.is_timestamp(cells.type) and cells.type != pa.timestamp("us"):
        cells = cells.cast(pa.timestamp("us"), safe=False)
    return pd.Series(to_array(cells), copy=False)
