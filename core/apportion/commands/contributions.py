"""`apportion contributions`."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse
from apportion.commands._output import add_output, present, save_file
from apportion.commands._paths import OutputPath

if TYPE_CHECKING:
    from apportion.drivers import DriverResult


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("contributions", help="what each driver contributed")
    add_driver_options(parser)
    add_output(parser)
    parser.add_argument(
        "--per-record", type=OutputPath, metavar="CSV", help="save each record's contributions"
    )
    parser.add_argument(
        "--by-period", choices=["month", "quarter", "year"], help='add totals, as "X in 2025 Q1"'
    )
    parser.add_argument("--xmlbif", type=OutputPath, metavar="FILE", help="save the network")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.network.export import xmlbif
    from apportion.report.spreadsheets import csv_bytes

    result = analyse(args)
    shown = _with_periods(result, args) if args.by_period else result
    present("drivers", shown, args, reported={"drivers": result})
    if args.per_record:
        save_file(args.per_record, csv_bytes(result.per_record()))
    if args.xmlbif:
        save_file(args.xmlbif, xmlbif(result.network))


def _with_periods(result: "DriverResult", args: argparse.Namespace) -> "DriverResult":
    import pandas as pd

    from apportion.drivers.change import by_period

    totals = by_period(result, args.by_period)
    table = pd.concat([result.table, totals.table], ignore_index=True)
    return replace(result, table=table, checks=(*result.checks, *totals.checks[1:]))
