"""The report as one workbook: a summary, and a sheet an analysis with its tables in full."""

import io
import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cache
from numbers import Real
from typing import Any

import pandas as pd
import xlsxwriter

from apportion.report.blocks import Table
from apportion.report.overview import VERDICTS, Report
from apportion.report.spreadsheets import quoted_in_format
from apportion.report.words import affixes, with_currency
from apportion.results import CLAIMS, worst_first
from apportion.tables.kinds.units import is_currency
from apportion.wording import unbroken

MOST_ROWS = 100_000  # Of one table, so that ten of them fit in Excel's sheet of 1,048,576 rows.
_FIRST_WIDTH, _NARROWEST, _WIDEST = 34, 15, 60  # In letters.
_PROSE_COLUMNS = 7
_PROSE_WIDTH = _FIRST_WIDTH + (_PROSE_COLUMNS - 1) * _NARROWEST
_LINE_POINTS, _TALLEST_ROW = 15, 409  # Excel's usual row, and its limit.
_ROWS_MEASURED = 200
_HEADER = {"bold": True, "bottom": 1, "text_wrap": True}
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "prose": {"text_wrap": True, "valign": "top"},
    "title": {"bold": True, "font_size": 15},
    "heading": {"bold": True, "font_size": 12, "font_color": "#0b63a5"},
    "text header": _HEADER | {"indent": 1},
    "number header": _HEADER | {"align": "right"},
    # Without the indent, an interval would run into the number on its left.
    "text": {"indent": 1},
    "percent": {"num_format": "0.0%"},
    "probability": {"num_format": '[<0.001]"< 0.001";0.000', "align": "right"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left", "indent": 1},
}


def workbook(report: Report) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:

        @cache
        def styles(name: str, unit: str, digits: str, is_bold: bool) -> Any:
            return book.add_format({"bold": is_bold} | cell_style(name, unit, digits))

        summary = _Sheet(book, styles, "Summary")
        summary.lines([report.title], "title")
        summary.lines([report.imprint])
        summary.part("Findings", report.findings)
        summary.part(VERDICTS[report.verdict], [report.trust])
        if compared := report.side_by_side():
            summary.table(compared)
        summary.part("About the data", report.notes)
        summary.heading("Contents")
        for section in report.shown:
            sheet, result = _Sheet(book, styles, section.title), section.result
            sheet.lines([section.title], "title")
            sheet.lines([result.summary, *section.findings, f"{CLAIMS[result.claim]}."])
            sheet.part("Guesses", section.guesses)
            for block in section.blocks:
                if isinstance(block, Table):
                    sheet.table(block)
            checks = worst_first(result.checks)
            sheet.part(
                "Checks",
                [f"{c.verdict.capitalize()}. {c.name}: {c.seen} {c.next_step}" for c in checks],
            )
            sheet.part("Assumptions and settings", section.assumptions)
            sheet.table(
                Table(
                    "Every estimate",
                    result.table,
                    "Under the names that the file and commands use.",
                )
            )
            summary.links_to(sheet, section.title)
    return file.getvalue()


class _Sheet:
    """Writes downward. Text is only ever written as text, so no name becomes a formula."""

    def __init__(self, book: Any, styles: Callable[[str, str, str, bool], Any], title: str) -> None:
        name = re.sub(r"[\[\]:*?/\\']", "", title)[:28]
        taken = {sheet.name.casefold() for sheet in book.worksheets()}
        self._sheet = book.add_worksheet(
            f"{name} {len(taken)}" if name.casefold() in taken else name
        )
        self._widths = defaultdict(lambda: _NARROWEST, {0: _FIRST_WIDTH})
        self._sheet.set_column(0, 0, _FIRST_WIDTH)
        self._sheet.set_column(1, _PROSE_COLUMNS, _NARROWEST)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._styles, self._row = styles, 0
        self._headings: list[tuple[str, int]] = []

    def lines(self, texts: Iterable[str], style: str = "prose") -> None:
        """Across the first columns. Excel does not fit a merged row's height, so it is set here."""
        for text in filter(None, texts):
            if style == "prose":
                self._sheet.merge_range(self._row, 0, self._row, _PROSE_COLUMNS - 1, "", None)
                self._set_lines(len(textwrap.wrap(text, _PROSE_WIDTH)))
            self._write([unbroken(text)], [(style, "")])

    def heading(self, text: str) -> None:
        self._row += 1
        self._headings.append((text, self._row))
        self.lines([text], "heading")

    def part(self, heading: str, texts: Sequence[str]) -> None:
        if texts:
            self.heading(heading)
            self.lines(texts)

    def links_to(self, other: "_Sheet", title: str) -> None:
        """A row for each of its parts, as they lie hundreds of rows apart."""
        for place, (heading, row) in enumerate(other._headings):
            self._sheet.write_string(self._row, 0, "" if place else title)
            target = f"internal:'{other._sheet.name}'!A{row + 1}"
            self._sheet.write_url(self._row, 1, target, string=heading)
            self._row += 1

    def table(self, table: Table) -> None:
        frame, formats = table.frame, table.numeric_formats()
        cut = f"The first {MOST_ROWS:,} of {len(frame):,} rows." * (len(frame) > MOST_ROWS)
        self.part(table.title, [f"{table.caption} {cut}".strip()])
        units = [table.units.get(column, "") for column in frame.columns]
        styles = [
            (formats.get(name, "text"), unit)
            for name, unit in zip(frame.columns, units, strict=True)
        ]
        self._widen(table)
        headers = [
            ("text header" if style == "text" else "number header", "") for style, _ in styles
        ]
        self._write(frame.columns, headers)
        subtotals = set(table.subtotal_rows)
        for place, row in enumerate(frame.head(MOST_ROWS).itertuples(index=False)):
            self._write(row, styles, is_bold=place in subtotals)

    def _widen(self, table: Table) -> None:
        """In too narrow a column, a text is cut off and a number shows as ###."""
        largest = table.frame.select_dtypes("number").abs().max()
        columns = zip(*table.cells(_ROWS_MEASURED), strict=True)
        for place, texts in enumerate(columns):
            in_full = f"CHF {largest.get(table.frame.columns[place], 0):,.0f}"
            wanted = min(max(map(len, (*texts, in_full))) + 3, _WIDEST)
            self._widths[place] = max(self._widths[place], wanted)
            self._sheet.set_column(place, place, self._widths[place])

    def _set_lines(self, lines: int) -> None:
        self._sheet.set_row(self._row, min(_LINE_POINTS * max(lines, 1), _TALLEST_ROW))

    def _write(
        self, values: Iterable[Any], styles: Iterable[tuple[str, str]], *, is_bold: bool = False
    ) -> None:
        for column, (value, (style, unit)) in enumerate(zip(values, styles, strict=True)):
            if pd.isna(value):
                continue
            look = self._styles(
                "date" if isinstance(value, date) else style, unit, _digits(value), is_bold
            )
            if isinstance(value, date):
                self._sheet.write_datetime(self._row, column, value, look)
            elif isinstance(value, Real) and math.isfinite(value):
                self._sheet.write_number(self._row, column, value, look)
            else:
                self._sheet.write_string(self._row, column, with_currency(str(value), unit), look)
        self._row += 1


def _digits(value: Any) -> str:
    """Chosen for each cell: in a format with conditions, LibreOffice drops a minus sign."""
    is_small = isinstance(value, float) and abs(value) < 100 and not value.is_integer()
    return ("0.00" if abs(value) >= 1 else "0.00##") if is_small else "#,##0"


def cell_style(name: str, unit: str, digits: str = "#,##0.00") -> dict[str, Any]:
    """A currency is in the cell's format, so that the amount stays a number."""
    if name in _STYLES:
        return _STYLES[name]
    before, after = map(quoted_in_format, affixes(unit if is_currency(unit) else ""))
    return {"num_format": f"{before}{digits}{after};-{before}{digits}{after}"}
