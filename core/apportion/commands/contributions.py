"""`apportion contributions`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse
from apportion.commands._output import add_output, present, save_file
from apportion.commands._paths import OutputPath


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("contributions", help="what each driver contributed")
    add_driver_options(parser)
    add_output(parser)
    parser.add_argument(
        "--per-record", type=OutputPath, metavar="CSV", help="save each record's contributions"
    )
    parser.add_argument("--xmlbif", type=OutputPath, metavar="FILE", help="save the network")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.network.export import xmlbif
    from apportion.report.spreadsheets import csv_bytes

    result = analyse(args)
    present("drivers", result, args)
    if args.per_record:
        save_file(args.per_record, csv_bytes(result.per_record()))
    if args.xmlbif:
        save_file(args.xmlbif, xmlbif(result.network))
