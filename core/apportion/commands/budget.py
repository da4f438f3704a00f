"""`apportion budget`."""

import argparse
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._drivers import add_driver_options, analyse, costs_in
from apportion.commands._output import add_output, present, print_progress, save_file
from apportion.commands._pairs import amount, bounds, number, once_each
from apportion.commands._paths import OutputPath

if TYPE_CHECKING:
    from apportion.drivers.budget import BudgetResult


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("budget", help="returns, and the best split of a budget")
    add_driver_options(parser)
    repeated: dict[str, Any] = {"action": "append", "default": []}

    add = parser.add_argument_group("returns").add_argument
    add("--fixed-spend", **repeated, metavar="COLUMN", help="spend that is not in the model")
    add("--value", type=number, help="what one unit of the target is worth")

    add = parser.add_argument_group("the plan; every amount is per record").add_argument
    add("--total", type=number, metavar="AMOUNT", help="to split; by default today's")
    add("--goal", type=number, metavar="LEVEL", help="find the least spend that reaches it")
    add("--most-profit", action="store_true", help="choose the total too; needs --value")
    add("--bounds", **repeated, type=bounds, metavar="X=LOW:HIGH", help="either end may be empty")
    add("--lock", **repeated, metavar="X", help="keep its spend as it is")
    add("--reach", type=number, metavar="FRACTION", help="of default bounds (0.5 is ±50%%)")
    add("--frontier", type=OutputPath, metavar="CSV", help="save the best plan at several totals")

    add = parser.add_argument_group("what if").add_argument
    add("--what-if", **repeated, type=amount, metavar="X=AMOUNT", help="a spend of your own")
    add("--projection", type=OutputPath, metavar="CSV", help="save the coming periods")
    add("--periods", type=int, metavar="N", help="to project; by default a quarter of a year")
    add_output(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from apportion.drivers.budget import BudgetSettings, analyse_budget

    choices = {
        "costs": costs_in(args, args.fixed_spend),
        "bounds": once_each(args.bounds, "pair of bounds"),
        "locked": args.lock,
        "fixed_spend": args.fixed_spend,
        **{name: getattr(args, name) for name in ("value", "total", "goal", "most_profit")},
        **({} if args.reach is None else {"reach": args.reach}),
    }
    settings = BudgetSettings.parse(choices)  # So that a slip is reported before the fit.
    drivers = analyse(args, returns=settings)
    result = analyse_budget(drivers, settings, print_progress)

    drivers = result.returns.drivers
    shown = _with_what_if(result, once_each(args.what_if, "what-if"))
    shown = replace(shown, checks=tuple(dict.fromkeys((*drivers.checks, *shown.checks))))
    present("budget", shown, args, reported={"drivers": drivers, "budget": result})
    _save_tables(result, args)


def _with_what_if(result: "BudgetResult", amounts: dict[str, float]) -> "BudgetResult":
    import pandas as pd

    from apportion.drivers.budget import what_if

    if not amounts:
        return result
    found = what_if(result.returns, amounts)
    return replace(
        result,
        table=pd.concat([result.table, found.table], ignore_index=True),
        checks=(*result.checks, replace(found.checks[0], name="Observed range of the what-if")),
        summary=f"{result.summary}\nWhat if: {found.summary}",
    )


def _save_tables(result: "BudgetResult", args: argparse.Namespace) -> None:
    from apportion.drivers.budget import projection_of
    from apportion.report.spreadsheets import csv_bytes

    if args.frontier:
        save_file(args.frontier, csv_bytes(result.frontier))
    if args.projection:
        projection = projection_of(result.returns, dict(args.what_if) or result.moves, args.periods)
        print(f"Projection: {projection.assumption}", file=sys.stderr)
        save_file(args.projection, csv_bytes(projection.table))
