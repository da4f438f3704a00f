"""How a subcommand prints its result."""

import argparse
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from apportion import wording
from apportion.commands._options import with_option
from apportion.commands._paths import save_file as save_file
from apportion.commands._report import add_report_options, save_file_report, wants_report

if TYPE_CHECKING:
    from apportion.results import Result


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "csv"], default="table")
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default 0.95)")
    parser.set_defaults(reading=None)
    add_report_options(parser)


def print_progress(fraction: float, doing: str) -> None:
    if sys.stderr.isatty():
        print(f"{fraction:4.0%} {doing}", file=sys.stderr)


def present(
    key: str,
    result: "Result",
    args: argparse.Namespace,
    *,
    reported: Mapping[str, "Result"] | None = None,
) -> None:
    """Print the result of the analysis called `key`, and save any report that was asked for.

    The report is of this result alone, unless `reported` gives the results of several analyses.
    """
    print_result(result, args)
    if wants_report(args):
        from apportion import analyses

        results = (reported or {key: result}).items()
        sections = [analyses.load(name).section(found) for name, found in results]
        save_file_report(sections, args, f"The data came from {args.file.name}.")


def print_result(result: "Result", args: argparse.Namespace) -> None:
    """Guesses and checks go to standard error, and the rest to standard output."""
    for guess in result.guesses:
        print(with_option(f"[guess] {guess.sentence}", guess.setting[0], args), file=sys.stderr)
    for check in result.checks:
        line = f"[{check.verdict}] {check.name}: {check.seen} {check.next_step}".rstrip()
        needs_nothing = check.verdict == "pass" and not check.next_step
        print(line if needs_nothing else with_option(line, check.setting, args), file=sys.stderr)
    if args.format == "csv":
        result.table.to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        print(result.summary, _readable(result), sep="\n\n")


def _readable(result: "Result") -> str:
    table = result.table
    rows = [("measure", "item", "estimate", "interval")]
    chances = {each.key for each in result.declared_measures() if each.unit == "probability"}
    for measure in table["measure"].unique():
        write = wording.probability if measure in chances else wording.number
        for item, (estimate, lower, upper) in result.measure(measure).iterrows():
            bounds = wording.interval(lower, upper)
            rows.append((measure, str(item), write(estimate), bounds))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    return "\n".join(
        f"{measure:{widths[0]}}  {item:{widths[1]}}  {estimate:>{widths[2]}}  {bounds}".rstrip()
        for measure, item, estimate, bounds in rows
    )
