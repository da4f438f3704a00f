"""`apportion report`."""

import argparse
from pathlib import Path

from apportion.commands import Subcommands
from apportion.commands._output import print_progress
from apportion.commands._report import add_report_options, choose_words, save_report, wants_report
from apportion.errors import InputError


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("report", help="a project's report, slides and workbook")
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a saved project")
    add_report_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not wants_report(args):
        raise InputError("Name a file to write, with --report, --slides or --workbook.")
    from apportion.projects.project import Project
    from apportion.projects.reporting import project_report

    project = Project.open(args.project)
    choose_words(project, args, project.datasets)
    report = project_report(project, print_progress, title=args.title)
    save_report(report, args)
    print(*report.findings, report.trust, sep="\n")
