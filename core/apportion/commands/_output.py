"""How a subcommand prints its result."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from apportion import wording
from apportion.errors import InputError

if TYPE_CHECKING:
    from apportion.results import Result


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "csv"], default="table")
    parser.add_argument("--level", type=float, default=0.95, help="of intervals (default 0.95)")


def print_progress(fraction: float, doing: str) -> None:
    if sys.stderr.isatty():
        print(f"{fraction:4.0%} {doing}", file=sys.stderr)


def present(key: str, result: "Result", args: argparse.Namespace) -> None:
    """Print the result of the analysis called `key`: checks to standard error, the rest out."""
    for check in result.checks:
        line = f"[{check.verdict}] {check.name}: {check.seen} {check.next_step}"
        print(line.rstrip(), file=sys.stderr)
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
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
