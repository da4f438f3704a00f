"""`apportion forecast`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse
from apportion.commands._later_rows import LaterRows, add_future
from apportion.commands._output import add_output, print_result
from apportion.commands._report import save_file_report, wants_report


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("forecast", help="the target in periods to come")
    add_driver_options(parser)
    about = "later rows of the same columns; the target is not needed"
    add_future(parser.add_argument_group("the future"), about, required=True)
    add_output(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.forecast import forecast
    from apportion.drivers.forecast.future import future_columns

    later = LaterRows.of(args, "future")
    fitted = analyse(args)
    result = forecast(fitted, later.table(future_columns(fitted.records)))
    print_result(result, args)
    if wants_report(args):
        from apportion.report.forecast import section

        files = f"The data came from {args.file.name}, and the future from {args.future.name}."
        save_file_report([section(result)], args, files, *later.notes)
