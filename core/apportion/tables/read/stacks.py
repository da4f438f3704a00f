"""Tables that stand one below another, with empty rows between, as in a report's export."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from apportion.tables.options import ReadOptions
from apportion.tables.parse.conversion import is_value
from apportion.tables.read.cells import Grid
from apportion.tables.read.header import Row, Rows, filled, is_comment, typed_columns
from apportion.tables.read.parts import first_sizeable, read_part

_JUDGED_ROWS = 20


class StackedTable(NamedTuple):
    """A run of filled rows that may be a table, with the titles above it."""

    start: int
    titles: list[Row]
    header: Row
    body: Rows


def stacked_tables(rows: Rows) -> list[StackedTable]:
    """The sections that each start a table."""
    tables: list[StackedTable] = []
    titles: list[Row] = []
    start = None
    for is_filled, places in groupby(range(len(rows)), lambda place: any(rows[place])):
        if not is_filled:
            continue
        first, *others = places
        run, start = rows[first : first + 1 + len(others)], first if start is None else start
        top = next((place for place in range(len(run)) if not _is_title(run, place)), len(run))
        titles += run[:top]
        if top < len(run):
            section = StackedTable(start, titles, run[top], run[top + 1 :])
            if _starts_table(section, tables[-1] if tables else None):
                tables.append(section if tables else section._replace(start=0))
            start, titles = None, []
    return tables


def read_stacked(
    tables: list[StackedTable],
    height: int,
    read: Callable[[int, int | None, ReadOptions], Grid],
    options: ReadOptions,
) -> Grid:
    """One of the tables, given a way to read from one row up to another, or to the end."""
    names = _names(tables)
    stops = [*(table.start for table in tables[1:]), None]
    spans = {name: (t.start, stop) for name, t, stop in zip(names, tables, stops, strict=True)}
    if row := options.header_row:  # It is counted from the top of the file, so it picks the table.
        holding = [name for name, (start, _) in spans.items() if start < row][-1]
        changes = {"sheet": holding, "header_row": row - spans[holding][0]}
        options = options.model_copy(update=changes)
    sizes = {
        name: ((stop or height) - start - len(table.titles), filled(table.header))
        for (name, (start, stop)), table in zip(spans.items(), tables, strict=True)
    }
    return read_part(
        "table",
        names,
        lambda: first_sizeable(sizes),
        lambda name, within: read(*spans[name], within),
        options,
    )


def _has_values(row: Row) -> bool:
    return any(map(is_value, filter(None, row)))


def _is_title(run: Rows, place: int) -> bool:
    above_words = place + 1 < len(run) and not _has_values(run[place + 1])
    return filled(run[place]) == 1 or (run[place][0].startswith("#") and above_words)


def _starts_table(section: StackedTable, last: StackedTable | None) -> bool:
    header, body = section.header, section.body[:_JUDGED_ROWS]
    if _has_values(header) or any(cell.endswith(":") for cell in header):
        return False
    if not body:  # A report's empty table.
        return bool(last and section.titles and is_comment(section.titles[-1]))
    # Facts about a report, such as its account and its dates, mix values and words.
    named = [
        place
        for place in typed_columns(body)
        if any(header[place : place + 1])
        and all(is_value(row[place]) for row in body if any(row[place : place + 1]))
    ]
    if not named or last is None:
        return bool(named)
    if list(filter(None, header)) == list(filter(None, last.header)):
        return bool(section.titles) and _has_same_keys(section.body, last.body)
    # One word among numbers, after an empty row, is more likely a stray one.
    is_like_a_record = filled(header) == filled(last.header) and header[0] != last.header[0]
    return bool(section.titles) or len(named) > 1 or not is_like_a_record


def _has_same_keys(rows: Rows, earlier: Rows) -> bool:
    """Whether these are the same days or names again, and not the next page of one table."""
    keys, known = ({next(filter(None, row)) for row in each} for each in (rows, earlier))
    return len(keys) == len(rows) and len(keys & known) > len(keys) / 2


def _names(tables: list[StackedTable]) -> list[str]:
    """By their first columns and, where those are alike, by a title or a number."""
    heads = [", ".join([*filter(None, table.header)][:3]) for table in tables]
    titles = [[" ".join(row).strip("# ") for row in table.titles] for table in tables]
    uses = Counter([*heads, *(line for lines in titles for line in set(lines))])
    names = []
    for number, (head, lines) in enumerate(zip(heads, titles, strict=True), 1):
        own = next((line for line in reversed(lines) if line and uses[line] == 1), number)
        names.append(head if uses[head] == 1 else f"{head} ({own})")
    return names
