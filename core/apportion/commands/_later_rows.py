"""A second file of dated rows, beside the one that is fitted."""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands._input import print_notes, reading_options
from apportion.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from apportion.tables.read.table import Reading


def add_future(group: Any, about: str, *, required: bool = False) -> None:
    group.add_argument("--future", type=Path, required=required, metavar="FILE", help=about)
    group.add_argument("--future-sheet", metavar="SHEET", help="as --sheet, for that file")
    group.add_argument(
        "--future-header-row", type=int, metavar="N", help="as --header-row, for that file"
    )


@dataclass(frozen=True)
class LaterRows:
    name: str
    reading: "Reading"

    @classmethod
    def of(cls, args: argparse.Namespace, option: str) -> "LaterRows":
        """Read with the main file's decimal mark and order of dates, and with its own sheet."""
        from apportion.tables import ReadOptions
        from apportion.tables.read.table import read_with_questions

        if not args.date:
            raise InputError("Later rows need dates. Name the date column.", setting="date")
        path = getattr(args, option)
        own = {name: getattr(args, f"{option}_{name}", None) for name in ("sheet", "header_row")}
        names = {"text_columns": [args.group] if args.group else []}
        try:
            reading = read_with_questions(
                path, ReadOptions.parse(reading_options(args) | own | names)
            )
        except InputError as error:
            setting = f"{option}_{error.setting}" if error.setting in own else error.setting
            raise InputError(f"{path.name}: {error}", setting=setting) from error
        return cls(path.name, reading)

    @property
    def notes(self) -> list[str]:
        return [f"{self.name}: {note}" for note in self.reading.notes]

    def table(self, needed: Iterable[str] | None = None) -> "pd.DataFrame":
        """Refused if a `needed` column, by default any, can be read in two ways."""
        from apportion.projects.datasets import refuse_ambiguous

        refuse_ambiguous(
            self.reading.questions, list(self.reading.table.columns if needed is None else needed)
        )
        print_notes(self.notes)
        return self.reading.table
