"""Where the table is in a text file or a sheet: encoding, separator and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.cells import GAPS
from apportion.tables.columns import quoted, tidy_name
from apportion.tables.conversion import is_value
from apportion.wording import count

HEAD_ROWS = 200
_BLOCK = 1 << 20
csv.field_size_limit(16 * _BLOCK)

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    encoding: str
    """A Python codec: "utf-8", "windows-1252", "utf-16le" and so on."""
    delimiter: str
    data_line: int
    """The number of lines above the first row of data."""
    names: tuple[str, ...]
    """The header's cells without stray spaces; empty for an unnamed column."""
    notes: tuple[str, ...] = ()
    spaced: bool = False
    """Whether a space stands between separators and opening quotes."""


def open_bytes(source: str | Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).open("rb")
    except OSError as error:
        raise InputError(f"Cannot open “{source}”: {error.strerror}.") from error


def open_text(source: str | Path | bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(source), encoding, errors="replace", newline="")


def detect_layout(
    source: str | Path | bytes, header_row: int | None = None, *, encoding: str | None = None
) -> Layout:
    """The layout of a delimited text file of any size."""
    encoding = encoding or _encoding(source)
    with open_text(source, encoding) as file:
        text = file.read(_BLOCK).removeprefix("\ufeff")
    if text.count("\0", 0, 1000) > 3:
        raise InputError(
            "This is not a table, or it is UTF-16 text without its byte-order mark. "
            "Save it as CSV in UTF-8, xlsx or Parquet."
        )
    if re.match(r"\s*(\{\s*\"|\[\s*\{|<[?!]|<html|%PDF)", text):
        raise InputError("This is not a table. Save it as CSV, TSV, xlsx or Parquet.")
    lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS + (header_row or 0)))
    parsed = {mark: _parse(lines, mark) for mark in "\t;,|"}
    agreement = {mark: _agreement(rows) for mark, (rows, _) in parsed.items()}
    delimiter = max(agreement, key=agreement.__getitem__) if any(agreement.values()) else ","
    rows, ends = parsed[delimiter]
    header = find_header(rows, header_row)
    names = header_names(rows, header)
    spaced = any(f'{delimiter} "' in line for line in lines)
    notes = skipped_above(rows, header)
    return Layout(encoding, delimiter, ends[header + 1], names, notes, spaced)


def _encoding(source: str | Path | bytes) -> str:
    with open_bytes(source) as file:
        # ASCII is the same in every encoding, so only the first block with more in it can tell.
        while (block := file.read(_BLOCK)) and block.isascii():
            pass
        if not block:
            return "utf-8"
        from bs4.dammit import UnicodeDammit

        if b"\0\n" not in block and b"\n\0" not in block:
            block += file.readline(_BLOCK)
    return UnicodeDammit(block, user_encodings=["utf-8", "windows-1252"]).original_encoding or ""


def _parse(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines above each."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    return rows, ends


def _agreement(rows: Rows) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and not _is_comment(row))
    return max(widths.values(), default=0)


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("#") and not any(row[1:])


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def find_header(rows: Rows, header_row: int | None = None) -> int:
    """The place of the row that names the columns."""
    if header_row is not None:
        if header_row > len(rows) or not any(rows[header_row - 1]):
            raise InputError(f"Row {header_row} is empty, so it cannot be the header.")
        return header_row - 1
    used = [place for place, row in enumerate(rows) if any(row) and not _is_comment(row)]
    if not used:
        raise InputError("The file is empty.")
    limits.check_shape(1, max(_filled(rows[place]) for place in used))
    later = [rows[place] for place in used[len(used) // 2 :][:20]]
    usual = sorted(map(_filled, later))[len(later) // 2]
    wide = [p for p in used if _filled(rows[p]) > usual / 2 or _is_index_header(rows[p], usual)]
    typed = _typed_columns(later)
    header = wide[0]
    for place in wide[1:30]:
        row, above = rows[place], [rows[p] for p in used if p < place]
        if _words_in(row, typed) <= len(typed) / 2 or row == rows[header]:
            continue
        fuller = _filled(row) > max(map(_filled, above)) and not _is_index_header(above[-1], usual)
        early = len(above) < len(used) / 2
        if fuller or (early and _ends_preamble(above, place - 1 not in used, typed)):
            header = place
    _refuse_values_as_names(rows[header], header, typed)
    return header


def _words_in(row: Sequence[str], typed: list[int]) -> int:
    return sum(bool(row[place]) and not is_value(row[place]) for place in typed if place < len(row))


def _ends_preamble(above: Rows, after_empty_row: bool, typed: list[int]) -> bool:
    """Whether rows as wide as the table are facts about it, and not its header and first rows."""
    if all(row[0].endswith(":") or row[0].startswith("#") for row in above):
        return True
    words = [_words_in(row, typed) for row in above]
    return after_empty_row and not (len(words) > 1 and words[0] and not any(words[1:]))


def _is_index_header(row: Sequence[str], width: int) -> bool:
    return len(row) == width > 1 and not row[0] and all(row[1:])


def _typed_columns(rows: Rows) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    votes: Counter[int] = Counter()
    for row in rows:
        for place, cell in enumerate(row[:200]):
            if cell and cell.casefold() not in GAPS:
                votes[place] += 1 if is_value(cell) else -1
    return [place for place, vote in votes.items() if vote > 0]


def _refuse_values_as_names(row: Sequence[str], place: int, typed: list[int]) -> None:
    cells = [row[column] for column in typed if column < len(row) and row[column]]
    labelled = len(cells) < _filled(row)
    # Years and dates can head columns, beside a named column of labels.
    could_name = all(re.fullmatch(r"\d+|.*\w[/ -]\w.*", cell) for cell in cells) and labelled
    if cells and all(map(is_value, cells)) and not could_name:
        raise InputError(
            f"Line {place + 1} holds values, such as {quoted(cells[:1])}, where the column names "
            f"should be. Add a header, or take it as one with --header-row {place + 1}."
        )


def header_names(rows: Rows, header: int) -> tuple[str, ...]:
    """The header's cells, and unnamed ones where most rows are longer than it."""
    widths = Counter(len(row) for row in rows[header + 1 :] if any(row))
    names, usual = rows[header], max(widths, key=widths.__getitem__, default=0)
    if any(any(row[len(names) :]) for row in rows[header + 1 :]):
        usual = 0  # Values without a name may be one value split in two, so those rows are refused.
    limits.check_shape(1, max(len(names), usual))
    return (*map(tidy_name, names), *[""] * (usual - len(names)))


def skipped_above(rows: Rows, header: int) -> tuple[str, ...]:
    titles = [" ".join(filter(None, row)) for row in rows[:header] if any(row)]
    worded = [title for title in titles if re.search(r"\w", title)]
    shown = f": {quoted(worded, most=3)}" if worded else ""
    return (f"Skipped {count(header, 'line')} above the header{shown}.",) if titles else ()
