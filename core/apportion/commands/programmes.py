"""`apportion programmes`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import (
    add_command,
    add_forecast_options,
    add_panel_options,
    add_repeated,
    settings_from,
)
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress


def register(subcommands: Subcommands) -> None:
    parser = add_command(subcommands, "programmes", "split a gain between programmes that overlap")
    parser.add_argument("--unit", required=True)
    add_panel_options(parser)
    add_forecast_options(parser)
    add_repeated(parser, "--programme", "programmes", "a column of start dates", required=True)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import ProgrammesSettings, analyse_programmes

    settings = settings_from(ProgrammesSettings, args)
    used = [settings.period, settings.metric, *settings.programmes]
    table = read_input(args, columns=used, text_columns=[settings.unit], others=True)
    present("programmes", analyse_programmes(table, settings, print_progress), args)
