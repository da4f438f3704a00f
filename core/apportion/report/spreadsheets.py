"""Tables as files that a spreadsheet opens safely."""

import pandas as pd

# Where a spreadsheet splits on semicolons or tabs, a cell can also start after one.
_FORMULA = r"(^\s*[=+\-@]|^[\t\r]|(?<=[;\t\n]) *[=@])"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """CSV for download: text that would run as a formula gets a leading apostrophe."""
    safe = frame.apply(_defused) if len(frame) else frame
    header = _defused(pd.Series(frame.columns.astype(str))).tolist()
    return safe.to_csv(index=False, header=header).encode("utf-8-sig")


def _defused(column: "pd.Series[str]") -> "pd.Series[str]":
    if column.dtype.kind in "biufmM":
        return column
    return column.astype(object).replace(_FORMULA, r"'\1", regex=True)
