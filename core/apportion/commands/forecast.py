"""`apportion forecast`."""

import argparse
from pathlib import Path

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse
from apportion.commands._input import print_notes, reading_options
from apportion.commands._output import add_output, print_result
from apportion.commands._report import save_file_report, wants_report
from apportion.errors import InputError


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("forecast", help="the target in periods to come")
    add_driver_options(parser)
    add = parser.add_argument_group("the future").add_argument
    add(
        "--future",
        type=Path,
        required=True,
        metavar="FILE",
        help="later rows of the same columns; the target is not needed",
    )
    add("--future-sheet", metavar="SHEET", help="as --sheet, for that file")
    add("--future-header-row", type=int, metavar="N", help="as --header-row, for that file")
    add_output(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.forecast import forecast
    from apportion.drivers.forecast.future import future_columns
    from apportion.projects.datasets import refuse_ambiguous
    from apportion.tables import ReadOptions
    from apportion.tables.read.table import read_with_questions

    if not args.date:
        raise InputError("A forecast needs dates. Name the date column.", setting="date")
    own = {"sheet": args.future_sheet, "header_row": args.future_header_row}
    names = {"text_columns": [args.group] if args.group else []}
    try:
        reading = read_with_questions(
            args.future, ReadOptions.parse(reading_options(args) | own | names)
        )
    except InputError as error:
        setting = f"future_{error.setting}" if error.setting in own else error.setting
        raise InputError(f"{args.future.name}: {error}", setting=setting) from error
    fitted = analyse(args)
    refuse_ambiguous(reading.questions, future_columns(fitted.records))
    print_notes(notes := [f"{args.future.name}: {note}" for note in reading.notes])
    result = forecast(fitted, reading.table)
    print_result(result, args)
    if wants_report(args):
        from apportion.report.forecast import section

        files = f"The data came from {args.file.name}, and the future from {args.future.name}."
        save_file_report([section(result)], args, files, *notes)
