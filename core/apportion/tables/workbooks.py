"""A sheet of a workbook to columns of text."""

import re
import zipfile
import zlib
from typing import IO, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.cells import Grid, columns_of, trimmed
from apportion.tables.columns import matching, quoted
from apportion.tables.layout import HEAD_ROWS, find_header, header_names, skipped_above
from apportion.tables.numbers import shape_of
from apportion.tables.options import ReadOptions
from apportion.wording import count

Span = tuple[int, int, int]
"""The first and last row of a merged cell, and its column."""


def read_workbook(file: BinaryIO, options: ReadOptions) -> Grid:
    try:
        _check_size(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            names = tuple(sheet.name for sheet in sheets)
            shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
            name = _named(names, options.sheet) if options.sheet else _first_table(book, shown)
            sheet, merged = _with_merged_cells(book, name)
            limits.check_shape(sheet.height, sheet.width, limits.MOST_SHEET_CELLS)
            rows = [list(map(_text, row)) for row in sheet.iter_rows()] if sheet.height else []
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"This is not a workbook that can be opened ({error}). "
            "Save it again, without a password, as xlsx or CSV."
        ) from error
    head = rows[: HEAD_ROWS + (options.header_row or 0)]
    header = find_header(head, options.header_row)
    titles = header_names(head, header)
    notes = [*skipped_above(head, header), *_repeat_labels(rows, merged, header)]
    columns = columns_of(enumerate(rows[header + 1 :], header + 2), len(titles))
    if others := [other for other in shown if other != name]:
        notes.insert(0, f"Read the sheet “{name}”, and not {quoted(others)}.")
    return Grid(list(titles), list(map(trimmed, columns)), "typed", notes, names, name)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _with_merged_cells(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Span]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return _sheet(book, name), []
    left = (sheet.start or (0, 0))[1]
    spans = sheet.merged_cell_ranges
    return sheet, [(top, bottom, at - left) for (top, at), (bottom, end) in spans if at == end]


def _repeat_labels(rows: list[list[str]], merged: list[Span], header: int) -> list[str]:
    """A name or a date that is merged over several rows holds for each. An amount does not."""
    repeated = 0
    for top, bottom, place in merged:
        label = rows[top][place] if header < top < len(rows) and 0 <= place < len(rows[top]) else ""
        if label and shape_of(label) is None:
            repeated += 1
            for row in rows[top : bottom + 1]:
                row[place] = label
    return [f"Gave the label in {count(repeated, 'merged cell')} to each row."] if repeated else []


def _named(names: tuple[str, ...], sheet: str) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if found := next(iter(matching(names, sheet)), numbered.get(sheet)):
        return found
    raise InputError(f"There is no sheet “{sheet}”. The sheets are {quoted(names, most=30)}.")


def _first_table(book: CalamineWorkbook, names: list[str] | tuple[str, ...]) -> str:
    """The first sheet that is more than a cover or a few notes beside the largest."""
    if not names:
        raise InputError("The workbook has no sheet of data.")
    if len(names) == 1:
        return names[0]
    sizes = [(sheet.height, sheet.width) for sheet in (_sheet(book, name) for name in names)]
    most = max(height * width for height, width in sizes)
    for name, (height, width) in zip(names, sizes, strict=True):
        if height * width == most or (width > 1 and height * width >= min(most / 2, 100)):
            return name
    return names[0]


def _text(value: object) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    # A stored number is never in doubt, so it must not look like 1.234 for a thousand and more.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _check_size(file: BinaryIO) -> None:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        limits.check_archive(archive, limits.MOST_WORKBOOK_BYTES)
        for entry in archive.namelist():
            if "worksheets/" in entry and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    limits.check_shape(*_extent(sheet), limits.MOST_SHEET_CELLS)


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    """The rows and columns up to the farthest value: all of them would be held in memory."""
    height, letters, tail = 0, {b"A"}, b""
    while block := sheet.read(1 << 22):
        places = re.findall(rb' r="([A-Z]{1,3})(\d+)"[^<>/]*>', tail + block)
        columns, rows = zip(*places, strict=True) if places else ((), ())
        height, tail = max([height, *map(int, set(rows))]), block[-200:]
        letters.update(columns)
    last = max(letters, key=lambda column: (len(column), column))
    return height, sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1]))
