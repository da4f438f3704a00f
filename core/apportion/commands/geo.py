"""`apportion geo-test` and `apportion geo-design`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, add_panel_options, add_repeated, settings_from
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress
from apportion.commands._pairs import number


def register(subcommands: Subcommands) -> None:
    parser = _add(subcommands, "geo-test", "measure a test in some regions against the others")
    add = parser.add_argument
    add_repeated(parser, "--treated", "treated", "a treated region")
    add("--start", help="the first treated period")
    add("--end", help="the last treated period; by default the table's last")
    add("--treated-at", help="in their place: a column that flags the treated rows or regions")
    add_repeated(parser, "--treated-group", "treated_groups", "a label of the treated there")
    add("--cooldown", type=int, help="periods after the end that count towards ROI (default 0)")
    add("--spend", help="the column of the tested channel's spend")
    about = "whether it repeats a national amount in every region's row (default: a guess)"
    add("--national-spend", action=argparse.BooleanOptionalAction, help=about)
    add("--spend-change", type=number, help="or the total that the test added; a cut is negative")
    parser.set_defaults(run=run_test)

    parser = _add(subcommands, "geo-design", "choose the regions for a test, from their history")
    add = parser.add_argument
    add("--periods", type=int, help="the test's length (default 28 days, or 4 other periods)")
    add("--count", type=int, help="of test regions (default a tenth of all)")
    add_repeated(parser, "--include", "include", "a region that must be treated")
    add_repeated(parser, "--exclude", "exclude", "a region that must not be")
    add("--min-share", type=number, help="of the metric in the test regions, such as 0.1")
    add("--max-share", type=number, help="(default 0.5, where the rest allows it)")
    add("--budget", type=number, help="the most that the test may add to spend, or cut")
    add("--expected-roi", type=number, help="of the channel (default 1)")
    add("--power", type=number, help="how often the detectable lift is found (default 0.8)")
    parser.set_defaults(run=run_design)


def _add(subcommands: Subcommands, name: str, about: str) -> argparse.ArgumentParser:
    parser = add_command(subcommands, name, about)
    parser.add_argument("--region", required=True, help="the column of regions")
    add_panel_options(parser)
    add_repeated(
        parser, "--leave-out", "left_out", "a region that is neither treated nor a control"
    )
    parser.add_argument("--value", type=number, help="of one unit of the metric (default 1)")
    return parser


def run_test(args: argparse.Namespace) -> None:
    from apportion.impact import GeoTestSettings, analyse_geo_test

    settings = settings_from(GeoTestSettings, args)
    used = [args.period, args.metric, args.treated_at, args.spend]
    table = read_input(args, columns=used, text_columns=[args.region], others=True)
    present("geo_test", analyse_geo_test(table, settings, print_progress), args)


def run_design(args: argparse.Namespace) -> None:
    from apportion.impact import GeoDesignSettings, analyse_geo_design

    settings = settings_from(GeoDesignSettings, args)
    used = [args.period, args.metric]
    table = read_input(args, columns=used, text_columns=[args.region], others=True)
    present("geo_design", analyse_geo_design(table, settings, print_progress), args)
