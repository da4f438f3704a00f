"""How much input is taken. Past a limit, the refusal comes before the work."""

import zipfile

from apportion.errors import TooLargeError

MB = 1_000_000
MOST_FILE_BYTES = 2_000 * MB
MOST_UNPACKED_BYTES = 4_000 * MB
MOST_PACKED_BYTES = 1_000 * MB
"""What a workbook, a zip or a gzip file unpacks to."""
MOST_COLUMNS = 5_000
MOST_CELLS = 400_000_000
MOST_SHEET_CELLS = 30_000_000


def check_bytes(size: int, most: int, what: str) -> None:
    if size > most:
        raise TooLargeError(
            f"{what} is {size / MB:,.0f} MB, past the limit of {most / MB:,.0f} MB. "
            "Leave out rows or columns that are not needed."
        )


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise TooLargeError(f"{columns:,} columns are past the limit of {MOST_COLUMNS:,}.")
    if rows * columns > most_cells:
        raise TooLargeError(
            f"{rows:,} rows by {columns:,} columns are past the limit of {most_cells:,} cells."
        )


def check_archive(archive: zipfile.ZipFile, most: int) -> None:
    check_bytes(sum(entry.file_size for entry in archive.infolist()), most, "Unpacked, the file")
