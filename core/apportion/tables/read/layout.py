"""How a text file is written: its encoding, its separator, and where its rows of data start."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from apportion.errors import InputError
from apportion.tables.columns import quoted
from apportion.tables.read.header import HEAD_ROWS, Header, Rows, is_comment, read_header

_BLOCK = 1 << 20
csv.field_size_limit(16 * _BLOCK)


@dataclass(frozen=True)
class TextLayout:
    encoding: str
    """A Python codec: "utf-8", "windows-1252", "utf-16le" and so on."""
    delimiter: str
    data_line: int
    """The number of lines above the first row of data."""
    header: Header
    spaced: bool
    """Whether a space stands between separators and opening quotes."""
    first_rows: Rows

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names


def open_bytes(source: str | Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).open("rb")
    except OSError as error:
        raise InputError(f"Cannot open “{source}”: {error.strerror}.") from error


def text_of(source: str | Path | bytes, encoding: str) -> str:
    with open_bytes(source) as file:
        content = file.read()
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        near = content[max(error.start - 20, 0) : error.end + 20].decode(encoding, "replace")
        raise InputError(
            f"The file mixes encodings: {quoted([near])} is not {encoding.upper()} like the text "
            "above it. Save it again as UTF-8."
        ) from error


def detect_layout(source: str | Path | bytes, header_row: int | None = None) -> TextLayout:
    """The layout of a delimited text file of any size.

    >>> layout = detect_layout(b"Sales by day\\nDay;Sales\\n2026-01-05;12\\n2026-01-06;15")
    >>> layout.delimiter, layout.names
    (';', ('Day', 'Sales'))
    """
    encoding = encoding_of(source)
    return layout_of(first_lines(source, encoding), encoding, header_row)


def layout_of(lines: list[str], encoding: str, header_row: int | None) -> TextLayout:
    lines = lines[: HEAD_ROWS + (header_row or 0)]
    delimiter = delimiter_of(lines)
    rows, ends = parse_lines(lines, delimiter)
    header = read_header(rows, header_row)
    spaced = any(f'{delimiter} "' in line for line in lines)
    return TextLayout(encoding, delimiter, ends[header.end], header, spaced, rows[header.end :])


def first_lines(source: str | Path | bytes, encoding: str) -> list[str]:
    with io.TextIOWrapper(open_bytes(source), encoding, errors="replace", newline="") as file:
        text = file.read(_BLOCK).removeprefix("\ufeff")
    if text.count("\0", 0, 1000) > 3:
        raise InputError(
            "This is not a table, or it is UTF-16 text without its byte-order mark. "
            "Save it as CSV in UTF-8, xlsx or Parquet."
        )
    if re.match(r"\s*(\{\s*\"|\[\s*\{|<[?!]|<html|%PDF)", text):
        raise InputError("This is not a table. Save it as CSV, TSV, xlsx or Parquet.")
    return list(io.StringIO(text, newline=""))


def delimiter_of(lines: list[str]) -> str:
    agreement = {mark: _agreement(parse_lines(lines, mark)[0]) for mark in "\t;,|"}
    return max(agreement, key=agreement.__getitem__) if any(agreement.values()) else ","


def encoding_of(source: str | Path | bytes) -> str:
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


def parse_lines(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the number of lines above each."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], [0]
    for row in reader:
        rows.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    return rows, ends


def _agreement(rows: Rows) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and not is_comment(row))
    return max(widths.values(), default=0)
