"""`apportion instrument`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, add_repeated, settings_from
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress


def register(subcommands: Subcommands) -> None:
    parser = add_command(
        subcommands, "instrument", "find an effect from a nudge that was as good as random"
    )
    parser.add_argument("--outcome", required=True)
    parser.add_argument("--treatment", required=True)
    add_repeated(parser, "--instrument", "instruments", "what moved the treatment", required=True)
    add_repeated(parser, "--control", "controls", "a column to hold fixed")
    parser.add_argument("--errors", choices=["robust", "classical"], help="default robust")
    parser.add_argument("--cluster", help="the column of groups whose rows are not independent")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import InstrumentSettings, analyse_instrument

    settings = settings_from(InstrumentSettings, args)
    table = read_input(args, columns=settings.named_columns)
    present("instrument", analyse_instrument(table, settings, print_progress), args)
