"""The report as one workbook: a summary, and a sheet an analysis with its tables in full."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from numbers import Real
from typing import Any

import pandas as pd
import xlsxwriter

from apportion.report.blocks import Table
from apportion.report.overview import VERDICTS, Report
from apportion.results import CLAIMS

MOST_ROWS = 100_000  # Of one table, so that ten of them fit in Excel's sheet of 1,048,576 rows.
_HEADER = {"bold": True, "bottom": 1, "text_wrap": True}
_STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"bold": True, "font_size": 15},
    "heading": {"bold": True, "font_size": 12, "font_color": "#0b63a5"},
    "text header": _HEADER | {"indent": 1},
    "number header": _HEADER | {"align": "right"},
    # Without the indent, an interval would run into the number on its left.
    "text": {"indent": 1},
    "number": {"num_format": "[>=100]#,##0;[<=-100]-#,##0;0.000#"},
    "percent": {"num_format": "0.0%"},
    "date": {"num_format": "yyyy-mm-dd", "align": "left", "indent": 1},
}


def workbook(report: Report) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        summary = _Sheet(book, styles, "Summary")
        summary.lines([report.title], "title")
        summary.lines([report.imprint])
        summary.part("Findings", report.findings)
        summary.part(VERDICTS[report.verdict], [report.trust])
        if compared := report.side_by_side():
            summary.table(compared)
        summary.part("About the data", report.notes)
        for section in report.shown:
            sheet, result = _Sheet(book, styles, section.title), section.result
            sheet.lines([section.title], "title")
            sheet.lines([result.summary, *section.findings, f"{CLAIMS[result.claim]}."])
            sheet.part("Guesses", [guess.sentence for guess in result.guesses])
            for block in section.blocks:
                if isinstance(block, Table):
                    sheet.table(block)
            checks = (f"[{c.verdict}] {c.name}: {c.seen} {c.next_step}" for c in result.checks)
            sheet.part("Checks", list(checks))
            sheet.part("Assumptions and settings", section.assumptions)
            sheet.table(Table("Every estimate", result.table))
    return file.getvalue()


class _Sheet:
    """Writes downward. Text is only ever written as text, so no name becomes a formula."""

    def __init__(self, book: Any, styles: dict[str, Any], title: str) -> None:
        name = re.sub(r"[\[\]:*?/\\']", "", title)[:28]
        taken = {sheet.name.casefold() for sheet in book.worksheets()}
        self._sheet = book.add_worksheet(
            f"{name} {len(taken)}" if name.casefold() in taken else name
        )
        self._sheet.set_column(0, 0, 34)
        self._sheet.set_column(1, 40, 18)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._styles, self._row = styles, 0

    def lines(self, texts: Iterable[str], style: str = "plain") -> None:
        for text in texts:
            self._write([text], [style])

    def part(self, heading: str, texts: Sequence[str]) -> None:
        if texts:
            self._row += 1
            self.lines([heading], "heading")
            self.lines(texts)

    def table(self, table: Table) -> None:
        frame, formats = table.frame, table.numeric_formats()
        cut = f"The first {MOST_ROWS:,} of {len(frame):,} rows." * (len(frame) > MOST_ROWS)
        self.part(table.title, [f"{table.caption} {cut}".strip()])
        forms = (formats.get(column, "text") for column in frame.columns)
        styles = ["number" if form in ("money", "outcome") else form for form in forms]
        headers = ["text header" if style == "text" else "number header" for style in styles]
        self._write(frame.columns, headers)
        for row in frame.head(MOST_ROWS).itertuples(index=False):
            self._write(row, styles)

    def _write(self, values: Iterable[Any], styles: Iterable[str]) -> None:
        for column, (value, style) in enumerate(zip(values, styles, strict=True)):
            if pd.isna(value):
                continue
            if isinstance(value, date):
                self._sheet.write_datetime(self._row, column, value, self._styles["date"])
            elif isinstance(value, Real) and math.isfinite(value):
                self._sheet.write_number(self._row, column, value, self._styles[style])
            else:
                self._sheet.write_string(self._row, column, str(value), self._styles[style])
        self._row += 1
