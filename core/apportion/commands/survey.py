"""`apportion survey`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, add_repeated, settings_from
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress


def register(subcommands: Subcommands) -> None:
    parser = add_command(subcommands, "survey", "share out what goes with a survey score")
    parser.add_argument("--outcome", required=True, help="the score")
    add_repeated(parser, "--driver", "drivers", "a kind of engagement, or a rating", required=True)
    add_repeated(parser, "--order", "order", "the words of an unusual scale, from the lowest")
    parser.add_argument("--high-from", type=float, help="the lowest score of a high scorer")
    parser.add_argument("--low-to", type=float, help="the highest score of a low scorer")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import SurveySettings, analyse_survey

    settings = settings_from(SurveySettings, args)
    table = read_input(args, columns=[settings.outcome, *settings.drivers])
    present("survey", analyse_survey(table, settings, print_progress), args)
