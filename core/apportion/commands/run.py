"""`apportion run`: repeat a saved analysis, on its own data or on newer files."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands import Subcommands
from apportion.commands._input import add_reading_options, print_notes, reading_options
from apportion.commands._output import add_output, print_progress, print_result
from apportion.commands._paths import OutputPath
from apportion.commands._report import choose_words, save_report, wants_report
from apportion.errors import InputError
from apportion.wording import listing

if TYPE_CHECKING:
    from apportion.analyses import Analysis
    from apportion.projects import Project


def register(subcommands: Subcommands) -> None:
    parser = subcommands.add_parser("run", help="repeat a project's analysis, on new data if given")
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a project's file or folder")
    parser.add_argument(
        "--data",
        type=Path,
        action="extend",
        nargs="+",
        metavar="FILE",
        help="takes the place of the project's file with the same columns; may be repeated",
    )
    parser.add_argument("--analysis", metavar="NAME", help="where the project holds several")
    parser.add_argument(
        "--save", type=OutputPath, metavar="PROJECT", help="for the updated project"
    )
    add_reading_options(parser)
    add_output(parser)
    parser.set_defaults(run=run, level=None, updates={"save": "project"})


def run(args: argparse.Namespace) -> None:
    from apportion.projects import Project

    project = Project.open(args.project)
    analysis = _chosen(project, args.analysis)
    key = analysis.root.key
    if args.data:
        _renew(project, key, args)
    if args.level is not None:
        for name in {key, analysis.key}:
            project.choices.setdefault(name, {})["level"] = args.level
    choose_words(project, args, [key])
    result = project.result(analysis, print_progress)
    args.level = project.settings(analysis).level
    print_notes(filter(None, project.changes.values()))
    if args.data and key == "drivers":
        _print_refresh(project)
    if args.save:
        project.save(args.save)
    print_result(result, args)
    if wants_report(args):
        from apportion.projects.reporting import project_report

        save_report(project_report(project, title=args.title, keys={key, analysis.key}), args)


def _chosen(project: "Project", name: str | None) -> "Analysis[Any, Any]":
    from apportion.analyses import KEYS, load

    held = [key for key in KEYS if key in project.datasets]
    name = "drivers" if name == "contributions" else name
    if name in KEYS:
        return load(name)
    if not held:
        raise InputError("The project holds no data.")
    if name or len(held) > 1:
        raise InputError(
            f"The project holds data for {listing(held, most=10)}. Say which with --analysis."
        )
    return load(held[0])


def _renew(project: "Project", key: str, args: argparse.Namespace) -> None:
    from apportion.tables import ReadOptions
    from apportion.tables.columns import plain, quoted

    old = project.datasets.get(key)
    data = project.load(key, *args.data, options=ReadOptions.parse(reading_options(args)))
    print_notes([*data.notes, *map(str, data.steps)])
    known = set(map(plain, (*(old or data).table.columns, *project.chosen_columns(key))))
    if new := [name for name in data.table.columns if plain(name) not in known]:
        seen = f"The saved analysis does not use {quoted(new, 20)}, which the newer data adds."
        print_notes([f"[review] New columns: {seen} If one matters, choose it in the dashboard."])
    if kept := [file.name for file in data.files if old and file in old.files]:
        print_notes([f"Used the project's own copy of {listing(kept)}."])
    if old and old.steps and data.recipe is not old.recipe and not data.steps:
        print_notes(["The columns are not those of the project's files, so no step was repeated."])


def _print_refresh(project: "Project") -> None:
    from apportion.analyses.drivers import ANALYSIS
    from apportion.projects.refresh import refresh_of

    if refresh := refresh_of(project, project.result(ANALYSIS)):
        print_notes(f"[{each.verdict}] {each.name}: {each.seen}" for each in refresh.checks)
