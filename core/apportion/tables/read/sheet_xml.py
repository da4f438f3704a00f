"""What an xlsx file's XML shows and the workbook library does not: extents and empty formulas."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, BinaryIO
from xml.etree import ElementTree

from apportion.tables import limits

_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"([^<>]*)><f[^<>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>'
)


def check_size(file: BinaryIO) -> None:
    with zipfile.ZipFile(file) as archive:
        limits.check_archive(archive, limits.MOST_PACKED_BYTES)
        for entry in archive.namelist():
            if "worksheets/" in entry and entry.endswith(".xml"):
                with archive.open(entry) as sheet:
                    limits.check_shape(*_extent(sheet), limits.MOST_SHEET_CELLS)


def uncalculated(file: BinaryIO, sheet: str) -> list[tuple[int, int]]:
    """The row and column, from 0, of each formula that was saved without its result."""
    with zipfile.ZipFile(file) as archive:
        if not (path := sheet_path(archive, sheet)):
            return []
        with archive.open(path) as xml:
            blocks = (block for block in _blocks(xml) if b"<f" in block)
            formulas = [found for block in blocks for found in _FORMULA.findall(block)]
        # Programs that cannot calculate store nothing, or 0 throughout and a request to calculate.
        asks = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    no_result = (b"", b"0") if asks and all(f[3] in (b"", b"0") for f in formulas) else (b"",)
    return [
        (int(row) - 1, column_number(letters) - 1)
        for letters, row, attributes, result in formulas
        if result in no_result and b't="str"' not in attributes  # That result is empty text.
    ]


def sheet_path(archive: zipfile.ZipFile, sheet: str) -> str | None:
    parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    if not set(parts) <= set(archive.namelist()):
        return None
    book, links = (ElementTree.fromstring(archive.read(part)) for part in parts)
    ids = [
        value
        for entry in book.iterfind(".//{*}sheet")
        for key, value in entry.items()
        if entry.get("name") == sheet and key.endswith("}id")
    ]
    targets = tuple(link.get("Target", "").lstrip("/") for link in links if link.get("Id") in ids)
    return next((name for name in archive.namelist() if name.endswith(targets)), None)


def _blocks(sheet: IO[bytes]) -> Iterator[bytes]:
    """The XML in pieces that each end with a cell."""
    rest = b""
    while block := sheet.read(1 << 22):
        block = rest + block
        end = block.rfind(b"c>") + 2 if b"c>" in block else len(block)
        yield block[:end]
        rest = block[end:]


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    """The rows and columns up to the farthest value: all of them would be held in memory."""
    height, letters = 0, {b"A"}
    for block in _blocks(sheet):
        places = re.findall(rb' r="([A-Z]{1,3})(\d+)"[^<>/]*>', block)
        columns, rows = zip(*places, strict=True) if places else ((), ())
        height = max([height, *map(int, set(rows))])
        letters.update(columns)
    return height, max(map(column_number, letters))


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**power) for power, letter in enumerate(letters[::-1]))
