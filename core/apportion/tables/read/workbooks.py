"""A sheet of a workbook to columns of text."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from apportion.errors import InputError
from apportion.tables import limits
from apportion.tables.options import ReadOptions
from apportion.tables.parse.numbers import shape_of
from apportion.tables.read import sheet_xml
from apportion.tables.read.cells import Grid
from apportion.tables.read.header import HEAD_ROWS, read_header
from apportion.tables.read.parts import first_sizeable, read_part
from apportion.tables.read.ragged_rows import columns_of
from apportion.tables.read.sheet_formats import currencies_shown
from apportion.tables.read.stacks import read_stacked, stacked_tables
from apportion.wording import count, listing

Place = tuple[int, int]
"""A cell's row and column, from 0 at A1."""

_UNCALCULATED = "a formula that was never calculated"


def read_workbook(file: BinaryIO, options: ReadOptions) -> Grid:
    try:
        if is_xml := zipfile.is_zipfile(file):
            sheet_xml.check_size(file)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as book:
            sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if not (names := [sheet.name for sheet in sheets]):
                raise InputError("The workbook has no sheet of data.")
            shown = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names

            def default() -> str:
                if len(shown) == 1:
                    return shown[0]
                loaded = (_loaded(book, name, merges=False) for name in shown)
                return first_sizeable({s.name: (s.height, s.width) for s in loaded})

            def read(name: str, within: ReadOptions) -> Grid:
                empty = sheet_xml.uncalculated(file, name) if is_xml else []
                cells = _SheetCells(book, name, empty, as_written=options.as_written)
                grid, shown = cells.grid(within), currencies_shown(file, name) if is_xml else {}
                placed = enumerate(grid.names, cells.left)
                grid.currencies = {column: shown[at] for at, column in placed if at in shown}
                return grid

            return read_part("sheet", names, default, read, options)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise InputError(
            f"This is not a workbook that can be opened ({error}). "
            "Save it again, without a password, as xlsx or CSV."
        ) from error


def _loaded(book: CalamineWorkbook, name: str, *, merges: bool) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=merges)


class _SheetCells:
    """A sheet's cells as text, from its first row and its first filled column."""

    def __init__(
        self, book: CalamineWorkbook, name: str, uncalculated: list[Place], *, as_written: bool
    ) -> None:
        try:
            sheet = _loaded(book, name, merges=True)
            self.merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, self.merged = _loaded(book, name, merges=False), []
        limits.check_shape(sheet.height, sheet.width, limits.MOST_SHEET_CELLS)
        self.left = (sheet.start or (0, 0))[1]
        self.faults = dict.fromkeys(uncalculated, _UNCALCULATED)
        self.rows: list[list[str]] = []
        text = _as_written if as_written else _text
        stored: Iterable[Any] = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
        for row, values in enumerate(stored):
            self.rows.append(list(map(text, values)))
            if CellError in map(type, values):
                errors = enumerate(values, self.left)
                self.faults |= {(row, at): v.value for at, v in errors if isinstance(v, CellError)}
        for (row, column), fault in self.faults.items():
            if row < len(self.rows) and 0 <= column - self.left < sheet.width:
                is_kept = as_written and fault != _UNCALCULATED
                self.rows[row][column - self.left] = fault if is_kept else ""

    def grid(self, options: ReadOptions) -> Grid:
        tables = stacked_tables(self.rows)
        if len(tables) > 1:
            return read_stacked(tables, len(self.rows), self._table, options)
        return self._table(0, None, options)

    def _table(self, start: int, stop: int | None, options: ReadOptions) -> Grid:
        rows = self.rows[start:stop]
        head = [
            [cell.strip() for cell in row] for row in rows[: HEAD_ROWS + (options.header_row or 0)]
        ]
        ends = {(top - start, last - self.left) for (top, _), (_, last) in self.merged}
        header = read_header(head, options.header_row, ends)
        body = range(start + header.end, start + len(rows))
        notes = [*header.notes, *self._repeat_labels(body), *self._faults(body, header.names)]
        columns = columns_of(enumerate(rows[header.end :], body.start + 1), len(header.names))
        return Grid(list(header.names), columns, "typed", notes, titles=header.titles)

    def _repeat_labels(self, body: range) -> list[str]:
        """A name or a date that is merged over several rows holds for each. An amount does not."""
        repeated = 0
        for (top, first), (bottom, last) in self.merged:
            place = first - self.left
            inside = first == last and top in body and 0 <= place < len(self.rows[top])
            if inside and (label := self.rows[top][place]) and shape_of(label.strip()) is None:
                repeated += 1
                for row in self.rows[top : bottom + 1]:
                    row[place] = label
        note = f"Gave the label in {count(repeated, 'merged cell')} to each row."
        return [note] if repeated else []

    def _faults(self, body: range, names: tuple[str, ...]) -> list[str]:
        """A note for each column that has errors or uncalculated formulas."""
        found: dict[tuple[int, bool], dict[int, str]] = defaultdict(dict)
        for (row, column), fault in self.faults.items():
            if row in body and 0 <= column - self.left < len(names):
                found[column - self.left, fault == _UNCALCULATED][row + 1] = fault
        notes = []
        for (place, is_formula), faults in found.items():
            cause = listing(sorted(set(faults.values())))
            numbers = listing(map(str, sorted(faults)))
            rows = f"rows {numbers}" if len(faults) > 1 else f"row {numbers}"
            advice = " Open the workbook in a spreadsheet program and save it." * is_formula
            notes.append(
                f"“{names[place]}” has no value in {count(len(faults), 'cell')}, where the sheet "
                f"holds {cause}: {rows}.{advice}"
            )
        return notes


def _as_written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _text(value: object) -> str:
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    # A stored number is never in doubt, so it must not look like 1.234 for a thousand and more.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
