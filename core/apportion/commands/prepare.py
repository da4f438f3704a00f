"""`apportion prepare`: exports in, one clean table out."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._input import add_reading_options, print_notes, reading_options
from apportion.commands._options import with_option
from apportion.commands._pairs import pair, split_among
from apportion.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from apportion.tables import FileSteps
    from apportion.tables.preparation.steps import Prepared

_PERIODS = ["day", "week", "month", "quarter", "year"]
_OF_A_FILE: dict[str, tuple[list[str], str]] = {
    "gaps": (
        ["unknown", "zero-without-row", "zero", "always-zero"],
        "what a gap means; alone, in the files with campaigns or, if there are none, in all",
    ),
    "dated_by": (["start", "end"], "whether a week's date is its first day or its last"),
    "repeats": (
        ["once", "keep"],
        "whether a row, period or amount that is stated again counts once",
    ),
    "week_numbering": (["iso", "sunday", "consecutive"], "of weeks such as 202553"),
    "first_day": ([], "of the first retail week or numbered period"),
    "period_length": (_PERIODS, "of numbered periods"),
}
_OPTIONS_FOR = {
    "campaign": "--campaign or --no-campaign",
    "columns": "--keep",
    "totals": "--total or --keep",
    "summaries": "--sum or --mean",
    "channels": "--channel",
}


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser(
        "prepare", help="print files as one clean CSV: by channel, joined on date, rolled up"
    )
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="CSV, TSV, xlsx or Parquet")
    add("--date", help="the date column, in the files that have it (default: found)")
    add("--campaign", help="the column whose values each get a column (default: found)")
    add("--no-campaign", action="store_true", help="look for no such column")
    add("--group", help="a column of regions or stores that keep their own rows")
    add("--keep", action="append", default=[], metavar="X", help="only this column of its file")
    add("--total", action="append", default=[], metavar="X", help="keep this over all campaigns")
    add("--mean", action="append", default=[], metavar="X", help="average this column")
    add("--sum", action="append", default=[], metavar="X", help="add this column up")
    add("--channel", action="append", default=[], type=pair, metavar="CAMPAIGN=CHANNEL")
    add("--period", choices=_PERIODS, help="roll up to this")
    add("--week-start", type=str.title, metavar="DAY", help="such as Sunday")
    add("--keep-partial", action="store_true", help="keep a partly covered first or last period")
    add("--start", metavar="YYYY-MM-DD")
    add("--end", metavar="YYYY-MM-DD")
    group = parser.add_argument_group("for every file or, as FILE=VALUE, for one")
    options_for = dict(_OPTIONS_FOR)
    for setting, (choices, meaning) in _OF_A_FILE.items():
        option, values = "--" + setting.replace("_", "-"), "|".join(choices) or "YYYY-MM-DD"
        group.add_argument(option, action="append", default=[], metavar=values, help=meaning)
        options_for[setting] = f"{option} [FILE=]{values}"
    add_reading_options(parser)
    parser.set_defaults(run=run, options_for=options_for)


def run(args: argparse.Namespace) -> None:
    from apportion.tables import ReadOptions, Recipe, prepare, read_table
    from apportion.tables.columns import matching, quoted
    from apportion.tables.preparation.reconciliation import by_amount

    tables, files = [], []
    for path in args.files:
        reading = read_table(path, ReadOptions.parse(reading_options(args)))
        print_notes(f"{path.name}: {note}" for note in reading.notes)
        tables.append(reading.table)
        files.append(_file_steps(reading.table, path.stem, args))
    known = [name for table in tables for name in table.columns]
    known += [f"{name}={to}" for steps in files for name, to in steps.channels.items()]
    named = [args.date, args.campaign, args.group]
    named += [*args.keep, *args.total, *args.mean, *args.sum, *args.channel]
    if unknown := [name for name in named if name and not matching(known, name)]:
        raise InputError(f"No file has a column or campaign for {quoted(unknown)}.")
    whole = ("period", "week_start", "keep_partial", "start", "end")
    choices = {name: getattr(args, name) for name in whole}
    prepared = prepare(tables, Recipe.parse({"files": _overruled(files, args)} | choices))
    print_notes(map(str, prepared.steps))
    print_notes(with_option(f"[guess] {g.sentence}", g.setting[-1], args) for g in prepared.guesses)
    for total, channels in by_amount(prepared.totals):
        print_notes([f"Total ({total.file}): {total}", *(f"  {part}" for part in channels)])
    print_notes(_costs_to_give(prepared))
    prepared.table.to_csv(sys.stdout, index=False, lineterminator="\n")


def _costs_to_give(prepared: "Prepared") -> Iterator[str]:
    """A CSV cannot say that a campaign called “Summer Sales” is spend, as a project does."""
    from apportion.tables.kinds.costs import guess_costs

    for name, guess in guess_costs(prepared.table, prepared.campaign_spend).items():
        if guess.column != name:
            option = shlex.quote(f"{name}={name}")
            yield f"“{name}” holds spend, which its name hides. Give `budget` --cost {option}."


def _file_steps(table: "pd.DataFrame", label: str, args: argparse.Namespace) -> "FileSteps":
    """The guess for one file, overruled by the options that name its columns."""
    from apportion.tables.columns import matching
    from apportion.tables.preparation.recipe import guess_steps, with_guesses
    from apportion.tables.preparation.reshaping import labels_of

    def present(*names: str | None) -> list[str]:
        return [found for name in names if name for found in matching(list(table.columns), name)]

    said: dict[str, Any] = {"campaign": None} if args.no_campaign else {}
    for role in ("date", "campaign", "group"):
        if found := present(getattr(args, role)):
            said[role] = found[0]
    for role, names in (("columns", args.keep), ("totals", args.total)):
        said |= {role: present(*names)} if present(*names) else {}
    said["summaries"] = {n: how for how in ("sum", "mean") for n in present(*getattr(args, how))}
    steps = with_guesses(guess_steps(table, label).choosing(**said), table)
    if steps.campaign is None:
        return steps
    campaigns = list(labels_of(table[steps.campaign], steps).unique())
    pairs = (split_among(text, campaigns) for text in args.channel)
    return steps.choosing(channels={name: to for name, to in pairs if matching(campaigns, name)})


def _overruled(files: list["FileSteps"], args: argparse.Namespace) -> list["FileSteps"]:
    """The steps with the options that hold for every file, and then those for one."""
    files = list(files)
    with_campaigns = [place for place, steps in enumerate(files) if steps.campaign]
    for setting, (choices, _) in _OF_A_FILE.items():
        for text in sorted(getattr(args, setting), key=lambda text: "=" in text):
            file, _, value = text.rpartition("=")
            if choices and value not in choices:
                raise InputError(f"“{value}” is not one of the choices.", setting=setting)
            places = [
                place
                for place, path in enumerate(args.files)
                if file in ("", str(path), path.name, path.stem)
            ]
            if not places:
                raise InputError(f"“{file}” is not one of the files.", setting=setting)
            for place in (setting == "gaps" and not file and with_campaigns) or places:
                files[place] = files[place].choosing(**{setting: value})
    return files
