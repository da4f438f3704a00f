"""The file that a subcommand reads."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_OPTIONS = ("sheet", "header_row", "decimal", "date_order", "keep_totals", "keep_case")


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, xlsx, Parquet or zip")
    add_reading_options(parser)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file").add_argument
    add("--sheet", help="a sheet, a stacked table or a file in a zip, by name or number")
    add("--header-row", type=int, metavar="N", help="the row of column names, counted from 1")
    add("--decimal", choices=["point", "comma"], help="the decimal mark, if 1,234 is ambiguous")
    add(
        "--date-order",
        choices=["day-first", "month-first", "year-first"],
        help="if 03/04/2026 is ambiguous",
    )
    add("--keep-totals", action="store_true", help="keep rows that look like totals")
    add("--keep-case", action="store_true", help="keep “Email” and “email” apart")


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `ReadOptions` that were given."""
    given = {name: getattr(args, name, None) for name in _OPTIONS}
    return {name: value for name, value in given.items() if value not in (None, False)}


def read_input(
    args: argparse.Namespace,
    *,
    columns: Iterable[str] = (),
    text_columns: Iterable[str] = (),
    others: bool = False,
) -> "pd.DataFrame":
    """The table in FILE, with `columns`, `text_columns` and `others` as `read_table` takes them."""
    from apportion.tables import ReadOptions, read_table

    named = {"columns": [*filter(None, columns)], "text_columns": [*filter(None, text_columns)]}
    reading = read_table(args.file, ReadOptions.parse(reading_options(args) | named), others=others)
    print_notes(reading.notes)
    if len(reading.sheets) > 1 and not args.sheet:
        print_notes(["To read another sheet or table, give its name or number with --sheet."])
    args.reading = reading  # For the report.
    return reading.table


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
