"""`apportion journeys`: which touch earned the conversion."""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._input import add_input, read_input, reading_options
from apportion.commands._loading import preload
from apportion.commands._output import add_output, present, print_progress, save_file
from apportion.commands._pairs import named, once_each
from apportion.commands._paths import OutputPath
from apportion.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from apportion.journeys import JourneyResult, JourneySettings
    from apportion.results import Result

RULES = ("first_touch", "last_touch", "last_non_direct", "linear", "u_shaped", "time_decay")
METHODS = (*RULES, "markov", "shapley", "incremental")
NETWORKS = ("lstm", "attention_lstm", "tcn", "ode_lstm", "transformer")
_RIVALS = ("incremental", "markov", "shapley", "last_touch")
"""What networks are compared with."""
_HOLDOUT = ("channel", "touches", "lift", "lower", "upper")
_HOLDOUT_HELP = (
    "an experiment for the models to follow: the touches that were tested (or “all” of the "
    "channel's in the file), and the conversions that they added, with a 95%% interval"
)


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser(
        "journeys",
        help="which touch earned the conversion",
        description="Credit channels for conversions, from a log of touches or from paths.",
    )
    add_input(parser)
    many: dict[str, Any] = {"action": "append"}
    add = parser.add_argument_group("a log of touches").add_argument
    add("--user", metavar="U")
    add("--time", metavar="T")
    add("--channel", metavar="C", help="or page")
    add("--converted", metavar="K", help="yes or no, an amount, or the names of events")
    add("--trait", dest="traits", metavar="S", help="known before the first touch", **many)
    add("--conversion-event", dest="conversion_events", metavar="NAME", **many)
    add("--conversion-row", choices=["auto", "touch", "own"], help="is it also a touch?")
    add("--time-unit", choices=["days", "hours", "minutes", "seconds"], help="of plain numbers")
    add("--identical-rows", choices=["auto", "once", "keep"], help="same user, time and event")
    add("--order-rows", choices=["auto", "items", "keep"], help="conversions moments apart")
    add("--look-back", dest="look_back_days", type=float, metavar="DAYS")
    add = parser.add_argument_group("paths").add_argument
    add("--path", metavar="P")
    add("--step", dest="steps", metavar="COLUMN", help="instead of --path, in order", **many)
    add("--conversions", metavar="K")
    add("--non-conversions", metavar="N")
    add("--separator", help="between touches (default >)")
    add = parser.add_argument_group("credit").add_argument
    add("--value", metavar="V")
    add("--method", choices=[*METHODS, *NETWORKS], metavar="M", help=_METHOD_HELP, **many)
    add("--model", choices=["auto", "hazard", "whole_journey"], help="of Incremental and networks")
    metavar = tuple(field.upper() for field in _HOLDOUT)
    add("--holdout", nargs=len(metavar), metavar=metavar, default=[], help=_HOLDOUT_HELP, **many)
    add("--order", type=int, metavar="K", help="of the Markov chain (default: chosen)")
    add("--half-life", type=float, metavar="DAYS", help="of time decay (default 7)")
    add("--middle-share", type=float, metavar="SHARE", help="of U-shaped: 0.2 for 40/20/40")
    add("--direct", metavar="CHANNEL", help="what last non-direct passes over", **many)
    add("--repeats", choices=["auto", "keep", "visits", "collapse"], help="runs of one channel")
    add("--robots", choices=["set_aside", "keep"], help="users with far too many touches")
    add("--merge", metavar="CHANNEL=GROUP", type=named, default=[], **many)
    add("--cost", metavar="CHANNEL=AMOUNT", type=named, default=[], help="for returns", **many)
    add("--overlap", action="store_true", help="add the overlap of the 30 busiest channels")
    add("--visitors", action="store_true", help="add visitors' and non-visitors' conversion rates")
    add("--by-journey", type=OutputPath, metavar="CSV", help="save each journey's credit here")
    add = parser.add_argument_group("large logs").add_argument
    add("--engine", choices=["duckdb", "spark"], default="duckdb")
    add("--spark-address", metavar="URL", help="a master, or sc://… (default: this machine)")
    add("--sample-rows", type=int, metavar="N", help="that models are fitted to (default 5000000)")
    add_output(parser)
    options = {"groups": "--merge", "costs": "--cost", "methods": "--method"}
    parser.set_defaults(run=run, options_for=options | {"holdouts": "--holdout"})


_METHOD_HELP = f"{', '.join(METHODS)} (by default, all of these); {', '.join(NETWORKS)}"


def run(args: argparse.Namespace) -> None:
    preload("apportion.journeys", *["ibis.backends.duckdb"] * (args.user is not None))
    import pandas as pd

    from apportion.journeys import analyse_journeys

    networks = tuple(name for name in NETWORKS if name in (args.method or ()))
    if networks:
        from apportion.journeys.neural.splits import require_jax

        require_jax()
    settings = _settings(args, _RIVALS if networks else ())
    result = analyse_journeys(_source(args, settings), settings, print_progress)
    tables, checks, summary = (
        [result.table, *_audience(result, args)],
        result.checks,
        result.summary,
    )
    reported: dict[str, Result] = {"journeys": result}
    by_journey: Callable[[], pd.DataFrame] = result.by_journey
    if networks:
        from apportion.journeys.neural import SequenceSettings, analyse_sequences

        choices = SequenceSettings.parse({"networks": networks, "level": args.level})
        reported["sequences"] = trained = analyse_sequences(result, choices, print_progress)
        # Where both score a method, the networks' figure is the one from the users they share.
        tables.append(trained.table)
        by_journey = trained.by_journey
        checks = tuple(dict.fromkeys((*checks, *trained.checks)))
        summary = f"{summary}\n{trained.summary}"
    table = pd.concat(tables).drop_duplicates(["item", "measure"], keep="last", ignore_index=True)
    if args.by_journey:
        from apportion.report.spreadsheets import csv_bytes

        save_file(args.by_journey, csv_bytes(by_journey()))
    printed = replace(result, table=table, checks=checks, summary=summary)
    present("journeys", printed, args, reported=reported)


def _settings(args: argparse.Namespace, needed: tuple[str, ...]) -> "JourneySettings":
    from apportion.journeys import JourneySettings
    from apportion.tables.parse.numbers import read_lone_number

    given = {name: getattr(args, name, None) for name in JourneySettings.model_fields}
    given["methods"] = [m for m in METHODS if m in (*(args.method or METHODS), *needed)]
    given["groups"] = once_each(args.merge, "group")
    try:
        costs = {n: read_lone_number(cost) for n, cost in once_each(args.cost, "cost").items()}
    except InputError as error:
        raise InputError(str(error), setting="costs") from error
    given["costs"] = {name: cost for name, cost in costs.items() if cost}
    given["holdouts"] = [_holdout(*words) for words in args.holdout]
    return JourneySettings.parse({name: v for name, v in given.items() if v is not None})


def _holdout(channel: str, touches: str, *lift: str) -> dict[str, Any]:
    from apportion.tables.parse.numbers import read_lone_number

    try:
        tested = None if touches.casefold() == "all" else read_lone_number(touches)
        return dict(zip(_HOLDOUT, (channel, tested, *map(read_lone_number, lift)), strict=True))
    except InputError as error:
        raise InputError(str(error), setting="holdouts") from error


def _source(args: argparse.Namespace, settings: "JourneySettings") -> Any:
    from apportion.journeys import LogFile

    def read() -> "pd.DataFrame":
        return read_input(args, columns=settings.columns, text_columns=settings.text_columns)

    if args.spark_address and args.engine != "spark":
        raise InputError("--spark-address needs --engine spark.")
    # A Path drops one slash of an address such as s3a://bucket.
    location = re.sub(r"^(\w{2,}):/", r"\1://", args.file.as_posix())
    tidy = reading_options(args).keys() <= {"keep_case"}
    return LogFile(location, args.engine, args.spark_address, read, may_stream=tidy)


def _audience(result: "JourneyResult", args: argparse.Namespace) -> "list[pd.DataFrame]":
    from apportion.journeys.patterns import Audience, busiest
    from apportion.results import Row, tidy

    if not (args.overlap or args.visitors):
        return []
    audience, rows = Audience(result.journeys), []
    for measure, values in audience.visitors().items():
        if args.overlap if measure == "overlap_any" else args.visitors:
            rows += [Row(str(item), str(measure), value) for item, value in values.items()]
    if args.overlap:
        for first, shares in audience.overlap(busiest(result.journeys, 30)).iterrows():
            rows += [Row(f"{first} × {b}", "overlap", v) for b, v in shares.items() if b != first]
    return [tidy(rows)]
