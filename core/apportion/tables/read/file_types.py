"""What kind of file this is, by its first bytes: its name may say otherwise."""

from typing import BinaryIO, Literal, TypeAlias

FileType: TypeAlias = Literal["gzip", "zip", "parquet", "old workbook", "text"]
_SIGNATURES: dict[bytes, FileType] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"PAR1\x15": "parquet",
    b"\xd0\xcf\x11\xe0": "old workbook",
}


def file_type(file: BinaryIO) -> FileType:
    """A newer workbook is a zip. The file is left at its start."""
    file.seek(0)
    start = file.read(max(map(len, _SIGNATURES)))
    file.seek(0)
    return next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")
