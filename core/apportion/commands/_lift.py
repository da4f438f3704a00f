"""Lift tests on the command line."""

import argparse

_FIELDS = ("driver", "start", "end", "spend_change", "lift", "lower", "upper")


def add_lift_tests(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lift-test",
        nargs=len(_FIELDS),
        action="append",
        default=[],
        metavar=tuple(field.upper() for field in _FIELDS),
        help="an experiment for the smooth model to follow: its dates as YYYY-MM-DD, the total "
        "change in the driver, and the total lift with its 95%% interval; repeatable",
    )


def lift_tests(args: argparse.Namespace) -> list[dict[str, str]]:
    """The `lift_tests` of the driver settings."""
    return [dict(zip(_FIELDS, test, strict=True)) for test in args.lift_test]
