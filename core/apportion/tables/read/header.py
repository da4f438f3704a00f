"""The rows of a text file or a sheet that name its columns."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import pairwise

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.columns import quoted, tidy_name
from apportion.tables.kinds.vocabulary import MAYBE_TOTAL
from apportion.tables.parse.conversion import is_value
from apportion.tables.parse.dates import is_date
from apportion.tables.read.cells import GAPS
from apportion.wording import count

HEAD_ROWS = 200
_MOST_HEADER_ROWS = 3  # As survey tools write: a code, the question, and an identifier.

COMMENT = re.compile("^(#|```|~~~)")
"""How a line starts that is no part of the table: a comment, or a fence from Markdown."""
_UNIT_OR_TAG = re.compile(r"[(\[{].*[)\]}]|[%$€£]")

Row = Sequence[str]
Rows = Sequence[Row]


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    """Without stray spaces; empty for an unnamed column."""
    end: int
    """The place of the first row of data."""
    titles: tuple[str, ...]
    """The lines above it."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Groups:
    """How far the name of a group of columns reaches, in a header of several rows."""

    merge_ends: Container[tuple[int, int]]
    may_be_reversed: bool

    def joined(self, rows: Rows, naming: list[int]) -> tuple[str, ...]:
        """Each column's words from the top down. A group's name holds until the next one."""
        levels = [list(rows[place]) for place in naming]
        for place, level, below in zip(naming, levels, levels[1:], strict=False):
            order = list(range(len(level)))
            if self._names_stand_last(place, level, below):
                order.reverse()
            for before, column in pairwise(order):
                in_group = below[before] and below[column]
                if in_group and not level[column] and (place, before) not in self.merge_ends:
                    level[column] = level[before]
        columns = zip(*levels, strict=True)
        return tuple(tidy_name(_line([*dict.fromkeys(words)])) for words in columns)

    def _names_stand_last(self, place: int, level: Row, below: Row) -> bool:
        """In a reversed table, a group's name is over its last column, and none over its first."""
        is_merged = any((place, column) in self.merge_ends for column in range(len(level)))
        if not self.may_be_reversed or is_merged:
            return False
        grouped = [name for name, lower in zip(level[:-1], below, strict=False) if lower]
        return bool(grouped and grouped[-1] and not grouped[0])


def read_header(
    rows: Rows, header_row: int | None = None, merge_ends: Container[tuple[int, int]] = ()
) -> Header:
    """The header among a table's first rows. `merge_ends` are the last cells of merged ones."""
    top = main = _main_row(rows, header_row)
    width = _width(rows, main)
    whole, rows = rows, [[*row, *[""] * (width - len(row))][:width] for row in rows]
    later = [row for row in rows[main + 1 :] if any(row)]
    later = later[min(_MOST_HEADER_ROWS - 1, len(later) // 2) :]
    typed, naming, notes = typed_columns(later[:50]), [main], []
    groups = _Groups(merge_ends, _may_be_reversed(later))
    if header_row is None and main and _groups_columns(rows, main, groups):
        naming.insert(0, top := main - 1)
    end = main + 1
    below = [place for place in range(end, len(rows) - 1) if any(rows[place])]
    for place in below[: _MOST_HEADER_ROWS - len(naming)]:
        if _completes(groups.joined(rows, naming), rows[place], typed, third=len(naming) > 1):
            naming.append(place)
        elif _describes(rows[place], rows[place + 1 :], typed):
            notes.append(f"Skipped a row of units or labels: {quoted([_line(rows[place])])}.")
        else:
            break
        end = place + 1
    names = groups.joined(rows, naming)
    if len(naming) > 1:
        notes.insert(0, f"Joined {len(naming)} header rows into the names {quoted(names)}.")
    titles = tuple(_line(row) for row in whole[:top] if any(row))
    if titles:
        worded = [title for title in titles if re.search(r"\w", title)]
        shown = f": {quoted(worded, most=3)}" if worded else ""
        notes.insert(0, f"Skipped {count(top, 'line')} above the header{shown}.")
    return Header(names, end, titles, tuple(notes))


def _line(row: Row) -> str:
    return " ".join(filter(None, row))


def _may_be_reversed(records: Rows) -> bool:
    """Whether the dates or labels of the rows stand in the last column, with numbers first."""

    def holds_numbers(place: int) -> bool:
        cells = [row[place] for row in records[:20]]
        return sum(is_value(cell) and not is_date(cell) for cell in cells if cell) > len(cells) / 2

    return holds_numbers(0) and not holds_numbers(-1)


def _groups_columns(rows: Rows, main: int, groups: _Groups) -> bool:
    """Whether the row above the names tells those apart that repeat, or gives those that lack."""
    above, names = rows[main - 1], rows[main]
    if is_comment(above) or any(cell.endswith(":") for cell in above):
        return False
    repeats = len(set(names) - {""}) < filled(names)
    lacks = filled(above) > 1 and any(a and not b for a, b in zip(above, names, strict=True))
    joined = [*filter(None, groups.joined(rows, [main - 1, main]))]
    return (repeats or (lacks and not all(above))) and len(set(joined)) == len(joined)


def _completes(names: Row, row: Row, typed: list[int], *, third: bool) -> bool:
    """Whether a row that is no record names columns that have no name of their own so far."""
    if not typed or (row[0] and not words_in(row, typed)):
        return False
    # Under a group's name, a year or a date is a name too.
    periods = [
        cell for cell in row if not row[0] and (re.fullmatch(r"(19|20)\d\d", cell) or is_date(cell))
    ]
    if any(is_value(cell) for cell in row if cell and (cell not in periods or len(periods) < 2)):
        return False
    uses, first = Counter(names), 0 if third else 1  # A first column often has no name.
    return any(
        cell and (not name or uses[name] > 1)
        for name, cell in zip(names[first:], row[first:], strict=True)
    )


def _describes(row: Row, below: Rows, typed: list[int]) -> bool:
    """Whether a row has units or a survey's questions where the rows below have values."""
    cells = [cell for cell in row if cell and cell.casefold() not in GAPS]
    if not cells:
        return len(row) > 1 and len(below) > 1 and not re.search(r"\w", _line(row))
    words = [row[place] for place in typed if row[place] in cells]
    answers = {other[place] for other in below if other != row for place in typed}
    if any(map(is_value, cells)) or answers.intersection(words):
        return False
    if len(words) < len(typed) and any(
        re.match(MAYBE_TOTAL, cell) or re.search(r"\d", cell) for cell in cells
    ):
        return False
    return len(words) > 1 or any(map(_UNIT_OR_TAG.fullmatch, words))


def is_comment(row: Row) -> bool:
    return bool(COMMENT.match(row[0])) and not any(row[1:])


def filled(row: Row) -> int:
    return sum(map(bool, row))


def _main_row(rows: Rows, header_row: int | None) -> int:
    """The place of the row that names the columns."""
    if header_row is not None:
        if header_row > len(rows) or not any(rows[header_row - 1]):
            message = f"Row {header_row} is empty, so it cannot be the header."
            raise InputError(message, setting="header_row")
        return header_row - 1
    used = [place for place, row in enumerate(rows) if any(row) and not is_comment(row)]
    if not used:
        raise InputError("The file is empty.")
    limits.check_shape(1, max(filled(rows[place]) for place in used))
    later = [rows[place] for place in used[len(used) // 2 :][:20]]
    usual = sorted(map(filled, later))[len(later) // 2]
    wide = [p for p in used if filled(rows[p]) > usual / 2 or _is_index_header(rows[p], usual)]
    typed = typed_columns(later)
    header = wide[0]
    # A survey tool ends its header with a row of tags, whatever empty rows lie between.
    is_tagged = any(_holds_tags(rows[place]) for place in wide[1:_MOST_HEADER_ROWS])
    for place in [] if is_tagged else wide[1:30]:
        row, above = rows[place], [rows[p] for p in used if p < place]
        if words_in(row, typed) <= len(typed) / 2 or row == rows[header]:
            continue
        if all(map(_UNIT_OR_TAG.fullmatch, filter(None, row))):
            continue
        fuller = filled(row) > max(map(filled, above)) and not _is_index_header(above[-1], usual)
        early = len(above) < len(used) / 2
        if fuller or (early and _ends_preamble(above, place - 1 not in used, typed)):
            header = place
    _refuse_values_as_names(rows[header], header, typed)
    return header


def _holds_tags(row: Row) -> bool:
    return all(cell.startswith("{") and cell.endswith("}") for cell in row if cell)


def words_in(row: Row, typed: list[int]) -> int:
    return sum(bool(row[place]) and not is_value(row[place]) for place in typed if place < len(row))


def _ends_preamble(above: Rows, after_empty_row: bool, typed: list[int]) -> bool:
    """Whether rows as wide as the table are facts about it, and not its header and first rows."""
    if all(row[0].endswith(":") or row[0].startswith("#") for row in above):
        return True
    words = [words_in(row, typed) for row in above]
    return after_empty_row and not (len(words) > 1 and words[0] and not any(words[1:]))


def _is_index_header(row: Row, width: int) -> bool:
    return len(row) == width > 1 and not row[0] and all(row[1:])


def typed_columns(rows: Rows) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    votes: Counter[int] = Counter()
    for row in rows:
        for place, cell in enumerate(row[:200]):
            if cell and cell.casefold() not in GAPS:
                votes[place] += 1 if is_value(cell) else -1
    return [place for place, vote in votes.items() if vote > 0]


def _refuse_values_as_names(row: Row, place: int, typed: list[int]) -> None:
    cells = [row[column] for column in typed if column < len(row) and row[column]]
    labelled = len(cells) < filled(row)
    # Years and dates can head columns, beside a named column of labels.
    could_name = all(re.fullmatch(r"\d+|.*\w[/ -]\w.*", cell) for cell in cells) and labelled
    if cells and all(map(is_value, cells)) and not could_name:
        raise InputError(
            f"Line {place + 1} holds values, such as {quoted(cells[:1])}, where the column names "
            f"should be. Add a header, or set the header row to {place + 1}.",
            setting="header_row",
        )


def _width(rows: Rows, main: int) -> int:
    """The header's cells, and unnamed ones where most rows are longer than it."""
    widths = Counter(len(row) for row in rows[main + 1 :] if any(row))
    width, usual = len(rows[main]), max(widths, key=widths.__getitem__, default=0)
    # Values without a name may be one value split in two, so those rows are refused later.
    if not any(any(row[width:]) for row in rows[main + 1 :]):
        width = max(width, usual)
    limits.check_shape(1, width)
    return width
