"""`apportion refresh`."""

import argparse
from pathlib import Path

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse, costs_in
from apportion.commands._output import add_output, print_result
from apportion.commands._report import save_file_report, wants_report


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("refresh", help="each ROI before and after newer data")
    add_driver_options(parser)
    parser.add_argument(
        "--earlier", type=Path, required=True, metavar="FILE", help="the older copy of the table"
    )
    add_output(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.budget import ReturnsSettings
    from apportion.drivers.change import compare_refresh

    returns = ReturnsSettings.parse({"costs": costs_in(args)})
    before = analyse(argparse.Namespace(**vars(args) | {"file": args.earlier}), returns)
    result = compare_refresh(before, analyse(args, returns))
    print_result(result, args)
    if wants_report(args):
        from apportion.report.refresh import section

        files = f"The data came from {args.file.name}, and the earlier from {args.earlier.name}."
        save_file_report([section(result)], args, files)
