"""`apportion shocks`."""

import argparse

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, settings_from
from apportion.commands._input import read_input
from apportion.commands._output import present, print_progress
from apportion.commands._pairs import number


def register(subcommands: Subcommands) -> None:
    parser = add_command(
        subcommands, "shocks", "find the causal click-through rate in a recommender's log"
    )
    add = parser.add_argument
    add("--period", required=True)
    add("--product", required=True)
    add("--recommended", required=True, help="the product that its page recommends")
    add("--visits", required=True, help="to the product")
    add("--referred", required=True, help="visits to the recommended product from that page")
    add("--direct", required=True, help="other visits to the recommended product")
    add("--window", type=int, help="periods around a shock (default 15)")
    add("--shock-size", type=number, help="as a multiple of the median visits (default 3)")
    add("--screen", type=number, help="the p-value below which a shock is set aside (default 0.3)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import ShocksSettings, analyse_shocks

    settings = settings_from(ShocksSettings, args)
    used = [settings.period, settings.visits, settings.referred, settings.direct]
    names = [settings.product, settings.recommended]
    table = read_input(args, columns=used, text_columns=names, others=True)
    present("shocks", analyse_shocks(table, settings, print_progress), args)
