"""`apportion budget`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._drivers import DRIVER_OPTIONS, add_driver_options, analyse, costs_in
from apportion.commands._later_rows import LaterRows, add_future
from apportion.commands._output import add_output, print_progress, print_result
from apportion.commands._pairs import amount, bounds, number, once_each
from apportion.commands._paths import OutputPath, save_file
from apportion.commands._report import file_words, save_file_report, wants_report
from apportion.errors import InputError

if TYPE_CHECKING:
    from apportion.drivers.budget import ActualsResult, BudgetResult, BudgetSettings, WhatIfResult

_AS_THEY_ARE = (
    *("value", "value_column", "horizon", "start", "end", "total", "goal", "most_profit"),
    *("least_marginal_roi", "cautious", "move_weeks", "reach", "locked", "fixed_spend"),
)
"""Options that are settings of the same name."""
_REPEATED: dict[str, Any] = {"action": "append", "default": []}


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("budget", help="returns, and a plan for the money")
    add_driver_options(parser)
    add = parser.add_argument_group("returns").add_argument
    add("--fixed-spend", **_REPEATED, metavar="COLUMN", help="spend that is not in the model")
    add("--value", type=number, help="what one unit of the target is worth")
    add("--value-column", metavar="COLUMN", help="or what it is worth in each record")

    group = parser.add_argument_group(
        "a coming period; amounts are then totals, and otherwise per record"
    )
    add = group.add_argument
    add("--horizon", type=_horizon, metavar="N", help="the next N periods; or month, quarter, year")
    add("--start", metavar="DATE", help="by default the period after the last record")
    add("--end", metavar="DATE", help="in place of --horizon")
    add("--reference", choices=["last-year", "run-rate", "uploaded"], help="to compare with")
    add_future(group, "later rows with any of the columns: prices, promotions, or your own plan")
    add("--media-cost", **_REPEATED, type=amount, metavar="X=FACTOR", help="1.1 is 10%% dearer")

    add = parser.add_argument_group("the aim").add_argument
    add("--total", type=number, metavar="AMOUNT", help="to split; by default the reference's")
    add("--goal", type=number, metavar="LEVEL", help="find the least spend that reaches it")
    add("--most-profit", action="store_true", help="choose the total too; needs --value")
    add("--least-marginal-roi", type=number, metavar="ROI", help="spend while the next 1 brings it")
    add("--cautious", action="store_true", help="trade some gain for a lower chance of a loss")
    _add_limits(parser)

    add = parser.add_argument_group("scenarios").add_argument
    add("--what-if", **_REPEATED, type=amount, metavar="X=AMOUNT", help="a spend of your own")
    add("--scenario", type=Path, metavar="FILE", help="an edited schedule or calendar")
    add("--earlier-plan", type=Path, metavar="FILE", help="a calendar that the records now cover")

    add = parser.add_argument_group("files to save").add_argument
    add("--schedule", type=OutputPath, metavar="CSV", help="the plan's money by date and channel")
    add("--calendar", type=OutputPath, metavar="XLSX", help="the same, with the expected outcome")
    add("--frontier", type=OutputPath, metavar="CSV", help="the best plan at several totals")
    add("--projection", type=OutputPath, metavar="CSV", help="spend and outcome by coming period")
    add(
        "--periods",
        type=int,
        metavar="N",
        help="to project without a horizon; by default a quarter",
    )
    add_output(parser)
    limits = {"limits": "--bounds, --weekly-bounds, --bounds-between or --dark"}
    parser.set_defaults(run=run, options_for=DRIVER_OPTIONS | limits)


def _add_limits(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        'limits; ON is a channel, a channel group, a group, "X @ GROUP" or "(all)"'
    ).add_argument
    ends: dict[str, Any] = {"type": bounds, "metavar": "ON=LOW:HIGH", **_REPEATED}
    add("--bounds", **ends, help="either end may be empty")
    add("--weekly-bounds", **ends, help="the same, in each week")
    between = ("FROM", "TO", "ON=LOW:HIGH")
    add("--bounds-between", **_REPEATED, nargs=3, metavar=between, help="the same, on some dates")
    add("--dark", **_REPEATED, nargs=3, metavar=("FROM", "TO", "ON"), help="spend nothing then")
    add("--lock", **_REPEATED, dest="locked", metavar="X", help="keep the reference's spend")
    add(
        "--minimum-buy",
        **_REPEATED,
        type=amount,
        dest="minimum_buys",
        metavar="X=AMOUNT",
        help="in a week, nothing or at least this",
    )
    add("--move-weeks", action="store_true", help="let money move between weeks")
    add("--reach", type=number, metavar="FRACTION", help="of default bounds (0.5 is ±50%%)")


def _horizon(text: str) -> int | str:
    if text in ("month", "quarter", "year"):
        return text
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"“{text}” is not 1 or more, or month, quarter or year")
    return int(text)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.budget import against_actual, analyse_budget, what_if

    settings = _settings(args)  # So that a slip is reported before the fit.
    amounts = once_each(args.what_if, "what-if")
    schedule = LaterRows.of(args, "scenario").table() if args.scenario else None
    earlier = LaterRows.of(args, "earlier_plan").table() if args.earlier_plan else None
    result = analyse_budget(analyse(args, returns=settings), settings, print_progress)
    tried = what_if(result, amounts, schedule=schedule) if amounts or args.scenario else None
    actuals = None if earlier is None else against_actual(result.returns, earlier)
    print_result(_together(result, tried, actuals), args)
    if wants_report(args):
        _save_report(result, tried, actuals, args)
    _save_tables(result, tried, args)


def _settings(args: argparse.Namespace) -> "BudgetSettings":
    from apportion.drivers.budget import BudgetSettings
    from apportion.tables.columns import matching

    given, channels = once_each(args.bounds, "pair of bounds"), [*args.driver, *args.fixed_spend]
    own = {name: ends for name, ends in given.items() if matching(channels, name)}
    try:
        dated = [
            (bounds(text), {"start": start, "end": end}) for start, end, text in args.bounds_between
        ]
    except argparse.ArgumentTypeError as error:
        raise InputError(f"{error}.", setting="bounds_between") from error
    limits = [
        *((entry, {}) for entry in given.items() if entry[0] not in own),
        *((entry, {"each_week": True}) for entry in args.weekly_bounds),
        *(((on, (None, 0)), {"start": start, "end": end}) for start, end, on in args.dark),
        *dated,
    ]
    choices = {name: getattr(args, name) for name in _AS_THEY_ARE} | {
        "costs": costs_in(args, args.fixed_spend),
        "reference": args.reference and args.reference.replace("-", "_"),
        "future": LaterRows.of(args, "future").table() if args.future else None,
        "media_costs": once_each(args.media_cost, "media cost"),
        "minimum_buys": once_each(args.minimum_buys, "minimum buy"),
        "bounds": own,
        "limits": [
            {"on": on, "low": low, "high": high, **when} for (on, (low, high)), when in limits
        ],
    }
    settings = BudgetSettings.parse({n: value for n, value in choices.items() if value is not None})
    if settings.is_coming and not args.date:
        raise InputError("A coming period needs dates. Name the date column.", setting="date")
    if settings.is_coming and args.periods is not None:
        raise InputError("The projection is of the plan's own period.", setting="periods")
    if not settings.is_coming and (args.schedule or args.calendar or args.scenario):
        raise InputError("A schedule needs a coming period.", setting="horizon")
    return settings


def _together(
    result: "BudgetResult", tried: "WhatIfResult | None", actuals: "ActualsResult | None"
) -> "BudgetResult":
    import pandas as pd

    others = {"What if": tried, "The earlier plan": actuals}
    found = {lead: other for lead, other in others.items() if other}
    checks = [*result.returns.drivers.checks, *result.checks]
    checks += [
        replace(c, name=f"{c.name} of the what-if") for c in (tried.checks[:-1] if tried else ())
    ]
    return replace(
        result,
        table=pd.concat(
            [result.table, *(other.table for other in found.values())], ignore_index=True
        ),
        checks=tuple(dict.fromkeys(checks)),
        summary="\n".join(
            [result.summary, *(f"{lead}: {it.summary}" for lead, it in found.items())]
        ),
    )


def _save_report(
    result: "BudgetResult",
    tried: "WhatIfResult | None",
    actuals: "ActualsResult | None",
    args: argparse.Namespace,
) -> None:
    from apportion import analyses
    from apportion.report import plan, scenarios

    section = plan.section(result)
    blocks = [*section.blocks, *(scenarios.comparison(result, {"What if": tried}) if tried else ())]
    blocks += scenarios.actuals(args.earlier_plan.name, actuals) if actuals else ()
    sections = [
        analyses.load("drivers").section(result.returns.drivers),
        replace(section, blocks=tuple(blocks)),
    ]
    save_file_report(sections, args, f"The data came from {args.file.name}.")


def _save_tables(
    result: "BudgetResult", tried: "WhatIfResult | None", args: argparse.Namespace
) -> None:
    from apportion.drivers.budget import Projection, projection_of
    from apportion.report.spreadsheets import csv_bytes

    if args.schedule:
        save_file(args.schedule, csv_bytes(result.schedule))
    if args.calendar:
        from apportion.report.calendar_workbook import calendar_workbook

        words = file_words(result.returns.drivers, args)
        save_file(args.calendar, calendar_workbook(result, words))
    if args.frontier:
        save_file(args.frontier, csv_bytes(result.frontier))
    if args.projection:
        if result.reference.is_coming:
            projection = Projection.of((tried or result).spending)
        else:
            amounts = tried.amounts if tried else result.moves
            projection = projection_of(result.returns, amounts, args.periods)
        print(f"Projection: {projection.assumption}", file=sys.stderr)
        save_file(args.projection, csv_bytes(projection.table))
