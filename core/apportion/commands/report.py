"""`apportion report`."""

import argparse
from pathlib import Path

from apportion.commands import Subcommands
from apportion.commands._output import add_report_options, print_progress, save_report
from apportion.errors import InputError


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("report", help="a project's report and workbook")
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a saved project")
    add_report_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not (args.report or args.workbook):
        raise InputError("Name a file to write, with --report or --workbook.")
    from apportion.projects.project import Project
    from apportion.projects.reporting import project_report

    report = project_report(Project.open(args.project), print_progress, title=args.title)
    save_report(report, args)
    print(*report.findings, report.trust, sep="\n")
