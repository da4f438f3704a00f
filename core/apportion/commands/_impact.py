"""What the impact commands share. Each option's `dest` is the name of a setting."""

import argparse
from typing import TYPE_CHECKING, TypeVar

from apportion.commands import Subcommands
from apportion.commands._input import add_input
from apportion.commands._output import add_output
from apportion.commands._pairs import number

if TYPE_CHECKING:
    from apportion.settings import Options

OptionsT = TypeVar("OptionsT", bound="Options")


def add_command(subcommands: Subcommands, name: str, about: str) -> argparse.ArgumentParser:
    parser = subcommands.add_parser(name, help=about, description=about)
    add_input(parser)
    add_output(parser)
    parser.set_defaults(modules=["apportion.impact"])
    return parser


def add_repeated(
    parser: argparse.ArgumentParser, flag: str, dest: str, about: str, *, required: bool = False
) -> None:
    parser.add_argument(
        flag,
        dest=dest,
        action="append",
        required=required,
        metavar=flag.removeprefix("--").upper(),
        help=f"{about}; may be repeated",
    )


def add_panel_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--period", required=True, help="the column of dates, years or numbers")
    about = "whether a week's date is its first day or its last; by default, as its heading says"
    parser.add_argument("--dated-by", choices=["start", "end"], help=about)
    parser.add_argument("--metric", required=True)
    meanings = ["unknown", "zero"]
    about = "what a period without a row means; by default it is guessed from the data"
    parser.add_argument("--gaps", choices=meanings, help=about)
    parser.add_argument("--blanks", choices=meanings, help="what a blank metric means")


def add_forecast_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--forecaster",
        choices=["line", "proportional", "growth", "curve", "alone", "flat"],
        help="in place of the contest's winner",
    )
    parser.add_argument("--season", type=number, help="its length in periods")


def named_number(text: str) -> tuple[str, float]:
    """NAME=NUMBER, or a number alone. The name may hold “=” too."""
    name, _, amount = text.rpartition("=")
    return name, number(amount)


def settings_from(kind: type[OptionsT], args: argparse.Namespace, **more: object) -> OptionsT:
    given = {name: getattr(args, name, None) for name in kind.model_fields} | more
    return kind.parse({name: value for name, value in given.items() if value is not None})
