"""Tables as files that a spreadsheet opens safely."""

import io

import pandas as pd

# A signed number is no formula. Nor is a phone number with a space between its digits, since
# no formula can have one there; but a spreadsheet would subtract the parts of +1-555-0100.
_HARMLESS = r"[+\-][$€£¥]?\d[\d.,]*( ?[%$€£¥])?|\+\d+ \(?\d[\d ().\-]*|-+"
# Where a spreadsheet splits on semicolons or tabs, a cell can also start after one.
_FORMULA = rf"(^(?!(?:{_HARMLESS})\Z)\s*[=+\-@]|^[\t\r]|(?<=[;\t\n]) *[=@])"
MOST_SHEET_ROWS = 1_048_575
"""Excel's limit, less the header."""


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """CSV for download: text that would run as a formula gets a leading apostrophe."""
    safe = frame.apply(_defused) if len(frame) else frame
    header = _defused(pd.Series(frame.columns.astype(str))).tolist()
    return safe.to_csv(index=False, header=header).encode("utf-8-sig")


def xlsx_bytes(frame: pd.DataFrame) -> bytes:
    """A workbook whose text is stored as text, so that none of it needs an apostrophe."""
    import xlsxwriter

    file = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, list(map(str, frame.columns)))
        for place, (_, column) in enumerate(frame.items()):
            sheet.write_column(1, place, column.astype(object).where(column.notna(), None))
    return file.getvalue()


def _defused(column: "pd.Series[str]") -> "pd.Series[str]":
    if column.dtype.kind in "biufmM":
        return column
    return column.astype(object).replace(_FORMULA, r"'\1", regex=True)


def quoted_in_format(text: str) -> str:
    """Text within one of Excel's number formats."""
    return f'"{text.replace(chr(34), "")}"' if text else ""
