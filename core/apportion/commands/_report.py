"""The options that save a report, its slides and its workbook."""

import argparse
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from apportion.commands._input import print_notes
from apportion.commands._pairs import once_each, pair, split_among
from apportion.commands._paths import OutputPath, save_file
from apportion.errors import InputError

if TYPE_CHECKING:
    from apportion.projects import Project
    from apportion.report.blocks import Section
    from apportion.report.overview import Report
    from apportion.report.words import Words
    from apportion.results import Result


def add_report_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the report").add_argument
    add("--report", type=OutputPath, metavar="HTML", help="save a report for stakeholders")
    add("--slides", type=OutputPath, metavar="PPTX", help="save it as a PowerPoint deck")
    add("--template", type=Path, metavar="POTX", help="your own .potx or .pptx, for the slides")
    add("--workbook", type=OutputPath, metavar="XLSX", help="save its tables as a workbook")
    add("--title", default="", help="of the report")
    add("--currency", metavar="SIGN", help="of spend, such as $ or CHF (default: the file's)")
    for option, value, about in (
        ("--unit-of", "UNIT", "a column's currency or unit, such as sales=$ or Volume=orders"),
        ("--show-as", "NAME", "the name to show for a column, such as mdsp_vidtr=TV"),
    ):
        add(option, type=pair, action="append", default=[], metavar=f"COLUMN={value}", help=about)


def wants_report(args: argparse.Namespace) -> bool:
    return bool(args.report or args.slides or args.workbook)


def check_template(args: argparse.Namespace) -> None:
    """Before any work, so that no fit is lost to it."""
    if args.template:
        from apportion.report.slides.template import open_template

        if not args.slides:
            raise InputError("A template is for slides. Name a file for them.", setting="slides")
        open_template(_read(args.template))


def save_report(report: "Report", args: argparse.Namespace) -> None:
    from apportion.report.document import html_report
    from apportion.report.workbook import workbook

    for path, write in ((args.report, html_report), (args.workbook, workbook)):
        if path:
            save_file(path, write(report))
    if args.slides:
        from apportion.report.slides.deck import slide_deck

        save_file(args.slides, slide_deck(report, args.template and _read(args.template)))


def save_file_report(sections: Sequence["Section"], args: argparse.Namespace, *notes: str) -> None:
    """The report of a command that read a file, and not a project."""
    from apportion.report.overview import DEFAULT_TITLE, Report

    words = file_words(sections[0].result, args)
    worded = [replace(section, words=words) for section in sections]
    notes = (*notes, *(args.reading.notes if args.reading else ()))
    save_report(Report(args.title or DEFAULT_TITLE, worded, notes), args)


def file_words(result: "Result", args: argparse.Namespace) -> "Words":
    """What the options say, and otherwise what the file that was read does."""
    from apportion.report.words import chosen_words
    from apportion.tables.kinds.units import FileUnits, file_units

    columns, found, read = [], FileUnits({}), args.reading
    if read:
        columns, found = list(read.table.columns), file_units([read.table], read.currencies)
    settings = getattr(result, "settings", None)
    named = vars(args) | (settings.model_dump() if settings else {})
    return chosen_words(columns, found, _chosen(args, columns, {}), named)


def choose_words(project: "Project", args: argparse.Namespace, keys: Collection[str]) -> None:
    """Lay the words that the options give over those of the project's data."""
    from apportion.projects.words import choices_name

    if args.currency is None and not (args.unit_of or args.show_as):
        return
    held = [key for key in keys if key in project.datasets]
    columns = [name for key in held for name in project.datasets[key].table.columns]
    for name in map(choices_name, held):
        project.choices[name] = _chosen(args, columns, project.choices.get(name, {}))


def _chosen(args: argparse.Namespace, columns: list[str], kept: dict[str, Any]) -> dict[str, Any]:
    from apportion.report.words import check_names
    from apportion.tables.columns import matching, quoted

    chosen = kept | ({} if args.currency is None else {"currency": args.currency})
    for part, given in (("units", args.unit_of), ("names", args.show_as)):
        pairs = [split_among(text, columns) for text in given]
        spelled = [(next(iter(matching(columns, name)), name), value) for name, value in pairs]
        chosen[part] = kept.get(part, {}) | once_each(spelled, part.removesuffix("s"))
        if columns and (unknown := [name for name, _ in spelled if name not in columns]):
            print_notes([f"[review] Words: No column that was read is called {quoted(unknown)}."])
    check_names(columns, chosen["names"])
    return chosen


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", setting="template") from error
