"""`apportion cohort`."""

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
from apportion.commands._pairs import number


def register(subcommands: Subcommands) -> None:
    parser = add_command(subcommands, "cohort", "measure treated units against their own forecast")
    add = parser.add_argument
    add("--unit", help="the column of customers or regions; leave out for a single series")
    add_panel_options(parser)
    add_forecast_options(parser)
    add("--treated-at", help="the column of dates, blank or 0 for the never treated; or yes and no")
    add("--start", help="one date for all the treated")
    add("--end", help="the last treated period, where the treatment ended")
    add_repeated(parser, "--treated-group", "treated_groups", "a label of the treated")
    add("--all-treated", action="store_true", help="with --start: no column marks the treated")
    add_repeated(parser, "--control", "controls", "for a single series: an untreated column")
    add_repeated(parser, "--other-date", "other_dates", "another candidate for the event date")
    add("--ramp-up", type=int, help="periods to leave out after the date")
    add("--placebo", type=int, help="how many periods early the placebo date is")
    add("--cost", type=number, help="in total")
    add("--value", type=number, help="what one unit of the metric is worth (default 1)")
    options = {"treated_at": "--treated-at or --all-treated", "treated_groups": "--treated-group"}
    parser.set_defaults(run=run, options_for=options)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import CohortSettings, analyse_cohort

    settings = settings_from(CohortSettings, args)
    dates = [args.treated_at, *(() if args.start else settings.other_dates)]
    used = [settings.period, settings.metric, *settings.controls, *dates]
    table = read_input(args, columns=used, text_columns=[args.unit], others=True)
    present("cohort", analyse_cohort(table, settings, print_progress), args)
