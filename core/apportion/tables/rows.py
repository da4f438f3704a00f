"""Rows that are not records: empty ones, comments, units, footnotes and totals."""

import re
from functools import reduce
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from apportion.tables.cells import GAPS, SAMPLE, Cells, Grid, is_text, sample, unique
from apportion.tables.columns import quoted
from apportion.tables.conversion import Habits, holds_values, is_value, to_numbers
from apportion.tables.numbers import MARKS, any_match, written_numbers
from apportion.tables.options import DecimalMark
from apportion.wording import count

_EDGE = 8
_WORD = r"totals?|totaux|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|合計|总计"
_SURE_TOTAL = rf"(?i)^(({_WORD}) ?:.*|(grand|sub|overall)[ -]?totals?\b.*|total g[ée]n[ée]ral)$"
_SUBTOTAL = rf"(?i)^({_WORD})( |$)| ({_WORD})$"
_MAYBE_TOTAL = rf"(?i)^(({_WORD}|all|overall|average|mean|results from)\b.*|.* total)$"


def keep_records(grid: Grid, *, keep_totals: bool) -> None:
    labelled = _may_hold_labels(grid)
    if labelled or all(column.null_count for column in grid.columns[1:]):
        _drop_filler(grid)
    if len(grid) > 2 and _is_units_row(grid):
        units = np.arange(len(grid)) == 0
        _note(grid, units, "row of units")
        _keep(grid, ~units)
    if not keep_totals and len(grid) > 1:
        _drop_subtotals(grid)
        _drop_totals(grid, labelled=labelled)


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
    pattern = rf"(?i)^(\x{{feff}}|[-=_*:]{{3}}|#|\Q{name}\E$|grand|sub|overall|{_WORD})"
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _drop_filler(grid: Grid) -> None:
    """Drop the rows that hold no record at all."""
    first, others = grid.columns[0], grid.columns[1:]
    empty = _all_empty(grid.columns)
    dropped = {"empty row": empty}
    if others and is_text(first):
        alone = _all_empty(others) & ~empty
        comments = alone & _flags(pc.starts_with(first, "#"))
        dropped["comment"] = comments
        dropped["ruled line"] = _all_equal(grid, [r"^:?[-=_*]{3,}:?$"] * len(grid.columns), empty)
        dropped["footnote"] = _footnotes(first, alone, empty) & ~comments & ~dropped["ruled line"]
        names = [f"(?i)^\\x{{feff}}?\\Q{name}\\E$" for name in grid.names]
        if not any("\\E" in name for name in grid.names):
            dropped["repeated header"] = _all_equal(grid, names, empty)
    for kind, rows in dropped.items():
        if kind != "empty row" or np.any(rows[:-1] & ~rows[1:]):  # Not those at the very end.
            _note(grid, rows, kind)
    _keep(grid, ~np.any(list(dropped.values()), axis=0))


def _drop_subtotals(grid: Grid) -> None:
    """Drop a pivot table's "North Total" rows, if each adds up the rows above it, or below it."""
    for labels in [column for column in grid.columns if is_text(column)][:3]:
        if not any_match(labels[: 5 * SAMPLE], _SUBTOTAL):
            continue
        named = _flags(pc.match_substring_regex(labels, _SUBTOTAL))
        for column, mark, way in product(grid.columns, MARKS, (1, -1)):
            values = _numbers(column, mark)
            if values is not None and (sums := _closing_sums(values[::way], named[::way])).any():
                _note(grid, sums[::way], "subtotal row")
                _keep(grid, ~sums[::way])
                return


def _closing_sums(values: np.ndarray, named: np.ndarray) -> np.ndarray:
    """The named rows that follow other rows, if there are several and each is those rows' sum."""
    run = np.cumsum(named) - named
    closing = named & np.append(False, ~named[:-1])
    parts = np.where(named, 0, np.nan_to_num(values))
    sums, terms = (np.bincount(run, each)[run[closing]] for each in (parts, parts != 0))
    fits = np.allclose(sums, values[closing], rtol=1e-4, atol=0)
    return np.asarray(closing & (fits and np.count_nonzero(terms > 1) > 1))


def _drop_totals(grid: Grid, *, labelled: bool) -> None:
    """Drop totals at either end, where a label or the sums show that they are totals."""
    labels = [column for column in grid.columns if is_text(column)]
    height, totals = len(grid), np.zeros(len(grid), bool)
    if labelled:
        totals |= _flags(pc.match_substring_regex(labels[0], _SURE_TOTAL))
    suspects = []
    for edge in (range(min(_EDGE, height)), range(height - 1, max(height - _EDGE, 0) - 1, -1)):
        for row in edge:
            if not (totals[row] or _is_suspect(grid, row)):
                break
            suspects.append(row)
    for row in sorted(set(suspects)):
        totals[row] = totals[row] or _is_total(grid, row, [*suspects, *np.flatnonzero(totals)])
    if not totals.all():
        _note(grid, totals, "total row")
        _keep(grid, ~totals)
    if labelled:
        _warn_of_kept_totals(grid)


def _warn_of_kept_totals(grid: Grid) -> None:
    kept = next(column for column in grid.columns if is_text(column))
    if len(named := kept.filter(pc.match_substring_regex(kept, f"(?i)^({_WORD})$"))):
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
        or re.match(_MAYBE_TOTAL, cell)
        or re.match(_SURE_TOTAL, cell)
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
            unnamed = unnamed or not (_flags(pc.is_null(column)) & body).any()
        elif re.match(_SURE_TOTAL, cell):
            return True
        elif re.match(_MAYBE_TOTAL, cell):
            if holds_values(column.filter(body)):
                return True
            labelled = labelled or pc.sum(pc.equal(column, cell)).as_py() == 1
    if not (labelled or unnamed):
        return False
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
        values = _numbers(column, mark)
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


def _numbers(column: Cells, mark: DecimalMark) -> np.ndarray | None:
    if is_text(column):
        found = to_numbers("", column, Habits(mark))
        return found.values.to_numpy(float) if found else None
    values: np.ndarray = column.to_numpy()
    return values if values.dtype.kind in "if" else None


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


def _is_units_row(grid: Grid) -> bool:
    row = grid.row(0)
    if any(re.search(r"\d", cell) for cell in row):
        return False
    cells = zip(row, grid.columns, strict=True)
    heads = [cell for cell, column in cells if is_text(column) and holds_values(column[1:200])]
    words = [cell for cell in heads if cell and cell.casefold() not in GAPS]
    if any(re.match(_MAYBE_TOTAL, word) for word in words):
        return False
    only_gaps = all(cell.casefold() in GAPS for cell in filter(None, row))
    return (
        (only_gaps and len(row) > 1)
        or len(words) > 1
        or any(re.fullmatch(r"[(\[].*[)\]]|[%$€£]", word) for word in words)
    )


def _all_empty(columns: list[Cells]) -> np.ndarray:
    if not all(column.null_count for column in columns):
        return np.zeros(len(columns[0]), bool)
    return _flags(reduce(pc.and_, map(pc.is_null, columns)))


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
        filled[rows] += _flags(found)
        rows = rows[_flags(found.fill_null(True))]
    return np.isin(np.arange(len(grid)), rows[filled[rows] > 1])


def _flags(found: Cells) -> np.ndarray:
    flags: np.ndarray = found.fill_null(False).to_numpy().astype(bool)
    return flags


def _note(grid: Grid, rows: np.ndarray, kind: str) -> None:
    if rows.any():
        texts = (" ".join(filter(None, grid.row(int(row)))) for row in np.flatnonzero(rows)[:2])
        shown = quoted(filter(None, texts))
        grid.notes.append(f"Skipped {count(int(rows.sum()), kind)}{': ' if shown else ''}{shown}.")


def _keep(grid: Grid, rows: np.ndarray) -> None:
    if not rows.all():
        for place in range(len(grid.columns)):
            grid.columns[place] = grid.columns[place].filter(rows)
