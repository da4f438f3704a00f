"""The one reader behind every page and command."""

import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from apportion.settings import Options


class ReadOptions(Options):
    text_columns: tuple[str, ...] = ()
    """Columns of names or identifiers, which are never read as numbers, dates or gaps."""


@dataclass(frozen=True, eq=False)
class Reading:
    table: pd.DataFrame
    notes: tuple[str, ...]
    """Whatever was skipped or converted."""


def read_table(source: str | Path | bytes, options: ReadOptions | None = None) -> Reading:
    options = options or ReadOptions()
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    return Reading(pd.read_csv(file, dtype=dict.fromkeys(options.text_columns, str)), ())
