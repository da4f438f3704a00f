"""A calendar to hand on. Its first sheet can be edited, and read back as a scenario."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_range

from apportion.drivers.budget import BudgetResult, WhatIfResult
from apportion.drivers.budget.schedule import calendar_of_spending
from apportion.drivers.budget.supplied import TOTAL
from apportion.report.words import Words
from apportion.report.workbook import cell_style

_WIDTH, _PROSE_WIDTH = 20, 110  # In letters.


def calendar_workbook(result: BudgetResult | WhatIfResult, words: Words) -> bytes:
    """Columns keep the file's own names, so that a copy can be read back."""
    spending, reference = result.spending, result.spending.reference
    calendar, channels = calendar_of_spending(spending), len(spending.amounts)
    keys, money, outcome = (
        calendar.shape[1] - channels - 2,
        words.unit("money"),
        words.unit("outcome"),
    )
    target, level = reference.records.settings.target, f"{reference.returns.level:.0%}"
    titles = [
        "Spend in the reference",
        "Spend",
        f"{target} with the reference",
        f"Expected {target}",
    ]
    titles += [f"{level} interval: from", f"{level} interval: to"]
    outlook = spending.outlook.set_axis([calendar.columns[0], *titles], axis=1)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "remove_timezone": True}) as book:
        sheet = _sheet(book, "Calendar", calendar, [money] * (channels + 1) + [outcome])
        _add_sums(book, sheet, calendar, keys, [money] * (channels + 1) + [outcome])
        _sheet(book, "Outcome", outlook, [money] * 2 + [outcome] * 4)
        units = [words.units.get(name, "") for name in spending.units.columns[keys:]]
        _sheet(book, "Drivers in their own units", spending.units, units)
        about = book.add_worksheet("About")
        about.set_column(0, 0, _PROSE_WIDTH, book.add_format(cell_style("prose", "")))
        for row, line in enumerate(_notes(result, words)):
            about.write_string(row, 0, line)
    return file.getvalue()


def _sheet(book: Any, title: str, frame: pd.DataFrame, units: Sequence[str]) -> Any:
    """`units` are those of the last columns. Text is only ever written as text."""
    sheet, keys = book.add_worksheet(title), frame.shape[1] - len(units)
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    for place, (name, column) in enumerate(frame.items()):
        is_amount = place >= keys and column.dtype.kind == "f"
        kind = "number" if is_amount else "date" if column.dtype.kind == "M" else "text"
        header = cell_style("number header" if is_amount else "text header", "")
        style = book.add_format(cell_style(kind, units[place - keys] if is_amount else ""))
        sheet.write_string(0, place, str(name), book.add_format(header))
        sheet.write_column(1, place, column.astype(object).where(column.notna(), None), style)
    sheet.set_column(0, frame.shape[1], _WIDTH)
    sheet.freeze_panes(1, keys)
    return sheet


def _add_sums(
    book: Any, sheet: Any, calendar: pd.DataFrame, keys: int, units: Sequence[str]
) -> None:
    """As formulas, so that they follow an edit."""
    last, total = len(calendar), calendar.shape[1] - 2
    plain = book.add_format(cell_style("number", units[0]))
    for row, amount in enumerate(calendar.iloc[:, total], 1):
        sheet.write_formula(
            row, total, f"=SUM({xl_range(row, keys, row, total - 1)})", plain, amount
        )
    line = {"bold": True, "top": 1}
    sheet.write_string(last + 1, 0, TOTAL, book.add_format(cell_style("text", "") | line))
    for place, unit in enumerate(units, keys):
        style, amount = (
            book.add_format(cell_style("number", unit) | line),
            calendar.iloc[:, place].sum(),
        )
        sheet.write_formula(
            last + 1, place, f"=SUM({xl_range(1, place, last, place)})", style, amount
        )


def _notes(result: BudgetResult | WhatIfResult, words: Words) -> list[str]:
    reference, later = result.spending.reference, result.spending.gain_afterwards
    currency = f"in {words.currency}" if words.currency else "in the currency of your costs"
    checks = (
        check for check in result.checks if check.verdict != "pass" or check in reference.checks
    )
    return [
        words.text(result.summary),
        words.text(reference.meaning),
        f"Calendar holds money, {currency}. Edit its amounts, and upload this workbook as a "
        "scenario to see what they would bring. The expected outcome here does not follow an edit.",
        f"What carries over past the last date adds {words.amount(later, 'outcome', signed=True)} "
        "to the gain. It is in no row.",
        "Outcome's interval is for what will be observed, noise included.",
        *(words.text(f"{check.name}: {check.seen} {check.next_step}").rstrip() for check in checks),
    ]
