"""`apportion prepare`: exports in, one clean table out."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._input import add_reading_options, print_notes, reading_options
from apportion.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser(
        "prepare", help="print files as one clean CSV: by channel, joined on date, rolled up"
    )
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="CSV, TSV, xlsx or Parquet")
    add("--date", help="the date column, in the files that have it (default: found)")
    add("--campaign", help="the column whose values each get a column (default: found)")
    add("--group", help="a column of regions or stores that keep their own rows")
    add("--keep", action="append", default=[], metavar="X", help="only this column of its file")
    add("--mean", action="append", default=[], metavar="X", help="average this column")
    add("--sum", action="append", default=[], metavar="X", help="add this column up")
    add("--channel", action="append", default=[], metavar="CAMPAIGN=CHANNEL")
    add(
        "--gaps",
        choices=["unknown", "zero", "always-zero"],
        default="unknown",
        help="what a gap means in the files with campaigns or, if there are none, in all",
    )
    add("--period", choices=["day", "week", "month", "quarter", "year"], help="roll up to this")
    add("--week-start", type=str.title, metavar="DAY", help="such as Sunday")
    add("--keep-partial", action="store_true", help="keep a partly covered first or last period")
    add("--start", metavar="YYYY-MM-DD")
    add("--end", metavar="YYYY-MM-DD")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.tables import ReadOptions, Recipe, prepare, read_table
    from apportion.tables.columns import matching, quoted

    tables, files = [], []
    for path in args.files:
        reading = read_table(path, ReadOptions.parse(reading_options(args)))
        print_notes(f"{path.name}: {note}" for note in reading.notes)
        tables.append(reading.table)
        files.append(_file_steps(reading.table, path.stem, args))
    known = [name for table in tables for name in table.columns]
    known += [f"{name}={to}" for steps in files for name, to in steps["channels"].items()]
    named = (args.date, args.campaign, args.group, *args.keep, *args.mean, *args.sum, *args.channel)
    if unknown := [name for name in named if name and not matching(known, name)]:
        raise InputError(f"No file has a column or campaign for {quoted(unknown)}.")
    for steps in [steps for steps in files if steps["campaign"]] or files:
        steps["gaps"] = args.gaps
    whole = ("period", "week_start", "keep_partial", "start", "end")
    recipe = Recipe.parse({"files": files} | {name: getattr(args, name) for name in whole})
    prepared = prepare(tables, recipe)
    print_notes(map(str, prepared.steps))
    prepared.table.to_csv(sys.stdout, index=False, lineterminator="\n")


def _file_steps(table: "pd.DataFrame", label: str, args: argparse.Namespace) -> dict[str, Any]:
    """The guess for one file, overruled by the options that name its columns."""
    from apportion.tables.columns import matching
    from apportion.tables.recipe import guess_steps

    def present(*names: str | None) -> list[str]:
        return [found for name in names if name for found in matching(list(table.columns), name)]

    steps = guess_steps(table, label).model_dump()
    for role in ("date", "campaign", "group"):
        steps[role] = next(iter(present(getattr(args, role))), steps[role])
    if steps["campaign"] == steps["group"]:
        steps |= {"campaign": None, "columns": ()}
    steps["columns"] = present(*args.keep) or steps["columns"]
    steps["summaries"] = {n: how for how in ("sum", "mean") for n in present(*getattr(args, how))}
    if steps["campaign"]:
        campaigns = list(table[steps["campaign"]].dropna().astype(str).unique())
        pairs = (pair.rpartition("=") for pair in args.channel)
        steps["channels"] = {name: to for name, _, to in pairs if matching(campaigns, name)}
    return steps
