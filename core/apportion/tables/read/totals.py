"""Rows that add up other rows: totals at either end, subtotals, and totals for each period."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.kinds.vocabulary import MAYBE_TOTAL, SURE_TOTAL, TOTAL
from apportion.tables.parse.conversion import holds_values, number_values
from apportion.tables.parse.numbers import MARKS, any_match, written_numbers
from apportion.tables.read.cells import (
    SAMPLE,
    Cells,
    Grid,
    distinct,
    flags,
    holds,
    is_text,
    sample,
    unique,
)
from apportion.tables.read.subtotals import subtotals
from apportion.wording import count

_EDGE = 8


def drop_totals(grid: Grid, *, labelled: bool) -> None:
    """`labelled` says that the first column of text may hold a label, wherever in it."""
    texts = [place for place, column in enumerate(grid.columns) if is_text(column)]
    places = [p for p in texts if (labelled and p == texts[0]) or _shows_labels(grid.columns[p])]
    gappy = [place for place in texts if _lacks_names(grid, grid.columns[place])]
    _drop_subtotals(grid, sorted({*places, *gappy}, reverse=True))
    totals = np.zeros(len(grid), bool)
    for place in places:
        totals |= _named_totals(grid.columns[place], is_first=place == texts[0])
    _add_those_at_the_ends(grid, totals)
    if not totals.all():
        grid.skip(totals, "total row")
    for place in places:
        _warn_of_kept_totals(grid, grid.columns[place])


def _shows_labels(cells: Cells) -> bool:
    """Totals for every period show near one end or the other, so a long column is not searched."""
    ends = [cells] if len(cells) < 4 * SAMPLE else [cells[: 2 * SAMPLE], cells[-2 * SAMPLE :]]
    return any(any_match(end, f"{MAYBE_TOTAL}|{SURE_TOTAL}") for end in ends)


def _lacks_names(grid: Grid, cells: Cells) -> bool:
    return bool((cells.null_count > 1 or holds(cells[:SAMPLE], "--")) and _may_name(grid, cells))


def _named_totals(labels: Cells, *, is_first: bool) -> np.ndarray:
    """Past the first column a label has to recur, as a comment may start with "Total:" too."""
    named = _rows_called(labels, SURE_TOTAL)
    if named.any() and not is_first:
        places = distinct(labels.filter(named))[1]
        named[named] = np.bincount(places)[places] > 1
    return named


def _rows_called(labels: Cells, pattern: str) -> np.ndarray:
    texts = unique(labels)
    return flags(pc.is_in(labels, texts.filter(pc.match_substring_regex(texts, pattern))))


def _drop_subtotals(grid: Grid, places: list[int]) -> None:
    if not places or not len(amounts := _amounts(grid)):
        return
    for place in places:
        others = [*grid.columns[:place], *grid.columns[place + 1 :]]
        if (rows := subtotals(grid.columns[place], others, amounts)).any():
            grid.skip(rows, "subtotal row")
            amounts = amounts[:, ~rows]


def _amounts(grid: Grid) -> np.ndarray:
    """Each column of numbers with 0 for a gap, and again where commas may be decimal marks."""
    amounts = []
    for column in grid.columns:
        in_doubt = is_text(column) and any_match(sample(column), r"\d[.,]\d{3}")
        readings = (number_values(column, mark) for mark in list(MARKS)[: 1 + in_doubt])
        amounts += [values for values in readings if values is not None]
    return np.asarray(np.nan_to_num(np.array(amounts, float), copy=False, posinf=0, neginf=0))


def _add_those_at_the_ends(grid: Grid, totals: np.ndarray) -> None:
    """Mark totals at either end, where a label or the sums show that they are totals."""
    height, suspects = len(grid), []
    for edge in (range(min(_EDGE, height)), range(height - 1, max(height - _EDGE, 0) - 1, -1)):
        for row in edge:
            if not (totals[row] or _is_suspect(grid, row)):
                break
            suspects.append(row)
    for row in sorted(set(suspects)):
        totals[row] = totals[row] or _is_total(grid, row, [*suspects, *np.flatnonzero(totals)])


def _warn_of_kept_totals(grid: Grid, kept: Cells) -> None:
    if len(named := kept.filter(_rows_called(kept, f"(?i)^({TOTAL})$"))):
        grid.notes.append(
            f"Kept {count(len(named), 'row')} called “{named[0]}”, as nothing shows a sum of other "
            "rows there. If it is one, remove it."
        )


def _labels(grid: Grid, row: int) -> list[tuple[str, Cells]]:
    """A row's cells in the columns that can say what it is, each with its column."""
    return [
        (cell, column)
        for place, (cell, column) in enumerate(zip(grid.row(row), grid.columns, strict=True))
        if place == 0 or is_text(column) or pa.types.is_timestamp(column.type)
    ]


def _may_name(grid: Grid, column: Cells) -> bool:
    """A gap among numbers is only a gap, unless they are the first column, as years may be."""
    if column is grid.columns[0] or not is_text(column):
        return True
    return written_numbers(sample(column, 20)) is None


def _is_suspect(grid: Grid, row: int) -> bool:
    return any(
        (cell in ("", "--") and column.null_count <= 2 * _EDGE and _may_name(grid, column))
        or re.match(MAYBE_TOTAL, cell)
        or re.match(SURE_TOTAL, cell)
        for cell, column in _labels(grid, row)
    )


def _is_total(grid: Grid, row: int, suspects: list[int]) -> bool:
    others = np.ones(len(grid), bool)
    others[row] = False
    body = others.copy()
    body[suspects] = False
    body = body if body.any() else others
    labelled = unnamed = False
    for cell, column in _labels(grid, row):
        if cell in ("", "--"):
            is_full = not (flags(pc.is_null(column)) & body).any()
            unnamed = unnamed or (is_full and _may_name(grid, column))
        elif re.match(SURE_TOTAL, cell):
            return True
        elif re.match(MAYBE_TOTAL, cell):
            if holds_values(column.filter(body)):
                return True
            labelled = labelled or pc.sum(pc.equal(column, cell)).as_py() == 1
    if not (labelled or unnamed):
        return False
    if unnamed and labelled and re.fullmatch(f"(?i){TOTAL}", grid.row(row)[0]):
        return True  # It is called so, and lacks a date or a name that every record has.
    # That 1 and 2 make 3 is easily chance, so alone it needs the row's first cell to be blank.
    weight = 1 if labelled or grid.row(row)[0] in ("", "--") else 0.5
    for rows in (body,) if np.array_equal(body, others) else (body, others):
        verdicts = [_compare(column, row, rows) for column in grid.columns if column[row].is_valid]
        sums = verdicts.count("sum") + weight * verdicts.count("small sum")
        if sums >= 1 and (labelled or sums > verdicts.count("other")):
            return True
    return False


def _compare(column: Cells, row: int, body: np.ndarray) -> str:
    """Whether a cell is the "sum" of a column's body, lies "within" it as a mean does, or else."""
    verdict = ""
    for mark in MARKS:
        values = number_values(column, mark)
        if values is None or np.isnan(values[row]):
            return ""
        parts = values[body & ~np.isnan(values)]
        if not len(parts):
            return ""
        # Each printed part may be half a last digit off.
        digits = next((n for n in range(7) if np.allclose(parts, parts.round(n), 0, 1e-9)), 7)
        slack = min(10.0**-digits * len(parts) ** 0.5, 1e-3 * abs(parts.sum()))
        if np.count_nonzero(parts) > 1 and abs(parts.sum() - values[row]) <= slack:
            return "small sum" if digits == 0 and abs(values[row]) < 100 else "sum"
        verdict = "within" if parts.min() <= values[row] <= parts.max() else verdict or "other"
    return verdict
