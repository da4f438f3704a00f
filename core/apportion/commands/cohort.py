"""`apportion cohort`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, add_panel_options, add_repeated, settings_from
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress


def register(subcommands: Subcommands) -> None:
    parser = add_command(subcommands, "cohort", "measure treated units against their own forecast")
    add = parser.add_argument
    add("--unit", help="the column of customers or regions; leave out for a single series")
    add_panel_options(parser)
    add("--treated-at", help="the column of treatment dates, blank or 0 for the never treated")
    add("--start", help="in place of --treated-at: one date for all")
    add_repeated(parser, "--control", "controls", "for a single series: an untreated column")
    add_repeated(parser, "--other-date", "other_dates", "another candidate for the event date")
    add("--ramp-up", type=int, help="periods to leave out after the date")
    add("--placebo", type=int, help="how many periods early the placebo date is")
    add("--cost", type=float, help="in total")
    add("--value", type=float, help="what one unit of the metric is worth (default 1)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import CohortSettings, analyse_cohort

    settings = settings_from(CohortSettings, args)
    dates = [args.treated_at, *settings.other_dates] if args.treated_at else []
    used = [settings.period, settings.metric, *settings.controls, *dates]
    table = read_input(args, columns=used, text_columns=[args.unit])
    present("cohort", analyse_cohort(table, settings, print_progress), args)
