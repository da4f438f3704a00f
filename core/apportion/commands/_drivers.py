"""The options that describe a driver analysis."""

import argparse
from typing import TYPE_CHECKING

from apportion.commands._input import add_input, read_input
from apportion.commands._output import print_progress
from apportion.commands._pairs import once_each, pair, split_among
from apportion.errors import InputError

if TYPE_CHECKING:
    from apportion.drivers import DriverResult

_LIFT_TEST = ("driver", "start", "end", "spend_change", "lift", "lower", "upper")
_REPEATED = {
    "--confounder": "held fixed, and left in the base",
    "--non-confounder": "caused by the drivers or the target, so never held",
    "--condition": "a driver, such as price, whose neutral level is its median",
    "--activity": "a driver, such as spend, whose neutral level is its lowest",
    "--positive": "a driver known to raise the target",
    "--negative": "a driver known to lower the target",
    "--no-carry-over": "a driver that acts only in its own period",
    "--zero-before-start": "a column whose blanks before its first value are zeros",
    "--blank-is-zero": "a column whose blanks are all zeros",
}
DRIVER_OPTIONS = {
    "kinds": "--activity X or --condition X",
    "blanks": "--zero-before-start X or --blank-is-zero X",
    "neutral": "--neutral X=LEVEL",
}
"""For the settings whose options go by other names."""


def add_driver_options(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.set_defaults(modules=["apportion.drivers.smooth"], options_for=DRIVER_OPTIONS)
    parser.add_argument("--target", required=True, metavar="Y", help="the result to explain")
    parser.add_argument("--driver", action="append", required=True, metavar="X", help="repeatable")
    for option, meaning in _REPEATED.items():
        parser.add_argument(option, action="append", default=[], metavar="X", help=meaning)
    parser.add_argument("--date", metavar="D", help="orders the records")
    parser.add_argument("--group", metavar="G", help="makes a panel, such as of regions")
    parser.add_argument("--neutral", action="append", default=[], type=pair, metavar="X=LEVEL")
    parser.add_argument(
        "--period-length",
        choices=["day", "week", "month", "quarter", "year"],
        help="of numbered periods",
    )
    parser.add_argument("--model", choices=["auto", "network", "smooth"], default="auto")
    parser.add_argument(
        "--lift-test",
        nargs=len(_LIFT_TEST),
        action="append",
        default=[],
        metavar=tuple(field.upper() for field in _LIFT_TEST),
        help="an experiment for the smooth model to follow: its dates as YYYY-MM-DD, the total "
        "change in the driver, and the total lift with its 95%% interval",
    )
    network = parser.add_argument_group("the network")
    network.add_argument(
        "--learner",
        default="augmented_naive",
        help="naive, tree_augmented, augmented_naive, markov_blanket or augmented_markov_blanket",
    )
    network.add_argument("--structural-coefficient", type=float, default=1.0, metavar="ALPHA")
    for option in ("--require-arc", "--forbid-arc"):
        network.add_argument(option, nargs=2, action="append", default=[], metavar=("FROM", "TO"))
    network.add_argument(
        "--discretizer", default="optimal", help="optimal, equal_frequency, equal_width or tree"
    )
    network.add_argument("--states", type=int, metavar="COUNT", help="by default, chosen")


def analyse(args: argparse.Namespace, *, more_columns: tuple[str, ...] = ()) -> "DriverResult":
    from apportion.drivers import DriverSettings, analyse_drivers

    def marked(*options: str) -> list[tuple[str, str]]:
        return [(name, option) for option in options for name in getattr(args, option)]

    variables = (args.target, *args.driver, *args.confounder, *args.non_confounder)
    levels = (split_among(text, variables) for text in args.neutral)
    blanks = [(name, "zero-before-start") for name in args.zero_before_start]
    blanks += [(name, "zero") for name in args.blank_is_zero]
    settings = DriverSettings.parse(
        {
            "target": args.target,
            "drivers": args.driver,
            "confounders": args.confounder,
            "non_confounders": args.non_confounder,
            "date": args.date,
            "group": args.group,
            "period_length": args.period_length,
            "blanks": once_each(blanks, "meaning of a blank"),
            "level": args.level,
            "model": args.model,
            "neutral": once_each(levels, "neutral level"),
            "kinds": once_each(marked("condition", "activity"), "kind"),
            "signs": once_each(marked("positive", "negative"), "sign"),
            "no_carry_over": args.no_carry_over,
            "lift_tests": [dict(zip(_LIFT_TEST, test, strict=True)) for test in args.lift_test],
            "states": {n: {"method": args.discretizer, "count": args.states} for n in variables},
            "network": {
                "learner": args.learner,
                "structural_coefficient": args.structural_coefficient,
                "required_arcs": args.require_arc,
                "forbidden_arcs": args.forbid_arc,
            },
        }
    )
    said = (*settings.kinds, *settings.signs, *settings.no_carry_over)
    for name in (*said, *(test.driver for test in settings.lift_tests)):
        if name.strip().casefold() not in {driver.strip().casefold() for driver in args.driver}:
            raise InputError(f"“{name}” has an option that is for drivers. Add --driver for it.")
    groups = [args.group] if args.group else []
    # The other columns come too: they are named as unused, and may hold a driver's cost.
    columns = (*settings.columns, *more_columns)
    table = read_input(args, columns=columns, text_columns=groups, others=True)
    return analyse_drivers(table, settings, print_progress)
