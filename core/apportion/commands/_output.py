"""How a subcommand prints its result."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from apportion import wording
from apportion.commands._options import with_option
from apportion.commands._paths import OutputPath, naming_failure_to_write
from apportion.writing import write_atomically

if TYPE_CHECKING:
    from apportion.report.overview import Report
    from apportion.results import Result


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "csv"], default="table")
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default 0.95)")
    parser.set_defaults(reading_notes=())
    add_report_options(parser)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the report").add_argument
    add("--report", type=OutputPath, metavar="HTML", help="save a report for stakeholders")
    add("--workbook", type=OutputPath, metavar="XLSX", help="save its tables as a workbook")
    add("--title", default="", help="of the report")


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
    if args.report or args.workbook:
        from apportion import analyses
        from apportion.report.overview import DEFAULT_TITLE, Report

        results = (reported or {key: result}).items()
        sections = [analyses.load(name).section(found) for name, found in results]
        notes = [f"The data came from {args.file.name}.", *args.reading_notes]
        save_report(Report(args.title or DEFAULT_TITLE, sections, notes), args)


def save_report(report: "Report", args: argparse.Namespace) -> None:
    from apportion.report.document import html_report
    from apportion.report.workbook import workbook

    for path, write in ((args.report, html_report), (args.workbook, workbook)):
        if path:
            save_file(path, write(report))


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
    for measure in table["measure"].unique():
        for item, (estimate, lower, upper) in result.measure(measure).iterrows():
            bounds = wording.interval(lower, upper)
            rows.append((measure, str(item), wording.number(estimate), bounds))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    return "\n".join(
        f"{measure:{widths[0]}}  {item:{widths[1]}}  {estimate:>{widths[2]}}  {bounds}".rstrip()
        for measure, item, estimate, bounds in rows
    )


def save_file(path: str | Path, content: bytes) -> None:
    """Write the file of an option with `type=OutputPath`, which was checked before any work."""
    with naming_failure_to_write(path):
        write_atomically(Path(path), content)
