"""The options that describe a driver analysis."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands._input import add_input, read_input
from apportion.commands._output import print_progress
from apportion.commands._pairs import amount, bounds, once_each, pair, split_among
from apportion.errors import InputError

if TYPE_CHECKING:
    from apportion.drivers import DriverResult, DriverSettings
    from apportion.drivers.budget import ReturnsSettings

_LIFT_TEST = ("driver", "start", "end", "spend_change", "lift", "lower", "upper")
_REPEATED = {
    "--confounder": "held fixed, and left in the base",
    "--non-confounder": "caused by the drivers or the target, so never held",
    "--condition": "a driver, such as price, whose neutral level is its median",
    "--activity": "a driver, such as spend, whose neutral level is its lowest, or 0 if it is paid",
    "--positive": "a driver known to raise the target",
    "--negative": "a driver known to lower the target",
    "--no-carry-over": "a driver that acts only in its own period",
    "--independent": "a variable that follows no driver, however much it seems to",
    "--zero-before-start": "a column whose blanks before its first value are zeros",
    "--blank-is-zero": "a column whose blanks are all zeros",
}
DRIVER_OPTIONS = {
    "kinds": "--activity X or --condition X",
    "blanks": "--zero-before-start X or --blank-is-zero X",
    "neutral": "--neutral X=LEVEL",
    "feeds": "--feeds A=B",
    "independent": "--independent X",
    "costs": "--spend X, --cost X=COLUMN, --price X=PRICE or --free X",
    "roi_priors": "--roi-prior X=LOW:HIGH",
    "drivers": "--driver X or --spend X",
    "channel_groups": "--channel-group NAME MEMBER…",
    "national": "--national X or --not-national X",
    "lift_tests": "--lift-test, and --lift-group NAME after it",
}
"""For the settings whose options go by other names."""


class _Spend(argparse.Action):
    """It names a driver too, so that the drivers keep the order in which they were typed."""

    def __call__(self, parser: Any, args: Any, name: Any, option_string: Any = None) -> None:
        args.spend, args.driver = [*args.spend, name], [*args.driver, name]


class _LiftTest(argparse.Action):
    def __call__(self, parser: Any, args: Any, figures: Any, option_string: Any = None) -> None:
        args.lift_test = [*args.lift_test, dict(zip(_LIFT_TEST, figures, strict=True), groups=[])]


class _LiftGroup(argparse.Action):
    def __call__(self, parser: Any, args: Any, name: Any, option_string: Any = None) -> None:
        if not args.lift_test:
            parser.error("--lift-group must follow the --lift-test that it belongs to")
        args.lift_test[-1]["groups"].append(name)


def add_driver_options(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.set_defaults(modules=["apportion.drivers.smooth"], options_for=DRIVER_OPTIONS)
    parser.add_argument("--target", required=True, metavar="Y", help="the result to explain")
    parser.add_argument("--driver", action="append", default=[], metavar="X", help="repeatable")
    parser.add_argument(
        "--spend", action=_Spend, default=[], metavar="X", help="a driver that is your own money"
    )
    for option, meaning in _REPEATED.items():
        parser.add_argument(option, action="append", default=[], metavar="X", help=meaning)
    parser.add_argument(
        "--channel-group",
        action="append",
        nargs="+",
        default=[],
        metavar=("NAME", "MEMBER"),
        help="subtotals for some drivers or other groups, as in: Digital Search Social",
    )
    parser.add_argument("--date", metavar="D", help="orders the records")
    parser.add_argument("--group", metavar="G", help="makes a panel, such as of regions")
    parser.add_argument("--neutral", action="append", default=[], type=pair, metavar="X=LEVEL")
    parser.add_argument(
        "--feeds", action="append", default=[], type=pair, metavar="A=B", help="A moves B"
    )
    parser.add_argument(
        "--period-length",
        choices=["day", "week", "month", "quarter", "year"],
        help="of numbered periods",
    )
    parser.add_argument("--model", choices=["auto", "network", "smooth"], default="auto")
    parser.add_argument(
        "--lift-test",
        nargs=len(_LIFT_TEST),
        action=_LiftTest,
        default=[],
        metavar=tuple(field.upper() for field in _LIFT_TEST),
        help="an experiment for the smooth model to follow: its dates as YYYY-MM-DD, the total "
        "change in the driver, and the total lift with its 95%% interval",
    )
    parser.add_argument(
        "--lift-group",
        action=_LiftGroup,
        metavar="NAME",
        help="a group in which the --lift-test before it ran; repeatable",
    )
    _add_money_and_time(parser)
    _add_groups(parser)
    network = parser.add_argument_group("the network")
    network.add_argument(
        "--learner",
        help="structured (the default), naive, tree_augmented, augmented_naive, markov_blanket, "
        "augmented_markov_blanket, or given for the required arcs alone",
    )
    network.add_argument(
        "--structure", type=Path, metavar="FILE", help="take the arcs from an XMLBIF or BIF file"
    )
    network.add_argument("--structural-coefficient", type=float, default=1.0, metavar="ALPHA")
    for option in ("--require-arc", "--forbid-arc"):
        network.add_argument(option, nargs=2, action="append", default=[], metavar=("FROM", "TO"))
    network.add_argument(
        "--discretizer", default="optimal", help="optimal, equal_frequency, equal_width or tree"
    )
    network.add_argument("--states", type=int, metavar="COUNT", help="by default, up to 10")


def _add_money_and_time(parser: argparse.ArgumentParser) -> None:
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group(
        "costs; by default they are guessed, and each guess is printed"
    ).add_argument
    add("--cost", **repeated, type=pair, metavar="X=COLUMN", help="the column with its spend")
    add("--price", **repeated, type=amount, metavar="X=PRICE", help="of one unit of a driver")
    add("--free", **repeated, metavar="X", help="a driver that costs nothing")
    add(
        "--roi-prior", **repeated, type=bounds, metavar="X=LOW:HIGH", help="you are 90%% sure of it"
    )
    add("--start-from", type=Path, metavar="PROJECT", help="take ranges for ROI from its results")

    add = parser.add_argument_group("time").add_argument
    add("--country", metavar="CODE", help="for its holidays and shopping days, such as US or DE")
    add("--from", dest="window_from", metavar="DATE", help="answer for the records from this date")
    add("--to", dest="window_to", metavar="DATE", help="and up to this one; the fit uses them all")


def _add_groups(parser: argparse.ArgumentParser) -> None:
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("groups, such as regions").add_argument
    add("--only", **repeated, metavar="GROUP", help="answer for this group; the fit uses them all")
    add("--by-group", action="store_true", help='add the items "X @ GROUP"')
    add("--size", metavar="COLUMN", help="of each group, such as its population")
    add("--national", **repeated, metavar="X", help="a column whose money counts once a period")
    add("--not-national", **repeated, metavar="X", help="equal in all groups, yet each one's own")


def costs_in(args: argparse.Namespace, others: Sequence[str] = ()) -> dict[str, float | str]:
    """`others` are columns that may have a cost though they are no drivers."""
    columns = (split_among(text, (*args.driver, *others)) for text in args.cost)
    own, free = ((name, name) for name in args.spend), ((name, 0.0) for name in args.free)
    return once_each([*own, *columns, *args.price, *free], "cost")


def analyse(args: argparse.Namespace, returns: "ReturnsSettings | None" = None) -> "DriverResult":
    """With `returns`, the costs are settled as ROI needs them, so that one fit is enough."""
    from apportion.drivers import analyse_drivers

    settings = driver_settings(args, returns)
    # The other columns come too: they are named as unused, and may hold a driver's cost.
    columns = (*settings.named_columns, *(returns.named_columns if returns else ()))
    groups = [args.group] if args.group else []
    table = read_input(args, columns=columns, text_columns=groups, others=True)
    if returns and returns.value_column:
        from apportion.drivers.budget.value import usual_value

        ranges = _roi_priors(args, usual_value(table, returns) or 1.0)
        settings = settings.model_copy(update={"roi_priors": ranges})
    if args.structure:
        from apportion.drivers.network.given_structure import with_structure

        if args.learner not in (None, "given") or args.require_arc or args.forbid_arc:
            raise InputError("--structure gives all the arcs. Leave out --learner and other arcs.")
        settings = with_structure(settings, args.structure)
    if args.start_from:
        from apportion.analyses.drivers import ANALYSIS
        from apportion.drivers.budget import start_from
        from apportion.projects import Project

        earlier = Project.open(args.start_from)
        settings = start_from(earlier.result(ANALYSIS), table, settings, earlier.name)
    return analyse_drivers(table, settings, print_progress)


def driver_settings(
    args: argparse.Namespace, returns: "ReturnsSettings | None" = None
) -> "DriverSettings":
    from apportion.drivers import DriverSettings

    def marked(*options: str) -> list[tuple[str, str]]:
        return [(name, option) for option in options for name in getattr(args, option)]

    # A driver may be named by both --driver and --spend.
    drivers = list(dict.fromkeys(args.driver)) if args.spend else args.driver
    variables = (args.target, *drivers, *args.confounder, *args.non_confounder)
    levels = (split_among(text, variables) for text in args.neutral)
    blanks = [(name, "zero-before-start") for name in args.zero_before_start]
    blanks += [(name, "zero") for name in args.blank_is_zero]
    national = [(n, True) for n in args.national] + [(n, False) for n in args.not_national]
    settings = DriverSettings.parse(
        {
            "target": args.target,
            "drivers": drivers,
            "confounders": args.confounder,
            "non_confounders": args.non_confounder,
            "date": args.date,
            "group": args.group,
            "period_length": args.period_length,
            "blanks": once_each(blanks, "meaning of a blank"),
            "feeds": [split_among(text, variables) for text in args.feeds],
            "independent": dict.fromkeys(args.independent, True),
            "channel_groups": _channel_groups(args),
            "level": args.level,
            "model": args.model,
            "neutral": once_each(levels, "neutral level"),
            "kinds": once_each(marked("condition", "activity"), "kind"),
            "signs": once_each(marked("positive", "negative"), "sign"),
            "no_carry_over": args.no_carry_over,
            "lift_tests": args.lift_test,
            "costs": returns.costs if returns else costs_in(args),
            "plain_names_are_money": returns is not None,
            "roi_priors": _roi_priors(args, (returns and returns.value) or 1.0),
            "country": args.country,
            "window_from": args.window_from,
            "window_to": args.window_to,
            "only": args.only,
            "by_group": args.by_group,
            "size": args.size,
            "national": once_each(national, "scope"),
            "states": {n: {"method": args.discretizer, "count": args.states} for n in variables},
            "network": {
                "learner": args.learner or "structured",
                "structural_coefficient": args.structural_coefficient,
                "required_arcs": args.require_arc,
                "forbidden_arcs": args.forbid_arc,
            },
        }
    )
    said = (*settings.kinds, *settings.signs, *settings.no_carry_over, *settings.roi_priors)
    said += () if returns else tuple(settings.costs)
    for name in (*said, *(test.driver for test in settings.lift_tests)):
        if name.strip().casefold() not in {driver.strip().casefold() for driver in args.driver}:
            raise InputError(f"“{name}” has an option that is for drivers. Add --driver for it.")
    return settings


def _channel_groups(args: argparse.Namespace) -> dict[str, list[str]]:
    from apportion.drivers.channel_groups import ChannelGroups

    nesting: dict[str, list[str]] = {}
    for name, *members in args.channel_group:
        if not members:
            raise InputError(f"“{name}” has no members. List them after the group's name.")
        nesting.setdefault(name, []).extend(members)
    if strangers := ChannelGroups(nesting, args.driver).strangers:
        raise InputError(f"“{strangers[0]}” is in a channel group, but is no driver or group.")
    return nesting


def _roi_priors(args: argparse.Namespace, value: float) -> dict[str, tuple[float, float]]:
    """They are typed in the unit in which ROI is shown."""
    ranges = once_each(args.roi_prior, "range for its ROI")
    if open_ended := [name for name, (_, high) in ranges.items() if high is None]:
        raise InputError(f"The range for the ROI of “{open_ended[0]}” needs an upper end.")
    return {name: ((low or 0) / value, high / value) for name, (low, high) in ranges.items()}
