"""An analysis's latest fit, kept with its project so that opening it needs no new one.

It only saves time. Where it is missing or cannot be trusted, the analysis is run again.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from apportion.tables import limits
from apportion.writing import write_atomically

FOLDER = "fitted"
MOST_BYTES = 400 * limits.MB  # A million records of ten channels take about half of this.


@dataclass(eq=False)
class Fitted:
    read: Callable[[], bytes]
    result: object = None
    """Unknown until it has been unsealed."""
    revision: Callable[[], int] = lambda: 0
    """Grows when the result has gained something slow to find."""
    saved: dict[Path, int] = field(default_factory=dict)

    @classmethod
    def in_file(cls, path: Path) -> "Fitted":
        return cls(path.read_bytes, saved={path: 0})

    def content(self) -> bytes:
        # Saving the user's work must not fail with it, as when another tab adds to the result.
        with suppress(Exception):
            if len(content := self.read()) <= MOST_BYTES:
                return content
        return b""

    def save(self, path: Path) -> None:
        if self.saved.get(path) != (revision := self.revision()):
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, self.content())
            self.saved[path] = revision
