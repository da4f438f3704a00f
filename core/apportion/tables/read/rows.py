"""Rows that are not records: empty ones, comments, repeated headers, footnotes and totals."""

from functools import reduce

import numpy as np
import pyarrow.compute as pc

from apportion.tables.kinds.vocabulary import TOTAL
from apportion.tables.parse.conversion import holds_values, is_value
from apportion.tables.read.cells import SAMPLE, Cells, Grid, flags, is_text, unique
from apportion.tables.read.header import COMMENT
from apportion.tables.read.totals import drop_totals


def keep_records(grid: Grid, *, keep_totals: bool) -> None:
    labelled = _may_hold_labels(grid)
    if labelled or all(column.null_count for column in grid.columns[1:]):
        _drop_filler(grid)
    if not keep_totals and len(grid) > 1:
        drop_totals(grid, labelled=labelled)


def _may_hold_labels(grid: Grid) -> bool:
    """One quick look for any of the labels below, which most large files have none of."""
    place = next((place for place, column in enumerate(grid.columns) if is_text(column)), None)
    if place is None:
        return False
    cells, name = grid.columns[place], grid.names[place].replace("\\E", "")
    if len(pc.unique(cells[:SAMPLE])) < SAMPLE / 2:
        cells = unique(cells)
    elif all(end[:1].isdigit() for end in filter(None, pc.min_max(cells).as_py().values())):
        return False
    pattern = rf"(?i)^(\x{{feff}}|[-=_*:]{{3}}|#|\Q{name}\E$|grand|sub|overall|{TOTAL})"
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _drop_filler(grid: Grid) -> None:
    """Drop the rows that hold no record at all."""
    first, others = grid.columns[0], grid.columns[1:]
    empty = _all_empty(grid.columns)
    dropped = {"empty row": empty}
    if others and is_text(first):
        alone = _all_empty(others) & ~empty
        comments = alone & flags(pc.match_substring_regex(first, COMMENT.pattern))
        dropped["comment"] = comments
        dropped["ruled line"] = _all_equal(grid, [r"^:?[-=_*]{3,}:?$"] * len(grid.columns), empty)
        dropped["footnote"] = _footnotes(first, alone, empty) & ~comments & ~dropped["ruled line"]
        names = [f"(?i)^\\x{{feff}}?\\Q{name}\\E$" for name in grid.names]
        if not any("\\E" in name for name in grid.names):
            dropped["repeated header"] = repeated = _all_equal(grid, names, empty)
            titles = alone & ~comments & np.roll(repeated, -1) & np.roll(empty, 1)
            dropped["page title"] = titles
    left = np.ones(len(grid), bool)
    for kind, rows in dropped.items():
        is_padding = kind == "empty row" and not np.any(rows[:-1] & ~rows[1:])  # At the very end.
        grid.skip(rows[left], "" if is_padding else kind)
        left &= ~rows


def _footnotes(first: Cells, alone: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Lone words below the table, after an empty row or under a column of dates or numbers."""
    notes = np.zeros(len(alone), bool)
    records = ~(alone | empty)
    if not records.any():
        return notes
    end = len(records) - int(np.argmax(records[::-1]))
    typed = holds_values(first[:end])
    for row in np.flatnonzero(alone[end : end + 50]) + end:
        notes[row] = not is_value(first[row].as_py()) and (typed or empty[end:row].any())
    return notes


def _all_empty(columns: list[Cells]) -> np.ndarray:
    if not all(column.null_count for column in columns):
        return np.zeros(len(columns[0]), bool)
    return flags(reduce(pc.and_, map(pc.is_null, columns)))


def _all_equal(grid: Grid, patterns: list[str], empty: np.ndarray) -> np.ndarray:
    """The rows in which every cell is empty or matches its column's pattern, and two are filled."""
    rows = np.flatnonzero(~empty)
    filled = np.zeros(len(grid), int)
    for column, pattern in zip(grid.columns, patterns, strict=True):
        if not (len(rows) and is_text(column)):
            return np.zeros(len(grid), bool)
        found = pc.match_substring_regex(
            column[:] if len(rows) == len(grid) else column.take(rows), pattern
        )
        filled[rows] += flags(found)
        rows = rows[flags(found.fill_null(True))]
    return np.isin(np.arange(len(grid)), rows[filled[rows] > 1])
