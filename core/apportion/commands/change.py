"""`apportion change`."""

import argparse
from dataclasses import replace

from apportion.commands import Subcommands
from apportion.commands._drivers import DRIVER_OPTIONS, add_driver_options, analyse
from apportion.commands._output import add_output, present
from apportion.errors import InputError


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("change", help="why the target changed between two periods")
    add_driver_options(parser)
    add = parser.add_argument_group(
        "what --from and --to are compared with; by default, a year earlier"
    ).add_argument
    add("--versus", choices=["year-earlier", "period-before"])
    add("--versus-from", metavar="DATE")
    add("--versus-to", metavar="DATE")
    add(
        "--per-record",
        action=argparse.BooleanOptionalAction,
        help="compare means and not totals; by default, if the target is a rate or a price",
    )
    add_output(parser)
    options = {
        "period_from": "--from DATE",
        "period_to": "--to DATE",
        "versus_from": "--versus-from DATE --versus-to DATE",
        "per_record": "--per-record or --no-per-record",
    }
    parser.set_defaults(run=run, options_for=DRIVER_OPTIONS | options)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.change import ChangeSettings, analyse_change

    if not args.date:
        raise InputError("A change between periods needs dates. Name their column.", setting="date")
    own = ("versus", "versus_from", "versus_to", "per_record")
    choices = {name: getattr(args, name) for name in own}
    window = {"period_from": args.window_from, "period_to": args.window_to}
    settings = ChangeSettings.parse(choices | window)  # So that a slip is reported before the fit.
    drivers = analyse(args)
    result = analyse_change(drivers, settings)
    shown = replace(result, checks=(*drivers.whole.checks, *result.checks[1:]))
    present("change", shown, args, reported={"change": result, "drivers": drivers})
