"""The file that a subcommand reads."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, xlsx or Parquet")


def read_input(
    args: argparse.Namespace, *, columns: Iterable[str] = (), text_columns: Iterable[str] = ()
) -> "pd.DataFrame":
    """The table in FILE. If `columns` are named, nothing in any other column can stop it."""
    from apportion.tables import ReadOptions, read_table

    reading = read_table(args.file, ReadOptions(text_columns=tuple(text_columns)))
    for note in reading.notes:
        print(note, file=sys.stderr)
    return reading.table
