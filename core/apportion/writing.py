"""The one way in which Apportion writes a file."""

import errno
import os
import shutil
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file whole or not at all. It keeps its mode, and a link to it stays a link."""
    check_writable(path)
    if _is_stream(path):
        path.write_bytes(content)
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Raise the error that a write would meet, as far as it can be known beforehand."""
    if _is_stream(path):
        return
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir():
        raise OSError(errno.EISDIR, "It is a folder")
    if not folder.is_dir():
        raise OSError(errno.ENOENT, "Its folder does not exist")
    if not all(os.access(place, os.W_OK) for place in (folder, path) if place.exists()):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


def _is_stream(path: Path) -> bool:
    """A pipe or a device takes bytes, and must never be replaced by a file."""
    return path.is_fifo() or path.is_char_device()
