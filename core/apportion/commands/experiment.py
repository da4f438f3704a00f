"""`apportion experiment`, `apportion sample-size` and `apportion assign`."""

import argparse
import sys

from apportion.commands import Subcommands
from apportion.commands._impact import add_command, add_repeated, named_number, settings_from
from apportion.commands._input import add_input, print_notes, read_input, reading_options
from apportion.commands._output import present, print_progress


def register(subcommands: Subcommands) -> None:
    parser = add_command(subcommands, "experiment", "compare the arms of a randomised test")
    add = parser.add_argument
    add("--arm", required=True, help="the column of arms")
    add("--control", metavar="NAME", help="the arm to compare with, if its name does not say so")
    add_repeated(parser, "--metric", "metrics", "a number, or a yes or no", required=True)
    add("--size", metavar="COLUMN", help="where rows are totals, their number of units; '' if not")
    about = "a column that divides a metric, as orders do in revenue per order; may be repeated"
    add(
        "--denominator", dest="denominators", action="append", metavar="[METRIC=]COLUMN", help=about
    )
    about = "what a blank in a metric means; may be repeated"
    add("--blanks", action="append", metavar="[METRIC=]zero|unknown", help=about)
    add("--test", choices=["auto", "welch", "student", "paired", "mann_whitney", "proportions"])
    add("--correction", choices=["holm", "bonferroni", "fdr_bh", "none"], help="default holm")
    add("--unit", help="the column of users, whose rows are not independent or are paired")
    add("--independent-rows", action="store_true", help="take each row for one unit, as it is")
    about = "whether each date's totals include earlier dates; by default it is guessed"
    add("--running-totals", action=argparse.BooleanOptionalAction, help=about)
    add("--repeats", choices=["once", "keep"], help="rows that were saved twice (default once)")
    add("--robots", choices=["set_aside", "keep"], help="users with far too many rows")
    add("--per", choices=["row", "unit_mean", "unit_total"], help="what the lift is a mean of")
    add_repeated(parser, "--before", "before", "a column from before the test, to reduce variance")
    add_repeated(parser, "--confounder", "confounders", "a column that should be balanced")
    add("--period", help="the column of dates, for the area between the curves")
    add("--start", help="the first treated period")
    add("--lower-is-better", action="store_true")
    add("--cost", action="append", type=named_number, metavar="[ARM=]AMOUNT", help="in total")
    add("--value", type=float, help="what one unit of the first metric is worth (default 1)")
    _add_split(parser)
    options = {
        "blanks": "--blanks zero|unknown",
        "costs": "--cost",
        "size": '--size COLUMN, or --size ""',
        "running_totals": "--running-totals or --no-running-totals",
    }
    parser.set_defaults(run=run, options_for=options)

    parser = subcommands.add_parser("sample-size", help="how many units each arm of a test needs")
    add = parser.add_argument
    add("--lift", type=float, required=True, help="the smallest difference worth finding")
    add("--spread", type=float, help="for a number: its standard deviation")
    add("--rate", type=float, help="for a yes or no: today's rate, such as 0.05")
    add("--arms", type=int, help="the control included (default 2)")
    add("--power", type=float, help="default 0.8")
    add("--level", type=float, help="default 0.95")
    add("--correlation", type=float, help="of the metric with a column from before the test")
    parser.set_defaults(run=run_sample_size)

    parser = subcommands.add_parser("assign", help="print a table with balanced random arms")
    add_input(parser)
    _add_split(parser)
    parser.add_argument("--unit", help="rows of one unit stay together")
    add_repeated(parser, "--balance", "balance", "a column to balance")
    parser.add_argument("--seed", type=int)
    parser.set_defaults(run=run_assign)


def run(args: argparse.Namespace) -> None:
    from apportion.impact import ExperimentSettings, analyse_experiment

    costs = dict(args.cost or ())
    cost, split = costs.pop("", None), dict(args.split or ())
    by_metric = {
        name: _by_metric(getattr(args, name) or [], args.metrics)
        for name in ("denominators", "blanks")
    }
    more = {"cost": cost, "costs": costs, "split": split, **by_metric}
    settings = settings_from(ExperimentSettings, args, **more)
    used = [*settings.metrics, *settings.before, *settings.confounders, args.period, args.size]
    used += settings.denominators.values()
    searched = not settings.independent_rows
    table = read_input(args, columns=used, text_columns=[args.arm, args.unit], others=searched)
    present("experiment", analyse_experiment(table, settings, print_progress), args)


def _by_metric(given: list[str], metrics: list[str]) -> dict[str, str]:
    """METRIC=CHOICE, or a choice alone for the other metrics. Names may hold "=" themselves."""
    own = {m: text[len(m) + 1 :] for text in given for m in metrics if text.startswith(f"{m}=")}
    shared = [text for text in given if not any(text.startswith(f"{m}=") for m in metrics)]
    return {metric: text for text in shared for metric in metrics} | own


def run_sample_size(args: argparse.Namespace) -> None:
    from apportion.impact import SampleSizeSettings, sample_size

    settings = settings_from(SampleSizeSettings, args)
    each = sample_size(settings)
    print(f"{each:,} units in each arm, {each * settings.arms:,} in all.")


def run_assign(args: argparse.Namespace) -> None:
    from apportion.impact import AssignmentSettings, assign_arms
    from apportion.impact.experiment.planning import with_arms
    from apportion.tables import ReadOptions, read_table

    settings = settings_from(AssignmentSettings, args, split=args.split and dict(args.split))
    written = read_table(args.file, ReadOptions.parse(reading_options(args) | {"as_written": True}))
    table = written.table
    if settings.unit or settings.balance:
        table = read_input(args, columns=settings.balance or [args.unit], text_columns=[args.unit])
    else:
        print_notes(written.notes)
    arms = assign_arms(table, settings).iloc[:, 0]
    with_arms(written.table, arms).to_csv(sys.stdout, index=False, lineterminator="\n")


def _add_split(parser: argparse.ArgumentParser) -> None:
    about = "an arm's planned share; give one for each arm (default equal)"
    parser.add_argument(
        "--split", action="append", type=named_number, metavar="ARM=SHARE", help=about
    )
