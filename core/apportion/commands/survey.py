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
    parser.add_argument(
        "--order-of",
        action="append",
        nargs="+",
        metavar=("COLUMN", "WORD"),
        help="one column's words, from the lowest; may be repeated",
    )
    add_repeated(parser, "--no-answer", "no_answer", "a word or a code that means no answer")
    add_repeated(parser, "--answer", "answer", "one that does not, though it seems to")
    parser.add_argument("--repeats", choices=["once", "keep"], help="rows that were saved twice")
    parser.add_argument("--high-from", type=float, help="the lowest score of a high scorer")
    parser.add_argument("--low-to", type=float, help="the highest score of a low scorer")
    options = {
        "orders": "--order-of COLUMN WORD WORD…, or --no-answer WORD",
        "non_answers": "--answer WORD, or --no-answer WORD",
    }
    parser.set_defaults(run=run, options_for=options)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import SurveySettings, analyse_survey

    orders = {name: words for name, *words in args.order_of or ()}
    marks = dict.fromkeys(args.no_answer or (), True) | dict.fromkeys(args.answer or (), False)
    settings = settings_from(SurveySettings, args, orders=orders, non_answers=marks)
    table = read_input(args, columns=settings.named_columns, others=True)
    present("survey", analyse_survey(table, settings, print_progress), args)
